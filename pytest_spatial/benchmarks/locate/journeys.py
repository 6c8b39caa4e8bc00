"""Draws the hard form's logs. A change here orphans recordings.

The target may be in any voxel, so one bearing leaves a long line of them. The robot roams without
bounds, since walls would let the last few legs tell where it is.
"""

import itertools
import math
import random

from pytest_spatial.benchmarks.locate.reckoning import Journey, Leg, Ray, rays, triangulate
from pytest_spatial.benchmarks.locate.voxels import SHAPE, Place, centre
from pytest_spatial.benchmarks.robot.office import Pose, Target, direction, distance, wrap
from pytest_spatial.core.errors import Unsolvable

Stop = tuple[int, int]  # in decimetres, so that the log's lengths are exact

_NEAREST, _FARTHEST = 1.0, 14.0  # m from a sighting to what it sees
_CANDIDATES = 18  # voxels along a line of sight, at least
_DECOY = 3.0  # m from the target to what is mistaken for it, at least
_MARGIN = 0.1  # m from the solver's point to the voxel's centre, on each axis, at most


def draw_journey(
    rng: random.Random, target: Target, legs: int, sightings: int, mistakes: int, scale: int
) -> Journey:
    """The first sighting ends leg number `legs`, and two legs lead to each further one."""
    # The search needs draws that vary, which those of a shrinking hunt do not.
    rng = random.Random(rng.getrandbits(64))
    place = _any_place(rng)
    ending = _ending(rng, target, place, sightings, mistakes, scale)
    # Backwards from there. `ending` begins with the last of the blind legs.
    x, y = round(10 * ending.start.x), round(10 * ending.start.y)
    heading, earlier = ending.start.heading, []
    for _ in range(legs - 1):
        turn, length = rng.choice((90, -90)), rng.randint(10, 99)
        dx, dy = _unit(heading)
        x, y, heading = x - length * dx, y - length * dy, wrap(heading - turn)
        earlier.append(Leg(float(turn), length / 10))
    return Journey(target, Pose(x / 10, y / 10, heading), (*earlier[::-1], *ending.legs), place)


def _ending(
    rng: random.Random, target: Target, place: Place, sightings: int, mistakes: int, scale: int
) -> Journey:
    """Drawn again until the sightings settle the voxel, with room to spare."""
    while True:
        aims = [place] * sightings + [_decoy(rng, place) for _ in range(mistakes)]
        rng.shuffle(aims)
        journey = _passing(rng, target, place, aims, scale)
        try:
            found = triangulate(rays(journey))
        except Unsolvable:
            continue
        exact = all(abs(a - b) <= _MARGIN for a, b in zip(found, place, strict=True))
        if exact and all(leg.length >= 0.5 for leg in journey.legs):
            return journey


def _passing(
    rng: random.Random, target: Target, place: Place, aims: list[Place], scale: int
) -> Journey:
    views = [_viewpoint(rng, aim) for aim in aims]
    turn, length = rng.choice((90, -90)), rng.randint(10, 99)
    heading = rng.choice((0.0, 90.0, -180.0, -90.0))
    dx, dy = _unit(heading)
    stops = [(views[0][0] - length * dx, views[0][1] - length * dy), views[0]]
    for (x, y), (to_x, to_y) in itertools.pairwise(views):
        stops += [(x, to_y) if dx else (to_x, y), (to_x, to_y)]
    start = Pose(stops[0][0] / 10, stops[0][1] / 10, wrap(heading - turn))

    def error(reach: int) -> int:
        return rng.randint(0, reach * scale) - rng.randint(0, reach * scale)

    legs, heading = [], start.heading
    for at, (before, after) in enumerate(itertools.pairwise(stops)):
        facing = float(round(direction(before, after)))
        move, heading = (wrap(facing - heading), distance(before, after) / 10), facing
        if at % 2:
            legs.append(Leg(*move))
            continue
        aim = aims[at // 2]
        bearing = Pose(after[0] / 10, after[1] / 10, heading).bearing(aim[:2])
        tenths = (round(10 * bearing) + error(5) + 1800) % 3600 - 1800
        legs.append(Leg(*move, tenths / 10, (round(100 * aim[2]) + error(4)) / 100))
    return Journey(target, start, tuple(legs), place)


def _viewpoint(rng: random.Random, aim: Place) -> Stop:
    while True:
        x, y = (round(10 * value) for value in aim[:2])
        angle, far = math.radians(rng.randrange(360)), rng.uniform(_NEAREST, _FARTHEST)
        stop = x + round(10 * far * math.cos(angle)), y + round(10 * far * math.sin(angle))
        sight = Pose(stop[0] / 10, stop[1] / 10, direction(stop, (x, y)))
        if len(Ray(0, sight, 0).inside()) >= _CANDIDATES:
            return stop


def _any_place(rng: random.Random) -> Place:
    i, j, k = map(rng.randrange, SHAPE)
    x, y, z = (round(value + rng.randint(-5, 5) / 100, 2) for value in centre((i, j, k)))
    return x, y, z


def _decoy(rng: random.Random, place: Place) -> Place:
    """At the target's height, so that only its line gives a mistake away."""
    while distance((other := _any_place(rng))[:2], place[:2]) < _DECOY:
        pass
    return other[0], other[1], place[2]


def _unit(heading: float) -> tuple[int, int]:
    return round(math.cos(math.radians(heading))), round(math.sin(math.radians(heading)))
