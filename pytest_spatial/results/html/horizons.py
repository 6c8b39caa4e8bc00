"""The horizons of all the files side by side, for the page and for `export`.

The figures are the files' own, in the terminal's words. Only what joins two files is worked out.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from pytest_spatial.core.figures import Table
from pytest_spatial.core.text import count
from pytest_spatial.results.html.entries import Entry, cases_link, models_of
from pytest_spatial.results.stats.horizons import Horizon, compared, label, refitted, show_size
from pytest_spatial.results.text.horizons import (
    Row,
    describe,
    describe_index,
    describe_ratio,
    name,
    spent,
)

MEANING = (
    "A horizon is the size of problem at which a model's accuracy has fallen to midway between "
    "chance and 1."
)
INDEX = "The index is the geometric mean of a model's horizons, in steps."
_BOUNDS = {
    "above": "The estimate lies past the largest size tried.",
    "below": "The estimate lies under the smallest size tried.",
}


@dataclass(frozen=True)
class Reach:
    """A model's horizon, or its index."""

    model: str
    link: str
    words: str
    value: float
    interval: Sequence[float]
    bound: str | None
    spent: str
    tokens: float  # of a case near the horizon
    dollars: float  # of a case; 0 where it is not known
    caveats: Sequence[str] = ()
    search: Horizon | None = None

    @property
    def ends(self) -> tuple[float, float]:
        """What is drawn of the interval. Past a bound, it runs to the end of the axis."""
        (low, high), bound = self.interval, self.search and self.bound
        return self.value if bound == "below" else low, self.value if bound == "above" else high


@dataclass(frozen=True)
class Ratio:
    before: str
    after: str
    ratio: float | None
    interval: Sequence[float]
    words: str


@dataclass(frozen=True)
class Measure:
    """The index, or one search with each model that made it."""

    name: str
    reaches: Sequence[Reach]
    ratios: Sequence[Ratio]

    @property
    def is_index(self) -> bool:
        return not self.reaches[0].search

    @property
    def lead(self) -> str:
        if len(self.reaches) < 2:
            return ""
        for one in self.reaches:
            if all(self._is_ahead(one, other) for other in self.reaches if other is not one):
                return f"{one.model} reaches farthest."
        return "No model clearly reaches farthest."

    def _is_ahead(self, one: Reach, other: Reach) -> bool:
        for row in self.ratios:
            if row.interval and {row.before, row.after} == {one.model, other.model}:
                return row.interval[0] > 1 if row.after == one.model else row.interval[1] < 1
        # A bound has no ratio, but it may lie wholly past the other's interval.
        apart = one.interval[0] > other.interval[1]
        return apart and not self.is_index and one.bound != "below" and other.bound != "above"


def reach_of(entry: Entry, search: Horizon) -> Reach:
    return Reach(
        entry.model,
        entry.link(search["settings"]),
        describe(search),
        search["horizon"],
        search["interval"],
        search["bound"],
        spent(search).lstrip(",; "),
        search["tokens"],
        (search.get("dollars") or 0) / max(1, search["cases"]),
        [*filter(None, [_BOUNDS.get(search["bound"] or "")]), *search["caveats"]],
        search,
    )


def measures(entries: Sequence[Entry]) -> list[Measure]:
    """The index comes first, and the models are in the user's order."""
    found = [(entry, search) for entry in entries for search in entry.horizons]
    if not found:
        return []
    searches, order = [search for _, search in found], models_of(entries)
    joint = _joined(found, order)
    groups = defaultdict(list)
    for entry, search in found:
        groups[label(search), bool(search.get("other_axis")), search["level"]].append(
            reach_of(entry, search)
        )
    listed = []
    for (same, other_axis, level), reaches in sorted(groups.items()):
        assert reaches[0].search
        title = name(reaches[0].search, searches) + f", along {level}" * other_axis
        rows = (r for r in joint["horizon_ratios"] if label(r) == same)
        ratios = [_ratio(row, searches) for row in rows if row.get("level", level) == level]
        listed.append(Measure(title, reaches, ratios))
    indexes = [
        _index(row, [s for e, s in found if e.model == model and not s.get("other_axis")])
        for model in order
        for row in joint["index"]
        if row["model"] == model
    ]
    ratios = [_ratio(row, searches) for row in joint["index_ratios"]]
    return [Measure("index", indexes, ratios), *listed] if indexes else listed


