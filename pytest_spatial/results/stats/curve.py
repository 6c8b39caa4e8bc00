"""Where accuracy falls as problems grow: a posterior over curves, and the sizes to try next.

The horizon is a parameter of every curve, so no one shape is trusted.
docs/reference/horizon.md has the rest.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy
from numpy.typing import NDArray

Array = NDArray[numpy.floating[Any]]
Point = tuple[int, float, int]  # a size, the sum of its cases' scores, and their number

_STEP = math.log(2) / 24  # of the horizon's grid, in log size: a coarse one misses steep curves
_BEYOND = math.log(8)  # how far that grid reaches past the axis
_RUNGS = 8  # sizes that are tried in each doubling
_SLOPES = (0.35, 0.5, 0.7, 1, 1.4, 2, 2.8, 4, 6, 10, 200)  # Weibull's 1 is exponential decay
# Tops, as shares of the way from chance to 1, with their prior. Under a half there is no horizon.
_TOPS = {0.998: 0.26, 0.97: 0.14, 0.92: 0.1, 0.85: 0.09, 0.77: 0.08, 0.68: 0.07, 0.6: 0.07}
_TOPS |= {0.54: 0.05, 0.47: 0.04, 0.4: 0.04, 0.3: 0.03, 0.1: 0.03}
_DIP = 0.04  # the prior that a doubling of size, under the horizon, lies off the curve
_DRAWS = 1000
_CLIMB = 4  # a round's largest size over the largest so far
# What was found may be only a dip. After so many cases, three go so many times as far.
_SCOUTS = {12: 2, 18: 3.5, 40: 6}
_CERTAIN = 0.997  # that the horizon is off the axis, which ends a search
FEWEST = 18  # cases before that
_REJECTED = 0.002
# The posterior's own 95% covers slow curves only 92% of the time, so an interval takes more of it.
ENDS = (0.015, 0.985)


@dataclass(frozen=True)
class Curves:
    """Every curve that accuracy might follow, from any top down to chance, above it or below."""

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

    def share(self, way: float) -> float:
        """The accuracy that lies so far from chance to 1."""
        return self.chance + way * (1 - self.chance)

    @cached_property
    def forms(self) -> Array:
        """Columns: whether Weibull, slope, top, floor, the share kept at the horizon, the prior."""
        # A lost model may give no answer and fall below chance, or keep a long tail above it.
        floors = {0.0: 0.2, self.share(0.25): 0.15}
        floors[self.chance] = floors.get(self.chance, 0) + 0.65
        rows = []
        for (way, a), (floor, b) in itertools.product(_TOPS.items(), floors.items()):
            top = self.share(way)
            shapes = [*itertools.product((0, 1), _SLOPES)] if way > 0.5 else [(0, 1), (0, 4)]
            kept = (self.share(0.5) - floor) / (top - floor) if way > 0.5 else 0.5
            if floor < top:
                rows += [(*shape, top, floor, kept, a * b / len(shapes)) for shape in shapes]
        return numpy.array(rows)

    def window(self, size: float) -> slice:
        """The columns of `_tables` that give this size's accuracy at each horizon."""
        n = len(self.horizons)
        at = min(max(round((math.log(size) - self.horizons[0]) / _STEP), 0), n)
        return slice(n - at, 2 * n - at)


@lru_cache(maxsize=16)
def _tables(curves: Curves) -> tuple[Array, Array, Array]:
    """Each form's accuracy, and the logs of a hit and of a miss, by the horizon over the size."""
    weibull, slope, top, floor, kept, _ = curves.forms.T[:, :, None]
    n = len(curves.horizons)
    beyond = numpy.exp(numpy.clip(-slope * _STEP * numpy.arange(-n, n), -30, 30))
    decay = numpy.exp(numpy.maximum(numpy.log(kept) * beyond, -30))
    left = numpy.where(weibull, decay, 1 / (1 + (1 / kept - 1) * beyond))
    accuracy = numpy.maximum(floor + (top - floor) * left, 0.002)  # no curve rules out one fluke
    return accuracy, numpy.log(accuracy).astype("f"), numpy.log1p(-accuracy).astype("f")


@lru_cache(maxsize=32)  # a round leaves most doublings as they were
def _log_likelihood(curves: Curves, doubling: tuple[Point, ...]) -> Array:
    _, hit, miss = _tables(curves)
    log = numpy.zeros((len(hit), len(curves.horizons)), "f")
    for size, right, n in doubling:
        for times, table in ((right, hit), (n - right, miss)):
            if times:
                log += times * table[:, curves.window(size)]
    # A dip has an accuracy of its own, of which nothing is known.
    right, n = sum(p[1] for p in doubling), sum(p[2] for p in doubling)
    past = log[:, numpy.searchsorted(curves.horizons, math.log(1.4 * doubling[-1][0])) :]
    numpy.maximum(past, math.log(_DIP) + _log_beta(right + 1, n - right + 1), out=past)
    return log


