"""The `horizons` of a results file, fitted to its cases."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from operator import itemgetter
from statistics import fmean
from typing import TYPE_CHECKING, Any, NotRequired, TypedDict

from pytest_spatial.core.benchmark import Axis, Benchmark, Record, score_of
from pytest_spatial.core.text import count, show_settings

if TYPE_CHECKING:
    from pytest_spatial.results.stats.curve import Fit

_SAME = itemgetter("model", "benchmark", "strategy", "options")
_CURVE_POINTS = 30
_MOVED = 1.2  # a factor in the horizon that is worth a caveat
_LOW_CEILING = 0.8  # of the way from chance to 1


class SearchedAxis(TypedDict):
    level: str
    low: int
    high: int
    chance: float
    unit: NotRequired[str]
    steps_at: NotRequired[list[list[float]]]
    other_axis: NotRequired[bool]


class Search(SearchedAxis):
    """What was searched, and along which axis. `settings` has the other levels."""

    model: str
    benchmark: str
    strategy: str
    options: Mapping[str, Any]
    settings: Mapping[str, Any]
    partial: NotRequired[bool]
    shortcut: NotRequired[list[list[float]]]
    shortcut_horizon: NotRequired[float | None]


class Horizon(Search):
    """One of a results file's `horizons`. Older files lack the fields that are not required."""

    horizon: float
    interval: list[float]
    bound: str | None
    open: NotRequired[list[bool]]
    ceiling: NotRequired[float]
    horizon80: NotRequired[float | None]
    steps: NotRequired[float]
    cases: int
    tokens: int
    prompt_tokens: NotRequired[int]
    dollars: NotRequired[float | None]
    caveats: list[str]
    points: list[dict[str, Any]]
    curve: list[list[float]]


def searched_axis(benchmark: Benchmark[Any, Any], axis: Axis) -> SearchedAxis:
    """As plain data, so that a file's reader needs no benchmark."""
    found = SearchedAxis(
        level=axis.level, low=axis.low, high=axis.high, chance=axis.chance, unit=axis.unit
    )
    if axis.steps:
        sizes = {round(axis.low * (axis.high / axis.low) ** (at / 24)) for at in range(25)}
        found["steps_at"] = [[size, round(float(axis.steps(size)), 3)] for size in sorted(sizes)]
    if any(other.level == axis.level for other in benchmark.other_axes):
        found["other_axis"] = True
    return found


def fit_horizons(
    searches: Sequence[Search], cases: Sequence[Record], models: Sequence[str] = ()
) -> dict[str, Any]:
    """The fields `horizons`, `horizon_ratios`, `index` and `index_ratios`, in `models`' order."""
    fitted = [found for search in searches if (found := _fit(search, _cases_of(search, cases)))]
    return compared(fitted, models)


def compared(fitted: Sequence[tuple[Horizon, "Fit"]], models: Sequence[str]) -> dict[str, Any]:
    """The same fields, for horizons that are already fitted."""
    from pytest_spatial.results.stats.curve import ENDS
    from pytest_spatial.results.stats.index import indexes

    order = [*models, *sorted(entry["model"] for entry, _ in fitted)]
    fitted = sorted(fitted, key=lambda found: (label(found[0]), order.index(found[0]["model"])))
    ratios = []
    for (a, first), (b, second) in itertools.combinations(fitted, 2):
        if (label(a), a["level"]) == (label(b), b["level"]):
            row = ratio_row(a, b, first.draws(0), second.draws(1), ENDS)
            ratios.append(
                row | {"ratio": None, "interval": None} if a["bound"] or b["bound"] else row
            )
    entries = [entry for entry, _ in fitted]
    # An older file does not say how many steps a size has, so it gets no index.
    in_steps = [entry for entry in entries if "steps" in entry]
    in_order = sorted(in_steps, key=lambda entry: order.index(entry["model"]))
    return {"horizons": entries, "horizon_ratios": ratios, **indexes(in_order)}


