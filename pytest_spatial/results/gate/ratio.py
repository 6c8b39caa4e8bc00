"""`--spatial-min-ratio`: the gate on the candidate's horizons over the baseline's."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from pytest_spatial.results.file.format import Results
from pytest_spatial.results.stats.horizons import (
    Horizon,
    Search,
    label,
    ratio_row,
    refitted,
    searches_for,
)
from pytest_spatial.results.text.horizons import describe, name

if TYPE_CHECKING:
    from pytest_spatial.results.stats.curve import Fit

_EARLY = 0.002  # on each side, for a verdict before the last case: each look is a chance to err
_FALSE_HOLD, _FALSE_ALARM = 0.05, 0.025  # each verdict rests on one side of the interval
_FEWEST = 24  # cases


def is_decided(earlier: Sequence[Horizon], search: Search, fit: "Fit", least: float) -> bool:
    """Whether more cases are unlikely to change the verdict."""
    import numpy

    before = _before(earlier, search)
    if not before or fit.cases < _FEWEST:
        return False
    old, new = _draws(refitted(before), fit)
    low, middle, high = numpy.quantile(new / old, (_EARLY, 0.5, 1 - _EARLY))
    return bool(low >= least or (high < 1 and middle < least))


def ratios(baseline: Results, candidate: Results, least: float) -> list[dict[str, Any]]:
    """A row for each search that both runs have, with its verdict."""
    rows, entries = [], candidate.get("horizons", [])
    # A run holds only if every search does, but regresses if any does, so those share the risk.
    ends = _FALSE_HOLD, 1 - _FALSE_ALARM / max(len(entries), 1)
    for after in entries:
        if before := _before(baseline.get("horizons", []), after):
            row = ratio_row(before, after, *_draws(refitted(before), refitted(after)), ends)
            low, high = row["interval"]
            verdict = "held" if low >= least else "regressed" if high < 1 else "inconclusive"
            told = f"{name(after, entries)}: {describe(after)} against {describe(before)}"
            reason = f"{told}, a ratio of {row['ratio']:.2f} ({low:.2f} to {high:.2f})."
            rows.append({**row, "verdict": verdict, "reason": f"{after['model']}, {reason}"})
    return rows


def unmatched(baseline: Results, candidate: Results) -> Iterator[str]:
    """The baseline's searches that the candidate cannot be held against."""
    earlier, entries = baseline.get("horizons", []), candidate.get("horizons", [])
    for model in dict.fromkeys(entry["model"] for entry in entries):
        if not (wanted := searches_for(model, earlier)):
            yield f"The baseline has several models, and none is {model}."
        for before in wanted:
            if not any(e["model"] == model and _before([before], e) for e in entries):
                yield f"{model} has no search like the baseline's {name(before, earlier)}."


def _before(earlier: Sequence[Horizon], search: Search) -> Horizon | None:
    """Chance is part of it, since a horizon is measured from there."""

    def key(each: Mapping[str, Any]) -> tuple[Any, ...]:
        return label(each), each["level"], round(each["chance"], 6)

    return next((e for e in searches_for(search["model"], earlier) if key(e) == key(search)), None)


def _draws(old: "Fit", new: "Fit") -> tuple[Any, Any]:
    """Within the axis, so that a model which never breaks holds against another such."""
    ends = max(old.curves.low, new.curves.low), min(old.curves.high, new.curves.high)
    return old.draws(0).clip(*ends), new.draws(1).clip(*ends)
