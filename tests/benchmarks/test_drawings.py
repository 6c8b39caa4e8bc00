"""Each place that a reason cites is marked at that place, and named in the legend."""

import random
import re

import pytest

from pytest_spatial import locate, maze, maze_compositional, pathplan, stepgame
from pytest_spatial.core.parameters import call_by_name
from pytest_spatial.results.text.explain import answer_text, as_text, explain_hunt
from tests.support.cases import run_case, says

CELL = re.compile(r"\((-?\d+), ?(-?\d+)\)")


def generated(benchmark, seed, **level):
    return call_by_name(benchmark.generate, rng=random.Random(seed), **level)


def marked(picture, tone):
    return [shape for shape in picture.shapes if shape.tone == tone and shape.legend]


def spoiled(path, rng):
    at = rng.randrange(1, len(path))
    stray = rng.randrange(-1, 6), rng.randrange(-1, 6)
    return rng.choice([path[:at], path[at:], [*path[:at], stray, *path[at:]], [stray, *path]])


@pytest.mark.parametrize("benchmark_", [maze, pathplan], ids=lambda b: b.name)
def test_each_cell_of_a_reason_is_marked_and_named(benchmark_):
    checked = 0
    for seed in range(100):
        problem = generated(benchmark_, seed, size=5)
        answer = spoiled(list(benchmark_.oracle(problem, None).expected), random.Random(seed))
        shapes = benchmark_.draw(problem, answer).shapes
        for cited in CELL.finditer(benchmark_.oracle(problem, answer).why):
            row, column = map(int, cited.groups())
            points = [p for shape in shapes if cited[0] in shape.legend for p in shape.points]
            assert any(column < x < column + 1 and row < y < row + 1 for x, y in points)
            checked += 1
    assert checked > 150


def test_a_probe_is_drawn_once_for_each_missed_question():
    problem = generated(maze_compositional, 0, size=5)
    truths = maze_compositional.oracle(problem, None).expected
    answer = {**truths, "q0": not truths["q0"], "q2": None}
    shapes = maze_compositional.draw(problem, answer).shapes
    notes = [shape.text.partition(":")[0] for shape in shapes if shape.kind == "note"]
    assert notes == ["Question 1", "Question 3"]
    assert re.findall(r"Question \d", maze_compositional.oracle(problem, answer).why) == notes
    assert len({shape.tone for shape in shapes if shape.legend}) == 3  # walls, and two paths


@pytest.mark.parametrize("benchmark_", [maze, pathplan], ids=lambda b: b.name)
def test_a_wrong_start_has_the_only_red_mark(benchmark_):
    problem = generated(benchmark_, 0, size=5)
    path = benchmark_.oracle(problem, None).expected
    picture = benchmark_.draw(problem, [path[1], *path[3:]])
    (mark,) = marked(picture, "fault")
    assert mark.legend in benchmark_.oracle(problem, [path[1], *path[3:]]).why
    assert "X wrong start" in picture.text


@pytest.mark.parametrize("benchmark_", [maze, pathplan], ids=lambda b: b.name)
def test_a_miss_writes_both_paths_alike_and_a_hunt_draws_its_maze(benchmark_):
    problem = generated(benchmark_, 0, size=5)
    path = benchmark_.oracle(problem, None).expected
    case = run_case(benchmark_, "cot", says(f"Answer: {path[:-1]}"), problem=problem)
    assert f"{answer_text(case)}, {path[-1]}" == as_text(case["expected"])
    hunt = {"tried": 1, "calls": 1, "error": None, "case": case, "row": benchmark_.row(problem)}
    assert case["picture"]["text"].splitlines()[1] in explain_hunt(hunt)
    assert "<-->" not in explain_hunt(hunt)


@pytest.mark.parametrize("level", [{"sightings": 3}, {"form": "hard", "legs": 20}], ids=str)
def test_a_voxel_outside_the_room_is_not_drawn_inside_it(level):
    picture = locate.draw(generated(locate, 0, noise="low", **level), (30, 2, 1))
    assert not marked(picture, "fault")
    assert "(30, 2, 1) is outside" in picture.caption


def test_an_answer_of_overlap_has_a_mark():
    (mark,) = marked(stepgame.draw(generated(stepgame, 0, k=2), "overlap"), "fault")
    assert (mark.kind, set(mark.points)) == ("ring", {(0, 0)})


@pytest.mark.parametrize("level", [{"sightings": 3}, {"form": "hard", "legs": 20}], ids=str)
def test_a_voxel_that_is_wrong_only_in_height_is_apart_in_the_side_view(level):
    problem = generated(locate, 0, noise="low", **level)
    i, j, k = locate.oracle(problem, None).expected
    picture = locate.draw(problem, (i, j, (k + 2) % 4))
    views = zip(marked(picture, "truth"), marked(picture, "fault"), strict=True)
    assert [right.points == given.points for right, given in views] == [True, False]
