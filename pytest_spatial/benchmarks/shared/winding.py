"""Mazes whose shortest path is long and has many close rivals. A change here orphans recordings.

In a tree the path is long, but a hand on the wall finds it. With walls taken out at random it is
short and nearly straight. So the longest path of a tree is taken, and walls are opened that give
another way to the goal. Some of these ways are a little shorter and some a little longer, so the
look of a junction does not tell which to take, and only counting steps does.
"""

import math
import random
from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from pytest_spatial.benchmarks.shared.grids import Links, flood, neighbours, spread
from pytest_spatial.benchmarks.shared.walkers import walks
from pytest_spatial.core.cells import Cell
from pytest_spatial.core.errors import BadInput

Form = Literal["standard", "hard"]

# In each pass, the most steps by which a new way may differ from the shortest. Wide passes make
# junctions, and narrow ones make the near ties between them.
_MARGINS = (2, 6, 2, 12, 2, math.inf, 2)
_CUTS = 4  # shorter ways in one pass; each changes the distances of the whole maze
_FLOOR = 0.25  # the path keeps a step for this share of the tree's cells
_LOOP = 4  # the two sides of a new opening were more steps apart than this
_TRIES = 12


@dataclass(frozen=True)
class Course:
    links: Links
    start: Cell
    goal: Cell


def require_defaults(**at_default: bool) -> None:
    """For the levels that shape only the standard form, which must not be quietly ignored."""
    if given := [name for name, holds in at_default.items() if not holds]:
        raise BadInput(f"{given[0]} does not apply to form=hard; leave one of the two out")


def hardest(rng: random.Random, draw: Callable[[random.Random], Course]) -> Course:
    """The first course that defeats every walker. A very small grid may have none."""
    # The search needs draws that vary, which those of a shrinking hunt do not.
    rng = random.Random(rng.getrandbits(64))
    for _ in range(_TRIES):
        course = draw(rng)
        fewest = flood(course.links, course.start)[course.goal]
        if all(len(walk) - 1 > fewest for walk in walks(course.links, course.start, course.goal)):
            break
    return course


def braid(
    rng: random.Random,
    side: int,
    tree: Set[Cell],
    gaps: Iterable[Cell],
    ends: Sequence[Cell],
    stride: int = 1,
) -> Course:
    """`tree` has the free cells of a grid, `gaps` may be cleared, and the path joins two `ends`.

    A step of the maze is `stride` cells of this grid.
    """

    def numbers(cells: Iterable[Cell]) -> list[int]:
        return [row * side + column for row, column in cells]

    (cells, around), free, places = _numbered(side), {*numbers(tree)}, numbers(ends)
    links = {c: [n for n in around[c] if n in free] for c in sorted(free)}
    start = max(places, key=flood(links, rng.choice(places)).__getitem__)
    ahead = flood(links, start)
    goal = max(places, key=ahead.__getitem__)
    behind = flood(links, goal)
    closed = [gap for gap in numbers(gaps) if gap not in free]
    order = rng.sample(closed, len(closed))
    for margin in _MARGINS:
        cuts = 0
        for gap in order:
            if gap in links or len(sides := [c for c in around[gap] if c in links]) < 2:
                continue
            ways = [(ahead[a] + 2 + behind[b], a, b) for a in sides for b in sides if a != b]
            length, a, b = min(ways)
            excess = length - ahead[goal]
            if (
                not 0 < abs(excess) <= margin * stride
                or (excess < 0 and (cuts == _CUTS or length < _FLOOR * len(tree)))
                or ahead[a] - behind[a] == ahead[b] - behind[b]  # both are in one dead end
                or _within(links, a, b, _LOOP * stride, ahead, behind)
            ):
                continue
            cuts += excess < 0
            links[gap] = sides
            for cell in sides:
                links[cell].append(gap)
            for steps in (ahead, behind):
                steps[gap] = min(steps[cell] for cell in sides) + 1
                spread(links, steps, gap)
    exits = {cells[c]: [cells[other] for other in others] for c, others in links.items()}
    return Course(exits, *rng.sample([cells[start], cells[goal]], 2))


@lru_cache(maxsize=32)
def _numbered(side: int) -> tuple[list[Cell], list[list[int]]]:
    """The cells in order, and each one's neighbours by number, which is quicker to look up."""
    cells = [divmod(number, side) for number in range(side * side)]
    return cells, [[r * side + c for r, c in neighbours(cell, side, side)] for cell in cells]


def _within(links: dict[int, list[int]], a: int, b: int, steps: int, *maps: dict[int, int]) -> bool:
    """`maps` have the distances from other cells, which rule out most pairs without a search."""
    for far in maps:
        if abs(far[a] - far[b]) > steps:
            return False
    rim, seen = [a], {a}
    for _ in range(steps):
        rim = [other for cell in rim for other in links[cell] if other not in seen]
        if b in rim:
            return True
        seen.update(rim)
    return False
