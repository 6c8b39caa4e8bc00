"""Stories: a chain of agents, each one step from the last, told in shuffled sentences."""

import itertools
import random
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Annotated, Literal

from pytest_spatial.benchmarks.stepgame import wording
from pytest_spatial.benchmarks.stepgame.story.relations import OFFSETS, Fact, Step, relation_at
from pytest_spatial.benchmarks.stepgame.walks import STEPS, loose_walk, tight_walk, total
from pytest_spatial.core.parameters import Between

MAX_K = 1000
MAX_PADDING = 4000  # sentences

Form = Literal["standard", "hard"]
Noise = Literal["none", "irrelevant", "disconnected", "supporting", "all"]
Query = Literal["ends", "any"]
Link = tuple[int, Step, int]  # the last agent is this step from the first

_LETTERS = "BCDEFGHJKLMNOPQRSTUVWXYZ"  # A and I are English words
_NUMBERED = [f"{letter}{number}" for number in range(1, 400) for letter in _LETTERS]


@dataclass(frozen=True)
class Story:
    story: tuple[str, ...]
    question: str
    k: int  # sentences in the chain, without the noise
    # How it was made, for a prompt's examples and rules. These are no part of its identity.
    noise: Noise = field(default="none", repr=False, compare=False)
    query: Query = field(default="ends", repr=False, compare=False)
    form: Form = field(default="standard", repr=False, compare=False)
    padding: int = field(default=0, repr=False, compare=False)


@dataclass(frozen=True)
class _Layout:
    """A story before it has names and words. Its agents are numbered from 0."""

    links: list[Link]
    agents: int
    source: int
    target: int
    label: str


def generate(
    rng: random.Random,
    k: Annotated[int, Between(1, MAX_K)],
    noise: Noise = "none",
    query: Query = "ends",
    form: Form = "standard",
    padding: Annotated[int, Between(0, MAX_PADDING)] = 0,
) -> Story:
    return labelled_story(rng, k, noise, query, form, padding)[0]


def best_guess(k: int, query: Query = "ends") -> float:
    """Labels are equally likely, but two neighbours never overlap."""
    neighbours = 2 / (k + 1) if query == "any" else k == 1
    return neighbours / 8 + (1 - neighbours) / 9


def labelled_story(
    rng: random.Random,
    k: int,
    noise: Noise,
    query: Query,
    form: Form = "standard",
    padding: int = 0,
) -> tuple[Story, str]:
    """The label is drawn first, so all are equally likely. Scoring uses the oracle's own."""
    if not 1 <= k <= MAX_K:
        raise ValueError(f"k must be from 1 to {MAX_K}, not {k}")
    if not 0 <= padding <= MAX_PADDING:
        raise ValueError(f"padding must be from 0 to {MAX_PADDING}, not {padding}")

    def lay_out() -> _Layout:
        return _layout(rng, k, noise, query, form, padded=padding > 0)

    asked = lay_out()
    links, agents = _padded(rng, asked, padding, lay_out)
    names = _names(rng, agents)
    facts = [Fact(names[b], relation_at(*step), names[a]) for a, step, b in links]
    story = [wording.sentence(rng, f.reversed() if rng.randrange(2) else f) for f in facts]
    rng.shuffle(story)
    question = wording.question(names[asked.source], names[asked.target])
    return Story(tuple(story), question, k, noise, query, form, padding), asked.label


def _layout(
    rng: random.Random, k: int, noise: Noise, query: Query, form: Form, padded: bool
) -> _Layout:
    target, source = (0, k) if query == "ends" else sorted(rng.sample(range(k + 1), 2))
    hops = source - target
    label = rng.choice([name for name in OFFSETS if hops > 1 or name != "overlap"])
    steps = [rng.choice(STEPS) for _ in range(k - hops)]
    walk = tight_walk if form == "hard" else loose_walk
    steps[target:target] = walk(rng, hops, OFFSETS[label])
    links = [(at, step, at + 1) for at, step in enumerate(steps)]

    unused = itertools.count(k + 1)
    if form == "hard":
        links += _false_starts(rng, steps, target, source, unused, padded)
    if noise in ("irrelevant", "all"):
        links += _branches(rng, k, unused)
    if noise in ("disconnected", "all"):
        links += _trail(rng, next(unused), rng.randint(1, 3), unused)
    if noise in ("supporting", "all"):
        links += _second_path(rng, steps, unused)
    return _Layout(links, next(unused), source, target, label)


