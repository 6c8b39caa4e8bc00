"""pass@k and the majority vote, of cases that were sampled several times."""

import itertools
from collections.abc import Iterator, Mapping

from pytest_spatial.core.statistics import wilson
from pytest_spatial.results.html.charts.accuracy import Point, by_level
from pytest_spatial.results.html.charts.drawing import Panel
from pytest_spatial.results.html.charts.palette import Key
from pytest_spatial.results.html.entries import Entry
from pytest_spatial.results.text.accuracy import majority

_NOTE = (
    "pass@k is the chance that k samples hold a right answer. Bars are 95% intervals. "
    "The majority is the score of each case's commonest answer."
)


def sampling_panels(keys: Mapping[Entry, Key]) -> Iterator[Panel]:
    passes = {entry: found for entry in keys if (found := _passes(entry))}
    if not passes:
        return
    series = [
        (
            keys[e],
            [Point(k, y, *wilson(y, e.overall["effective_n"]), e.link()) for k, y in found.items()],
        )
        for e, found in passes.items()
    ]
    most = max(map(len, passes.values()))
    ticks: dict[float, str] = {k: str(k) for k in range(1, most + 1)}
    yield Panel("pass@k", _NOTE, by_level("k, samples", ticks, series, {}, most > 1))
    names = [f"pass@{k}" for k in ticks if k == most or int(k).bit_count() == 1]
    rows = [
        [keys[e].label, *map(e.overall["metrics"].get, names), majority(e.overall)] for e in passes
    ]
    columns = ["", *names, "majority (95% CI)"]
    yield Panel("pass@k and the majority", table={"columns": columns, "rows": rows})


def _passes(entry: Entry) -> dict[int, float]:
    metrics = entry.overall["metrics"]
    ks = itertools.takewhile(lambda k: f"pass@{k}" in metrics, itertools.count(1))
    return {k: metrics[f"pass@{k}"] for k in ks}
