"""The index: one number for a model, the geometric mean of its horizons in steps.

Its interval joins theirs as Zou and Donner's MOVER (2008) does, each side by the root of the sum of
squares. Adding the posteriors would let their long upper tails pull it off the estimate.
"""

import itertools
import math
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy

from pytest_spatial.core.case import NO_MODEL

if TYPE_CHECKING:
    from pytest_spatial.results.stats.horizons import Horizon, Search

_ALIKE = 0.1  # the correlation of the horizons' errors, since one family of curves fits them all
Mean = tuple[float, float, float]  # of log steps, and how far its interval reaches down and up


def steps(entry: "Search", size: float) -> float:
    """Between the sizes at which the file gives them, steps grow as a power of the size."""
    if not (known := entry.get("steps_at")):
        return size
    return math.exp(numpy.interp(math.log(size), *numpy.log(numpy.maximum(known, 0.001)).T))


def indexes(entries: Sequence["Horizon"]) -> dict[str, Any]:
    """The fields `index` and `index_ratios`."""
    models: dict[str, list[Horizon]] = {}
    for entry in entries:
        if entry["model"] != NO_MODEL and not entry.get("other_axis"):
            models.setdefault(entry["model"], []).append(entry)
    index, ratios = [], []
    for model, own in models.items():
        if len(names := _names(own)) > 1:
            middle, interval = _shown(_mean(own, names), 1)
            bounds = {entry["bound"] for entry in own} - {None}
            index.append(
                {"model": model, "steps": middle, "interval": interval, "benchmarks": names}
                | {"bound": bounds.pop() if len(bounds) == 1 else None}
                | {"partial": any(entry.get("partial") for entry in own)}
            )
    for (before, old), (after, new) in itertools.combinations(models.items(), 2):
        if len(names := [name for name in _names(old) if name in _names(new)]) > 1:
            a, b = _mean(old, names), _mean(new, names)
            ratio, interval = _shown(
                (b[0] - a[0], math.hypot(b[1], a[2]), math.hypot(b[2], a[1])), 3
            )
            ratios.append(
                {"before_model": before, "after_model": after, "benchmarks": names}
                | {"ratio": ratio, "interval": interval}
            )
    return {"index": index, "index_ratios": ratios}


def _names(entries: Sequence["Horizon"]) -> list[str]:
    return sorted({entry["benchmark"] for entry in entries})


def _mean(entries: Sequence["Horizon"], names: Sequence[str]) -> Mean:
    """A benchmark counts once, however many searches it has."""
    searches, parts = Counter(entry["benchmark"] for entry in entries), []
    for entry in (entry for entry in entries if entry["benchmark"] in names):
        # What a shallow guess solves too says nothing of the model.
        guessed, weight = (
            entry.get("shortcut_horizon") or 0,
            1 / len(names) / searches[entry["benchmark"]],
        )
        sizes = (s if s > guessed else entry["low"] for s in (entry["horizon"], *entry["interval"]))
        middle, low, high = (weight * math.log(steps(entry, size)) for size in sizes)
        parts.append((middle, middle - low, high - middle))
    middles, downs, ups = zip(*parts, strict=True)
    return sum(middles), _joined(downs), _joined(ups)


def _joined(reaches: Sequence[float]) -> float:
    return math.sqrt((1 - _ALIKE) * math.hypot(*reaches) ** 2 + _ALIKE * sum(reaches) ** 2)


def _shown(mean: Mean, digits: int) -> tuple[float, list[float]]:
    middle, down, up = mean
    at, low, high = (round(math.exp(log), digits) for log in (middle, middle - down, middle + up))
    return at, [low, high]
