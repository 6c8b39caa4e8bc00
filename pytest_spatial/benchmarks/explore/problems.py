"""Buildings with loops, whose shortest route the guesses miss."""

import math
from random import Random
from typing import Annotated

from pytest_spatial import Between
from pytest_spatial.benchmarks.explore import building
from pytest_spatial.benchmarks.explore.building import MAX_ROOMS, MIN_ROOMS, STEPS, Building, toward
from pytest_spatial.benchmarks.explore.guesses import GUESSES

_THINGS = """anvil aquarium barrel bell cactus clock drum easel fountain globe hammock harp ladder
    lantern loom mirror piano sofa statue stove telescope throne trunk vase"""
_LOOPS = 0.2  # for each room


def generate(rng: Random, rooms: Annotated[int, Between(MIN_ROOMS, MAX_ROOMS)]) -> Building:
    """Every small building can be guessed, so there the one that held out longest is taken."""
    if not MIN_ROOMS <= rooms <= MAX_ROOMS:
        raise ValueError(f"a building has {MIN_ROOMS} to {MAX_ROOMS} rooms, not {rooms}")
    guesses, tried = list(GUESSES.values()) * 5, []
    for _ in range(2 * rooms):
        drawn = _furnished(rng, _plan(rng, rooms))
        best = len(drawn.route_among(drawn.doors))
        hits = (at for at, guess in enumerate(guesses) if len(guess(drawn, rng)[1]) == best)
        if (hit := next(hits, None)) is None:
            return drawn
        tried.append((hit, drawn))
    return max(tried, key=lambda each: each[0])[1]


def _plan(rng: Random, rooms: int) -> tuple[str, ...]:
    """A winding tree of rooms, with further doors that close loops."""
    side = math.isqrt(rooms - 1) + 1
    back = [(rng.randrange(side), rng.randrange(side))]
    built, doors = set(back), []
    while len(built) < rooms:
        beside = (toward(back[-1], direction) for direction in STEPS)
        if free := [c for c in beside if c not in built and 0 <= min(c) <= max(c) < side]:
            back.append(rng.choice(free))
            built.add(back[-1])
            doors.append((min(back[-2:]), max(back[-2:])))
        else:
            back.pop()
    walls = {(a, b) for a in built for d in STEPS if a < (b := toward(a, d)) in built} - {*doors}
    if not walls:  # a few rooms in a row, which no door can make a loop of
        return _plan(rng, rooms)
    doors += rng.sample(sorted(walls), min(len(walls), round(_LOOPS * rooms)))
    signs = {(a[0] + b[0], a[1] + b[1]): "-" if a[0] == b[0] else "|" for a, b in doors}
    signs |= {(2 * row, 2 * column): "o" for row, column in built}
    span = range(2 * side - 1)
    return tuple("".join(signs.get((y, x), " ") for x in span).rstrip() for y in span)


def _furnished(rng: Random, plan: tuple[str, ...]) -> Building:
    """The way to the goal is long, and longer than the grid suggests."""
    doors, things = building.doors_of(plan), _THINGS.split()
    start, (y, x), *rooms = rng.sample(list(doors), len(doors))
    ways = building.routes(doors, (y, x))
    goal = max(rooms, key=lambda room: 2 * len(ways[room]) - abs(room[0] - y) - abs(room[1] - x))
    rooms.remove(goal)
    names = rng.sample(things, min(len(things), 2 + len(doors) // 10))
    landmarks = dict(sorted(zip(names, [(y, x), goal, *rooms], strict=False)))
    return Building(plan, start, landmarks, (names[0], names[1]))
