"""Offices drawn from a seed, and the errand that the robot is given in one.

The room is 4 by 3 bays of 3 m, each holding one thing at most. The lines between the bays stay
clear, so every object can be reached, with no search and no second try.
"""

import random
from dataclasses import dataclass
from typing import Annotated, Literal, get_args

from pytest_spatial.benchmarks.robot.office import (
    BAY,
    BAYS,
    DEPTH,
    WIDTH,
    Bay,
    Distractor,
    Furniture,
    Office,
    Point,
    Pose,
    Target,
    Thing,
    crosses,
    direction,
    distance,
    wrap,
)
from pytest_spatial.benchmarks.robot.rooms import draw_rooms
from pytest_spatial.benchmarks.shared.winding import Form
from pytest_spatial.core.errors import BadInput
from pytest_spatial.core.parameters import Between

Layout = Literal["open", "mixed", "blocked", "hidden"]
Choice = Literal["any", "bottle", "horse", "cat", "chair"]
Perception = Literal["detections", "camera"]

TARGETS: tuple[Target, ...] = get_args(Target)
DOORS = 5
TIME_LIMIT, SEARCH_LIMIT = 120, 240  # s of simulated time; the second is the hard form's
NEAREST, FARTHEST = 3.5, 10.0  # from the start to the target
MIN_RADIUS, MAX_RADIUS = 1, 2

_STARTS = [(x / 2, y / 2) for x in range(2, 2 * WIDTH - 1) for y in range(2, 2 * DEPTH - 1)]
_MIXED: tuple[Layout, ...] = ("open",) * 4 + ("blocked", "hidden")
_CLEARANCE = 0.55  # from the start, and from an open way, to anything else


@dataclass(frozen=True)
class Errand:
    """Go to the target, and stop within `radius` metres of it."""

    target: Target
    radius: float
    office: Office


@dataclass(frozen=True)
class Mission(Errand):
    """An errand of the hard form, or with a colour camera. A plain one keeps its digest."""

    form: Form
    perception: Perception


def is_hard(errand: Errand) -> bool:
    return isinstance(errand, Mission) and errand.form == "hard"


def time_limit(errand: Errand) -> int:
    return SEARCH_LIMIT if is_hard(errand) else TIME_LIMIT


def walled_off(errand: Errand, point: Point) -> bool:
    """In the hard form, the other side of a wall may be within the radius."""
    goal, furniture = errand.office.find(errand.target).point, errand.office.furniture
    walls = (piece for piece in furniture if piece.kind == "partition")
    return is_hard(errand) and any(crosses(point, goal, wall) for wall in walls)


def has_camera(errand: Errand) -> bool:
    return isinstance(errand, Mission) and errand.perception == "camera"


def generate(
    rng: random.Random,
    layout: Layout,
    target: Choice = "any",
    radius: Annotated[float, Between(MIN_RADIUS, MAX_RADIUS)] = 1.0,
    form: Form = "standard",
    doors: Annotated[int, Between(1, len(BAYS) - 1)] = DOORS,
    perception: Perception = "detections",
) -> Errand:
    """The hard form has one layout of its own."""
    if form != "hard" and doors != DOORS:
        raise BadInput("only an office of form=hard has doors")
    name = draw_target(rng, target)
    office = draw_rooms(rng, name, doors) if form == "hard" else draw_office(rng, name, layout)
    if (form, perception) == ("standard", "detections"):
        return Errand(name, float(radius), office)
    return Mission(name, float(radius), office, form, perception)


def draw_target(rng: random.Random, choice: Choice) -> Target:
    return rng.choice([name for name in TARGETS if choice in ("any", name.split()[1])])


def draw_office(rng: random.Random, target: Target, layout: Layout) -> Office:
    if layout == "mixed":
        layout = rng.choice(_MIXED)
    # The lane is a bay between the target and a third one, which leaves room for a start.
    home, lane = rng.choice(
        [
            ((column, row), (column + dx, row + dy))
            for column, row in BAYS
            for dx, dy in ((1, 0), (-1, 0), (0, 1), (0, -1))
            if (column + 2 * dx, row + 2 * dy) in BAYS
        ]
    )
    free = [bay for bay in BAYS if bay not in (home, lane)]
    rng.shuffle(free)
    others = [name for name in (*TARGETS, *get_args(Distractor)) if name != target]
    goal = Thing(target, *_place(rng, home))
    objects = [goal, *(Thing(name, *_place(rng, free.pop())) for name in others)]
    tables = [_table(rng, thing.point) for thing in objects if thing.kind in ("bottle", "cat")]
    tables.append(_table(rng, _place(rng, free.pop())))
    barriers = [] if layout == "open" else [_barrier(layout, home, lane)]

    everything: list[Furniture | Thing] = [*objects, *tables]
    bystanders = [box for box in everything if distance((box.x, box.y), goal.point) > 1]
    starts = [
        point
        for point in _STARTS
        if NEAREST <= distance(point, goal.point) <= FARTHEST
        and all(_stands_between(barrier, point, goal.point) for barrier in barriers)
        and not any(crosses(point, goal.point, box, _CLEARANCE) for box in bystanders)
    ]
    start = rng.choice(starts)
    heading = wrap(round(direction(goal.point, start)) + rng.randint(-30, 30))
    objects.sort(key=lambda thing: thing.name)
    return Office(Pose(*start, float(heading)), (*tables, *barriers), tuple(objects))


def _place(rng: random.Random, bay: Bay) -> Point:
    """0.2 to 0.3 m off the bay's centre, which is well inside one of `locate`'s voxels."""
    x, y = (
        (100 * BAY * index + 150 + rng.choice((1, -1)) * rng.randint(20, 30)) / 100 for index in bay
    )
    return x, y


def _table(rng: random.Random, under: Point) -> Furniture:
    x, y = (round(value + rng.randint(-8, 8) / 100, 2) for value in under)
    return Furniture("table", x, y, *rng.choice([(1.0, 0.7), (0.7, 1.0)]))


def _barrier(layout: Layout, home: Bay, lane: Bay) -> Furniture:
    kind: Literal["bench", "partition"] = "bench" if layout == "blocked" else "partition"
    thickness = 0.4 if kind == "bench" else 0.2
    size = (thickness, 1.8) if home[1] == lane[1] else (1.8, thickness)
    return Furniture(kind, BAY * lane[0] + 1.5, BAY * lane[1] + 1.5, *size)


def _stands_between(barrier: Furniture, start: Point, goal: Point) -> bool:
    """By its middle, so that no end of the target shows past it."""
    return crosses(start, goal, barrier, -0.45) and not barrier.covers(start, _CLEARANCE)
