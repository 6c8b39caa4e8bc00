"""Scores a voxel by its distance from the one that holds the target."""

import math

from pytest_spatial.benchmarks.locate.problems import Log
from pytest_spatial.benchmarks.locate.reckoning import Journey
from pytest_spatial.benchmarks.locate.strategies import estimate, sighted
from pytest_spatial.benchmarks.locate.voxels import Voxel, centre, voxel_at
from pytest_spatial.core.benchmark import Score
from pytest_spatial.core.items import Finding, Item, against_label, auditor


def truth(problem: Log) -> Voxel:
    if isinstance(problem, Journey):
        return voxel_at(problem.place)
    return voxel_at(problem.office.centre(problem.office.find(problem.target)))


def oracle(problem: Log, answer: Voxel | None) -> Score:
    """1 for the right voxel, and 0.5 for one of the 26 around it."""
    right = truth(problem)
    if answer is None:
        return Score(0, right)
    steps = max(abs(a - b) for a, b in zip(answer, right, strict=True))
    gap = math.dist(centre(answer), centre(right))
    why = f"answered {tuple(answer)}, {gap:.2f} m from {right}" if steps else ""
    return Score({0: 1, 1: 0.5}.get(steps, 0), right, why, {"distance": round(gap, 3)})


@auditor
def audit(item: Item[Log]) -> Finding:
    problem, right = item.problem, truth(item.problem)
    if isinstance(problem, Journey):
        if (solved := estimate(problem)) != right:
            return Finding("contradictory", f"the sightings meet in {solved}, and not in {right}")
    elif not (places := sighted(problem)):
        return Finding("disconnected", f"no frame sees the {problem.target}")
    elif all(math.dist(place, centre(right)) > 1.5 for place in places):
        return Finding("contradictory", f"no sighting is near the office's {problem.target}")
    return against_label(item.label, right, f"the {problem.target} is in {right}")
