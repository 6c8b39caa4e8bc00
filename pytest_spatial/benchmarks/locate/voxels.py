"""Distributions over voxels, and the arithmetic of Algorithm 1."""

import math
from collections.abc import Iterable, Mapping

from pytest_spatial.benchmarks.robot.office import DEPTH, WIDTH

Voxel = tuple[int, int, int]
Place = tuple[float, float, float]  # in metres
Distribution = Mapping[Voxel, float]

SIZE = 0.5  # m
SHAPE = (round(WIDTH / SIZE), round(DEPTH / SIZE), 4)


def voxel_at(point: Iterable[float]) -> Voxel:
    """The nearest one, for a point outside the room."""
    i, j, k = (
        min(max(math.floor(value / SIZE), 0), count - 1)
        for value, count in zip(point, SHAPE, strict=True)
    )
    return i, j, k


def centre(voxel: Voxel) -> tuple[float, ...]:
    return tuple((index + 0.5) * SIZE for index in voxel)


def likeliest(distribution: Distribution) -> Voxel:
    """Of equals, the first listed. Rounding keeps a last bit from breaking the tie."""
    return max(distribution, key=lambda voxel: round(distribution[voxel], 9))


def entropy(distribution: Distribution) -> float:
    return -math.fsum(p * math.log2(p) for p in distribution.values() if p)


def mix(first: Distribution, second: Distribution, weight: float) -> Distribution:
    """`weight` of the first, and the rest of the second."""
    mixed = {
        voxel: weight * first.get(voxel, 0) + (1 - weight) * second.get(voxel, 0)
        for voxel in {**first, **second}
    }
    return {voxel: p for voxel, p in mixed.items() if p}


def blend(own: Distribution, other: Distribution) -> Distribution:
    """The surer a debater is, the more of its own view it keeps."""
    return mix(own, other, 1 / (entropy(own) + 1))


def wasserstein(first: Distribution, second: Distribution) -> float:
    """In metres, to a micrometre, so that no solver's last bit decides when a debate ends."""
    from scipy.stats import wasserstein_distance_nd

    places = [[centre(voxel) for voxel in each] for each in (first, second)]
    weights = [list(each.values()) for each in (first, second)]
    return round(float(wasserstein_distance_nd(*places, *weights)), 6)
