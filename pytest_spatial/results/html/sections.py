"""What the page shows of one benchmark."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from pytest_spatial.core.figures import Table
from pytest_spatial.results.html.charts.accuracy import by_tokens, outcomes
from pytest_spatial.results.html.charts.drawing import Panel, style
from pytest_spatial.results.html.charts.horizon import horizon_panels
from pytest_spatial.results.html.charts.palette import Key, entry_keys, kind_keys
from pytest_spatial.results.html.charts.tables import of_table
from pytest_spatial.results.html.entries import Entry, Source
from pytest_spatial.results.html.leaderboard import Standing, standings
from pytest_spatial.results.html.levels import level_panels, level_table, point
from pytest_spatial.results.html.sampling import sampling_panels


@dataclass(frozen=True)
class Section:
    benchmark: str
    entries: Sequence[Entry]
    standings: Sequence[Standing]
    charts: Sequence[Panel]
    tables: Sequence[Panel]
    levels: Table
    level_links: Sequence[str]


def sections(sources: Sequence[Source], entries: Sequence[Entry]) -> Iterator[Section]:
    all_keys = entry_keys(entries)
    for benchmark in dict.fromkeys(entry.benchmark for entry in entries):
        own = [entry for entry in entries if entry.benchmark == benchmark]
        keys = {entry: all_keys[entry] for entry in own}
        plain = [entry for entry in own if not entry.horizons]
        with style():
            panels, tables = list(_charts(keys)), list(_tables(benchmark, sources, keys))
        yield Section(benchmark, own, standings(plain), panels, tables, *level_table(own))


def _charts(keys: Mapping[Entry, Key]) -> Iterator[Panel]:
    yield from horizon_panels(keys)
    scored = {entry: key for entry, key in keys.items() if entry.scored and not entry.horizons}
    if scored:
        yield from level_panels(scored)
    yield from sampling_panels(scored)
    if costs := [
        (key, point(e.tokens, e.scored, key.link)) for e, key in scored.items() if e.tokens
    ]:
        yield Panel("Accuracy against tokens", "Over all levels.", by_tokens(costs))
    if counts := [
        (k.label, e.overall["outcomes"], e.link) for e, k in keys.items() if not e.horizons
    ]:
        yield Panel("Outcomes by kind", chart=outcomes(counts))
    # A search is right about half the time by design, so only its misses tell anything.
    if misses := [
        (key.label + _along(entry), {**entry.overall["outcomes"], "correct": 0}, entry.link)
        for entry, key in keys.items()
        if entry.horizons and entry.overall["outcomes"]["correct"] < len(entry.cases)
    ]:
        yield Panel("Outcomes of the cases that were not right", chart=outcomes(misses))


def _along(entry: Entry) -> str:
    return f", along {entry.horizons[0]['level']}" * all(
        h.get("other_axis") for h in entry.horizons
    )


def _tables(
    benchmark: str, sources: Sequence[Source], keys: Mapping[Entry, Key]
) -> Iterator[Panel]:
    own = [
        (source, table)
        for source in sources
        for table in source.shown["tables"]
        if table["benchmark"] == benchmark and table["rows"]
    ]
    kinds = kind_keys(
        [str(n) for _, t in own if t.get("slips") == "kinds" for n in t["columns"][1:]]
    )
    for source, table in own:
        known = kinds if "slips" in table else _column_names(source, keys)
        title = table["title"] + (f" ({source.name})" if len(sources) > 1 else "")
        yield Panel(title, table["note"], of_table(table, known), table)


def _column_names(source: Source, keys: Mapping[Entry, Key]) -> dict[str, Key]:
    """A table names a strategy with its model only where the file has several."""
    own = [entry for entry in keys if entry.source is source or not entry.uses_model]
    several = len({entry.model for entry in own if entry.uses_model}) > 1
    return {
        f"{e.overall['model']} {e.strategy}" if several and e.uses_model else e.strategy: keys[e]
        for e in own
    }
