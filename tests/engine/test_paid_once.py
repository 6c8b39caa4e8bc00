"""A paid call is made once, where searches, batches, samples, pictures, caps and runs meet."""

import json
import random
import subprocess
import sys
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from pytest_spatial import evaluate
from pytest_spatial.engine.drivers import batch as batching
from pytest_spatial.models.batches import collecting
from tests.engine.test_episodes import in_messages, look
from tests.engine.test_episodes import run as episode
from tests.support.batch_server import BatchServer

SMALL = {"strategy": "base", "set": {"k": 2}, "items": 6, "trials": 1}
PRICED = "gpt-5.5 price=1000/1000"  # so a call costs $0.013, or half that in a batch


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(batching, "FIRST_PAUSE", 0.01)
    monkeypatch.setattr(collecting, "SETTLING", 0)
    rng = random.Random(0)  # no two replies to one prompt need agree
    server = BatchServer(lambda request: rng.choice(["left", "above", "right", "Who knows?"]))
    yield server
    server.stop()


def run(server, model=PRICED, benchmark="stepgame", **options):
    return evaluate(benchmark, model, base_url=server.url, **SMALL | options)


def paid(server):
    return len(server.requests) + len(server.items)


def replies(results, model=None):
    cases = (c for c in results.cases if model in (None, c["model"]))
    return [(c["key"], [call["reply"] for call in c["transcript"]]) for c in cases]


@pytest.mark.parametrize("options", [{}, {"record": "all"}, {"batch": True}])
@pytest.mark.parametrize("first", ["gpt-5.5 label=a", "gpt-5.5"])
def test_two_labels_of_one_model_get_the_one_reply(server, cli, options, first):
    server.delay = 0.03
    results = run(server, [first, "gpt-5.5 label=b"], json="run.json", **options)
    other = min({case["model"] for case in results.cases} - {"b"})
    assert (paid(server), replies(results, other)) == (6, replies(results, "b"))
    assert (ran := cli("rerun", "run.json")).ret == 0, ran.out
    assert not [*Path("cassettes").rglob("*.claim")]


@pytest.mark.parametrize("batches", [(False, False), (True, True)])
def test_two_runs_in_one_folder_get_the_one_reply(server, batches):
    server.delay = 0.03
    with ThreadPoolExecutor() as pool:
        one, other = pool.map(lambda batch: run(server, samples=2, batch=batch), batches)
    assert (paid(server), one.complete, replies(one)) == (12, True, replies(other))


def test_workers_share_calls_too(server, spatial):
    server.delay = 0.2
    models = ["gpt-5.5 label=a", "gpt-5.5 label=b"]
    options = SMALL | {"set": "k=2", "base_url": server.url, "suite": "stepgame"}
    ran = spatial("-n2", model=models, **options)
    assert (ran.ret, len(ran.cases), paid(server)) == (0, 12, 6), ran.out


def test_a_killed_claimant_blocks_nobody_and_loses_only_its_calls_in_flight(server):
    hanging, over = threading.Semaphore(0), threading.Event()

    def respond(request):
        if request.number in (2, 3):
            hanging.release()
            over.wait(120)
        return "left"

    server.respond = respond
    options = SMALL | {"base_url": server.url, "concurrency": 2}
    code = f"import pytest_spatial; pytest_spatial.evaluate('stepgame', 'gpt-5.5', **{options})"
    with subprocess.Popen([sys.executable, "-c", code]) as doomed, ThreadPoolExecutor() as pool:
        try:
            assert hanging.acquire(timeout=120)
            assert hanging.acquire(timeout=120)
            second = pool.submit(run, server)
            with pytest.raises(TimeoutError):
                second.result(0.5)
        finally:
            doomed.kill()
            over.set()
    assert (second.result().complete, paid(server)) == (True, 6 + 2)


