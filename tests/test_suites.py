import re
from pathlib import Path

import pytest

from pytest_spatial.engine.selection.catalogue import installed

SUITES = Path(__file__).parent.parent / "suites"
PAPERS = {"stepgame", "prontoqa", "pathplan", "robot", "locate"}
PAPERS |= {"maze", "maze-sequential", "maze-compositional"}
# Hard problems are slow to make. Where the number of calls is fixed, one a level counts as well.
ONE_A_LEVEL = """
from pytest_spatial.core.case import Case

made, make = {}, Case.problem

def problem(case):
    key = case.benchmark.name, repr(case.level)
    if key not in made or callable(case.traits.get("calls")):
        made[key] = make(case)
    return made[key]

Case.problem = problem
"""


def test_the_demo_replays_whole_and_nothing_shipped_is_stale(spatial):
    ran = spatial(SUITES, stale="list")
    assert (ran.ret, ran.results["complete"], ran.results["run"]["live_calls"]) == (0, True, 0)
    assert {case["benchmark"] for case in ran.cases} == set(installed())
    assert {case["benchmark"] for case in ran.cases if case["calls"]} >= PAPERS
    assert not any("metric_errors" in case for case in ran.cases)
    assert "replayed the shipped demo recordings" in ran.text
    assert "None is stale." in ran.out
    table = ran.out.partition(" spatial ")[2]
    assert max(map(len, table.splitlines())) <= 100
    seen = {case["options"].get("format") for case in ran.cases if "VLM" in case["model"]}
    assert seen == {"adjacency", "image"}

    search = spatial(SUITES / "test_stepgame.py", horizon=True, stale="list")
    assert (search.ret, search.results["run"]["live_calls"]) == (0, 0)
    assert "stepgame cot: below 1 hop" in search.text
    assert "None is stale." in search.out


def test_make_demo_replays_a_search_that_finds_the_readmes_horizon(spatial):
    ran = spatial(
        SUITES / "test_stepgame.py",
        "--spatial-set=form=standard",
        "--spatial-set=shots=5shot",
        model="ollama/smollm3-3b max_tokens=256",
        strategy="base",
        horizon=True,
        cassettes=SUITES.parent / "cassettes/smollm3",
        record="none",
        stale="list",
    )
    assert (ran.ret, len(ran.cases)) == (0, 150)
    assert "stepgame base: 1.2 hops (1 or less to 2)" in ran.text
    assert "None is stale." in ran.out


@pytest.mark.parametrize("preset", ["quick", "frontier"])
def test_a_preset_makes_at_most_600_calls(spatial, pytester, preset):
    pytester.makepyfile(one_a_level=ONE_A_LEVEL)
    plan = spatial("-p", "one_a_level", SUITES, model="gpt-5.5", preset=preset, plan=True).out
    assert all(f"{name}, openai/gpt-5.5" in plan for name in installed())
    most = dict.fromkeys(installed(), 0)
    for name, rows in re.findall(r"^(\S+), openai/gpt-5.5\n((?:  .*\n)+)", plan, re.M):
        counts = re.findall(r" 0 +(?:[\d,]+-)?([\d,]+) +\S+k ", rows)
        most[name] = sum(int(count.replace(",", "")) for count in counts)
    assert 300 < sum(most.pop(name) for name in PAPERS) <= 600
    assert all(0 < calls <= 600 for calls in most.values())
