"""A building: rooms on a grid, and the doors between them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal

Cell = tuple[int, int]  # row and column
Direction = Literal["north", "east", "south", "west"]
Doors = Mapping[Cell, Mapping[Direction, Cell]]  # for each room, where each of its doors leads
Route = tuple[Direction, ...]

STEPS: dict[Direction, Cell] = {"north": (-1, 0), "east": (0, 1), "south": (1, 0), "west": (0, -1)}
MIN_ROOMS, MAX_ROOMS = 4, 500
_DIRECTIONS = {step: direction for direction, step in STEPS.items()}


@dataclass(frozen=True)
class Building:
    """In `plan`, a room is an `o` in an even row and column, and a door is `-` or `|`."""

    plan: tuple[str, ...]
    start: Cell
    landmarks: dict[str, Cell]
    ends: tuple[str, str]  # the route is asked from the first of these landmarks to the second

    def __post_init__(self) -> None:
        rooms, marked = self.doors.keys(), set(self.landmarks.values())
        if not 2 <= len(rooms) <= MAX_ROOMS:
            raise ValueError(f"the plan has {len(rooms)} rooms, and needs 2 to {MAX_ROOMS}")
        reached = routes(self.doors, self.start).keys()
        if lost := (reached | marked) - rooms:
            raise ValueError(f"the start, a landmark or a door needs a room at {min(lost)}")
        if rooms - reached:
            raise ValueError(f"the room at {min(rooms - reached)} cannot be reached")
        if len(marked) < len(self.landmarks) or len(self.landmarks.keys() & self.ends) < 2:
            raise ValueError("the ends must be two of the landmarks, which have a room each")

    @cached_property
    def doors(self) -> Doors:
        return doors_of(self.plan)

    @property
    def moves(self) -> int:
        """Enough for any depth-first search, which passes each door of its tree at most twice."""
        return 2 * len(self.doors)

    @property
    def origin(self) -> Cell:
        return self.landmarks[self.ends[0]]

    @property
    def goal(self) -> Cell:
        return self.landmarks[self.ends[1]]

    def route_among(self, rooms: Iterable[Cell]) -> Route:
        """A shortest one for somebody who knows the doors of these rooms alone, or none."""
        return routes({room: self.doors[room] for room in rooms}, self.origin).get(self.goal, ())

    def track(self, start: Cell, moves: Route) -> list[Cell]:
        """The start, and the room after each move. A move into a wall stays where it is."""
        cells = [start]
        for direction in moves:
            cells.append(self.doors[cells[-1]].get(direction, cells[-1]))
        return cells


def doors_of(plan: Sequence[str]) -> Doors:
    signs = {(y, x): sign for y, line in enumerate(plan) for x, sign in enumerate(line)}
    return {
        (y // 2, x // 2): {
            direction: (y // 2 + dy, x // 2 + dx)
            for direction, (dy, dx) in STEPS.items()
            if signs.get((y + dy, x + dx)) in ("-", "|")
        }
        for (y, x), sign in signs.items()
        if sign == "o" and y % 2 == x % 2 == 0
    }


def toward(cell: Cell, direction: Direction) -> Cell:
    return cell[0] + STEPS[direction][0], cell[1] + STEPS[direction][1]


def as_route(cells: Iterable[Cell]) -> Route:
    return tuple(_DIRECTIONS[b[0] - a[0], b[1] - a[1]] for a, b in pairwise(cells))


def routes(doors: Doors, start: Cell) -> dict[Cell, Route]:
    """A shortest one to each room. Prompts hold them, and a library might break ties anew."""
    found: dict[Cell, Route] = {start: ()}
    for room in (queue := [start]):
        for direction, cell in doors.get(room, {}).items():
            if cell not in found:
                found[cell] = (*found[room], direction)
                queue.append(cell)
    return found
