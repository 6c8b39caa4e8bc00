"""An office and what stands in it, in metres from one corner. Nothing here needs a simulator."""

import math
from dataclasses import dataclass
from typing import Literal

Point = tuple[float, float]
Bay = tuple[int, int]
Target = Literal["green bottle", "white horse", "orange cat", "black chair"]
Distractor = Literal["red bottle", "grey cat", "blue chair", "brown box"]
Name = Literal[Target, Distractor]

WIDTH, DEPTH = 12, 9  # along x and y
BAY = 3
BAYS = [(column, row) for column in range(WIDTH // BAY) for row in range(DEPTH // BAY)]
HEIGHTS = {"table": 0.7, "bench": 0.35, "partition": 1.8}
SIZES = {  # of each kind of object: along x, y and z
    "bottle": (0.08, 0.08, 0.26),
    "cat": (0.4, 0.14, 0.26),
    "horse": (0.9, 0.3, 1.4),
    "chair": (0.5, 0.5, 0.76),
    "box": (0.5, 0.4, 0.4),
}
COLOURS = {  # red, green and blue in full light
    "green": (30, 170, 60),
    "white": (245, 245, 245),
    "orange": (240, 140, 20),
    "black": (20, 20, 20),
    "red": (210, 30, 30),
    "grey": (128, 128, 128),
    "blue": (40, 70, 210),
    "brown": (120, 75, 40),
}


@dataclass(frozen=True)
class Pose:
    x: float
    y: float
    heading: float  # degrees anticlockwise from +x

    @property
    def point(self) -> Point:
        return self.x, self.y

    def bearing(self, point: Point) -> float:
        """Degrees to the left of straight ahead."""
        return wrap(direction(self.point, point) - self.heading)


@dataclass(frozen=True)
class Furniture:
    kind: Literal["table", "bench", "partition"]
    x: float  # the centre
    y: float
    width: float
    depth: float

    def covers(self, point: Point, margin: float = 0.0) -> bool:
        return (
            abs(point[0] - self.x) <= self.width / 2 + margin
            and abs(point[1] - self.y) <= self.depth / 2 + margin
        )


@dataclass(frozen=True)
class Thing:
    """An object that the camera can name. It stands on the floor, or on the table at its place."""

    name: Name
    x: float
    y: float

    @property
    def point(self) -> Point:
        return self.x, self.y

    @property
    def kind(self) -> str:
        return self.name.split()[1]

    @property
    def width(self) -> float:
        return SIZES[self.kind][0]

    @property
    def depth(self) -> float:
        return SIZES[self.kind][1]


@dataclass(frozen=True)
class Office:
    start: Pose
    furniture: tuple[Furniture, ...]
    objects: tuple[Thing, ...]

    @property
    def obstacles(self) -> tuple[Furniture | Thing, ...]:
        return (*self.furniture, *self.objects)

    def find(self, name: str) -> Thing:
        return next(thing for thing in self.objects if thing.name == name)

    def support(self, thing: Thing) -> Furniture | None:
        return next((piece for piece in self.furniture if piece.covers(thing.point)), None)

    def base(self, thing: Thing) -> float:
        support = self.support(thing)
        return HEIGHTS[support.kind] if support else 0.0

    def centre(self, thing: Thing) -> tuple[float, float, float]:
        return thing.x, thing.y, self.base(thing) + SIZES[thing.kind][2] / 2


def distance(a: Point, b: Point) -> float:
    """Unlike hypot, sqrt gives the same last bit everywhere."""
    dx, dy = b[0] - a[0], b[1] - a[1]
    return math.sqrt(dx * dx + dy * dy)


def direction(a: Point, b: Point) -> float:
    return math.degrees(math.atan2(b[1] - a[1], b[0] - a[0]))


def wrap(degrees: float) -> float:
    return (degrees + 180) % 360 - 180


def crosses(a: Point, b: Point, box: Furniture | Thing, margin: float = 0.0) -> bool:
    """Whether the segment meets the footprint, grown by `margin`."""
    enter, leave = 0.0, 1.0
    for start, end, centre, size in (
        (a[0], b[0], box.x, box.width),
        (a[1], b[1], box.y, box.depth),
    ):
        half = max(size / 2 + margin, 0.0)
        if start == end:
            if abs(start - centre) > half:
                return False
            continue
        near, far = (centre - half - start) / (end - start), (centre + half - start) / (end - start)
        if near > far:
            near, far = far, near
        if near > leave or far < enter:
            return False
        enter, leave = max(enter, near), min(leave, far)
    return True
