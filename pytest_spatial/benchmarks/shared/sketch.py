"""The shapes that pictures of a grid share: its lines, its numbers, and walks over it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from pytest_spatial.core.cells import Cell
from pytest_spatial.core.figures import Shape

Point = tuple[float, float]
CELL_SCALE = 22, 56  # pixels: at the least, a cell holds an arrow and a two-digit number


@dataclass(frozen=True)
class Board:
    """A grid whose rows count downwards. Its upper edge is at y = `top`."""

    rows: int
    columns: int
    top: float = 0

    def points(self, cells: Iterable[Cell]) -> list[Point]:
        """A cell far off the grid would shrink the picture to nothing, so it is at the edge."""
        return [
            (max(-1, min(c, self.columns)) + 0.5, self.top + max(-1, min(r, self.rows)) + 0.5)
            for r, c in cells
        ]

    def label(self, cell: Cell, text: str, legend: str) -> Shape:
        """In the cell's corner, clear of any path through its middle."""
        ((x, y),) = self.points([cell])
        return Shape("label", [(x - 0.27, y - 0.27)], text=text, legend=legend)

    def numbers(self) -> list[Shape]:
        return numbers(range(self.columns), range(self.rows), self.top)

    def walk(
        self, path: Sequence[Cell], bad: int | None, name: Callable[[Cell], str]
    ) -> Iterator[Shape]:
        """`bad` is the place in the path of the first cell that cannot be there; 0 is the start."""
        if not path:
            return
        rest = () if bad is None else path[bad:]
        if len(rest) > 1:
            yield Shape("arrow", self.points(rest), "faint", legend="the rest of the model's path")
        if len(path[:bad]) > 1:
            yield Shape("arrow", self.points(path[:bad]), "answer", legend="the model's path")
        start = f"starts at {name(path[0])}"
        yield Shape("ring", self.points(path[:1]), "fault" if bad == 0 else "answer", legend=start)
        if bad:
            step = path[bad - 1 : bad + 1]
            words = f"step {bad}, from {name(step[0])} to {name(step[1])}"
            ends = self.points(step)
            yield Shape("cross" if ends[0] == ends[1] else "arrow", ends, "fault", legend=words)
        elif bad is None:
            yield Shape("dot", self.points(path[-1:]), "answer", legend=f"ends at {name(path[-1])}")


@lru_cache(maxsize=256)
def numbers(across: range, down: range, top: float) -> list[Shape]:
    """Above the columns, and to the left of the rows, of a grid whose corner is at (0, top)."""
    places = [((at + 0.5, top - 0.5), n) for at, n in enumerate(across)]
    places += [((-0.5, top + at + 0.5), n) for at, n in enumerate(down)]
    return [Shape("label", [point], "faint", str(n)) for point, n in places]


@lru_cache(maxsize=256)
def lattice(columns: int, rows: int, top: float = 0) -> list[Shape]:
    lines = [[(x, top), (x, top + rows)] for x in map(float, range(columns + 1))]
    lines += [[(0, top + y), (columns, top + y)] for y in range(rows + 1)]
    return [Shape("line", line, "faint") for line in lines]


def outline(x: float, y: float, width: float = 1, height: float = 1) -> list[Point]:
    """A closed rectangle around its centre."""
    corners = (-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)
    return [(x + i * width / 2, y + j * height / 2) for i, j in corners]
