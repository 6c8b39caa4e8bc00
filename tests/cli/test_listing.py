import dataclasses
import json
from importlib.metadata import version

import pytest

from pytest_spatial import evaluate, stepgame
from pytest_spatial.engine.selection.catalogue import find_benchmark, installed


def test_version(cli):
    assert cli("--version").out == f"pytest-spatial {version('pytest-spatial')}\n"


@pytest.mark.parametrize("name", sorted(installed()))
def test_list_names_everything_and_show_poses_a_problem(cli, name):
    benchmark, listed = find_benchmark(name), cli("list", name)
    names = [*benchmark.strategies, *benchmark.levels, *benchmark.presets]
    assert [each for each in names if f"\n  {each} " not in listed.out] == []
    shown = cli("show", name)
    assert shown.ret == 0
    assert "--- message 1: " in shown.out


def test_show_prints_what_a_run_sends(cli):
    sent = []
    options = {"strategy": "cot", "set": {"k": 4}, "items": 1, "trials": 1, "record": "off"}
    (case,) = evaluate("stepgame", lambda prompt: sent.append(prompt) or "left", **options).cases
    out = cli("show", "stepgame", "--strategy=cot", "--set=k=4").out
    assert all(message["content"] in out for message in case["transcript"][0]["messages"])
    assert f"--- answer ---\n{case['expected']}\n" in out
    assert "[a picture of " in cli("show", "maze", "--set=format=image").out


def test_ranges(cli):
    out = cli("generate", "stepgame", "--set=k=1..3,7", "--items=1").out
    assert [json.loads(line)["k_hop"] for line in out.splitlines()] == [1, 2, 3, 7]
    for bad, cause in [("3..1", "upwards"), ("1..999999999", "at most"), ("0..2", "1 to")]:
        ran = cli("generate", "stepgame", f"--set=k={bad}")
        assert (ran.ret, cause in ran.out) == (4, True), ran.out


def test_a_users_strategy_runs_beside_the_bundled_ones_or_the_run_says_why_not():
    def mine(problem, llm):
        return llm(problem.question).text

    both = dataclasses.replace(stepgame, strategies={**stepgame.strategies, "mine": mine})
    ran = evaluate(both, lambda prompt: "left", items=1, trials=1, record="off")
    assert {case["strategy"] for case in ran.cases} == {"base", "cot", "map-asp", "mine"}
    assert "mine did not run: the demo has no recording" in " ".join(evaluate(both).run["notes"])