def _joined(found: Sequence[tuple[Entry, Horizon]], order: Sequence[str]) -> dict[str, list[Row]]:
    """The fields that compare models, under the names that the models have here."""
    first, fields = found[0][0].source, ("horizon_ratios", "index", "index_ratios")
    if any(entry.source is not first for entry, _ in found):
        own: list[Horizon] = [{**search, "model": e.model} for e, search in found if e.uses_model]
        return compared([(search, refitted(search)) for search in own], order)
    names = {search["model"]: entry.model for entry, search in found}

    def renamed(row: Row) -> Row:
        whose = ("model", "before_model", "after_model")
        return {**row, **{n: names.get(row[n], row[n]) for n in whose if type(row.get(n)) is str}}

    return {field: list(map(renamed, first.results.get(field, []))) for field in fields}


def _ratio(row: Row, searches: Sequence[Horizon]) -> Ratio:
    models = row["before_model"], row["after_model"]
    return Ratio(*models, row["ratio"], row["interval"] or (), describe_ratio(row, searches))


def _index(row: Row, searches: Sequence[Horizon]) -> Reach:
    cases, costs = sum(s["cases"] for s in searches), [s.get("dollars") for s in searches]
    dollars = 0 if None in costs else sum(filter(None, costs))
    return Reach(
        row["model"],
        cases_link(model=row["model"]),
        describe_index(row),
        row["steps"],
        row["interval"],
        row["bound"],
        count(cases, "case") + f", ${dollars:,.2f}" * bool(dollars),
        fmean([search["tokens"] for search in searches] or [0]),
        dollars / max(1, cases),
    )


def by_benchmark(shown: Sequence[Measure], models: Sequence[str]) -> Table:
    words = [{reach.model: reach.words for reach in measure.reaches} for measure in shown]
    rows = [[m, *(own.get(m) for own in words)] for m in models if any(m in own for own in words)]
    note = f"{MEANING} Brackets hold 95% intervals." + f" {INDEX}" * shown[0].is_index
    return Table("Horizons", ["model", *(measure.name for measure in shown)], rows, note)


def ratio_table(shown: Sequence[Measure]) -> Table:
    shown = [measure for measure in shown if measure.ratios]
    cells = [{(r.after, r.before): _times(r) for r in measure.ratios} for measure in shown]
    pairs = dict.fromkeys(pair for own in cells for pair in own)
    rows = [[*pair, *(own.get(pair) for own in cells)] for pair in pairs]
    note = (
        "Brackets hold 95% intervals. Two indexes are compared over the benchmarks that both have, "
        "and a horizon that lies off the axis has no ratio."
    )
    return Table(
        "Ratios of horizons", ["model", "over", *(measure.name for measure in shown)], rows, note
    )


def _times(row: Ratio) -> str:
    if row.ratio is None:
        return "no ratio"
    return "{:.2f} ({:.2f} to {:.2f})".format(row.ratio, *row.interval)


def search_table(shown: Sequence[Measure]) -> Table:
    rows = [
        [measure.name, reach.model, *_details(reach.search)]
        for measure in shown
        for reach in measure.reaches
        if reach.search
    ]
    columns = ["search", "model", "at 80%", "shortcut", "tokens", "prompt", "cases", "dollars"]
    note = (
        "The sizes are where accuracy is 80% of the way from chance to 1, and the horizon of a "
        "shallow guess. Tokens are those of a case near the horizon, and dollars those of all."
    )
    return Table("Each search", columns, rows, note)


def _details(search: Mapping[str, Any]) -> Iterator[str | None]:
    for size in map(search.get, ("horizon80", "shortcut_horizon")):
        yield show_size(size) if size else None
    for n in map(search.get, ("tokens", "prompt_tokens", "cases")):
        yield f"{n:,}" if n else None
    yield f"{search['dollars']:,.2f}" if search.get("dollars") else None
