"""`--spatial-batch`, through the real SDKs."""

import itertools
import json
from collections import Counter
from dataclasses import replace

import pytest

from pytest_spatial import evaluate, stepgame, together
from pytest_spatial.engine.drivers import batch as batching
from pytest_spatial.models.batches import apis, collecting
from tests.support.batch_server import BatchServer
from tests.support.server import error
from tests.support.stepgame import knowing

MODELS = ["gpt-5.5", "claude-sonnet-4-5", "gemini-3-pro"]
each_sdk = pytest.mark.parametrize("model", MODELS)


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(batching, "FIRST_PAUSE", 0.01)
    monkeypatch.setattr(collecting, "SETTLING", 0)
    server = BatchServer(knowing)
    yield server
    server.stop()


def run(server, model="gpt-5.5", benchmark=stepgame, **options):
    usual = {"strategy": "cot", "set": {"k": 3}, "items": 6, "trials": 1, "batch": True}
    return evaluate(benchmark, model, base_url=server.url, **usual | options)


def paid(server):
    return Counter(json.dumps(r.body, sort_keys=True) for r in [*server.requests, *server.items])


def sizes(server):
    return [len(job.requests) for job in server.jobs.values()]


def scored(results):
    return [case | {"seconds": 0} for case in results.cases]


def own(strategy):
    return {
        "benchmark": replace(stepgame, strategies={"own": strategy}, presets={}),
        "strategy": "own",
    }


@pytest.mark.parametrize("model", [*MODELS, "azure/ours", "gpt-5.5-pro"])
@pytest.mark.parametrize(("strategy", "rounds"), [("cot", 1), ("llm-asp", 1), ("tot", 9)])
def test_a_batch_run_equals_a_live_one(server, model, strategy, rounds):
    batched = run(server, model, strategy=strategy, items=3)
    assert (batched.exit_code, len(server.requests), len(server.jobs)) == (0, 1, rounds)
    sent, calls = paid(server), sum(case["calls"] for case in batched.cases)
    assert (batched.run["live_calls"], batched.run["replayed_calls"]) == (calls, 0)
    assert sent.total() == calls

    live = run(server, model, strategy=strategy, items=3, batch=False, cassettes="live")
    assert scored(batched) == scored(live)
    assert {case["outcome"] for case in live.cases} == {"correct"}
    offline = run(server, model, strategy=strategy, items=3, batch=False, record="none")
    assert scored(offline) == scored(live)


@each_sdk
def test_socracot_takes_a_round_for_each_step(server, model):
    server.respond = lambda request: f"```python\nx = {len(request.prompt)}\n```"
    options = {"benchmark": "robot", "strategy": "socracot", "set": {}, "items": 2}
    batched = run(server, model, **options)
    assert len(server.jobs) == 4
    assert scored(batched) == scored(run(server, model, **options, batch=False, cassettes="live"))


@each_sdk
def test_pictures_are_sent_whole_and_replay(server, model):
    server.respond = lambda request: "Answer: down"
    options = {"benchmark": "maze", "set": {"format": "image"}, "items": 2}
    batched = run(server, model, **options)
    assert "iVBORw0KGgo" in json.dumps(server.items[0].body)
    assert scored(batched) == scored(run(server, model, **options, record="none"))


def test_samples_and_a_horizon(server):
    for options in ({"samples": 3}, {"horizon": True, "horizon_cases": 14, "set": {}}):
        server.requests.clear()
        batched = run(server, **options, cassettes=str(len(options)))
        assert (batched.exit_code, len(server.requests)) == (0, 1)
        live = run(server, **options, batch=False, record="off")
        assert [c["key"] for c in batched.cases] == [c["key"] for c in live.cases]
        assert (batched.summary, batched.horizons) == (live.summary, live.horizons)


@each_sdk
def test_a_run_that_gives_up_is_resumed_and_no_other_pays_meanwhile(server, model, cli):
    server.holding = True
    for batch in (True, True, False):
        waiting = run(server, model, batch=batch, batch_wait=0)
        assert (waiting.exit_code, waiting.complete) == (12, False)
        assert "batches hold calls of 5 cases" in waiting.run["incomplete"]
    listed = cli("batches").out
    assert all(word in listed for word in ("batch_0", model, " 5 "))
    server.holding = False
    assert run(server, model, batch_wait=0).exit_code == 0
    assert (len(server.requests), sizes(server)) == (1, [5])
    assert "No batch is pending." in cli("batches").out


