"""The index: one number for a model, the geometric mean of its horizons in steps."""

import itertools
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy

from pytest_spatial.core.case import NO_MODEL
from pytest_spatial.results.stats.curve import Array, Fit

if TYPE_CHECKING:
    from pytest_spatial.results.stats.horizons import Horizon, Search

Fitted = tuple["Horizon", Fit]


def steps(entry: "Search", sizes: Any) -> Array:
    """Between the sizes at which the file gives them, steps grow as a power of the size."""
    known = numpy.log(entry.get("steps_at") or [[entry[end]] * 2 for end in ("low", "high")])
    return numpy.asarray(numpy.exp(numpy.interp(numpy.log(sizes), *known.T)))


def indexes(fitted: Sequence[Fitted]) -> dict[str, Any]:
    """The fields `index` and `index_ratios`."""
    models: dict[str, list[Fitted]] = {}
    for entry, fit in fitted:
        if entry["model"] != NO_MODEL and not entry.get("other_axis"):
            models.setdefault(entry["model"], []).append((entry, fit))
    index, ratios = [], []
    for model, own in models.items():
        if len(names := _names(own)) > 1:
            middle, draws = _mean(own, names, 0)
            bounds = {entry["bound"] for entry, _ in own} - {None}
            index.append(
                {"model": model, "steps": round(middle, 1), "interval": _interval(middle, draws, 1)}
                | {"bound": bounds.pop() if len(bounds) == 1 else None, "benchmarks": names}
                | {"partial": any(entry["partial"] for entry, _ in own)}
            )
    for (before, old), (after, new) in itertools.combinations(models.items(), 2):
        if len(names := [name for name in _names(old) if name in _names(new)]) > 1:
            (a, first), (b, second) = _mean(old, names, 0), _mean(new, names, len(old))
            ratios.append(
                {"before_model": before, "after_model": after, "benchmarks": names}
                | {"ratio": round(b / a, 3), "interval": _interval(b / a, second / first, 3)}
            )
    return {"index": index, "index_ratios": ratios}


def _names(fitted: Sequence[Fitted]) -> list[str]:
    return sorted({entry["benchmark"] for entry, _ in fitted})


def _mean(fitted: Sequence[Fitted], names: Sequence[str], first: int) -> tuple[float, Array]:
    """The estimate and its draws. A benchmark counts once, however many searches it has."""
    shares = Counter(entry["benchmark"] for entry, _ in fitted)
    logs = []
    for number, (entry, fit) in enumerate(fitted, first):
        if entry["benchmark"] in names:
            sizes = numpy.append(entry["horizon"], fit.draws(number))
            # What a shallow guess solves too says nothing of the model.
            sizes = numpy.where(sizes > (entry["shortcut_horizon"] or 0), sizes, entry["low"])
            logs.append(numpy.log(steps(entry, sizes)) / shares[entry["benchmark"]])
    mean = numpy.exp(numpy.sum(logs, axis=0) / len(names))
    return float(mean[0]), mean[1:]


def _interval(middle: float, draws: Array, digits: int) -> list[float]:
    low, high = numpy.quantile(draws, (0.025, 0.975)).tolist()
    return [round(min(low, middle), digits), round(max(high, middle), digits)]
