"""Where missed cases first went wrong: the chance of a slip at each step, and the kinds by size."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median_low
from typing import Any

from pytest_spatial.core.benchmark import Record
from pytest_spatial.core.figures import Table
from pytest_spatial.core.statistics import wilson
from pytest_spatial.core.text import count, show_settings
from pytest_spatial.core.values import plain
from pytest_spatial.results.stats.summary import settings_order

_ROWS = 12  # more steps or sizes than this are pooled, in ranges that double
_UNFOLLOWED = "not followed"

Span = tuple[int, int]


@dataclass(frozen=True)
class _Try:
    """A case, or one of its samples."""

    case: Record
    kind: str  # of miss, or "" if it was right
    step: int = 0  # 0 where no slip is known
    of: int = 0


def slip_tables(cases: Sequence[Record]) -> Iterator[dict[str, Any]]:
    """Two entries of `tables` for each model and strategy that has a `first_error`."""
    runs: dict[tuple[str, str, str], list[_Try]] = defaultdict(list)
    for case in cases:
        if case["score"] is not None:
            runs[case["benchmark"], case["model"], case["strategy"]] += _tries(case)
    for (benchmark, model, strategy), run in sorted(runs.items()):
        size = _size_level(run)
        for settings, tries in _experiments(run, size) if any(t.step for t in run) else ():
            if any(t.step for t in tries):
                name = f"{model} {strategy} {settings}".strip()
                about = {"benchmark": benchmark, "model": model, "strategy": strategy}
                yield about | _hazard(tries, name)
                yield about | _kinds(tries, name, size)


def _tries(case: Record) -> Iterator[_Try]:
    whole = {**case["metrics"], "outcome": case["outcome"]}
    for one in case.get("samples") or [whole]:
        # A user's metric, or a stranger's file, may hold anything under this name.
        match one["outcome"], one.get("first_error"):
            case "correct", _:
                yield _Try(case, "")
            case _, {"step": int(step), "of": int(of), "kind": str(kind)} if 1 <= step <= of < 1e9:
                yield _Try(case, kind or "other", step, of)
            case outcome, _:
                yield _Try(case, _UNFOLLOWED if outcome in ("wrong", "partial") else outcome)


def _size_level(tries: Sequence[_Try]) -> str:
    """Of the levels that are always a whole number, the one that takes the most values."""
    levels = [t.case["level"] for t in tries]
    names = [name for name in sorted(levels[0]) if all(type(v.get(name)) is int for v in levels)]
    return max(names, key=lambda name: len({level[name] for level in levels}), default="")


def _experiments(tries: Sequence[_Try], size: str) -> list[tuple[str, list[_Try]]]:
    """Cases that differ in anything but their size are not pooled."""
    settings = [{**t.case["options"], **t.case["level"]} for t in tries]
    shared = {size} | {n for n, v in settings[0].items() if all(s.get(n) == v for s in settings)}
    groups = defaultdict(list)
    for own, one in sorted(zip(settings, tries, strict=True), key=lambda p: settings_order(p[0])):
        groups[show_settings({n: v for n, v in own.items() if n not in shared})].append(one)
    return sorted(groups.items())


def _hazard(tries: Sequence[_Try], name: str) -> dict[str, Any]:
    """A life table: a case is at risk at each step up to its slip, or to its end if it has none."""
    slips = [t.step for t in tries if t.step and t.kind != "conclusion"]
    right = _right_steps(tries)
    lasted = [*slips, *(t.of for t in tries if t.step and t.kind == "conclusion"), *right]
    rows, counts = [], []
    longest = max(lasted)
    for first, last in _spans(range(1, longest + 1)):
        at_risk = sum(max(0, min(steps, last) - first + 1) for steps in lasted)
        slipped = sum(first <= step <= last for step in slips)
        rows.append([_label(first, last), slipped / at_risk, *wilson(slipped / at_risk, at_risk)])
        counts.append({"from": first, "to": last, "at_risk": at_risk, "slipped": slipped})
    left_out = {
        "misses": sum(bool(t.kind) and not t.step for t in tries),
        "right": sum(not t.kind for t in tries) - sum(map(bool, right)),
    }
    note = (
        f"Of the steps taken with no earlier slip, the share that went wrong, in "
        f"{count(len(tries) - sum(left_out.values()), 'reply', 'replies')}. A right reply counts "
        "as having no slip, though its slips may have cancelled, and a wrong conclusion is no slip."
    )
    if misses := left_out["misses"]:
        note += f" It leaves out {count(misses, 'miss', 'misses')} whose working was not followed,"
        note += " so the true chance is higher."
    if unknown := left_out["right"]:
        note += f" It leaves out {count(unknown, 'right reply', 'right replies')} of no known"
        note += " number of steps, which raises it."
    columns = ["step", "chance of a slip", "95% low", "95% high"]
    table = Table(f"The chance of a slip at each step: {name}", columns, rows, note, "line")
    return {**plain(table), "slips": "hazard", "counts": counts, "left_out": left_out}


def _right_steps(tries: Sequence[_Try]) -> list[int]:
    """By a right case's own metric, or else by the misses at its level. 0 is not known."""
    missed: dict[str, list[int]] = defaultdict(list)
    for one in tries:
        missed[show_settings(one.case["level"])] += [one.of] if one.step else []

    def steps(case: Record) -> int:
        own = case["metrics"].get("steps", case["metrics"].get("hops"))
        if isinstance(own, int | float) and 1 <= own < 1e9:
            return round(own)
        return median_low(missed[show_settings(case["level"])] or [0])

    return [steps(t.case) for t in tries if not t.kind]


def _kinds(tries: Sequence[_Try], name: str, size: str) -> dict[str, Any]:
    sizes = [t.case["level"].get(size, 0) for t in tries]
    found = {(not t.step, t.kind) for t in tries if t.kind}  # slips come before other misses
    kinds = list(dict.fromkeys(kind for _, kind in sorted(found)))
    rows, counts = [], []
    for first, last in _spans(sorted(set(sizes))):
        here = Counter(t.kind for t, at in zip(tries, sizes, strict=True) if first <= at <= last)
        if n := here.total():
            label = f"{_label(first, last) if size else 'all'} (n={n})"
            rows.append([label, *(here[kind] / n for kind in kinds)])
            counts.append({"from": first, "to": last, "n": n, "kinds": {k: here[k] for k in kinds}})
    note = "The share of all replies at each size that missed in each way. The rest were right."
    table = Table(f"The kinds of miss by size: {name}", [size, *kinds], rows, note, "heatmap")
    return {**plain(table), "slips": "kinds", "counts": counts}


def _spans(values: Sequence[int]) -> list[Span]:
    """For values in rising order: each alone, or the first, up to 2, 3 to 4, 5 to 8, and so on."""
    if len(values) <= _ROWS:
        return [(value, value) for value in values]
    first, last = values[0], values[-1]
    ends = [2**n for n in range(last.bit_length()) if first <= 2**n < last] + [last]
    return list(zip([first, *(end + 1 for end in ends[:-1])], ends, strict=True))


def _label(first: int, last: int) -> str:
    return str(first) if first == last else f"{first}-{last}"