@each_sdk
def test_cancelling_keeps_what_was_finished(server, model, cli):
    server.holding = True
    run(server, model, batch_wait=0)
    assert "another endpoint" in cli("batches", "--cancel").out
    assert cli("batches", "--cancel", "nonesuch").ret == 4
    cancelled = cli("batches", "--cancel", "--base-url", server.url)
    assert (cancelled.ret, "1 of 5 calls recorded" in cancelled.out) == (0, True)
    assert run(server, model, batch=False).run["live_calls"] == 4


@each_sdk
def test_a_batch_whose_creation_got_no_answer_is_found_and_not_sent_again(server, model):
    run(server, model, seed="another of the same size")
    server.on_create = lambda job: error(502, "Bad gateway")
    assert run(server, model).complete
    assert (sizes(server), set(paid(server).values())) == ([5, 5], {1})


@each_sdk
def test_one_that_never_arrived_is_sent_again(server, model):
    faults = [error(500, "Oops"), error(503, "Down")]
    server.refuse = lambda requests: faults and faults.pop()
    assert run(server, model).complete
    assert sizes(server) == [5]


@each_sdk
def test_failed_and_expired_items_are_sent_again_three_times(server, model):
    order, asked = {}, Counter()

    def respond(request):
        at = order.setdefault(request.prompt, len(order))
        asked[at] += 1
        faults = {2: error(500, "Oops"), 3: error(400, "The prompt is too long")}
        return None if (at, asked[at]) == (1, 1) else faults.get(at) or knowing(request)

    server.respond = respond
    results = run(server, model)
    assert Counter(c["outcome"] for c in results.cases) == {"correct": 4, "error": 1, "overflow": 1}
    assert (sizes(server), results.exit_code, results.run["live_calls"]) == ([5, 2, 1], 1, 4)
    assert "no reply in 3 batches" in results.run["incomplete"]


@each_sdk
def test_the_first_call_teaches_what_the_model_refuses_to_a_resumed_run_too(server, model):
    def respond(request):
        warm = "temperature" in json.dumps(request.body)
        return error(400, "temperature is not supported") if warm else knowing(request)

    server.respond, server.holding = respond, True
    run(server, model, strategy="tot", items=2, batch_wait=0)
    server.holding = False
    assert run(server, model, strategy="tot", items=2).complete
    assert len(server.requests) == 2
    assert not any("temperature" in json.dumps(item.body) for item in server.items)


def test_a_deployment_that_takes_only_batches(server):
    live = error(400, "The chatCompletion operation does not work with the specified model")
    server.respond = lambda request: live if request.at else knowing(request)
    assert run(server, "azure/ours").complete
    assert {item.path for item in server.items} == {"/chat/completions"}


def test_claude_s_version_goes_in_the_header_where_a_temperature_needs_it(server):
    run(server, "claude-sonnet-4-5")
    (item, *_), (live,) = server.items, server.requests
    assert item.headers["anthropic-version"] == live.headers["anthropic-version"] == "2023-06-01"
    assert item.body.keys() == live.body.keys()


@pytest.mark.parametrize("limits", [(2, 10**9), (100, 12_000)])
def test_batches_are_split_at_the_providers_limits(server, monkeypatch, limits):
    monkeypatch.setitem(apis._APIS, "openai", (apis.OpenAIBatches, *limits))
    assert run(server).complete
    files = [lines for name, lines in server.files.items() if isinstance(lines, list)]
    assert (sum(sizes(server)), len(files) > 1) == (5, True)
    assert all(len(f) <= limits[0] and len("\n".join(f)) <= limits[1] for f in files)


def test_a_full_queue_makes_batches_smaller(server):
    def on_create(job):
        if len(job.requests) > 2:
            job.lines, job.state = [], "failed"
            job.why = {"code": "token_limit_exceeded", "message": "Enqueued token limit reached"}

    server.on_create = on_create
    assert run(server, items=12).complete
    assert sizes(server) == [11, 5, 2, 2, 2, 2, 2, 1]