def test_polls_of_a_pending_batch_share_one_budget(server):
    options = {"batch": True, "batch_wait": 0, "items": 40, "budget": "calls=7"}
    server.holding = True
    for _ in range(3):
        waiting = run(server, **options)
        assert (waiting.exit_code, paid(server)) == (12, 7)
        assert "the budget of 7 calls is spent" in waiting.run["incomplete"]
    assert run(server, **options, shard="1/2").exit_code == 12  # which has a budget of its own
    assert paid(server) == 14


def test_the_budget_lasts_over_the_rounds_until_a_run_says_that_it_is_spent(server):
    model = "gpt-5.5 price=0/1000 max_tokens=6"  # $0.0015 in a batch, and at worst twice that
    options = {"batch": True, "batch_wait": 0, "items": 40, "budget": "dollars=0.03"}
    runs = [run(server, model, **options)]
    while runs[-1].exit_code == 12:
        runs.append(run(server, model, **options))
    assert (len(runs) > 3, paid(server)) == (True, 19)
    assert sum(each.run.get("dollars", 0) for each in runs) == pytest.approx(0.03)
    assert "budget of 0.03 dollars is spent" in runs[-1].run["incomplete"]
    assert (run(server, model, **options).exit_code, paid(server) > 19) == (12, True)


def test_a_case_costs_the_same_in_a_replay_at_the_price_that_it_had(server):
    batched, offline = run(server, batch=True), run(server, record="none")
    costs = [case["dollars"] for case in offline.cases]
    assert costs == [case["dollars"] for case in batched.cases]
    assert sorted(costs) == [0.0065] * 5 + [0.013]

    listed = run(server, "gpt-4o", budget="dollars=1").cases[0]["dollars"]
    assert listed == run(server, "gpt-4o", record="none").cases[0]["dollars"] == 0.000055


@pytest.mark.parametrize("seed", range(6))
def test_any_mix_of_features_ends_as_one_plain_run_does(server, cli, seed):
    def respond(request):
        slip = zlib.crc32(json.dumps(request.turns).encode()) % 4
        return ["Answer: left", "Answer: down", "Answer: above", "Who knows?"][slip]

    rng, server.respond = random.Random(seed), respond
    what = [
        {"horizon": True, "horizon_cases": 10, "set": {}, "items": None, "trials": None},
        {"benchmark": "maze", "set": {"format": "image", "shots": 0}, "items": 4},
        {},
    ][seed % 3] | {"samples": [None, 2][seed % 2], "seed": seed}

    def attempt(batch):
        return run(server, **what, batch=batch, batch_wait=0, budget={"calls": rng.randint(2, 5)})

    for _ in range(60):
        server.holding, batch = rng.random() < 0.3, rng.random() < 0.6
        with ThreadPoolExecutor() as pool:
            if all([each.complete for each in pool.map(attempt, [batch] * rng.randint(1, 2))]):  # noqa: C419
                break
    calls, final = paid(server), run(server, **what, record="none", json="run.json")
    assert final.complete
    assert calls == sum(case["calls"] for case in final.cases)
    plain = run(server, **what, record="off", budget="calls=999")
    assert (replies(final), final.summary) == (replies(plain), plain.summary)
    assert (ran := cli("rerun", "run.json")).ret == 0, ran.out


def test_an_episode_goes_through_batches_a_turn_a_round(server, cli):
    options = {"turns": 20, "base_url": server.url, "batch": True, "json": "run.json"}
    runs = [episode(in_messages, "gpt-5.5", budget="calls=18", **options) for _ in range(2)]
    assert ([each.complete for each in runs], paid(server)) == ([False, True], 20)
    offline = episode(in_messages, "gpt-5.5", turns=20, record="none")
    assert replies(offline) == replies(runs[1])
    assert '"shares"' in next(Path("cassettes").glob("*/*/*.json")).read_text()
    assert cli("report", "run.json", "--html", "page.html").ret == 0
    page = Path("page.html").read_text()
    assert [page.count(look(turn)) for turn in range(19)] == [1] * 19
