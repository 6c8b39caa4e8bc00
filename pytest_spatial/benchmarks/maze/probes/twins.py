"""Questions whose answers no local feature gives away. A change here orphans recordings.

Two mazes are made that differ in a few blocks of 2 by 2 cells, where a pair of parallel passages
is turned by a quarter. Every cell keeps its number of exits. Each question has opposite answers in
the two, and a coin decides which is shown, so a guess that cannot tell them apart is right half
the time.
"""

import itertools
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from pytest_spatial.benchmarks.maze.problems import Maze, as_maze, carve, lattice, percolate, walls
from pytest_spatial.benchmarks.shared.grids import Edge, Links, flood, linked
from pytest_spatial.benchmarks.shared.walkers import best_first, greedy, wander
from pytest_spatial.core.cells import Cell

T = TypeVar("T")
Question = tuple[Cell, Cell, Cell]  # is the first closer to the second than to the third?
Rated = tuple[int, T]  # with how many flaws

_PERCOLATION = 0.3  # with fewer loops, a greedy walk is too often a shortest one
_MARGINS = sorted(itertools.product((1, 2, 3), repeat=2), key=sum)
_TRIES = 6  # candidates for one question
_EFFORT = 1000  # cells carved in search of flawless questions
_ROOMY = 10  # from this size, flawless questions are common enough to insist on
_BLOCKS = 8  # the most that are turned


@dataclass(frozen=True)
class Twins:
    size: int
    mazes: tuple[Links, Links]
    turned: frozenset[Cell]
    known: dict[Cell, list[dict[Cell, int]]] = field(default_factory=dict)
    guesses: dict[Edge, list[tuple[int, ...]]] = field(default_factory=dict)

    def steps(self, source: Cell) -> list[dict[Cell, int]]:
        if source not in self.known:
            self.known[source] = [flood(links, source) for links in self.mazes]
        return self.known[source]

    def guessed(self, source: Cell, target: Cell) -> list[tuple[int, ...]]:
        if (source, target) not in self.guesses:
            self.guesses[source, target] = [estimates(m, source, target) for m in self.mazes]
        return self.guesses[source, target]


Ask = Callable[[random.Random, Twins], Rated[tuple[Question, ...]] | None]


