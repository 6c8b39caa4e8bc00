"""Whole runs against a server that fails as providers do."""

import json

import pytest

from pytest_spatial import evaluate
from pytest_spatial.models.calls import sender
from tests.support.server import Raw, error

RUN = {"strategy": "base", "set": {"k": 2}, "trials": 1, "concurrency": 1}


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    monkeypatch.setattr(sender, "FIRST_WAIT", 0.0005)


def run(server, model="openai/x", items=3, **options):
    return evaluate("stepgame", model, base_url=server.url, items=items, **RUN | options)


def outcomes(results):
    return [case["outcome"] for case in results.cases]


@pytest.mark.parametrize("status", [400, 403, 404, 500])
def test_errors_on_some_prompts_never_stop_the_others(server, status):
    prompts, fault = {}, error(status, "Nope")
    bad = {*range(1, 24), 26, 28}

    def respond(request):
        return fault if prompts.setdefault(request.prompt, len(prompts)) in bad else "Answer: left"

    server.respond = respond
    for _ in ("first", "resumed"):
        results = run(server, items=30)
        assert {at for at, outcome in enumerate(outcomes(results)) if outcome == "error"} == bad
        assert (len(results.cases), results.exit_code) == (30, 1)


def test_a_server_that_rejects_everything_halts_the_run(server):
    server.respond = lambda request: error(400, "Nope")
    assert "fails every call" in str(run(server, items=60))
    assert len(server.requests) == sender.FAILURES_TO_HALT


@pytest.mark.parametrize(("status", "most"), [(500, 30), (504, sender.FAILURES_TO_HALT)])
def test_an_outage_halts_the_run_and_sooner_if_it_may_be_billed(server, monkeypatch, status, most):
    monkeypatch.setattr(sender, "FREE_FAILURES_TO_HALT", 30)
    server.respond = lambda request: error(status, "Down") if request.number else "Answer: left"
    assert "fails every call" in str(run(server, items=40))
    assert len({request.prompt for request in server.requests}) == 1 + most


def test_a_retired_model_replays_and_a_new_call_says_that_it_may_be_retired(server):
    assert run(server, "claude-3-opus-20240229").complete
    server.respond = lambda request: error(404, "model: claude-3-opus-20240229")
    results = run(server, "claude-3-opus-20240229", items=4)
    assert outcomes(results).count("error") == 1
    assert "may be retired" in results.cases[3]["why"]


@pytest.mark.parametrize(
    ("native", "outcome"),
    [("MALFORMED_FUNCTION_CALL", "error"), ("SAFETY", "refused"), ("its_own_word", "unparsed")],
)
def test_a_gateway_s_stop_gives_way_to_its_provider_s_reason(server, native, outcome):
    choice = {"message": {"content": ""}, "finish_reason": "stop", "native_finish_reason": native}
    server.respond = lambda request: Raw(200, {"choices": [choice]})
    assert outcomes(run(server, items=1)) == [outcome]


def test_a_run_with_nothing_to_score_fails(server):
    server.respond = lambda request: error(400, "The prompt is too long")
    results = run(server)
    assert (outcomes(results), results.exit_code, results.complete) == (["overflow"] * 3, 1, False)


def test_refusals_are_announced_first_with_their_category(server):
    details = {"category": "cryptanalysis", "explanation": "It looks like a cipher."}
    body = {"content": [], "stop_reason": "refusal", "stop_details": details}
    server.respond = lambda request: Raw(200, body) if request.number else "Answer: left"
    results = run(server, "claude-opus-5-5")
    assert "cryptanalysis: It looks like a cipher." in results.cases[1]["why"]
    warning = " ".join(str(results).partition("\n\n")[0].split())
    assert "refused 2 of 3 cases" in warning
    assert "cryptanalysis" in warning


def has(word):
    return lambda request: word in json.dumps(request.body)


def on_path(start):
    return lambda request: request.path.startswith(start)


