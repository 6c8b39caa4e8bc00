"""The `horizons` of a results file, fitted to its cases, and the lines that show them."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from operator import itemgetter
from statistics import fmean
from typing import TYPE_CHECKING, Any, NotRequired, TypedDict

from pytest_spatial.core.benchmark import Record, score_of
from pytest_spatial.core.text import count, show_settings
from pytest_spatial.results.text.layout import one_line, wrap

if TYPE_CHECKING:
    from pytest_spatial.results.stats.curve import Fit

_SAME = itemgetter("model", "benchmark", "strategy", "options")
_CURVE_POINTS = 30


class Search(TypedDict):
    """What was searched, and along which axis. `settings` has the other levels."""

    model: str
    benchmark: str
    strategy: str
    options: Mapping[str, Any]
    settings: Mapping[str, Any]
    level: str
    low: int
    high: int
    chance: float
    unit: NotRequired[str]
    shortcut: NotRequired[list[list[float]]]


class Horizon(Search):
    """One of a results file's `horizons`. docs/horizon.md describes each field."""

    horizon: float
    interval: list[float]
    bound: str | None
    cases: int
    tokens: int
    caveats: list[str]
    points: list[dict[str, Any]]
    curve: list[list[float]]


def fit_horizons(searches: Sequence[Search], cases: Sequence[Record]) -> dict[str, Any]:
    """The fields `horizons` and `horizon_ratios`."""
    from pytest_spatial.results.stats.curve import ratio

    searches = sorted(searches, key=lambda search: (_label(search), search["model"]))
    fitted = [_fit(search, cases) for search in searches]
    ratios = []
    for (a, first), (b, second) in itertools.combinations(fitted, 2):
        if _label(a) == _label(b):
            low, middle, high = (round(value, 3) for value in ratio(first, second))
            known = not (a["bound"] or b["bound"])
            ratios.append(
                {name: a[name] for name in ("benchmark", "strategy", "options", "settings")}
                | {"before_model": a["model"], "after_model": b["model"]}
                | {"ratio": middle if known else None, "interval": [low, high] if known else None}
            )
    return {"horizons": [entry for entry, _ in fitted], "horizon_ratios": ratios}


def searched_again(baseline: Mapping[str, Any] | None, cases: Sequence[Record]) -> list[Search]:
    """The baseline's searches, for each model that was put to all the problems of one."""
    searches: list[Search] = []
    for model in dict.fromkeys(case["model"] for case in cases):
        earlier: list[Horizon] = baseline.get("horizons", []) if baseline else []
        for entry in [e for e in earlier if e["model"] == model] or earlier:
            search: Horizon = {**entry, "model": model}
            if len(_cases_of(search, cases)) == entry["cases"]:
                searches.append(search)
    return searches


def horizon_lines(results: Mapping[str, Any]) -> Iterator[str]:
    entries: list[Horizon] = results["horizons"]
    for model in dict.fromkeys(entry["model"] for entry in entries):
        yield one_line(f"Horizons of {model}, with 95% intervals:")
        for entry in (entry for entry in entries if entry["model"] == model):
            tokens = f", {entry['tokens']:,} tokens a case there" if entry["tokens"] else ""
            cases = count(entry["cases"], "case")
            yield one_line(f"  {_name(entry, entries)}: {describe(entry)}{tokens}; {cases}")
            yield from (f"    {line}" for caveat in entry["caveats"] for line in wrap(caveat, 96))
    for row in results.get("horizon_ratios", []):
        if row["ratio"] is None:
            times = "has no ratio to that of {}, since one lies off the axis"
        else:
            times = "is {:.2f} times ({:.2f} to {:.2f}) that of {{}}"
            times = times.format(row["ratio"], *row["interval"])
        subject = f"{_name(row, entries)}: the horizon of {row['after_model']}"
        yield from wrap(f"{subject} {times.format(row['before_model'])}.")


