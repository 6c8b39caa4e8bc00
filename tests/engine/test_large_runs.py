"""What a large run does for speed and memory changes none of its results."""

import json
import threading

import pytest

from pytest_spatial import evaluate, load
from pytest_spatial.engine.run import log
from tests.benchmarks.robot.support import fenced, seeker


def left(prompt):
    return "Answer: left\n\nA lone \ud800 too."


@pytest.mark.parametrize("options", [{"benchmarks": ["stepgame", "maze"]}, {"samples": 2}])
def test_cases_that_wait_on_disk_give_the_same_files_and_verdict(tmp_path, monkeypatch, options):
    monkeypatch.chdir(tmp_path)
    options = {"benchmarks": "stepgame", "items": 2, "record": "new", "model": left} | options
    evaluate(**options, json="baseline.json")
    options |= {"baseline": "baseline.json", "tables": True}
    held = evaluate(**options, json="held.json", html="held.html")
    monkeypatch.setattr(log, "IN_MEMORY", 3)
    spooled = evaluate(**options, json="spooled.json", html="spooled.html")

    assert str(spooled).replace("spooled.", "held.") == str(held)
    assert spooled.cases == held.cases == load("spooled.json").cases
    assert {type(case) for case in spooled.cases} == {dict}
    files = [json.loads((tmp_path / f"{name}.json").read_text()) for name in ("held", "spooled")]
    assert files[0] | {"run": None} == files[1] | {"run": None}


def test_a_resumed_run_overlaps_its_calls_after_the_replays(server, tmp_path):
    options = {"base_url": server.url, "strategy": "base", "set": {"k": 2}, "trials": 1}
    evaluate("stepgame", "gpt-5.5", items=5, cassettes=tmp_path, **options)
    four = threading.Barrier(4, timeout=30)
    server.respond = lambda request: (four.wait(), "Answer: left")[1]
    resumed = evaluate("stepgame", "gpt-5.5", items=9, cassettes=tmp_path, **options)
    assert (resumed.complete, resumed.run["live_calls"], resumed.run["replayed_calls"]) == (
        True,
        4,
        5,
    )


def test_pytests_thread_simulates_no_episode(spatial, pytester, server):
    pytester.makeconftest("""
        import threading
        from pytest_spatial.benchmarks.robot.simulation import simulator

        class Elsewhere(simulator.Simulator):
            def __init__(self, *arguments):
                assert threading.current_thread() is not threading.main_thread()
                super().__init__(*arguments)

        simulator.Simulator = Elsewhere
    """)
    server.respond = lambda request: fenced(seeker(label="blue chair"))
    options = {"model": "gpt-5.5", "base_url": server.url, "strategy": "direct,reference"}
    for calls in (2, 0):
        ran = spatial("-k", "not locate", suite="robot", **options, items=2, trials=1)
        assert (ran.ret, len(ran.cases), ran.results["run"]["live_calls"]) == (0, 4, calls), ran.out
        assert not any("metric_errors" in case for case in ran.cases)
