"""What each provider needs beyond the request that a cassette matches on."""

import json
import time
from dataclasses import replace

import pytest

from pytest_spatial import Axis, Benchmark, evaluate
from pytest_spatial.core.errors import CallError, Halt
from pytest_spatial.models.providers import clouds
from pytest_spatial.models.spending.meter import quote_for
from pytest_spatial.models.spending.prices import BATCH, Price
from pytest_spatial.models.spending.usage import Usage, output_limit
from tests.models.support import LEFT, sent
from tests.support.server import Raw, error, stream, wire

ECHO = Benchmark(
    "echo",
    lambda rng, size=1: rng.random(),
    {"size": [1]},
    {"direct": lambda problem, llm: llm(str(problem)).text},
    lambda problem, answer: answer == "Answer: left",
    axis=Axis("size", 1, 2),
)


@pytest.mark.parametrize(
    ("model", "params", "api"),
    [
        ("openai/gpt-5.5", {"reasoning_effort": "high"}, "messages"),
        ("openai/gpt-5.5", {"reasoning_effort": "xhigh"}, "input"),
        ("openai/gpt-5.6", {"reasoning_effort": "max", "seed": 1}, "input"),
        ("openai/o3", {"max_tokens": 50_000}, "input"),
        ("azure/ours", {"reasoning_effort": "xhigh"}, "input"),
        ("openai/gpt-5.5", {"max_tokens": 50_000, "reasoning_effort": "none"}, "messages"),
        ("openai/gpt-4.1", {"max_tokens": 30_000}, "messages"),
        ("deepseek/deepseek-flash", {"reasoning_effort": "max"}, "messages"),
    ],
)
def test_a_long_thought_goes_through_responses(model, params, api):
    body = sent(model, **params)
    assert (api in body, "seed" in body) == (True, False)


def test_a_thought_that_times_out_in_chat_is_asked_through_responses(ask, server):
    done = {"type": "response.completed", "response": wire("/responses", "Answer: left")}
    server.respond = lambda r: stream(done) if "input" in r.body else time.sleep(3)
    assert ask("openai/gpt-5.5", timeout=0.5) == LEFT
    assert [r.path for r in server.requests][:2] == ["/chat/completions", "/responses"]


def test_gemini_streams_once_its_server_has_timed_out(ask, server):
    whole = stream(wire("generateContent", "Answer: left"))
    server.respond = lambda r: whole if "stream" in r.path else error(504, "Deadline expired")
    assert (ask("google/gemini-x"), len(server.requests)) == (LEFT, 2)


@pytest.fixture
def search(server, tmp_path):
    def search(model, **options):
        options = {"horizon": True, "concurrency": 1} | options
        return evaluate(ECHO, model, base_url=server.url, cassettes=tmp_path, **options)

    return search


@pytest.mark.parametrize(
    ("model", "options", "limit"),
    [
        ("claude-opus-5-5", {}, 128_000),
        ("claude-haiku-4-5", {}, 64_000),
        ("deepseek-flash", {}, 393_216),
        ("gemini-4-argon", {}, 1_048_576),
        ("gpt-5.5", {}, None),
        ("deepseek-flash max_tokens=99", {}, 99),
        ("deepseek-flash", {"budget": "tokens=30000"}, 30_000),
        ("claude-opus-5-5 price=4/20", {"budget": "dollars=1"}, 50_000),
    ],
)
def test_a_search_sends_the_models_own_maximum(search, server, model, options, limit):
    model += " stream=false"
    cases = search(model, **options).cases
    assert {output_limit(request.body) for request in server.requests} == {limit}
    assert {case["transcript"][0].get("max_tokens") for case in cases} == {limit}
    assert search(model, record="none").cases == cases


def test_a_maximum_that_the_server_refuses_is_lowered(search, server):
    refusal = error(400, "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]")
    server.respond = lambda r: refusal if r.body["max_tokens"] > 8192 else "Answer: left"
    cases = search("deepseek-chat").cases
    assert {(c["outcome"], c["transcript"][0]["max_tokens"]) for c in cases} == {("correct", 8192)}


def test_a_reply_that_the_cap_cut_off_is_no_miss(search, server):
    choice = {"message": {"content": ""}, "finish_reason": "length"}
    server.respond = lambda r: Raw(200, {"choices": [choice], "usage": {"completion_tokens": 900}})
    run = search("deepseek-flash", budget="tokens=900")
    assert (run.exit_code, len(server.requests)) == (1, 1)
    assert "truncated" not in {case["outcome"] for case in run.cases}


