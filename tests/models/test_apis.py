"""What each family of models needs beyond the body that a cassette matches on."""

import json

import pytest

from pytest_spatial import Reply
from pytest_spatial.core.errors import BadInput, Halt
from pytest_spatial.models.names import adapter_for
from tests.models.support import HI, LEFT, sent
from tests.support.server import Raw, error, wire


def paths(server):
    return [request.path.partition("?")[0] for request in server.requests]


def test_claude_keeps_its_temperature_where_the_older_api_takes_it(ask, server):
    def versioned(request):
        old = request.headers["anthropic-version"] == "2023-06-01" and "haiku" in str(request.body)
        refused = "temperature" in request.body and not old
        return error(400, "temperature: Extra inputs are not permitted") if refused else "ok"

    server.respond = versioned
    ask("anthropic/claude-haiku-4-5")
    assert (server.requests[0].body["temperature"], ask.notes) == (0, [])
    assert ask("anthropic/claude-next")[0].text == "ok"
    assert ask.notes == [
        "anthropic/claude-next takes no temperature, so it ran at its own default."
    ]


@pytest.mark.parametrize(
    ("model", "effort", "thinking", "config"),
    [
        ("anthropic/claude-opus-5-5", "max", None, {"effort": "max"}),
        ("anthropic/claude-sonnet-4-6", "low", {"type": "adaptive"}, {"effort": "low"}),
        ("bedrock/us.anthropic.claude-opus-4-7", "low", {"type": "adaptive"}, {"effort": "low"}),
        ("vertex/claude-haiku-4-5@2025", "low", {"type": "enabled", "budget_tokens": 2048}, None),
        ("anthropic/claude-opus-5", "none", {"type": "disabled"}, None),
    ],
)
def test_an_effort_makes_each_claude_think(model, effort, thinking, config):
    body = sent(model, reasoning_effort=effort)
    assert (body.get("thinking"), body.get("output_config")) == (thinking, config)
    assert "temperature" not in body
    assert body["max_tokens"] == (20_000 if effort == "none" else 64_000)
    assert sent(model, reasoning_effort=effort, max_tokens=20_000)["max_tokens"] == 20_000


def test_claudes_default_limit_gives_way_to_the_models_own(ask, server):
    large = error(400, "max_tokens: 64000 > 32000, which is the maximum allowed")
    server.respond = lambda request: large if request.body["max_tokens"] > 32_000 else "ok"
    assert ask("anthropic/claude-opus-5") == ask("anthropic/claude-opus-5", mode="none")
    assert any("a limit of 32,000 tokens" in note for note in ask.notes)


def test_gemini_gets_a_budget_where_it_takes_no_level(ask, server):
    config = sent("google/gemini-2.5-flash", reasoning_effort="medium")["generationConfig"]
    assert config["thinkingConfig"] == {"thinkingBudget": 8192}
    refusal = error(400, "Thinking level is not supported for this model.")
    server.respond = lambda request: refusal if "thinkingLevel" in str(request.body) else "ok"
    assert ask("google/gemini-flash-latest", reasoning_effort="low")[0].text == "ok"
    assert "as a thinking budget of 1,024 tokens" in ask.notes[0]


@pytest.mark.parametrize(
    ("model", "params", "says"),
    [
        ("google/gemini-2.5-pro", {"reasoning_effort": "max"}, "cannot take reasoning_effort=max"),
        ("anthropic/claude-haiku-4-5", {"reasoning_effort": "max"}, "choose from none, minimal"),
        ("anthropic/claude-haiku-4-5", {"reasoning_effort": "low", "max_tokens": 9}, "above that"),
        ("openai/gpt-4.1", {"reasoning_effort": "low"}, "cannot take this reasoning_effort"),
        ("openai/gpt-5.5", {"logit_bias": {}}, "cannot take this logit_bias"),
    ],
)
def test_a_parameter_that_cannot_work_halts_and_says_so(ask, server, model, params, says):
    server.respond = lambda request: error(400, f"Unsupported parameter: '{next(iter(params))}'")
    with pytest.raises(Halt, match=says):
        ask(model, **params)
    assert len(server.requests) <= 1


@pytest.mark.parametrize(
    ("model", "params", "extra", "note"),
    [
        ("google/gemini-3.8-flash", {}, {}, "temperature had no effect"),
        ("google/gemini-flash-latest", {}, {"modelVersion": "gemini-4-x"}, "had no effect"),
        ("google/gemini-3.5-flash", {}, {}, None),
        ("google/gemini-3.8-flash", {"temperature": None}, {}, None),
        ("deepseek/deepseek-flash", {}, {}, None),
        ("openai/x", {"n": 3}, {}, "use --spatial-samples 3"),
        ("openai/x", {"reasoning_effort": "low"}, {}, "may ignore that parameter"),
    ],
)
def test_a_parameter_without_effect_gets_a_note(ask, server, model, params, extra, note):
    server.respond = lambda request: Raw(200, wire(request.path, "a") | extra)
    ask(model, **params), ask(model, mode="none", **params)
    assert [note in each for each in ask.notes] == [True, True] * bool(note)


