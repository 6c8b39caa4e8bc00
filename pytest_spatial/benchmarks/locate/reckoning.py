"""A log with neither positions nor distances, solved by dead reckoning and triangulation."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from pytest_spatial.benchmarks.locate.voxels import SIZE, Place
from pytest_spatial.benchmarks.robot.office import DEPTH, WIDTH, Point, Pose, Target, distance, wrap
from pytest_spatial.core.errors import Unsolvable

AGREEMENT = 4.0  # degrees by which a ray may miss a point and still be said to pass through it
_APART = 1.0  # m between two points that are rival answers
_PARALLEL = 0.17  # the sine of 10 degrees; nearer than that, a crossing is mostly noise


@dataclass(frozen=True)
class Leg:
    """A turn, a straight drive, and what the robot then took for the target, if anything."""

    turn: float  # degrees to the left
    length: float
    bearing: float | None = None
    height: float | None = None


@dataclass(frozen=True)
class Journey:
    """A model is shown the start and the legs. `place` is the truth."""

    target: Target
    start: Pose
    legs: tuple[Leg, ...]
    place: Place


@dataclass(frozen=True)
class Ray:
    frame: int
    pose: Pose  # where the robot stood, and the way that the sighting points
    height: float

    def at(self, far: float) -> Point:
        return _ahead(self.pose, far).point

    def inside(self) -> list[Point]:
        """Its points among the voxels, a voxel's width apart."""
        points = (self.at(step * SIZE) for step in range(1, 60))
        return [(x, y) for x, y in points if 0 < x < WIDTH and 0 < y < DEPTH]


def route(journey: Journey) -> list[Pose]:
    """The start, and the pose after each leg."""
    poses = [journey.start]
    for leg in journey.legs:
        turned = Pose(*poses[-1].point, wrap(poses[-1].heading + leg.turn))
        poses.append(_ahead(turned, leg.length))
    return poses


def rays(journey: Journey) -> list[Ray]:
    return [
        Ray(frame, Pose(*pose.point, wrap(pose.heading + leg.bearing)), leg.height)
        for frame, (leg, pose) in enumerate(zip(journey.legs, route(journey)[1:], strict=True), 1)
        if leg.bearing is not None and leg.height is not None
    ]


def triangulate(seen: Sequence[Ray]) -> Place:
    """The point that the most rays pass through. The others are mistaken labels."""
    pairs = filter(None, map(_nearest, itertools.combinations(seen, 2)))
    through = {point: _through(seen, point) for point in pairs}
    best = max(through.values(), key=len, default=[])
    point = _nearest(best)
    if not point:
        raise Unsolvable("disconnected", "no two sightings cross")
    for rival, others in through.items():
        if len(others) == len(best) and others != best and distance(rival, point) > _APART:
            raise Unsolvable("contradictory", "as many sightings meet at another place")
    return *point, median(ray.height for ray in best)


def _through(seen: Sequence[Ray], point: Point) -> list[Ray]:
    return [ray for ray in seen if abs(ray.pose.bearing(point)) <= AGREEMENT]


def _nearest(lines: Sequence[Ray]) -> Point | None:
    """By least squares, which for two lines is where they cross."""
    xx = xy = yy = xc = yc = 0.0
    for ray in lines:
        angle = math.radians(ray.pose.heading)
        a, b = -math.sin(angle), math.cos(angle)  # the line is a x + b y = c
        c = a * ray.pose.x + b * ray.pose.y
        xx, xy, yy, xc, yc = xx + a * a, xy + a * b, yy + b * b, xc + a * c, yc + b * c
    determinant = xx * yy - xy * xy
    if determinant < _PARALLEL**2:
        return None
    return (yy * xc - xy * yc) / determinant, (xx * yc - xy * xc) / determinant


def _ahead(pose: Pose, far: float) -> Pose:
    angle = math.radians(pose.heading)
    x, y = pose.x + far * math.cos(angle), pose.y + far * math.sin(angle)
    return Pose(round(x, 6), round(y, 6), pose.heading)  # so that a last bit does not build up