class Fit:
    """The posterior. A fractional score counts as that share of a case, which errs wide."""

    def __init__(self, curves: Curves, points: Sequence[Point]) -> None:
        self.curves, self.points = curves, sorted(points)
        self.cases = sum(n for *_, n in points)
        self.largest = max((size for size, *_ in points), default=0)
        self._crosses = curves.forms[:, 2] > curves.share(0.5)
        log = numpy.log(curves.forms[:, 5:], dtype="f") + numpy.zeros(len(curves.horizons), "f")
        for group in self.doublings():
            log += _log_likelihood(curves, tuple(group))
        log -= log.max()
        self._weights = numpy.exp(numpy.maximum(log, -40, out=log), out=log)
        crossing = self._weights[self._crosses].sum(axis=0, dtype=float)
        crossing[0] += self._weights[~self._crosses].sum(dtype=float)
        self._density = crossing / crossing.sum()

    def quantiles(self, shares: Any) -> Array:
        """Of the horizon, which may lie off the axis."""
        grid = self.curves.horizons + _STEP / 2
        return numpy.asarray(numpy.exp(numpy.interp(shares, numpy.cumsum(self._density), grid)))

    def quantile(self, share: float) -> float:
        return float(self.quantiles(share))

    def draws(self, number: int) -> Array:
        """Horizons in an order of their own for each `number`, to combine independent fits."""
        order = numpy.random.RandomState(number).permutation(4 * _DRAWS)
        return self.quantiles((order + 0.5) / len(order))

    @property
    def interval(self) -> tuple[float, float]:
        """95%, within the axis."""
        ladder = self.curves.ladder
        low, high = numpy.clip(self.quantiles(ENDS), ladder[0], ladder[-1]).tolist()
        if sum(low < size < high for size in ladder) > 1:
            return low, high
        # A cliff may stand anywhere between two sizes that were tried, or on either.
        return max(s for s in ladder if s <= low), min(s for s in ladder if s >= high)

    def band(self, size: float) -> list[float]:
        """The accuracy at a size: the ends of its 95% interval, with the median between them."""
        accuracy = _tables(self.curves)[0][:, self.curves.window(size)][self._drawn]
        return list(numpy.quantile(accuracy, (0.025, 0.5, 0.975)).tolist())

    def crossing(self, way: float) -> float:
        """The size at which accuracy is so far from chance to 1, or 0 if it never is."""
        form, at = self._drawn
        weibull, slope, top, floor, kept, _ = self.curves.forms[form].T
        reached = top > self.curves.share(way)
        left = numpy.where(reached, (self.curves.share(way) - floor) / (top - floor), 0.5)
        decayed, fallen = numpy.log(left) / numpy.log(kept), (1 / left - 1) / (1 / kept - 1)
        beyond = numpy.where(weibull, decayed, fallen) ** (1 / slope)
        return float(numpy.median(reached * numpy.exp(self.curves.horizons[at]) * beyond))

    def misfit(self) -> tuple[int, int] | None:
        """Where the cases reject every curve: the doubling of size that is farthest off."""
        accuracy, errors = _tables(self.curves)[0], {}
        for group in self.doublings():
            mean = sum(n * accuracy[:, self.curves.window(s)][self._drawn] for s, _, n in group)
            right, n = sum(p[1] for p in group), sum(p[2] for p in group)
            sides = (right, mean), (n - right, n - mean)
            deviance = 2 * sum(seen * numpy.log(seen / due) for seen, due in sides if seen > 1e-9)
            errors[group[0][0], group[-1][0]] = float(numpy.median(deviance))
        worst = max(errors, key=lambda sizes: errors[sizes], default=None)
        unlikely = worst and len(errors) * math.erfc(math.sqrt(abs(errors[worst]) / 2)) < _REJECTED
        return worst if unlikely else None

    @property
    def round(self) -> int:
        """The cases of the next round, which are few while little is known."""
        return 6 if self.cases < 24 else 8 if self.cases < 40 else max(12, self.cases // 5)

    def next_sizes(self, n: int, under: float = math.inf) -> list[int]:
        """Mostly spread as the horizon might be. There are none once it is surely off the axis."""
        ladder = [size for size in self.curves.ladder if size < under]
        if not ladder:
            return []
        low, high, middle = ladder[0], ladder[-1], self.quantile(0.5)
        limit = _CLIMB * (self.largest or low / 2)
        scouts: list[float] = []
        for after, times in _SCOUTS.items():
            far = min(high, times * max(middle, 2 * low))
            had = sum(cases for size, _, cases in self.points if 0.8 < size / far < 1.4)
            scouts += [min(far, limit)] * (3 - had if self.cases >= after else 0)
        outside = self.quantile(1 - _CERTAIN) > high or self.quantile(_CERTAIN) < low
        if outside and self.cases >= FEWEST:
            sizes = scouts[:n]
        else:
            # Small problems cost little, and they alone show the top of the curve.
            others = [*[middle / 8] * (n // 8), *scouts[: n // 3]]
            # A scout that is solved opens a thin tail, which the spread would miss.
            others += [min(self.quantile(_CERTAIN), far)] * (n // 8)
            spread = n - len(others)
            sizes = [
                min(self.quantile((at + 0.5) / spread), limit if 2 * at >= spread else limit / 2)
                for at in range(spread)
            ] + [min(size, limit) for size in others]
        return [min(ladder, key=lambda rung: abs(math.log(rung / size))) for size in sizes]

    @cached_property
    def _drawn(self) -> tuple[NDArray[numpy.intp], ...]:
        """Forms and places on the grid, spread evenly over the posterior."""
        shares = (numpy.arange(_DRAWS) + 0.5) / _DRAWS
        total = numpy.cumsum(self._weights, dtype=float)
        flat = numpy.searchsorted(total, shares * total[-1])
        return tuple(numpy.unravel_index(flat, self._weights.shape))

    def doublings(self) -> Iterator[list[Point]]:
        groups = itertools.groupby(self.points, lambda point: point[0].bit_length())
        return (list(group) for _, group in groups)


def tally(scores: Sequence[tuple[int, float]]) -> list[Point]:
    """From each case's size and score."""
    groups = itertools.groupby(sorted(scores), lambda case: case[0])
    listed = [(size, [score for _, score in group]) for size, group in groups]
    return [(size, sum(group), len(group)) for size, group in listed]


def _log_beta(a: float, b: float) -> float:
    return math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
