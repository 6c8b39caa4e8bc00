"""`first_error` names the step at which a path first goes wrong."""

import random
from itertools import pairwise

import pytest

from pytest_spatial import Reply, maze, pathplan
from pytest_spatial.benchmarks.maze.oracle import survey
from pytest_spatial.benchmarks.pathplan.oracle import solve
from pytest_spatial.benchmarks.shared.grids import distances, shortest_path
from tests.support.cases import run_case, says

both = pytest.mark.parametrize("benchmark", [maze, pathplan], ids=lambda each: each.name)


def slips(passages, path, step):
    """Each way to go wrong at this step. The model then goes on rightly from where it is."""
    (row, column), goal = path[step - 1], path[-1]
    left, found = distances(passages, goal), {"unfinished": path[:step]} if step > 1 else {}
    for cell in [(row + a, column + b) for a, b in ((0, 1), (1, 0), (0, -1), (-1, 0), (1, 1))]:
        if not passages.has_edge((row, column), cell):
            kind = "wall" if 0 <= min(cell) <= max(cell) < 6 else "off grid"
            kind = "jump" if cell == (row + 1, column + 1) else kind
        elif left[cell] > left[row, column]:
            kind = "detour"
        else:
            continue
        found[kind] = [*path[:step], cell, *(shortest_path(passages, cell, goal) or [cell])[1:]]
    return found


def worked(path):
    steps = (f"From {a} I look around, and I take {b}." for a, b in pairwise(path))
    return "\n".join([*steps, f"Answer: {' -> '.join(map(str, path))}"])


@both
def test_a_planted_slip_is_named(benchmark):
    rng, named, kinds = random.Random(0), 0, set()
    for _ in range(20):
        problem = benchmark.generate(rng, 6, form="hard")
        passages = survey(problem).graph if benchmark is maze else solve(problem).grid.passages()
        path = benchmark.oracle(problem, None).expected
        for _ in range(10):
            step = rng.randrange(1, len(path))
            kind, wrong = rng.choice(sorted(slips(passages, path, step).items()))
            answer = benchmark.parse(problem, Reply(worked(wrong)), "cot")
            found = benchmark.metrics["first_error"](problem, answer, {})
            named += found == {"first_error": {"step": step, "of": len(path) - 1, "kind": kind}}
            kinds.add(kind)
    assert (named, len(kinds)) == (200, 5)


@both
def test_only_a_missed_path_has_a_first_error(benchmark):
    problem = benchmark.generate(random.Random(0), 6, form="hard")
    path = benchmark.oracle(problem, None).expected

    def first_error(reply):
        case = run_case(benchmark, "cot", says(reply), problem=problem)
        assert "metric_errors" not in case
        return case["metrics"].get("first_error")

    assert first_error(worked(path)) is first_error("I am lost.") is None
    assert first_error(worked(path[2:])) == {"step": 1, "of": len(path) - 1, "kind": "start"}