def ratio_row(
    before: Horizon, after: Horizon, old: Any, new: Any, ends: Sequence[float]
) -> dict[str, Any]:
    """`old` and `new` are draws of the two horizons, and `ends` the interval's quantiles."""
    import numpy

    ratio = after["horizon"] / before["horizon"]
    low, high = numpy.quantile(new / old, ends).tolist()
    return {
        **{name: after[name] for name in ("benchmark", "strategy", "options", "settings")},
        "level": after["level"],
        "before_model": before["model"],
        "after_model": after["model"],
        "ratio": round(ratio, 3),
        "interval": [round(low, 3), round(high, 3)],
    }


def searches_for(model: str, earlier: Sequence[Horizon]) -> list[Horizon]:
    """Those of a baseline that a model meets: its own there, or else those of the only model."""
    own = [entry for entry in earlier if entry["model"] == model]
    return own or (list(earlier) if len({entry["model"] for entry in earlier}) == 1 else [])


def searched_again(baseline: Mapping[str, Any] | None, cases: Sequence[Record]) -> list[Search]:
    """The baseline's searches, for each model that was put to all the problems of one."""
    searches: list[Search] = []
    for model in dict.fromkeys(case["model"] for case in cases):
        for entry in searches_for(model, baseline.get("horizons", []) if baseline else []):
            search: Horizon = {**entry, "model": model}
            if len(_cases_of(search, cases)) == entry["cases"]:
                searches.append(search)
    return searches


def label(search: Search | Mapping[str, Any]) -> tuple[str, ...]:
    """Equal for the same search of another model."""
    chosen = show_settings({**search["settings"], **search["options"]})
    return search["benchmark"], search["strategy"], chosen


def refitted(entry: Horizon) -> "Fit":
    from pytest_spatial.results.stats.curve import Curves, Fit

    points = [(int(p["size"]), p["accuracy"] * p["n"], int(p["n"])) for p in entry["points"]]
    return Fit(Curves(entry["low"], entry["high"], entry["chance"]), points)


def _cases_of(search: Search, cases: Sequence[Record]) -> list[Record]:
    """Less those that met an error."""
    return [
        case
        for case in cases
        if _SAME(case) == _SAME(search)
        and case["outcome"] != "error"
        and isinstance(case["level"].get(search["level"]), int)
        and {n: v for n, v in case["level"].items() if n != search["level"]} == search["settings"]
    ]


def _posterior(search: Search, cases: Sequence[Record]) -> "Fit":
    from pytest_spatial.results.stats.curve import Curves, Fit, tally

    scores = [(c["level"][search["level"]], score_of(c)) for c in cases if c["score"] is not None]
    return Fit(Curves(search["low"], search["high"], search["chance"]), tally(scores))


def _fit(search: Search, cases: Sequence[Record]) -> tuple[Horizon, "Fit"] | None:
    from pytest_spatial.results.stats.curve import ENDS
    from pytest_spatial.results.stats.index import steps

    if not cases:
        return None
    level, low, high, fit = (
        search["level"],
        search["low"],
        search["high"],
        _posterior(search, cases),
    )
    overflow = min((c["level"][level] for c in cases if c["outcome"] == "overflow"), default=None)
    # No estimate lies past the sizes that were tried, and the axis ends where the context does.
    first, last = (fit.points[0][0], fit.largest) if fit.points else (low, low)
    middle, end = fit.quantile(0.5) if fit.points else 0, last if overflow else high
    bound = "below" if middle < first else "above" if middle > last else None
    horizon = min(max(middle, first), last)
    least, most = fit.interval
    least = low if bound == "below" else min(least, horizon)
    most = end if bound == "above" else min(max(most, horizon), end)
    eighty, top = fit.crossing(0.8), min(end, 2 * last)
    along = sorted({low * (top / low) ** (at / _CURVE_POINTS) for at in range(_CURVE_POINTS + 1)})
    entry: Horizon = {
        **search,
        "partial": search.get("partial", False),
        "shortcut_horizon": search.get("shortcut_horizon"),
        "horizon": round(float(horizon), 1),
        "interval": [round(float(least), 1), round(float(most), 1)],
        "bound": bound,
        "open": [
            fit.quantile(ENDS[0]) < low or bound == "below",
            fit.quantile(ENDS[1]) > end or bound == "above",
        ],
        "ceiling": round(fit.band(low)[1], 3),
        "horizon80": round(eighty, 1) if first <= eighty <= last else None,
        "steps": round(float(steps(search, round(horizon, 1))), 1),
        "cases": len(cases),
        **_spent(cases, level, horizon),
        "caveats": [],
        "points": [{"size": size, "n": n, "accuracy": right / n} for size, right, n in fit.points],
        "curve": [[round(float(v), 3) for v in (size, *fit.band(size))] for size in along],
    }
    entry["caveats"] = [*_limits(entry, cases, overflow), *_doubts(entry, cases, fit)]
    return entry, fit


