"""The tables that a paper would print, as text cells, and their Markdown."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pytest_spatial.core.text import count, show_settings
from pytest_spatial.results.file.format import Results
from pytest_spatial.results.html.charts.reach import depth_and_length, length_table
from pytest_spatial.results.html.entries import Entry, Source, models_of, split
from pytest_spatial.results.html.horizons import by_benchmark, measures, ratio_table, search_table
from pytest_spatial.results.stats.summary import settings_order
from pytest_spatial.results.text import markdown, terminal, verdict
from pytest_spatial.results.text.accuracy import figures, majority
from pytest_spatial.results.text.layout import cell

_INCOMPLETE = "INCOMPLETE: the run did not finish."


@dataclass(frozen=True)
class Printed:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    labels: int = 1  # the columns that name a row; the others hold figures


def printed_tables(sources: Sequence[Source]) -> list[Printed]:
    entries = split(sources)
    tables = list(_horizons(entries))
    for benchmark, group in itertools.groupby(entries, lambda entry: entry.benchmark):
        own = list(group)
        length = _printed(vars(length_table(depth_and_length(own))))
        tables.append(replace(length, title=f"{benchmark}: {length.title}"))
        if plain := [entry for entry in own if not entry.horizons]:
            tables += [_accuracy(benchmark, plain), *_samples(benchmark, plain)]
    for source in sources:
        results, of = source.shown, f" ({source.name})" if len(sources) > 1 else ""
        tables += _gate(results, of)
        for title, rows in (*verdict.comparison_tables(results), *verdict.strategy_tables(results)):
            tables.append(Printed(title + of, verdict.PAIRED_HEADER, rows))
        for table in results["tables"]:
            title = f"{table['benchmark']}: {table['title']}{of}"
            tables.append(replace(_printed(table), title=title))
    return [table for table in tables if table.header and table.rows]


def as_markdown(tables: Sequence[Printed]) -> str:
    blocks = [
        block
        for table in tables
        for block in (
            f"### {markdown.as_text(table.title)}",
            markdown.as_table(table.header, table.rows),
            markdown.as_text(table.note),
        )
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _accuracy(benchmark: str, entries: Sequence[Entry]) -> Printed:
    """A column for each level that varies."""
    levels = [row["level"] for entry in entries for row in entry.levels]
    shared = {
        n: v for lv in levels[:1] for n, v in lv.items() if all(o.get(n) == v for o in levels)
    }

    def name(level: Mapping[str, Any]) -> str:
        return show_settings({n: v for n, v in level.items() if n not in shared}) or "default"

    names = list(dict.fromkeys(map(name, sorted(levels, key=settings_order))))
    names = names if len(names) > 1 else []
    rows = []
    for entry in entries:
        own = {name(row["level"]): figures(row)[0] for row in entry.levels}
        accuracy, interval, guess = figures(entry.overall)
        by_level = (own.get(level, "-") for level in names)
        total = f"{entry.overall['n']:,}"
        rows.append([entry.model, entry.strategy, *by_level, accuracy, interval, guess, total])
    header = ["model", "strategy", *names, "all" if names else "accuracy", "95% CI", "guess", "n"]
    title = f"Accuracy on {benchmark}" + (f" ({show_settings(shared)})" if shared else "")
    return Printed(title, header, rows, " ".join(_accuracy_notes(entries)), 2)


def _accuracy_notes(entries: Sequence[Entry]) -> Iterator[str]:
    methods = sorted({entry.overall["spread_method"] for entry in entries} - {None})
    if methods:
        yield f"± is {', or '.join(terminal.SPREADS[method] for method in methods)}."
    yield "The interval is Wilson's, guess is the best constant answer, and n counts the cases."
    if unscored := sum(len(entry.cases) - len(entry.scored) for entry in entries):
        yield f"{count(unscored, 'case')} had an error or did not fit the model, and no score."
    if not all(entry.source.results["complete"] for entry in entries):
        yield _INCOMPLETE


def _samples(benchmark: str, entries: Sequence[Entry]) -> Iterator[Printed]:
    sizes = {e: max(len(case.get("samples", ())) for case in e.cases) for e in entries}
    if sampled := [entry for entry in entries if sizes[entry]]:
        ks = sorted({k for n in sizes.values() for k in (1, 2, 4, 8, 16, 64, 256, n) if 0 < k <= n})
        names = [f"pass@{k}" for k in ks]
        rows = [
            [e.model, e.strategy, str(sizes[e]), cell(e.overall["accuracy"]), majority(e.overall)]
            + [cell(e.overall["metrics"].get(name)) for name in names]
            for e in sampled
        ]
        header = ["model", "strategy", "samples", "mean", "majority (95% CI)", *names]
        note = "pass@k is the unbiased estimate that one of k samples is right."
        yield Printed(f"Samples on {benchmark}", header, rows, note, 2)


def _horizons(entries: Sequence[Entry]) -> Iterator[Printed]:
    if not (shown := measures(entries)):
        return
    leads = [f"{measure.name}: {measure.lead}" for measure in shown if measure.lead]
    caveats = [
        f"{measure.name}, {reach.model}: {' '.join(reach.caveats)}"
        for measure in shown
        for reach in measure.reaches
        if reach.caveats
    ]
    if not all(entry.source.results["complete"] for entry in entries if entry.horizons):
        leads.insert(0, _INCOMPLETE)
    horizons = _printed(vars(by_benchmark(shown, models_of(entries))))
    yield replace(horizons, note=" ".join([horizons.note, *leads, *caveats]))
    for table in (ratio_table(shown), search_table(shown)):
        yield replace(_printed(vars(table)), labels=2)


def _gate(results: Results, of: str) -> Iterator[Printed]:
    if gate := results.get("gate"):
        yield Printed(f"The gate{of}", ["verdict"], [[gate["verdict"]]], " ".join(gate["reasons"]))
        for title, rows in verdict.gate_tables(results):
            yield Printed(title + of, verdict.PAIRED_HEADER, rows)


def _printed(table: Mapping[str, Any]) -> Printed:
    header, *rows = ([*map(cell, row)] for row in (table["columns"], *table["rows"]))
    return Printed(table["title"], header, rows, table["note"])
