import pytest

from pytest_spatial import Reply
from pytest_spatial.core.errors import BadInput, CallError, Halt, Overflow
from pytest_spatial.models.calls import sender
from pytest_spatial.models.names import adapter_for, full_name
from tests.support.server import Raw, error

GPT, CLAUDE, GEMINI = SDKS = ["openai/gpt-4", "anthropic/claude-haiku-4-5", "google/gemini-2.5-pro"]
CHAT = [{"role": r, "content": r[0]} for r in ("system", "user", "assistant", "user")]


def test_bare_names_find_their_provider():
    names = ["gpt-4", "o3-mini", "claude-opus-5", "gemini-pro", "deepseek-chat", "hf/a/b"]
    assert [full_name(n).partition("/")[0] for n in names] == [
        "openai",
        "openai",
        "anthropic",
        "google",
        "deepseek",
        "hf",
    ]
    assert full_name("qwen3", compatible_server=True) == "openai/qwen3"
    with pytest.raises(BadInput):
        full_name("qwen3")


@pytest.mark.parametrize(
    ("model", "variable", "header", "path", "limit"),
    [
        (GPT, "OPENAI_API_KEY", "authorization", "/chat/completions", "max_completion_tokens"),
        ("openai/qwen3", "OPENAI_API_KEY", "authorization", "/chat/completions", "max_tokens"),
        (
            "deepseek/deepseek-chat",
            "DEEPSEEK_API_KEY",
            "authorization",
            "/chat/completions",
            "max_tokens",
        ),
        (
            "azure/mine",
            "AZURE_OPENAI_API_KEY",
            "api-key",
            "/openai/deployments/mine/chat/completions?api-version=",
            "max_completion_tokens",
        ),
        (CLAUDE, "ANTHROPIC_API_KEY", "authorization", "/v1/messages", "max_tokens"),
    ],
)
def test_the_request(ask, server, monkeypatch, model, variable, header, path, limit):
    monkeypatch.setenv(variable, "the-key-123")
    assert ask(model, max_tokens=9, top_p=0.5) == [Reply("Answer: left", "stop", 10, 3)]
    (request,) = server.requests
    assert request.path.startswith(path)
    assert request.headers[header].endswith("the-key-123")
    messages = [{"role": "user", "content": "Hi"}]
    assert request.headers.get("anthropic-version", "2023-06-01") == "2023-06-01"
    assert request.body == {
        "model": model.partition("/")[2],
        "messages": messages,
        "temperature": 0,
        "top_p": 0.5,
        limit: 9,
    }


