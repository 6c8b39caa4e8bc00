import json
import random
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from tests.support.server import Raw, error
from tests.support.stepgame import right_answer, wrong_answer

RUN = {"suite": "stepgame", "model": "gpt-4", "strategy": "base", "set": "k=3", "trials": 1}


def steady(request):
    return (right_answer if len(request.prompt) % 3 else wrong_answer)(request.prompt)


def scores(ran):
    return [{**case, "seconds": 0} for case in ran.cases]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture
def start(spatial):
    def start(*others, **options):
        command = [sys.executable, "-m", "pytest", *spatial.arguments(*others, **options)]
        # A shell's background job inherits an ignored SIGINT.
        restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
        started.append(subprocess.Popen(command, preexec_fn=restore))
        return started[-1]

    started = []
    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.mark.parametrize("model", ["gpt-4", "claude-x", "gemini-x"])
def test_a_tenth_of_calls_failing_changes_no_result(spatial, server, model):
    options = {**RUN, "model": model, "items": 100, "base_url": server.url, "record": "off"}
    server.respond = steady
    clean = spatial(**options)
    faults = [error(429, "slow"), error(500, "oops"), error(529, "busy"), Raw(None), "stall"]

    def flaky(request):
        fault = faults[request.number // 10 % 5] if request.number % 10 == 0 else None
        if fault == "stall":
            time.sleep(30)
        return fault or steady(request)

    server.respond = flaky
    faulty = spatial(**options, timeout=3)
    assert (faulty.ret, scores(faulty)) == (0, scores(clean))
    assert len(server.requests) > 210


def test_a_sustained_rate_limit_slows_the_run_and_it_finishes(spatial, server, pytester):
    pytester.makeconftest("import pytest_spatial.models.calls.sender as s; s.FIRST_WAIT = 0.02")
    lock, last = threading.Lock(), [0.0]

    def limited(request):
        with lock:
            if request.at - last[0] < 0.05:
                return error(429, "slow down")
            last[0] = request.at
        return steady(request)

    server.respond = limited
    ran = spatial(**RUN, items=40, concurrency=32, base_url=server.url)
    assert (ran.ret, ran.results["run"]["live_calls"]) == (0, 40)
    assert len(server.requests) > 60


def test_a_server_that_dies_ends_the_run_after_one_round_of_retries(spatial, server, pytester):
    pytester.makeconftest("import pytest_spatial.models.calls.sender as s; s.FIRST_WAIT = 0.02")
    server.respond = lambda request: steady(request) if request.number < 20 else Raw(None)
    ran = spatial(**RUN, items=500, concurrency=4, base_url=server.url)
    assert (ran.ret, ran.results["complete"]) == (1, False)
    assert "fails every call" in ran.out
    assert len(server.requests) < 20 + 4 * 7 * 3


@pytest.mark.parametrize(
    ("how", "workers"),
    [("SIGINT", 0), ("SIGTERM", 0), ("SIGKILL", 0), ("SIGTERM", 2), ("SIGKILL", 2)],
)
def test_a_signal_loses_no_reply_and_the_same_command_resumes(spatial, start, server, how, workers):
    release = threading.Event()
    server.respond = lambda r: (r.number < 20 or release.wait(300)) and steady(r)
    options = {**RUN, "items": 40, "concurrency": 4, "base_url": server.url}
    process = start(f"-n{workers}", **options)
    wait_for(lambda: len(server.requests) == 24)
    process.send_signal(getattr(signal, how))
    assert process.wait(60) != 0  # though four calls are still unanswered
    if how != "SIGKILL":
        results = json.loads(Path("results.json").read_text())
        assert (results["complete"], results["run"]["live_calls"]) == (False, 20)
    release.set()
    resumed = spatial(**options)
    assert (resumed.ret, resumed.results["run"]["replayed_calls"], len(server.requests)) == (
        0,
        20,
        44,
    )


def test_kills_at_any_moment_damage_nothing(spatial, start, server):
    server.respond = lambda request: "left(B, C)"
    options = {**RUN, "strategy": "llm-asp", "items": 60, "concurrency": 4, "base_url": server.url}
    for step in random.Random(0).sample(range(15, 40), 3):
        process, mark = start(**options), len(server.requests) + step
        wait_for(lambda: len(server.requests) >= mark)  # noqa: B023
        process.kill()
        process.wait()
    assert spatial(**options).results["complete"]
    assert len(server.requests) <= 180 + 3 * 4


def test_exitfirst_starts_no_new_call_and_keeps_those_in_flight(spatial, server, pytester):
    server.respond, server.delay = lambda request: wrong_answer(request.prompt), 0.2
    ran = spatial("-x", **RUN, items=100, concurrency=4, strict=True, base_url=server.url)
    assert (ran.ret, ran.results["complete"]) == (1, False)
    assert len(list(pytester.path.glob("cassettes/**/*.json"))) == len(server.requests) <= 5


def test_two_runs_share_a_cassette_folder(spatial, start, server):
    options = {**RUN, "items": 80, "base_url": server.url, "json": None}
    server.delay = 0.02
    runs = [start(**options, param=f"max_tokens={n}") for n in (1, 2)]
    assert [process.wait(300) for process in runs] == [0, 0]
    assert [spatial(**options, param=f"max_tokens={n}", record="none").ret for n in (1, 2)] == [
        0,
        0,
    ]
