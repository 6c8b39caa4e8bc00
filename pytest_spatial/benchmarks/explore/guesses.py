"""Shallow ways to answer: two search badly but map well, and two search well but keep no map."""

from collections.abc import Callable
from itertools import pairwise
from math import dist
from random import Random

from pytest_spatial.benchmarks.explore.building import STEPS, Building, Cell, Route, as_route

Guess = tuple[list[Cell], Route]  # the rooms that it walked, and its route


def wall(building: Building, rng: Random) -> Guess:
    compass, walked = list(STEPS), [building.start]
    hand, facing = rng.choice((1, -1)), rng.randrange(4)
    for _ in range(building.moves):
        doors = building.doors[walked[-1]]
        turns = ((facing + turn) % 4 for turn in (hand, 0, -hand, 2))
        facing = next(turn for turn in turns if compass[turn] in doors)
        walked.append(doors[compass[facing]])
    return walked, building.route_among(walked)


def wander(building: Building, rng: Random) -> Guess:
    walked = [building.start]
    for _ in range(building.moves):
        walked.append(rng.choice([*building.doors[walked[-1]].values()]))
    return walked, building.route_among(walked)


def retrace(building: Building, rng: Random) -> Guess:
    """Repeats the best stretch of its walk from one end to the other, with the loops cut out."""
    walked = _depth_first(building, building.start, lambda cell: rng.random())
    visits = [at for at, cell in enumerate(walked) if cell in (building.origin, building.goal)]
    stretches = (walked[a : b + 1] for a, b in pairwise(visits) if walked[a] != walked[b])
    best = min(map(_without_loops, stretches), key=len)
    return walked, as_route(best if best[0] == building.origin else best[::-1])


def straight(building: Building, rng: Random) -> Guess:
    """Heads for the goal as the crow flies, and backs out of dead ends."""
    origin, goal = building.origin, building.goal
    tried = _depth_first(building, origin, lambda cell: dist(cell, goal) + rng.random() / 2)
    return retrace(building, rng)[0], as_route(_without_loops(tried[: tried.index(goal) + 1]))


GUESSES = {guess.__name__: guess for guess in (retrace, straight, wall, wander)}


def _depth_first(building: Building, start: Cell, order: Callable[[Cell], float]) -> list[Cell]:
    walked, back, seen = [start], [start], {start}
    while len(seen) < len(building.doors):
        if new := [cell for cell in building.doors[back[-1]].values() if cell not in seen]:
            back.append(min(new, key=order))
            seen.add(back[-1])
        else:
            back.pop()
        walked.append(back[-1])
    return walked


def _without_loops(walked: list[Cell]) -> list[Cell]:
    last, cells = {cell: at for at, cell in enumerate(walked)}, walked[:1]
    while cells[-1] != walked[-1]:
        cells.append(walked[last[cells[-1]] + 1])
    return cells
