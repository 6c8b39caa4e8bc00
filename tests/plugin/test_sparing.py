"""Work that is done once, or only where something shows it."""

from collections import Counter

import pytest

from pytest_spatial import evaluate
from pytest_spatial.core.case import Case

DRAWN = """
import dataclasses, pathlib, pytest
from pytest_spatial import stepgame

def draw():
    pathlib.Path("drawn").touch()
    return "a sketch"

def model(prompt):
    return "Who knows?"

@pytest.mark.spatial(dataclasses.replace(stepgame, draw=draw))
def test_it(problem, answer, oracle):
    oracle.check(problem, answer)
"""


@pytest.mark.parametrize("flags", [[], ["-vv"], ["--spatial-html=page.html"]])
def test_a_miss_is_drawn_only_to_be_shown(spatial, pytester, flags):
    pytester.makepyfile(test_drawn=DRAWN)
    small = {"strategy": "base", "set": "k=2", "items": 1, "trials": 1, "json": None}
    ran = spatial(*flags, model="python/test_drawn:model", **small)
    assert (ran.ret, (pytester.path / "drawn").exists()) == (0, bool(flags)), ran.out


def test_a_replayed_search_makes_each_problem_once_for_all_its_models(server, monkeypatch):
    def search():
        options = {"base_url": server.url, "horizon": True, "horizon_cases": 6}
        return evaluate("stepgame", ["gpt-4", "gpt-4o"], **options)

    def counted(case):
        made[case.seed, case.level["k"], case.trial, case.index] += 1
        return problem(case)

    first, made, problem = search(), Counter(), Case.problem
    monkeypatch.setattr(Case, "problem", counted)
    assert search().cases == first.cases
    # The checks before a run make the smallest several times, to see that it is always the same.
    assert {n for (_, k, *_), n in made.items() if k > 1} == {1}
