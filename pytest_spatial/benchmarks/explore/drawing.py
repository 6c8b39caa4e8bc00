"""The building from above, with the model's track, its route and a shortest one."""

from collections.abc import Sequence
from typing import Any

from pytest_spatial import Picture, Shape
from pytest_spatial.benchmarks.explore.building import STEPS, Building, Cell, toward
from pytest_spatial.benchmarks.explore.oracle import Trip, walk_of

_KEY = "* a shortest route, x the model's, # both, . its track"


def draw(problem: Building, answer: Trip | None, transcript: Sequence[Any]) -> Picture:
    doors, origin, route = problem.doors, problem.origin, answer.route if answer else ()
    walked = problem.track(problem.start, walk_of(answer, transcript) or ())
    best, given = (problem.track(origin, r) for r in (problem.route_among(doors), route))
    stuck = next((at for at in range(len(route)) if given[at] == given[at + 1]), len(route))
    given, letters = given[: stuck + 1], {problem.start: "S", origin: "A", problem.goal: "B"}
    shapes = [
        Shape("line", [(x + (dx + side * dy) / 2, y + (dy + side * dx) / 2) for side in (-1, 1)])
        for y, x in doors
        for direction, (dy, dx) in STEPS.items()
        if direction not in doors[y, x] and (dy + dx > 0 or toward((y, x), direction) not in doors)
    ]
    lines = [
        Shape("line", _points(walked), "faint", legend="the model's track"),
        Shape("line", _points(best, -0.15), "truth", legend="a shortest route"),
        Shape("line", _points(given, 0.15), "answer", legend="the model's route"),
    ]
    shapes += [line for line in lines if len(set(line.points)) > 1]
    if stuck < len(route):
        (y, x), (dy, dx) = given[-1], STEPS[route[stuck]]
        shapes.append(Shape("cross", [(x + dx / 2, y + dy / 2)], "fault", legend="a wall"))
    shapes += [Shape("label", _points([cell]), text=letter) for cell, letter in letters.items()]
    signs = dict.fromkeys(walked, ".") | dict.fromkeys(best, "*") | dict.fromkeys(given, "x")
    plan = [list(line) for line in problem.plan]
    for (y, x), sign in (signs | dict.fromkeys({*best} & {*given}, "#") | letters).items():
        plan[2 * y][2 * x] = sign
    text = "\n".join([*map("".join, plan), _KEY])
    caption = f"S is the start, A the {problem.ends[0]} and B the {problem.ends[1]}."
    return Picture(text, shapes, caption, (14, 48), ", ".join(route))


def _points(cells: Sequence[Cell], shift: float = 0.0) -> list[tuple[float, float]]:
    """Routes are shifted apart, so that each shows where they run together."""
    return [(x + shift, y + shift) for y, x in cells]
