"""The log of a robot that explores an office. It is plain geometry, so it is the same anywhere."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from pytest_spatial.benchmarks.locate.journeys import draw_journey
from pytest_spatial.benchmarks.locate.reckoning import Journey
from pytest_spatial.benchmarks.robot.office import (
    BAY,
    DEPTH,
    HEIGHTS,
    WIDTH,
    Name,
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
from pytest_spatial.benchmarks.robot.problems import Choice, draw_office, draw_target
from pytest_spatial.benchmarks.robot.simulation.hardware import CAMERA_HEIGHT, FIELD_OF_VIEW
from pytest_spatial.benchmarks.shared.winding import Form
from pytest_spatial.core.errors import BadInput
from pytest_spatial.core.parameters import Between

Noise = Literal["low", "medium", "high"]

LEGS, MAX_LEGS = 20, 1000
SIGHT = 5.0  # m; the detector's range
_SCALES = {"low": 1, "medium": 2, "high": 3}
_MISTAKES = {"low": 0, "medium": 1, "high": 2}  # other objects taken for the target, at most
# Every 1.5 m along the clear lines between the bays.
_STOPS = [
    (i * BAY / 2, j * BAY / 2)
    for i in range(1, 2 * WIDTH // BAY)
    for j in range(1, 2 * DEPTH // BAY)
    if not (i % 2 and j % 2)
]


@dataclass(frozen=True)
class Sighting:
    label: Name
    distance: float  # m along the floor
    bearing: float  # degrees to the left
    height: float  # of the object's centre


@dataclass(frozen=True)
class Frame:
    odometry: Pose
    objects: tuple[Sighting, ...]


@dataclass(frozen=True)
class Survey:
    """A model is shown the frames. The office is the truth that they were measured from."""

    target: Target
    frames: tuple[Frame, ...]
    office: Office


Log = Survey | Journey


def generate(
    rng: random.Random,
    noise: Noise,
    target: Choice = "any",
    sightings: Annotated[int, Between(3, 12)] = 6,
    form: Form = "standard",
    legs: Annotated[int, Between(1, MAX_LEGS)] = LEGS,
) -> Log:
    name = draw_target(rng, target)
    if form == "hard":
        mistakes = min(_MISTAKES[noise], (sightings - 1) // 2)
        return draw_journey(rng, name, legs, sightings, mistakes, _SCALES[noise])
    if legs != LEGS:
        raise BadInput("legs applies only to form=hard; set that too")
    office = draw_office(rng, name, "mixed")
    goal = office.find(name)
    views: list[tuple[Pose, list[Thing]]] = []
    found = 0
    for point, heading in _tour(rng, office.start.point):
        if _in_sight(office, point, goal):  # the robot turns towards what it is looking for
            heading = round(direction(point, goal.point)) + rng.randint(-25, 25)
            found += 1
        pose = Pose(*point, wrap(heading))
        views.append((pose, [thing for thing in office.objects if _in_view(office, pose, thing)]))
        if found == sightings:
            break

    others = [(at, t) for at, (_, things) in enumerate(views) for t in things if t != goal]
    rng.shuffle(others)
    mistaken = others[: min(_MISTAKES[noise], (found - 1) // 2)]  # always the minority
    frames = []
    for at, (pose, things) in enumerate(views):
        labels = [name if (at, thing) in mistaken else thing.name for thing in things]
        frames.append(_measure(rng, _SCALES[noise], office, pose, things, labels))
    return Survey(name, tuple(frames), office)


def _tour(rng: random.Random, here: Point) -> Iterator[tuple[Point, int]]:
    """Each stop and the heading on arrival. The robot goes on to the nearest that is new."""
    stops = _STOPS[:]
    rng.shuffle(stops)
    while stops:
        _, at = min((distance(here, stop), at) for at, stop in enumerate(stops))
        stop = stops.pop(at)
        yield stop, round(direction(here, stop))
        here = stop


def _in_sight(office: Office, point: Point, thing: Thing) -> bool:
    screens = [piece for piece in office.furniture if HEIGHTS[piece.kind] > CAMERA_HEIGHT]
    others = [other for other in office.objects if other != thing]
    return distance(point, thing.point) <= SIGHT and not (
        any(crosses(point, thing.point, screen) for screen in screens)
        or any(crosses(point, thing.point, other) for other in others)
    )


def _in_view(office: Office, pose: Pose, thing: Thing) -> bool:
    ahead = abs(round(pose.bearing(thing.point))) <= FIELD_OF_VIEW / 2
    return ahead and _in_sight(office, pose.point, thing)


def _measure(
    rng: random.Random,
    scale: int,
    office: Office,
    pose: Pose,
    things: list[Thing],
    labels: Sequence[Name],
) -> Frame:
    def blur(value: float, units: int, steps: int) -> float:
        """Adds triangular noise in whole units, of which there are `units` to 1."""
        reach = steps * scale
        error = rng.randint(0, reach) - rng.randint(0, reach)
        return (round(value * units) + error) / units

    odometry = Pose(blur(pose.x, 100, 5), blur(pose.y, 100, 5), wrap(blur(pose.heading, 1, 1)))
    seen = [
        Sighting(
            label,
            blur(distance(pose.point, thing.point), 100, 10),
            blur(pose.bearing(thing.point), 1, 2),
            blur(office.centre(thing)[2], 100, 4),
        )
        for thing, label in zip(things, labels, strict=True)
    ]
    return Frame(odometry, tuple(sorted(seen, key=lambda sighting: sighting.distance)))