ANSWERED = {"correct", "wrong"}
# For each sample: its outcomes, the requests that three cases make, and words of the report.
SAMPLES = {
    "anthropic-temperature-haiku-4-5": (ANSWERED, 3, ""),
    "gemini-v1-latest": (ANSWERED, 3, ""),
    "gemini-v1-preview-explicit-v1beta-url": (ANSWERED, 3, ""),
    "gemini-continuation": (ANSWERED, 6, "6 live"),
    "deepseek-aborted": ({"error"}, 21, "aborted"),
    "gemini-pup-limited-disabled": ({"error"}, 1, "account is disabled"),
    "gemini-escalation": ({"refused"}, 3, "ESCALATION"),
    "gemini-malformed-function-call": ({"error"}, 21, "MALFORMED_FUNCTION_CALL"),
    "mistral-model-length": ({"truncated"}, 3, ""),
    "open-think-truncated": ({"truncated"}, 3, ""),
    "gemma4-channel": (ANSWERED, 3, ""),
    "openai-output-limit-400": ({"truncated"}, 3, ""),
    "gemini-temperature-ignored": (ANSWERED, 3, "temperature had no effect"),
    "deepseek-temperature-ignored": (ANSWERED, 3, "temperature had no effect"),
    "anthropic-refusal-category": ({"refused"}, 3, "reasoning_extraction: The request asks"),
    "xai-reasoning-tokens": ({*ANSWERED, "error"}, 2, "budget of 6,000 tokens"),
    "openai-priority-price": ({*ANSWERED, "error"}, 2, "$1.51"),
    "openai-responses-only": (ANSWERED, 3, "Responses API"),
    "gemini-25-effort": (ANSWERED, 3, "thinking budget"),
    "openrouter-moderation-403": ({"refused"}, 3, "flagged"),
    "xai-overflow": ({"overflow"}, 3, ""),
    "vllm-max-tokens-too-large": ({"error"}, 1, "max_tokens is too large for"),
    "openai-credit-balance": ({"error"}, 1, "out of credit"),
    "anthropic-spend-limit": ({"error"}, 1, "spend limit"),
    "gemini-daily-quota": ({"error"}, 1, "daily quota"),
    "openai-request-too-large": ({"error"}, 3, "can never fit"),
    "gateway-empty": ({"error"}, 21, "no finish reason"),
    "gateway-content-block": ({"refused"}, 3, ""),
    "unknown-400-on-some-prompts": ({"refused"}, 3, ""),
    "usage-as-text": (ANSWERED, 3, ""),
}
WHEN = {
    "anthropic-temperature-haiku-4-5": lambda r: r.headers["anthropic-version"] > "2026",
    "gemini-v1-latest": on_path("/v1/"),
    "gemini-v1-preview-explicit-v1beta-url": on_path("/v1/"),
    "gemini-continuation": lambda request: "continuationToken" not in request.body,
    "openai-responses-only": on_path("/chat"),
    "gemini-25-effort": has("thinkingLevel"),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_exchange(reference, server, name):
    rows = map(json.loads, (reference / "faults/wire.jsonl").read_text().splitlines())
    (row,) = [row for row in rows if row["id"] == name]
    flags = dict(zip(row["args"][::2], row["args"][1::2], strict=True))
    options = {
        key: flags[f"--spatial-{key}"] for key in ("param", "budget") if f"--spatial-{key}" in flags
    }
    when = WHEN.get(name, bool)
    server.respond = lambda r: Raw(row["status"], row["body"]) if when(r) else "Answer: left"
    expected, requests, words = SAMPLES[name]
    results = run(server, row["model"], **options)
    assert {*outcomes(results)} <= expected
    assert len(server.requests) == requests
    assert words in " ".join(str(results).split())
    if name == "gemma4-channel":
        assert {case["answer"] for case in results.cases} == {"lower-left"}
    replayed = run(server, row["model"], **options, record="none")
    assert outcomes(replayed)[: len(results.cases)] == outcomes(results)
    assert results.exit_code == (0 if expected.isdisjoint({"error", "overflow"}) else 1)
