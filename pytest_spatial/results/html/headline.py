"""The first screen of a search: the index and each horizon as bars, and what compares them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pytest_spatial.core.figures import Table
from pytest_spatial.results.html.charts.drawing import Panel, style
from pytest_spatial.results.html.charts.palette import column_keys
from pytest_spatial.results.html.charts.reach import index_panels
from pytest_spatial.results.html.entries import Entry, models_of
from pytest_spatial.results.html.horizons import (
    INDEX,
    MEANING,
    Measure,
    by_benchmark,
    measures,
    ratio_table,
    search_table,
)


@dataclass(frozen=True)
class Headline:
    title: str
    meaning: str
    measures: Sequence[Measure]
    colours: Mapping[str, str]  # of each model
    decades: int  # of the log scale that all bars share, which starts at 1
    panels: Sequence[Panel]
    details: Table

    def share(self, size: float) -> float:
        return min(1, math.log10(max(1, size)) / self.decades)


def headline(entries: Sequence[Entry]) -> Headline | None:
    if not (shown := measures(entries)):
        return None
    models = models_of([entry for entry in entries if entry.horizons])
    reaches = [reach for measure in shown for reach in measure.reaches]
    sizes = [size for reach in reaches for size in reach.ends]
    sizes += [r.search.get("shortcut_horizon") or 1 for r in reaches if r.search]
    tables = [by_benchmark(shown, models), ratio_table(shown)] if len(models) > 1 else []
    with style():
        charts = list(index_panels(shown))
    return Headline(
        "Horizons" + f" of {models[0]}" * (len(models) == 1),
        MEANING + f" {INDEX}" * shown[0].is_index,
        shown,
        {key.label: key.colour for key in column_keys(models, {})},
        math.ceil(math.log10(1.2 * max(1, *sizes))),
        [*(Panel(t.title, t.note, table=vars(t)) for t in tables if t.rows), *charts],
        search_table(shown),
    )