def test_a_model_that_needs_the_responses_api_gets_it(ask, server):
    only = error(404, "This model is only supported in v1/responses.")
    server.respond = lambda request: only if "chat" in request.path else "Answer: left"
    params = {"max_tokens": 9, "reasoning_effort": "high"}
    assert ask("openai/gpt-5.5-pro", **params) == LEFT
    assert server.requests[0].body == {
        "model": "gpt-5.5-pro",
        "input": [{"type": "message", **HI[0]}],
        "temperature": 0,
        "max_output_tokens": 9,
        "reasoning": {"effort": "high"},
        "store": False,
    }
    assert ask("openai/gpt-9", "a", "b") == ask("openai/gpt-9", "a", "b", mode="none") == LEFT * 2
    assert paths(server)[1:] == ["/chat/completions", "/responses", "/responses"]
    assert "through the Responses API" in ask.notes[0]


def test_a_gateway_without_the_responses_api_is_asked_for_chat(ask, server):
    server.respond = lambda r: "Answer: left" if "chat" in r.path else error(404, "Not Found")
    assert ask("openai/gpt-5.5-pro") == LEFT


@pytest.mark.parametrize(
    ("status", "reason", "content", "reply"),
    [
        ("incomplete", "max_output_tokens", {"text": "a"}, Reply("a", "length", thinking="hm")),
        ("incomplete", "content_filter", {"text": ""}, Reply("", "refused", thinking="hm")),
        ("completed", None, {"refusal": "No."}, Reply("No.", "refused", thinking="hm")),
    ],
)
def test_a_response_is_read(ask, server, status, reason, content, reply):
    output = [{"type": "reasoning", "summary": [{"text": "hm"}]}]
    output += [{"type": "message", "content": [content]}]
    body = {"status": status, "incomplete_details": {"reason": reason}, "output": output}
    server.respond = lambda request: Raw(200, body)
    assert ask("openai/x", api="responses") == [reply]


def test_a_base_model_is_given_plain_text_and_recordings_of_its_own(ask, server):
    ask("openai/x")
    server.respond = lambda r: Raw(200, {"choices": [{"text": " b", "finish_reason": "length"}]})
    assert ask("openai/x", api="completions") == [Reply(" b", "length")]
    assert paths(server)[1] == "/completions"
    assert server.requests[1].body == {
        "model": "x",
        "prompt": "Hi",
        "max_tokens": 1024,
        "temperature": 0,
    }
    with pytest.raises(BadInput, match="has no api=completions"):
        adapter_for("anthropic/claude-x", {}, None, 1, api="completions")


@pytest.mark.parametrize("model", ["openai/x", "anthropic/claude-x", "google/gemini-x"])
def test_extra_headers_and_body_are_sent_and_headers_never_stored(ask, server, model):
    extra = {"extra_body": {"guided": {"a": 1}}}
    ask(model, extra_headers={"X-Team": "blue-sparrow"}, **extra)
    (request,) = server.requests
    assert (request.headers["x-team"], request.body["guided"]) == ("blue-sparrow", {"a": 1})
    assert "extra" not in json.dumps(request.body)
    assert "sparrow" not in ask.path.read_text()
    assert ask(model, mode="none", **extra) == LEFT
    with pytest.raises(BadInput, match="extra_headers must be a JSON object"):
        ask(model, extra_headers="X-Team: blue")


PLACE = "/projects/p/locations/global/publishers"


@pytest.mark.parametrize(
    ("model", "path"),
    [
        ("bedrock/anthropic.claude-haiku-4-5", "/model/anthropic.claude-haiku-4-5/invoke"),
        ("vertex/claude-haiku-4-5", f"/v1{PLACE}/anthropic/models/claude-haiku-4-5:rawPredict"),
        (
            "vertex/gemini-3.8-flash",
            f"/v1beta1{PLACE}/google/models/gemini-3.8-flash:generateContent",
        ),
    ],
)
def test_a_cloud_is_called_with_its_token(ask, server, monkeypatch, model, path):
    monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", "p")
    for variable in ("AWS_BEARER_TOKEN_BEDROCK", "GOOGLE_OAUTH_ACCESS_TOKEN"):
        monkeypatch.setenv(variable, "dummy-token-1")
    assert ask(model, timeout=600) == ask(model, mode="none", url=None) == LEFT
    assert paths(server) == [path]
    assert server.requests[0].headers["authorization"] == "Bearer dummy-token-1"


@pytest.mark.parametrize(
    ("host", "address"),
    [
        ("", "http://127.0.0.1:11434"),
        (":1234", "http://127.0.0.1:1234"),
        ("::1", "http://[::1]:11434"),
        ("[::1]", "http://[::1]:11434"),
        ("[::1]:1234", "http://[::1]:1234"),
        (' "localhost" ', "http://localhost:11434"),
        ("https://localhost/llm/v1/", "https://localhost/llm"),
    ],
)
def test_ollama_host_is_read_as_ollama_reads_it(monkeypatch, host, address):
    monkeypatch.setenv("OLLAMA_HOST", host)
    assert adapter_for("ollama/x", {}, None, 1).address(None) == f"{address}/v1"
