"""Where accuracy falls as problems grow: a posterior over curves, and the sizes to try next.

The horizon is a parameter of every curve, so no one shape is trusted. docs/horizon.md has the rest.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy
from numpy.typing import NDArray

Array = NDArray[numpy.float64]
Point = tuple[int, float]  # a size, and a case's score there

_STEP = math.log(2) / 32  # of the horizon's grid, in log size: a coarse one misses steep curves
_BEYOND = math.log(8)  # how far that grid reaches past the axis
_RUNGS = 8  # sizes that are tried in each doubling
_SLOPES = (0.7, 1, 1.4, 2, 2.8, 4, 6, 10, 20, 200)  # 1 with the second shape is exponential decay
_LAPSES = {0.002: 0.5, 0.03: 0.3, 0.12: 0.2}  # misses at any size, and their prior
_ROUNDS = (6, 6, 6, 6, 8, 8, 10, 12)  # small while little is known
_ROUND = 16
_CLIMB = 4  # a round's largest size over the largest so far
_CERTAIN = 0.998  # that the horizon is off the axis, which ends a search
_FEWEST = 18  # cases before that


@dataclass(frozen=True)
class Curves:
    """Every curve that accuracy might follow, from a top near 1 to chance or to nothing."""

    low: int
    high: int
    chance: float

    @cached_property
    def horizons(self) -> Array:
        """In log size."""
        return numpy.arange(math.log(self.low) - _BEYOND, math.log(self.high) + _BEYOND, _STEP)

    @cached_property
    def ladder(self) -> list[int]:
        """Few enough sizes that a rounding error is unlikely to send a replay to another."""
        rungs = range(math.ceil(math.log2(self.high) * _RUNGS))
        sizes = {self.low, self.high, *(round(2 ** (rung / _RUNGS)) for rung in rungs)}
        return sorted(size for size in sizes if self.low <= size <= self.high)

    @cached_property
    def _forms(self) -> Array:
        # A model that is lost may give no answer, and so fall below chance.
        floors = {0.0: 0.25, self.chance: 0.75}.items()
        rows = [
            (weibull, slope, 1 - lapse * (1 - self.chance), floor, a * b)
            for weibull, slope in itertools.product((0, 1), _SLOPES)
            for (lapse, a), (floor, b) in itertools.product(_LAPSES.items(), floors)
        ]
        return numpy.array(rows).T[:, :, None]

    @property
    def log_prior(self) -> Array:
        return numpy.asarray(numpy.log(self._forms[4]) + numpy.zeros_like(self.horizons))

    def accuracy(self, size: float) -> Array:
        """Of each form, at each horizon."""
        weibull, slope, top, floor, _ = self._forms
        midway = ((1 + self.chance) / 2 - floor) / (top - floor)
        beyond = numpy.exp(numpy.clip(slope * (math.log(size) - self.horizons), -30, 30))
        decay = numpy.exp(numpy.maximum(numpy.log(midway) * beyond, -30))
        kept = numpy.where(weibull, decay, 1 / (1 + (1 / midway - 1) * beyond))
        accuracy: Array = floor + (top - floor) * kept
        return numpy.maximum(accuracy, 0.002)  # no curve rules out one fluke


@lru_cache(maxsize=160)
def _log_odds(curves: Curves, size: int) -> tuple[NDArray[numpy.float32], ...]:
    accuracy = curves.accuracy(size)
    return numpy.log(accuracy).astype("f"), numpy.log1p(-accuracy).astype("f")


class Fit:
    """The posterior. A fractional score counts as that share of a case, which errs wide."""

    def __init__(self, curves: Curves, points: Sequence[Point]) -> None:
        self.curves, self.points = curves, points
        log = curves.log_prior
        for size, group in itertools.groupby(sorted(points), lambda point: point[0]):
            scores = [score for _, score in group]
            right, wrong = _log_odds(curves, size)
            log += sum(scores) * right + (len(scores) - sum(scores)) * wrong
        weights = numpy.exp(numpy.maximum(log - log.max(), -60))
        self._weights: Array = weights / weights.sum()
        self.density: Array = self._weights.sum(axis=0)

    def quantile(self, share: float) -> float:
        return math.exp(_quantile(self.curves.horizons, self.density, share))

    @property
    def bound(self) -> str | None:
        median = self.quantile(0.5)
        return (
            "above" if median > self.curves.high else "below" if median < self.curves.low else None
        )

    @property
    def horizon(self) -> float:
        return self._on_axis(self.quantile(0.5))

    @property
    def interval(self) -> tuple[float, float]:
        low, high = (self._on_axis(self.quantile(share)) for share in (0.025, 0.975))
        ladder = self.curves.ladder
        if sum(low < size < high for size in ladder) > 1:
            return low, high
        # A cliff may stand anywhere between two sizes that were tried, or on either.
        return max(s for s in ladder if s <= low), min(s for s in ladder if s >= high)

    def band(self, size: float) -> list[float]:
        """The accuracy at a size: the ends of its 95% interval, with the median between them."""
        likely = self._weights > 1e-7
        accuracy = self.curves.accuracy(size)[likely]
        shares = (0.025, 0.5, 0.975)
        weights = self._weights[likely]
        return list(numpy.quantile(accuracy, shares, weights=weights, method="inverted_cdf"))

    def next_sizes(self, round: int, ceiling: float = math.inf) -> list[int]:
        """Spread as the horizon might be, and under `ceiling`. None once it is off the axis.

        They do not depend on how many cases are allowed, so a longer search extends a shorter one.
        """
        ladder = [size for size in self.curves.ladder if size < ceiling]
        if not ladder or (len(self.points) >= _FEWEST and self._is_outside(ladder[0], ladder[-1])):
            return []
        n = _ROUNDS[round] if round < len(_ROUNDS) else _ROUND
        limit = _CLIMB * max((size for size, _ in self.points), default=ladder[0] / 2)
        sizes = [
            min(self.quantile((at + 0.5) / n), limit if 2 * at >= n else limit / 2)
            for at in range(n)
        ]
        return [min(ladder, key=lambda rung: abs(math.log(rung / size))) for size in sizes]

    def _is_outside(self, low: int, high: int) -> bool:
        return self.quantile(1 - _CERTAIN) > high or self.quantile(_CERTAIN) < low

    def _on_axis(self, size: float) -> float:
        return min(max(size, self.curves.low), self.curves.high)


def ratio(first: Fit, second: Fit) -> list[float]:
    """The second's horizon over the first's, between the ends of its 95% interval."""
    density = numpy.convolve(second.density, first.density[::-1])
    start = second.curves.horizons[0] - first.curves.horizons[-1]
    grid = start + _STEP * numpy.arange(len(density))
    return [math.exp(_quantile(grid, density, share)) for share in (0.025, 0.5, 0.975)]


def _quantile(grid: Array, density: Array, share: float) -> float:
    return float(numpy.interp(share, numpy.cumsum(density), grid + _STEP / 2))