def twinned(rng: random.Random, size: int, ask: Ask) -> tuple[Maze, tuple[Question, ...]]:
    # The search needs draws that vary, which those of a shrinking hunt do not.
    rng = random.Random(rng.getrandbits(64))
    pairs = filter(None, (_twins(rng, size) for _ in itertools.count()))
    found = ((rated[0], (rated[1], twins)) for twins in pairs if (rated := ask(rng, twins)))
    best = _least(found, min(8, max(1, _EFFORT // size**2)))
    assert best
    _, (questions, twins) = best
    links = rng.choice(twins.mazes)
    return as_maze(rng, size, sorted((a, b) for a in links for b in links[a] if a < b)), questions


def sequential(rng: random.Random, twins: Twins) -> Rated[tuple[Question, ...]] | None:
    """Three questions from different cells, and then the first again."""
    best: list[Rated[Question]] = []
    for candidate in itertools.islice(_questions(rng, twins), 3 * _TRIES):
        best = sorted([*best, candidate], key=lambda rated: rated[0])[:3]
        if len(best) == 3 and not best[-1][0]:
            break
    if len(best) < 3:
        return None
    asked = rng.sample([question for _, question in best], 3)
    return sum(flaws for flaws, _ in best), (*asked, asked[0])


def compositional(rng: random.Random, twins: Twins) -> Rated[tuple[Question, ...]] | None:
    """The last question compares two distances, and each earlier one needs one of them."""

    def candidates() -> Iterator[Rated[tuple[Question, ...]]]:
        for flaws, last in itertools.islice(_questions(rng, twins), 2 * _TRIES):
            cell, b, c = last
            if flaws and twins.size >= _ROOMY:
                continue
            first, second = (_least(_rivals(rng, twins, x, cell, last), _TRIES) for x in (b, c))
            if first and second:
                yield first[0] + second[0] + flaws, (first[1], second[1], last)

    return _least(candidates(), 3)


def _least(found: Iterable[Rated[T]], tries: int) -> Rated[T] | None:
    """The first with no flaw, or else the one with the fewest."""
    best = None
    for each in itertools.islice(found, tries):
        best = each if best is None or each[0] < best[0] else best
        if not best[0]:
            break
    return best


def _twins(rng: random.Random, size: int) -> Twins | None:
    """Each block is turned in one twin or the other, so that neither looks more like a maze."""
    carved = carve(rng, size)
    passages = {*carved, *percolate(rng, walls(size, carved), _PERCOLATION)}
    pair, turned = [passages, set(passages)], set[Cell]()
    corners = list(itertools.product(range(size - 1), repeat=2))
    rng.shuffle(corners)
    for row, column in corners:
        a, b, c, d = block = list(itertools.product((row, row + 1), (column, column + 1)))
        across, down = {(a, b), (c, d)}, {(a, c), (b, d)}
        if turned.isdisjoint(block) and passages & (across | down) in (across, down):
            which = rng.getrandbits(1)
            changed = pair[which] ^ across ^ down
            if len(flood(linked(changed), a)) == size**2:
                pair[which] = changed
                turned.update(block)
        if len(turned) == 4 * min(_BLOCKS, size // 3):
            break
    mazes = linked(sorted(pair[0])), linked(sorted(pair[1]))
    return Twins(size, mazes, frozenset(turned)) if turned else None


def _questions(rng: random.Random, twins: Twins) -> Iterator[Rated[Question]]:
    """One from each of some cells, with the narrowest margins and then the furthest targets."""
    cells = list(lattice(twins.size))
    for cell in rng.sample(cells, min(len(cells), 4 * _TRIES)):
        one, other = twins.steps(cell)
        rings: dict[tuple[int, int], list[Cell]] = {}
        for target in cells:
            rings.setdefault((one[target], other[target]), []).append(target)
        rivals = (
            (rings[p, q], rings[p + more, q - fewer])
            for more, fewer in _MARGINS
            for p, q in sorted(rings, reverse=True)
            if (p + more, q - fewer) in rings
        )
        if found := next(rivals, None):
            b, c = rng.sample([rng.choice(ring) for ring in found], 2)
            yield _rated(twins, (cell, b, c))


def _rivals(
    rng: random.Random, twins: Twins, cell: Cell, target: Cell, taken: Sequence[Cell]
) -> Iterator[Rated[Question]]:
    """Questions from the cell that set another against this target, the narrowest first."""
    one, other = twins.steps(cell)
    leads = {c: (one[c] - one[target], other[c] - other[target]) for c in lattice(twins.size)}
    found = [(abs(p - q), rng.random(), c) for c, (p, q) in leads.items() if p * q < 0]
    for *_, rival in sorted(found):
        if rival not in taken:
            b, c = rng.sample([target, rival], 2)
            yield _rated(twins, (cell, b, c))


def _rated(twins: Twins, question: Question) -> Rated[Question]:
    """A flaw is a shallow guess that tells the twins apart, or a named cell in a turned block."""
    cell, b, c = question
    one, other = (
        [(x > y) - (x < y) for x, y in zip(to_b, to_c, strict=True)]
        for to_b, to_c in zip(twins.guessed(cell, b), twins.guessed(cell, c), strict=True)
    )
    told = sum(x != y for x, y in zip(one, other, strict=True))
    return told + len(twins.turned.intersection(question)), question


def estimates(links: Links, a: Cell, b: Cell) -> tuple[int, ...]:
    """Shallow guesses at the distance: the shortest of four greedy ways, each, and the walls."""
    ways = [(a, b), (b, a)]
    lengths = [len(wander(links, *way, greedy)) for way in ways]
    lengths += [len(best_first(links, *way)) for way in ways]
    return min(lengths), *lengths, _walls_on_the_way(links, a, b)


def _walls_on_the_way(links: Links, a: Cell, b: Cell) -> int:
    """On the better of the two L-shaped routes."""
    (top, bottom), (left, right) = sorted((a[0], b[0])), sorted((a[1], b[1]))
    counts = []
    for row, column in ((a[0], b[1]), (b[0], a[1])):
        route: list[Edge] = [((row, c), (row, c + 1)) for c in range(left, right)]
        route += [((r, column), (r + 1, column)) for r in range(top, bottom)]
        counts.append(sum(to not in links.get(cell, ()) for cell, to in route))
    return min(counts)
