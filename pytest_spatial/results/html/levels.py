"""A benchmark's accuracy at each level, as charts and as a table."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

from pytest_spatial.core.benchmark import OUTCOMES, Record, score_of
from pytest_spatial.core.clusters import cluster_sizes, effective_size
from pytest_spatial.core.figures import Table
from pytest_spatial.core.statistics import wilson
from pytest_spatial.core.text import show
from pytest_spatial.results.html.charts.accuracy import Point, by_level
from pytest_spatial.results.html.charts.drawing import Chart, Panel
from pytest_spatial.results.html.charts.palette import MOST_LINES, Key
from pytest_spatial.results.html.entries import Entry
from pytest_spatial.results.stats.summary import guess_of
from pytest_spatial.results.text.accuracy import figures, level_label

_DEFAULT = "default"  # a level that a case leaves unset


def level_panels(keys: Mapping[Entry, Key]) -> Iterator[Panel]:
    """One chart for each level that varies, with numbers before names."""
    levels = [row["level"] for entry in keys for row in entry.levels if row["n"]]
    values = {
        name: list({show(v := level.get(name, _DEFAULT)): v for level in levels}.values())
        for name in sorted({name for level in levels for name in level})
    }
    names = sorted(values, key=lambda name: not _numeric(values[name]))
    varying = [name for name in names if len(values[name]) > 1]
    models = dict.fromkeys(entry.model for entry in keys) if len(keys) > MOST_LINES else [""]
    for name in varying or names[:1] or ["level"]:
        others = ", ".join(other for other in varying if other != name)
        note = "Bars are 95% intervals." + (f" Pooled over {others}." if others else "")
        for model in models:
            shown = {entry: key for entry, key in keys.items() if model in ("", entry.model)}
            title = f"Accuracy against {name}" + (f": {model}" if model else "")
            yield Panel(title, note, _level_chart(name, values.get(name, [_DEFAULT]), shown))


def _level_chart(name: str, values: Sequence[Any], keys: Mapping[Entry, Key]) -> Chart:
    joined = _numeric(values) and len(values) > 1
    ordered = sorted(values, key=lambda v: (v != _DEFAULT, v if _numeric([v]) else 0, show(v)))
    places = {show(value): value if joined else at for at, value in enumerate(ordered)}
    series = []
    problems: dict[float, dict[object, Any]] = defaultdict(dict)  # each problem once
    for entry, key in keys.items():
        cases = defaultdict(list)
        for case in entry.scored:
            x = places[show(case["level"].get(name, _DEFAULT))]
            cases[x].append(case)
            problems[x][case["trial"], case["index"], case["problem_id"]] = case
        series.append(
            (key, [point(x, cases[x], _link(entry, name, cases[x])) for x in sorted(cases)])
        )
    guesses = {x: guess for x in sorted(problems) if (guess := guess_of([*problems[x].values()]))}
    return by_level(name, {x: text for text, x in places.items()}, series, guesses, joined)


def _numeric(values: Sequence[Any]) -> bool:
    return all(type(value) in (int, float) for value in values)


def _link(entry: Entry, name: str, cases: Sequence[Record]) -> str:
    return entry.link({name: cases[0]["level"].get(name, _DEFAULT)})


def point(x: float, cases: Sequence[Record], link: str) -> Point:
    accuracy = fmean(map(score_of, cases))
    return Point(x, accuracy, *wilson(accuracy, effective_size(cluster_sizes(cases))), link)


def level_table(entries: Sequence[Entry]) -> tuple[Table, list[str]]:
    """With a link for each row."""
    kinds = [kind for kind in OUTCOMES if any(e.overall["outcomes"][kind] for e in entries)]
    shown = [
        (entry, row)
        for entry in entries
        for row in (*entry.levels, *[entry.overall] * (len(entry.levels) > 1))
        if row["level"] is not None or not entry.horizons
    ]
    rows = [
        (
            f"{entry.label} · {level_label(row)}",
            row["n"],
            *figures(row),
            *(row["outcomes"][kind] for kind in kinds),
            f"{row['prompt_tokens']:,} + {row['completion_tokens']:,}",
        )
        for entry, row in shown
    ]
    columns = ["", "n", "accuracy ± spread", "95% CI", "guess", *kinds, "tokens"]
    return Table("", columns, rows), [entry.link(row["level"]) for entry, row in shown]