@pytest.mark.parametrize(
    ("fault", "told"),
    [
        (error(404, "Not found"), "the batch API of openai/gpt-5.5 fails"),
        (error(429, "You exceeded your current quota", "insufficient_quota"), "out of credit"),
        (error(500, "Oops"), "the batch API of openai/gpt-5.5 fails"),
    ],
)
def test_a_batch_api_that_keeps_failing_halts_the_run(server, fault, told):
    server.refuse = lambda requests: fault
    results = run(server)
    assert (results.exit_code, told in results.run["incomplete"]) == (1, True)


def test_the_budget_counts_a_batch_when_it_is_sent(server):
    server.holding = True
    assert run(server, budget="calls=4", batch_wait=0).exit_code == 12
    server.holding = False
    capped = run(server, budget="calls=5")
    assert "budget of 5 calls is spent" in capped.run["incomplete"]
    assert (sizes(server), capped.summary[-1]["n"], capped.exit_code) == ([3, 1], 5, 1)

    server.jobs.clear()
    options = {"budget": "tokens=30000", "param": {"max_tokens": 10_000}, "cassettes": "other"}
    assert run(server, **options).complete
    assert sizes(server) == [3, 2]


def test_the_price_is_half_in_the_plan_and_the_results(server):
    priced = "gpt-5.5 price=1000/1000"
    costs = [
        str(run(server, priced, plan=True, batch=b)).split("$")[1].split() for b in (False, True)
    ]
    assert float(costs[1][0]) == pytest.approx(float(costs[0][0]) / 2, abs=0.01)
    assert costs[1][1] == "1"
    assert run(server, priced).run["dollars"] == pytest.approx(0.013 * (1 + 5 / 2))
    learner = run(server, benchmark="pathplan", strategy="s2rcql", set={}, plan=True)
    assert "WARNING: a strategy here may need" in str(learner)


def test_a_strategy_s_own_calls_share_a_round_only_where_it_says_so(server):
    server.respond = lambda request: "left"

    def strategy(problem, llm):
        together(llm, ["a", "b", "c"])
        for attempt in range(3):
            try:
                return llm(f"d, try {attempt}").text
            except Exception:
                continue
        return "right"

    assert run(server, items=1, set={"k": 3, "noise": "none"}, **own(strategy)).complete
    assert sizes(server) == [2, 1]


def test_a_prompt_that_changes_each_time_stops_the_run(server):
    server.respond, counter = lambda request: "left", itertools.count()
    results = run(server, **own(lambda problem, llm: llm(f"{next(counter)}").text))
    assert "asks something else each time" in results.run["incomplete"]
    assert len(server.jobs) == 1


@pytest.mark.parametrize(
    ("options", "told"),
    [
        ({"model": "ollama/x"}, "has no batch API"),
        ({"record": "all"}, "goes on from its recordings"),
        ({"hunt": True}, "not with --spatial-hunt"),
        ({"batch_wait": -1}, "0 or more"),
    ],
)
def test_what_cannot_be_batched_is_refused(server, options, told):
    with pytest.raises(ValueError, match=told):
        run(server, **options)


def test_under_pytest_pending_cases_are_skipped_and_a_test_s_own_calls_wait_too(
    server, spatial, pytester
):
    pytester.makepyfile(test_own="def test(llm): assert llm('hi').text == 'hello'")
    server.respond = lambda request: "hello" if request.prompt == "hi" else knowing(request)
    options = {"model": "gpt-5.5", "base_url": server.url, "batch": True, "suite": "stepgame"}
    options |= {"strategy": "cot", "set": "k=3", "items": 3, "trials": 1}
    server.holding = True
    first = spatial("test_own.py", **options, batch_wait=0)
    assert (first.ret, first.counts) == (12, {"passed": 1, "skipped": 3}), first.out
    server.holding = False
    second = spatial("test_own.py", **options)
    assert (second.ret, second.counts, sizes(server)) == (0, {"passed": 4}, [2, 1]), second.out
    assert "leave out -n" in spatial("-n2", **options).out
