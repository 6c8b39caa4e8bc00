"""The best known guess at a journey's target, which ignores the length of every blind leg.

Each line of sight runs a long way through the room. Their crossing can therefore be only in some
voxels, wherever the robot stood.
"""

import itertools
import math
from functools import cache

from pytest_spatial.benchmarks.locate.reckoning import Journey, rays, triangulate
from pytest_spatial.benchmarks.locate.voxels import SHAPE, Voxel, centre, voxel_at
from pytest_spatial.benchmarks.robot.office import DEPTH, WIDTH

_LONG = 8.5  # m that a line of sight runs through the room, at least


def fitted(journey: Journey) -> Voxel:
    seen = rays(journey)
    x, y, z = triangulate(seen)
    lines = [(ray.pose.x - x, ray.pose.y - y, ray.pose.heading) for ray in seen]
    # Where few lines would be long enough, it says more that all of these are.
    odds: dict[tuple[int, int], float] = {
        (i, j): _long_lines(a, b) ** -len(lines)
        for i, j in itertools.product(*map(range, SHAPE[:2]))
        for a, b, _ in [centre((i, j, 0))]
        if all(_is_long(a + dx, b + dy, heading) for dx, dy, heading in lines)
    }

    def worth(column: tuple[int, int]) -> float:
        i, j = column
        around = itertools.product(range(i - 1, i + 2), range(j - 1, j + 2))
        return odds[column] + sum(odds.get(other, 0) for other in around)

    return *max(odds, key=worth, default=(0, 0)), voxel_at((x, y, z))[2]


@cache
def _long_lines(x: float, y: float) -> float:
    """Of some lines of sight to this point, from all around and from near and far."""
    return sum(
        _is_long(x - far * math.cos(angle), y - far * math.sin(angle), math.degrees(angle))
        for angle in map(math.radians, range(7, 360, 15))
        for far in range(2, 14, 2)
    )


def _is_long(x: float, y: float, heading: float) -> bool:
    dx, dy = (f(math.radians(heading)) or 1e-9 for f in (math.cos, math.sin))
    (in_x, out_x), (in_y, out_y) = (
        sorted((-at / d, (side - at) / d)) for at, d, side in ((x, dx, WIDTH), (y, dy, DEPTH))
    )
    return min(out_x, out_y) - max(in_x, in_y, 0) >= _LONG