def describe(entry: Horizon) -> str:
    """Such as `37 hops (29 to 47)`."""
    at, low, high = (_size(value) for value in (entry["horizon"], *entry["interval"]))
    unit = entry.get("unit", "").removesuffix("s" if at == "1" else "")
    size = f"{at} {unit}" if unit else f"{entry['level']} {at}"
    if entry["bound"] == "above":
        return f"above {size}" + (f" (at least {low})" if low != at else "")
    if entry["bound"] == "below":
        return f"below {size}" + (f" (at most {high})" if high != at else "")
    return f"{size} ({low} to {high})"


def _size(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{value:.1f}".removesuffix(".0")


def _label(search: Search) -> tuple[str, ...]:
    chosen = show_settings({**search["settings"], **search["options"]})
    return search["benchmark"], search["strategy"], chosen


def _name(search: Search, among: Sequence[Search]) -> str:
    """With the settings that tell it from the benchmark's other searches."""
    benchmark, strategy, chosen = _label(search)
    twins = [_label(s)[2].split() for s in among if _label(s)[:2] == (benchmark, strategy)]
    own = [word for word in chosen.split() if not all(word in twin for twin in twins)]
    return " ".join([benchmark, strategy, *own])


def _cases_of(search: Search, cases: Sequence[Record]) -> list[Record]:
    return [
        case
        for case in cases
        if _SAME(case) == _SAME(search)
        and {n: v for n, v in case["level"].items() if n != search["level"]} == search["settings"]
    ]


def _fit(search: Search, everything: Sequence[Record]) -> tuple[Horizon, "Fit"]:
    from pytest_spatial.results.stats.curve import Curves, Fit

    level, low, high = search["level"], search["low"], search["high"]
    cases = _cases_of(search, everything)
    by_size = defaultdict(list)
    for case in cases:
        if case["score"] is not None:
            by_size[case["level"][level]].append(case)
    overflow = min((c["level"][level] for c in cases if c["outcome"] == "overflow"), default=None)
    points = [(size, score_of(case)) for size, group in by_size.items() for case in group]
    fit = Fit(Curves(low, high, search["chance"]), points)
    # Nothing is known of sizes that did not fit, so for this model the axis ends before them.
    end = max(by_size, default=low) if overflow else high
    bound = "below" if not points else "above" if fit.horizon > end else fit.bound
    horizon = low if bound == "below" else min(fit.horizon, end)
    nearest = sorted(points, key=lambda point: abs(point[0] - horizon))[:10]
    there = [case for size in {size for size, _ in nearest} for case in by_size[size]]
    spent = [(c["prompt_tokens"] + c["completion_tokens"]) / _samples(c) for c in there]
    top = min(end, 2 * max(by_size, default=low))
    along = sorted({low * (top / low) ** (at / _CURVE_POINTS) for at in range(_CURVE_POINTS + 1)})
    entry: Horizon = {
        **search,
        "horizon": round(horizon, 1),
        "interval": [round(float(min(value, end)), 1) for value in fit.interval],
        "bound": bound,
        "cases": len(cases),
        "tokens": round(fmean(spent)) if spent else 0,
        "caveats": list(_caveats(cases, level, overflow)),
        "points": [
            {"size": size, "n": len(group), "accuracy": fmean(map(score_of, group))}
            for size, group in sorted(by_size.items())
        ],
        "curve": [[round(float(v), 3) for v in (size, *fit.band(size))] for size in along],
    }
    return entry, fit


def _samples(case: Record) -> int:
    return len(case.get("samples", ())) or 1


def _caveats(cases: Sequence[Record], level: str, overflow: int | None) -> Iterator[str]:
    if overflow:
        yield (
            f"The prompt did not fit the model's context at {level}={overflow}, so the context "
            "may have set this horizon."
        )
    missed = [case for case in cases if case["score"] is not None and case["score"] < 1]
    cut = sum(
        any(c.get("finish_reason") == "length" for c in case["transcript"]) for case in missed
    )
    if cut:
        yield (
            f"{cut:,} of {count(len(missed), 'miss', 'misses')} had a reply cut off, so the token "
            "limit may have set this horizon. Raise max_tokens to find out."
        )
    if refused := sum(case["outcome"] == "refused" for case in missed):
        yield f"{refused:,} of {count(len(missed), 'miss', 'misses')} were refusals."
