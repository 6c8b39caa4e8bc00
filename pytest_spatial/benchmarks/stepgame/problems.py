"""Stories: a chain of agents, each one step from the last, told in shuffled sentences."""

import itertools
import random
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Annotated, Literal

from pytest_spatial.benchmarks.stepgame import wording
from pytest_spatial.benchmarks.stepgame.relations import OFFSETS, Fact, Step, relation_at, sign
from pytest_spatial.core.parameters import Between

Noise = Literal["none", "irrelevant", "disconnected", "supporting", "all"]
Query = Literal["ends", "any"]
Link = tuple[int, Step, int]  # the last agent is this step from the first

_STEPS = [step for step in OFFSETS.values() if step != (0, 0)]
_LETTERS = "BCDEFGHJKLMNOPQRSTUVWXYZ"  # A and I are English words
_NUMBERED = [f"{letter}{digit}" for digit in range(1, 10) for letter in _LETTERS]


@dataclass(frozen=True)
class Story:
    story: tuple[str, ...]
    question: str
    k: int  # sentences in the chain, without the noise


def generate(
    rng: random.Random,
    k: Annotated[int, Between(1, 100)],
    noise: Noise = "none",
    query: Query = "ends",
) -> Story:
    return labelled_story(rng, k, noise, query)[0]


def labelled_story(rng: random.Random, k: int, noise: Noise, query: Query) -> tuple[Story, str]:
    """The label is drawn first, so all are equally likely. Scoring uses the oracle's own."""
    if not 1 <= k <= 100:
        raise ValueError(f"k must be from 1 to 100, not {k}")
    target, source = (0, k) if query == "ends" else sorted(rng.sample(range(k + 1), 2))
    hops = source - target
    label = rng.choice([name for name in OFFSETS if hops > 1 or name != "overlap"])
    steps = [rng.choice(_STEPS) for _ in range(k - hops)]
    steps[target:target] = _walk(rng, hops, OFFSETS[label])
    links = [(at, step, at + 1) for at, step in enumerate(steps)]

    unused = itertools.count(k + 1)
    if noise in ("irrelevant", "all"):
        links += _branches(rng, k, unused)
    if noise in ("disconnected", "all"):
        links += _trail(rng, next(unused), rng.randint(1, 3), unused)
    if noise in ("supporting", "all"):
        links += _second_path(rng, steps, unused)

    names = _names(rng, next(unused))
    facts = [Fact(names[b], relation_at(*step), names[a]) for a, step, b in links]
    story = [wording.sentence(rng, f.reversed() if rng.randrange(2) else f) for f in facts]
    rng.shuffle(story)
    return Story(tuple(story), wording.question(names[source], names[target]), k), label


def _walk(rng: random.Random, length: int, signs: Step) -> list[Step]:
    """A walk that ends in the given direction from its start.

    Each step is weighted by the ways left to end there, so no one step gives the answer away.
    """
    x = y = 0
    steps = []
    for left in reversed(range(length)):
        (step,) = rng.choices(*_next_steps(left, x, y, signs))
        x, y = x + step[0], y + step[1]
        steps.append(step)
    return steps


@lru_cache(maxsize=20_000)
def _next_steps(left: int, x: int, y: int, signs: Step) -> tuple[list[Step], list[int]]:
    # No single step stays put, so a walk that is home one step early cannot end there.
    steps = [s for s in _STEPS if (left, x + s[0], y + s[1], signs) != (1, 0, 0, (0, 0))]
    ways = {s: _ways(left, x + s[0], signs[0]) * _ways(left, y + s[1], signs[1]) for s in steps}
    return [step for step in steps if ways[step]], list(filter(None, ways.values()))


@cache
def _ways(length: int, position: int, wanted: int) -> int:
    """Walks along one axis that end with the wanted sign."""
    if length == 0:
        return int(sign(position) == wanted)
    return sum(_ways(length - 1, position + move, wanted) for move in (-1, 0, 1))


def _branches(rng: random.Random, k: int, unused: Iterator[int]) -> list[Link]:
    roots = rng.sample(range(k + 1), 1 + k // 4)
    return [link for root in roots for link in _trail(rng, root, rng.randint(1, 2), unused)]


def _trail(rng: random.Random, start: int, length: int, unused: Iterator[int]) -> list[Link]:
    agents = [start, *itertools.islice(unused, length)]
    return [(a, rng.choice(_STEPS), b) for a, b in itertools.pairwise(agents)]


def _second_path(rng: random.Random, steps: list[Step], unused: Iterator[int]) -> list[Link]:
    """Another way between two agents of the chain. It is no shorter, so k stays the distance."""
    span = min(len(steps), rng.randint(2, 3))
    start = rng.randrange(len(steps) - span + 1)
    way = rng.choice(_walks_to(_total(steps[start : start + span]), max(span, 2)))
    agents = [start, *itertools.islice(unused, len(way) - 1), start + span]
    return [(a, step, b) for (a, b), step in zip(itertools.pairwise(agents), way, strict=True)]


@cache
def _walks_to(end: Step, length: int) -> list[tuple[Step, ...]]:
    return [way for way in itertools.product(_STEPS, repeat=length) if _total(list(way)) == end]


def _total(steps: list[Step]) -> Step:
    return sum(x for x, _ in steps), sum(y for _, y in steps)


def _names(rng: random.Random, number: int) -> list[str]:
    return rng.sample(_LETTERS if number <= len(_LETTERS) else _NUMBERED, number)
