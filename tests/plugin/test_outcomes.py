import json
from xml.etree import ElementTree

import pytest

from tests.support.server import Raw, error
from tests.support.stepgame import right_answer

SMALL = {"suite": "stepgame", "model": "gpt-4", "strategy": "base", "set": "k=2", "trials": 1}


def completion(content, reason="stop", **message):
    return Raw(
        200, {"choices": [{"message": {"content": content, **message}, "finish_reason": reason}]}
    )


@pytest.fixture
def every_outcome(server):
    script = [
        None,
        "Answer: overlap",
        "It depends.",
        completion("First, B is", "length"),
        completion(None, refusal="I can't help with that."),
        error(400, "This model's maximum context length is 8 tokens.", "context_length_exceeded"),
    ]
    server.respond = lambda request: script[request.number % 6] or right_answer(request.prompt)
    return {**SMALL, "items": 6, "concurrency": 1, "base_url": server.url}


def test_each_outcome_is_shown_counted_and_replayed(spatial, every_outcome):
    ran = spatial("-rxs", **every_outcome)
    assert ran.outcomes == ["correct", "wrong", "unparsed", "truncated", "refused", "overflow"]
    assert (ran.ret, ran.counts) == (0, {"passed": 1, "xfailed": 4, "skipped": 1})
    assert ran.results["complete"]
    level, overall = ran.results["summary"]
    assert (level["level"], overall["level"]) == ({"k": 2}, None)
    assert (overall["n"], overall["accuracy"]) == (5, 0.2)
    lines = [line.split() for line in ran.out.splitlines()]
    header = next(words for words in lines if "accuracy" in words and "trials" in words)
    row = next(words for words in lines if words[:2] == ["stepgame", "base"])
    assert (header[-4:-1], row[-4:-1]) == (["unp", "cut", "ref"], ["1", "1", "1"])
    assert "refused 1 of 5 cases" in ran.out
    assert "1 overflow (the prompt did not fit; not scored)" in ran.out
    assert "wrong: answered overlap, expected" in ran.out
    assert all(case["expected"] for case in ran.cases[:5])
    assert spatial(**every_outcome, record="none").cases == ran.cases


def test_strict_fails_a_miss_without_a_traceback(spatial, every_outcome):
    ran = spatial("--junitxml=junit.xml", **every_outcome, strict=True)
    assert (ran.ret, ran.counts) == (1, {"passed": 1, "failed": 4, "skipped": 1})
    assert ran.results["complete"]
    assert "pytest_spatial" not in ran.out
    assert "rerun: pytest 'test_stepgame.py::test_stepgame[openai/gpt-4-base-k2-t0-001]'" in ran.out
    properties = ElementTree.parse("junit.xml").iter("property")
    assert [
        p.get("value") for p in properties if p.get("name") == "spatial_outcome"
    ] == ran.outcomes
    again = spatial("--lf", **every_outcome, strict=True)
    assert again.outcomes == ["wrong", "unparsed", "truncated", "refused"]


@pytest.mark.parametrize(
    ("response", "advice", "workers"),
    [
        (
            error(401, "Incorrect API key provided: sk-secret-123456"),
            "check the key in OPENAI_API_KEY",
            0,
        ),
        (
            error(401, "Incorrect API key provided: sk-secret-123456"),
            "check the key in OPENAI_API_KEY",
            2,
        ),
        (error(404, "The model does not exist", "model_not_found"), "check the model's name", 0),
    ],
)
def test_a_lasting_fault_stops_the_run_with_one_message(
    spatial, server, monkeypatch, response, advice, workers
):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret-123456")
    server.respond = lambda request: response
    ran = spatial(f"-n{workers}", **SMALL, items=200, base_url=server.url)
    assert ran.ret == 1
    assert ran.text.count(advice) == 1
    assert ran.counts["failed"] <= max(1, workers)
    assert len(server.requests) <= 16
    assert not ran.results["complete"]
    assert "sk-secret" not in ran.out + json.dumps(ran.results)


def test_a_missing_key_stops_the_run(spatial, server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    ran = spatial(**SMALL, items=50)
    assert (ran.ret, ran.counts, server.requests) == (1, {"failed": 1}, [])
    assert ran.text.count("openai/gpt-4 needs a key: set OPENAI_API_KEY") == 1


def test_a_dead_server_is_an_error_and_no_lower_accuracy(spatial, server):
    server.stop()
    ran = spatial(**SMALL, items=100, base_url=server.url)
    assert (ran.ret, ran.results["complete"], set(ran.outcomes)) == (1, False, {"error"})
    assert ran.results["summary"][0]["accuracy"] is None
    assert str(server.server_port) not in json.dumps(ran.results)


def test_an_error_body_under_200_is_an_error_and_is_not_recorded(spatial, server, pytester):
    pytester.makeconftest("import pytest_spatial.models.calls.sender as s; s.FIRST_WAIT = 0.001")
    bad = []

    def respond(request):
        bad[:] = bad or [request.prompt]
        return (
            error(200, "upstream failed") if request.prompt in bad else right_answer(request.prompt)
        )

    server.respond = respond
    ran = spatial(**SMALL, items=4, base_url=server.url)
    assert (ran.ret, ran.results["complete"]) == (1, False)
    assert sorted(ran.outcomes) == ["correct"] * 3 + ["error"]
    assert ran.results["summary"][0]["accuracy"] == 1
    assert len(list(pytester.path.glob("cassettes/**/*.json"))) == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "acme/x"}, "unknown provider"),
        ({"model": "python/nowhere:f"}, "cannot load nowhere:f"),
        ({"strategy": "cott"}, "unknown strategy 'cott'; known here: base, cot"),
        ({"set": "hops=1"}, "unknown level or option 'hops'; known here: k, noise"),
        ({"set": "k=1001"}, "k=1001 must be from 1 to 1000"),
        ({"set": "noise=loud"}, "choose from none, irrelevant"),
        ({"role": "jugde=gpt-4"}, "unknown role 'jugde'"),
        ({"metric": "bleu"}, "unknown metric 'bleu'"),
        ({"record": "once"}, "known here: new, none, all, off"),
        ({"items": 0}, "--spatial-items must be above 0"),
        ({"param": "api_key=abc"}, "would be recorded"),
        ({"data": "absent.txt"}, "absent.txt: No such file"),
        ({"json": "."}, "is a folder"),
    ],
)
def test_a_bad_option_is_a_usage_error_before_any_call(spatial, server, options, message):
    ran = spatial(**{**SMALL, "base_url": server.url, **options})
    assert (ran.ret, ran.results, server.requests) == (4, None, [])
    assert message in ran.out
    assert "Traceback" not in ran.out


def test_a_usage_error_on_a_worker_is_one_too(spatial):
    ran = spatial("-n2", suite="stepgame", strategy="cott")
    assert ran.ret == 4
    assert "unknown strategy 'cott'" in ran.out