def test_gemini_gets_its_own_names(ask, server, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", "the-key-123")
    ask("google/gemini-3.1-pro-preview", CHAT, max_tokens=9, top_p=0.5, reasoning_effort="low")
    (request,) = server.requests
    assert request.path == "/v1beta/models/gemini-3.1-pro-preview:generateContent"
    assert request.headers["x-goog-api-key"] == "the-key-123"
    assert [turn["role"] for turn in request.body.pop("contents")] == ["user", "model", "user"]
    config = {
        "temperature": 0,
        "maxOutputTokens": 9,
        "topP": 0.5,
        "thinkingConfig": {"thinkingLevel": "LOW"},
    }
    assert request.body == {
        "systemInstruction": {"parts": [{"text": "s"}]},
        "generationConfig": config,
    }


def test_anthropic_gets_its_own_names(ask, server):
    ask("anthropic/claude-opus-5", CHAT, reasoning_effort="high")
    assert server.requests[0].body == {
        "model": "claude-opus-5",
        "system": "s",
        "messages": CHAT[1:],
        "max_tokens": 64_000,
        "stream": True,
        "output_config": {"effort": "high"},
    }


def test_ollama_is_found_by_its_variable_and_gets_no_other_key(ask, server, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", server.url.removeprefix("http://"))
    monkeypatch.setenv("OPENAI_API_KEY", "the-key-123")
    ask("ollama/llama3", url=None)
    assert server.requests[0].path == "/v1/chat/completions"
    assert "the-key" not in str(server.requests[0].headers)


@pytest.mark.parametrize(
    ("model", "body", "reply"),
    [
        (
            GPT,
            {
                "choices": [
                    {
                        "message": {"content": None, "reasoning_content": "hm"},
                        "finish_reason": "length",
                    }
                ],
                "usage": None,
            },
            Reply("", "length", thinking="hm"),
        ),
        (GPT, {"choices": [{"finish_reason": "content_filter"}]}, Reply("", "refused")),
        (
            GPT,
            {"choices": [{"message": {"content": "<think>no</think>yes"}}]},
            Reply("yes", thinking="no"),
        ),
        (
            CLAUDE,
            {
                "content": [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "a"}],
                "stop_reason": "max_tokens",
                "usage": {"input_tokens": 1, "cache_read_input_tokens": 4},
            },
            Reply("a", "length", 5, 0, "hm"),
        ),
        (CLAUDE, {"content": [], "stop_reason": "refusal"}, Reply("", "refused")),
        (
            GEMINI,
            {
                "candidates": [{"finishReason": "MAX_TOKENS"}],
                "usageMetadata": {"thoughtsTokenCount": 7},
            },
            Reply("", "length", 0, 7),
        ),
        (
            GEMINI,
            {
                "candidates": [
                    {
                        "content": {"parts": [{"text": "hm", "thought": True}, {"text": "a"}]},
                        "finishReason": "STOP",
                    }
                ]
            },
            Reply("a", thinking="hm"),
        ),
        (GEMINI, {"promptFeedback": {"blockReason": "SAFETY"}}, Reply("", "refused")),
        (GEMINI, {"candidates": [{"finishReason": "RECITATION"}]}, Reply("", "refused")),
    ],
)
def test_the_reply(ask, server, model, body, reply):
    server.respond = lambda request: Raw(200, body)
    assert ask(model) == [reply]
    assert len(server.requests) == 1


def test_a_model_that_refuses_a_parameter_is_asked_without_it(ask, server):
    def picky(request):
        if "temperature" in request.body:
            return error(
                400, "Unsupported value: 'temperature' does not support 0 with this model."
            )
        if "max_tokens" in request.body:
            return error(
                400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
            )
        return "ok"

    server.respond = picky
    live = ask("openai/future", "a", "b", max_tokens=5)
    assert [sorted(r.body)[0] for r in server.requests[2:]] == ["max_completion_tokens"] * 2
    assert "takes no temperature" in ask.notes[0]
    assert ask("openai/future", "a", "b", max_tokens=5, mode="none") == live


@pytest.mark.parametrize("model", SDKS)
def test_passing_faults_are_retried_and_retry_after_is_honoured(ask, server, model):
    faults = [
        error(429, "slow down", retry_after="0.3"),
        error(503, "busy"),
        Raw(None),
        Raw(200, "<html>"),
        error(200, "gateway"),
    ]
    server.respond = lambda request: [*faults, "ok"][request.number]
    assert ask(model)[0].text == "ok"
    assert server.requests[1].at - server.requests[0].at >= 0.3


@pytest.mark.parametrize("model", SDKS)
@pytest.mark.parametrize(
    ("response", "raised", "attempts"),
    [
        (error(500, "broken"), CallError, sender.ATTEMPTS),
        (error(200, "broken"), CallError, sender.ATTEMPTS),
        (error(429, "slow down"), CallError, sender.ATTEMPTS_RATE_LIMITED),
        (error(429, "come back tomorrow", retry_after="86400"), Halt, 1),
        (error(400, "bad parameter"), CallError, 1),
        (error(429, "You exceeded your quota", "insufficient_quota"), Halt, 1),
        (error(400, "API key not valid."), Halt, 1),
        (error(403, "no"), Halt, 1),
        (error(404, "no such model"), Halt, 1),
    ],
)
def test_retries_are_bounded_and_an_error_is_never_recorded(
    ask, server, model, response, raised, attempts
):
    server.respond = lambda request: response
    with pytest.raises(CallError) as caught:
        ask(model)
    assert (caught.type, len(server.requests)) == (raised, attempts)
    assert not list(ask.path.parent.iterdir())


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (CLAUDE, "prompt is too long: 9 tokens > 8 maximum"),
        (GEMINI, "The input token count (9) exceeds the maximum number of tokens allowed (8)."),
    ],
)
def test_an_overflow_replays_offline_but_is_tried_again_when_recording(ask, server, model, message):
    server.respond = lambda request: "fits now" if request.number else error(400, message)
    for mode in ("new", "none"):
        with pytest.raises(Overflow):
            ask(model, mode=mode)
    assert ask(model)[0].text == "fits now"


def test_azures_prompt_filter_is_a_refusal(ask, server):
    server.respond = lambda request: error(400, "The prompt was filtered", "content_filter")
    assert ask("azure/mine") == ask("azure/mine", mode="none") == [Reply("", "refused")]


def test_only_a_providers_own_endpoint_bills(server):
    assert [adapter_for(m, {}, None, 1).bills() for m in (*SDKS, "ollama/x")] == [True] * 3 + [
        False
    ]
    assert not adapter_for(GPT, {}, server.url, 1).bills()