class _Spent(TypedDict):
    tokens: int
    prompt_tokens: int
    dollars: float | None


def _spent(cases: Sequence[Record], level: str, horizon: float) -> _Spent:
    """The tokens of a case near the horizon, and the dollars of all."""
    by_size = defaultdict(list)
    for case in (case for case in cases if case["score"] is not None):
        by_size[case["level"][level]].append(case)
    there: list[Record] = []
    for size in sorted(by_size, key=lambda size: abs(size - horizon)):
        there += by_size[size] if len(there) < 10 else []
    each = [[c["prompt_tokens"], c["completion_tokens"], len(c.get("samples", "1"))] for c in there]
    prompt, reply = (fmean([row[at] / row[2] for row in each] or [0]) for at in (0, 1))
    dollars = [case["dollars"] for case in cases if "dollars" in case]
    return {
        "tokens": round(prompt + reply),
        "prompt_tokens": round(prompt),
        "dollars": round(sum(dollars), 6) if dollars else None,
    }


def _limits(entry: Horizon, cases: Sequence[Record], overflow: int | None) -> Iterator[str]:
    """What may have set the horizon in the place of the model's reasoning."""
    if overflow:
        yield (
            f"The prompt did not fit the model's context at {entry['level']}={overflow}, so the "
            "context may have set this horizon."
        )
    missed = [case for case in cases if case["score"] is not None and case["score"] < 1]
    misses = count(len(missed), "miss", "misses")
    cuts = [
        [call for call in case.get("transcript", ()) if call.get("finish_reason") == "length"]
        for case in missed
    ]
    if cut := sum(map(bool, cuts)):
        limit = max(call.get("max_tokens", 0) for calls in cuts for call in calls)
        advice = f"It was {limit:,} tokens." if limit else "Raise max_tokens to find out."
        yield (
            f"{cut:,} of {misses} had a reply cut off, so the token limit may have set this "
            f"horizon. {advice}"
        )
    if refused := sum(case["outcome"] == "refused" for case in missed):
        yield f"{refused:,} of {misses} were refusals."
    answered = [case for case in cases if case["outcome"] != "unparsed"]
    if unparsed := len(cases) - len(answered):
        fit = _posterior(entry, answered)
        other = min(fit.quantile(0.5), fit.largest)
        then = f" On the answered cases alone, the horizon is {'above ' * (other == fit.largest)}"
        then = f"{then}{show_size(other)}." if other > entry["horizon"] * _MOVED else ""
        if then or 2 * unparsed > len(missed):
            yield f"{unparsed:,} of {misses} had no answer that could be read.{then}"


def _doubts(entry: Horizon, cases: Sequence[Record], fit: "Fit") -> Iterator[str]:
    if entry["partial"]:
        yield f"The search was stopped, so this is the estimate of its {count(len(cases), 'case')}."
    if entry["bound"] == "above" and fit.largest < entry["high"] and fit.cases == len(cases):
        yield f"No problem larger than {entry['level']}={fit.largest} was tried."
    if entry["bound"] != "below" and entry["ceiling"] < fit.curves.share(_LOW_CEILING):
        yield f"Even the smallest problems are solved only {entry['ceiling']:.0%} of the time."
    guess = entry["bound"] != "below" and entry["shortcut_horizon"]
    if guess and entry["interval"][0] <= guess * _MOVED:
        yield (
            f"A shallow guess has a horizon of {show_size(guess)}, so this one may need no "
            "reasoning. In the index, a horizon up to that counts as the smallest size."
        )
    if sizes := fit.misfit():
        where = " to ".join(map(str, dict.fromkeys(sizes)))
        yield (
            f"No falling curve fits the cases at {entry['level']} {where}, so read the accuracy "
            "at each size before you quote this horizon."
        )


def show_size(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{value:.1f}".removesuffix(".0")
