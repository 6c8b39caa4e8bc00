import json
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from pytest_spatial import evaluate
from pytest_spatial.core.errors import BadInput
from pytest_spatial.models.calls import sender
from pytest_spatial.results.text.spending import merge_spending
from tests.support.server import Raw, error, wire

RUN = {"strategy": "base", "set": {"k": 2}, "items": 10, "trials": 1}


@pytest.fixture
def run(server, monkeypatch):
    """Gives the `run` part of the results, and what is printed under the table."""
    monkeypatch.setattr(sender, "FIRST_WAIT", 0.0005)

    def run(model="gpt-5.5", **options):
        results = evaluate("stepgame", model, base_url=server.url, json="r.json", **RUN | options)
        return json.loads(Path("r.json").read_text())["run"], " ".join(str(results).split())

    return run


def using(prompt, completion, **fields):
    usage = {"prompt_tokens": prompt, "completion_tokens": completion, **fields.pop("usage", {})}
    return lambda r: Raw(200, wire(r.path, "Answer: left") | {"usage": usage, **fields})


@pytest.mark.parametrize("fault", ["timeout", Raw(None), Raw(200, {}), error(504, "gateway")])
def test_each_request_that_may_be_billed_counts_and_shows(run, server, fault):
    over = threading.Event()
    server.respond = lambda request: over.wait(30) and Raw(None) if fault == "timeout" else fault
    facts, text = run(budget="calls=5", timeout=0.3 if fault == "timeout" else 30, concurrency=3)
    over.set()
    assert len(server.requests) == facts["live_calls"] == 5
    assert facts["spending"]["openai/gpt-5.5"]["unanswered"] == 5
    assert "5 live calls brought no reply" in text


def test_a_request_that_was_turned_away_is_free(run, server):
    server.respond = lambda r: error(429, "slow down") if r.number % 2 else "Answer: left"
    facts, _ = run(budget="calls=10", concurrency=2)
    assert (facts["incomplete"], facts["live_calls"], len(server.requests)) == (None, 10, 19)


@pytest.mark.parametrize("param", [{}, {"max_tokens": 600}])
def test_dollars_hold_when_cheap_calls_come_first(run, server, param):
    def respond(request):
        billed.append((300, 600 if len(str(request.body)) > 1500 + len(cheap) else 3))
        return using(*billed[-1])(request)

    run(items=1, record="off")
    billed, cheap, server.respond, server.delay = [], str(server.requests[0].body), respond, 0.01
    options = {"strategy": ["base", "cot"], "items": 70, "concurrency": 64, "param": param}
    facts, _ = run(budget="$0.20", **options)
    dollars = sum(prompt * 5 + reply * 30 for prompt, reply in billed) / 1e6
    assert {reply for _, reply in billed} == {3, 600}
    assert 0.2 <= dollars <= 0.2 + 0.0195
    assert facts["dollars"] == pytest.approx(dollars)


def test_reasoning_that_is_counted_apart_counts(run, server):
    details = {"total_tokens": 5305, "completion_tokens_details": {"reasoning_tokens": 5000}}
    server.respond = using(300, 5, usage=details)
    facts, _ = run("grok-4 max_tokens=64", budget="tokens=6000")
    assert facts["spending"] == {
        "openai/grok-4": {"calls": 2, "prompt_tokens": 600, "completion_tokens": 10_010}
    }


@pytest.mark.parametrize("said", [{"service_tier": "priority"}, {}])
def test_a_tier_has_its_price_whether_or_not_the_response_names_it(run, server, said):
    server.respond = using(300, 10_000, **said)
    facts, _ = run("gpt-5.5 service_tier=priority", budget="dollars=1.5")
    assert (len(server.requests), facts["dollars"]) == (2, 1.5075)


def test_each_model_has_its_own_price_and_cached_input_is_cheaper(run, server):
    server.respond = using(10_000, 100, usage={"prompt_tokens_details": {"cached_tokens": 8000}})
    facts, text = run(["x price=1/2/0.1 label=a", "x price=0/0 seed=1 label=b"], budget="$1")
    assert facts["spending"]["a"]["dollars"] == facts["dollars"] == 0.03
    assert "for $0.03 at the given prices" in text
    assert "160,000 of 200,000 prompt tokens came from a cache" in text
    assert "saved $0.07" in text
    assert merge_spending([facts["spending"]] * 2)["a"]["cached_tokens"] == 160_000


def test_a_cap_that_cannot_be_kept_says_why(run, server):
    with pytest.raises(BadInput, match=r"'openai/x price=0\.5/1\.5'"):
        run("x", budget="$1")
    server.respond = using(0, 0)
    assert "reports no tokens" in run(budget="tokens=1000")[0]["incomplete"]
    assert len(server.requests) == 1


def test_a_long_run_with_no_price_asks_for_a_budget(run, server):
    long = {"strategy": "tot", "set": {"k": 10}, "items": 1000}
    with pytest.raises(BadInput, match="--spatial-budget tokens=10M"):
        run("x", **long)
    with pytest.raises(BadInput, match="--spatial-budget dollars=50"):
        run("x price=5/30 label=mine", **long)
    assert not server.requests
    server.respond = lambda request: error(401, "no")
    assert "denied" in run("x price=0/0", **long)[0]["incomplete"]


@pytest.mark.skipif(sys.platform == "win32", reason="has no limit on descriptors")
@pytest.mark.parametrize("hard", [128, 1024])
def test_every_reply_is_stored_with_few_descriptors(server, hard):
    code = (
        f"import resource; resource.setrlimit(resource.RLIMIT_NOFILE, (128, {hard}));"
        "from pytest_spatial import evaluate;"
        f"evaluate('stepgame', 'x', base_url='{server.url}', concurrency=128, json='r.json',"
        f" **{RUN | {'items': 128}})"
    )
    together = threading.Barrier(128 if hard > 128 else 1)
    server.respond, server.delay = lambda r: together.wait(120) + 1 and "Answer: left", 0.05
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert json.loads(Path("r.json").read_text())["complete"]
    assert len(list(Path("cassettes").rglob("*.json"))) == len(server.requests) == 128
    assert ("ulimit -n" in done.stderr) == (hard == 128) == (server.peak < 128)