def test_one_request_of_a_long_gemini_reply_is_reserved_at_its_own_limit():
    assert quote_for(sent("google/gemini-4-argon", max_tokens=10**6), "m", "").limit == 65_536


@pytest.mark.parametrize("streamed", [False, True])
def test_a_gateways_native_reason_counts(ask, server, streamed):
    def ending(native):
        choice = {"finish_reason": "stop", "native_finish_reason": native}
        said = {"delta" if streamed else "message": {"content": "Answer: left"}}
        response = {"choices": [choice | said]}
        return lambda request: stream(response) if streamed else Raw(200, response)

    server.respond = ending("network_error")
    with pytest.raises(CallError, match="network_error"):
        ask("openai/x", stream=streamed)
    assert not ask.path.exists()
    server.respond = ending("refusal")
    assert ask("openai/x", stream=streamed)[0].refused


def test_older_claudes_on_bedrock_get_the_version_that_they_take(ask, server):
    ask("bedrock/anthropic.claude-opus-4-6-v1", temperature=None)
    ask("bedrock/anthropic.claude-opus-4-7", temperature=None)
    old, new = (request.body["anthropic_version"] for request in server.requests)
    assert old == "bedrock-2023-05-31" != new


def test_bedrock_says_that_it_cannot_stream(ask, monkeypatch):
    monkeypatch.setattr(clouds, "_has_botocore", lambda: False)
    assert ask("bedrock/claude-opus-5") == LEFT
    assert any("anthropic[bedrock]" in note for note in ask.notes)


@pytest.mark.parametrize(
    "message",
    [
        'To turn thinking off on this model, send "thinking": {"type": "between_tools"} instead.',
        '"thinking.type.disabled" is not supported for this model.',
    ],
)
def test_a_claude_that_must_think_stops_the_run_at_once(ask, server, message):
    server.respond = lambda request: error(400, message)
    with pytest.raises(Halt, match="cannot take this reasoning_effort"):
        ask("anthropic/claude-sonnet-5-5", reasoning_effort="none")
    assert len(server.requests) == 1


@pytest.mark.parametrize("api", ["chat", "responses"])
def test_from_gpt_5_6_only_a_shared_start_is_written_to_the_cache(ask, server, api):
    shots = [{"role": "user", "content": "A story. " * 500}, {"role": "assistant", "content": "up"}]
    prompts = [[*shots, {"role": "user", "content": problem}] for problem in "ab"]
    ask("openai/gpt-5.6", *prompts, api=api)
    ask("openai/gpt-5.5", *prompts, api=api)
    marks = [["prompt_cache_breakpoint" in json.dumps(t) for t in r.turns] for r in server.requests]
    assert marks == [[False] * 3, [True, False, False], [False] * 3, [False] * 3]
    options = [request.body.get("prompt_cache_options") for request in server.requests]
    assert options == [{"mode": "explicit"}] * 2 + [None] * 2
    assert "prompt_cache" not in json.dumps(
        json.loads(ask.path.read_text())["interactions"][1]["request"]
    )


def test_a_server_that_refuses_breakpoints_is_asked_without(ask, server):
    refusal = error(400, "Unknown parameter: 'prompt_cache_options'.")
    server.respond = lambda r: refusal if "prompt_cache_options" in r.body else "Answer: left"
    assert ask("openai/gpt-5.6") == LEFT


@pytest.mark.parametrize("model", ["azure/gpt-5.4", "google/gemini-3.5-flash", "openai/gpt-5.5"])
def test_a_batch_costs_half(model):
    price, usage = Price(model), Usage(10_000, 1000)
    assert price.of(replace(usage, tier=BATCH)) == pytest.approx(price.of(usage) / 2)


def test_llama_cpps_responses_have_typed_turns_and_may_be_cut_off(ask, server):
    turns = [{"role": role, "content": "Hi"} for role in ("user", "assistant", "user")]
    cut, whole = (ask("openai/x", turns, api="responses", max_tokens=n)[0] for n in (3, 4))
    assert (cut.finish_reason, whole.finish_reason) == ("length", "stop")
    assert {item["type"] for item in server.requests[0].body["input"]} == {"message"}