def _padded(
    rng: random.Random, asked: _Layout, padding: int, lay_out: Callable[[], _Layout]
) -> tuple[list[Link], int]:
    """The links with `padding` more, and the number of agents.

    The padding is further stories of the same make, so only the question singles one out. They are
    joined in a row by their loose ends, so the search near the asked agents does not grow.
    """
    links, agents, last = list(asked.links), asked.agents, asked.links
    while room := len(asked.links) + padding - len(links):
        piece = [(a + agents, step, b + agents) for a, step, b in lay_out().links[: room - 1]]
        joint = _loose_end(rng, piece) if piece else agents
        links += [(_loose_end(rng, last), rng.choice(STEPS), joint), *piece]
        agents, last = 1 + max([joint, *(max(a, b) for a, _, b in piece)]), piece
    return links, agents


def _loose_end(rng: random.Random, links: list[Link]) -> int:
    mentions = Counter(agent for a, _, b in links for agent in (a, b))
    fewest = min(mentions.values())
    return rng.choice([agent for agent, count in mentions.items() if count == fewest])


def _false_starts(
    rng: random.Random,
    steps: list[Step],
    target: int,
    source: int,
    unused: Iterator[int],
    padded: bool,
) -> list[Link]:
    """Dead ends, with about as many sentences in all as a long chain has.

    Three leave each agent of the question, at right angles to the true way and to each other. They
    go on for long enough, and fork as often as the chain does, so that they look like it. A padded
    story's chain is short, so its second steps are hidden among right angles too.
    """
    k = len(steps)
    links: list[Link] = []
    backwards = [(-x, -y) for x, y in reversed(steps[:source])]
    for end, way in ((target, steps[target:]), (source, backwards)):
        seconds = rng.sample(_turned(way[1]), 3) if padded and len(way) > 1 else []
        for away in _turned(way[0]):
            first, further = next(unused), min(k - 1, 2) + rng.randint(0, k // 8)
            trail = _trail(rng, first, further, unused)
            if seconds:
                trail[0] = (first, seconds.pop(), trail[0][2])
            links += [(end, away, first), *trail]
    agents = [*range(k + 1), *(agent for _, _, agent in links)]
    for root in rng.sample(agents, k // 4):
        links += _trail(rng, root, rng.randint(1, 3), unused)
    return links


def _turned(step: Step) -> list[Step]:
    x, y = step
    return [(-y, x), (-x, -y), (y, -x)]


def _branches(rng: random.Random, k: int, unused: Iterator[int]) -> list[Link]:
    roots = rng.sample(range(k + 1), 1 + k // 4)
    return [link for root in roots for link in _trail(rng, root, rng.randint(1, 2), unused)]


def _trail(rng: random.Random, start: int, length: int, unused: Iterator[int]) -> list[Link]:
    agents = [start, *itertools.islice(unused, length)]
    return [(a, rng.choice(STEPS), b) for a, b in itertools.pairwise(agents)]


def _second_path(rng: random.Random, steps: list[Step], unused: Iterator[int]) -> list[Link]:
    """Another way between two agents of the chain. It is no shorter, so k stays the distance."""
    span = min(len(steps), rng.randint(2, 3))
    start = rng.randrange(len(steps) - span + 1)
    way = rng.choice(_walks_to(total(steps[start : start + span]), max(span, 2)))
    agents = [start, *itertools.islice(unused, len(way) - 1), start + span]
    return [(a, step, b) for (a, b), step in zip(itertools.pairwise(agents), way, strict=True)]


@cache
def _walks_to(end: Step, length: int) -> list[tuple[Step, ...]]:
    return [way for way in itertools.product(STEPS, repeat=length) if total(list(way)) == end]


def _names(rng: random.Random, number: int) -> list[str]:
    """The shortest kind of name of which there are enough."""
    pools = (_LETTERS, *(_NUMBERED[: most * len(_LETTERS)] for most in (9, 199)), _NUMBERED)
    return rng.sample(next(names for names in pools if number <= len(names)), number)
