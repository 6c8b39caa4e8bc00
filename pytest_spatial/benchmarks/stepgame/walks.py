"""Walks of unit steps that end where a story's label wants. A change here orphans recordings."""

import random
from functools import cache, lru_cache

from pytest_spatial.benchmarks.stepgame.story.relations import OFFSETS, Step, sign

STEPS = [step for step in OFFSETS.values() if step != (0, 0)]

_COUNTED = 100  # counting every walk takes quadratic time


def loose_walk(rng: random.Random, length: int, signs: Step) -> list[Step]:
    """A walk that ends in the given direction from its start, as far away as chance takes it.

    Each step is weighted by the ways left to end there, so no one step gives the answer away.
    """
    if length > _COUNTED:
        x, y = total([rng.choice(STEPS) for _ in range(length)])
        return _bridge(rng, length, (signs[0] * max(1, abs(x)), signs[1] * max(1, abs(y))))
    x = y = 0
    steps = []
    for left in reversed(range(length)):
        (step,) = rng.choices(*_next_steps(left, x, y, signs))
        x, y = x + step[0], y + step[1]
        steps.append(step)
    return steps


def tight_walk(rng: random.Random, length: int, signs: Step) -> list[Step]:
    """A walk that ends 0 or 2 steps from its start along each axis.

    So it has an even number of horizontal and of vertical moves whatever its direction, and no
    drift that would forgive a misread step. The quarter at each end is drawn without regard to
    the direction, and the middle makes up for it.
    """
    if length == 1:
        return [signs]
    free = (length - 2) // 4
    outer = [rng.choice(STEPS) for _ in range(2 * free)]
    x, y = total(outer)
    middle = _bridge(rng, length - len(outer), (2 * signs[0] - x, 2 * signs[1] - y))
    return [*outer[:free], *middle, *outer[free:]]


def total(steps: list[Step]) -> Step:
    return sum(x for x, _ in steps), sum(y for _, y in steps)


def _bridge(rng: random.Random, length: int, end: Step) -> list[Step]:
    """Steps that add up to `end`. Each leans towards it by about its share of the way left."""
    x, y = end
    steps = []
    for left in range(length, 0, -1):
        ways = [(a, b) for a, b in STEPS if _can_cover(left - 1, x - a, y - b)]
        weights = [max(1, 3 * left + 4 * x * a) * max(1, 3 * left + 4 * y * b) for a, b in ways]
        (step,) = rng.choices(ways, weights)
        x, y = x - step[0], y - step[1]
        steps.append(step)
    rng.shuffle(steps)  # the last ones had little choice
    return steps


def _can_cover(length: int, x: int, y: int) -> bool:
    return max(abs(x), abs(y)) <= length and (length, x, y) != (1, 0, 0)


@lru_cache(maxsize=20_000)
def _next_steps(left: int, x: int, y: int, signs: Step) -> tuple[list[Step], list[int]]:
    # No single step stays put, so a walk that is home one step early cannot end there.
    steps = [s for s in STEPS if (left, x + s[0], y + s[1], signs) != (1, 0, 0, (0, 0))]
    ways = {s: _ways(left, x + s[0], signs[0]) * _ways(left, y + s[1], signs[1]) for s in steps}
    return [step for step in steps if ways[step]], list(filter(None, ways.values()))


@cache
def _ways(length: int, position: int, wanted: int) -> int:
    """Walks along one axis that end with the wanted sign."""
    if length == 0:
        return int(sign(position) == wanted)
    return sum(_ways(length - 1, position + move, wanted) for move in (-1, 0, 1))
