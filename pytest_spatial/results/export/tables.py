"""The tables that a paper would print, as text cells, and their Markdown."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pytest_spatial.core.text import count, show_settings
from pytest_spatial.results.html.entries import Entry, Source, split
from pytest_spatial.results.stats.summary import settings_order
from pytest_spatial.results.text import markdown, terminal, verdict
from pytest_spatial.results.text.accuracy import figures
from pytest_spatial.results.text.layout import cell


@dataclass(frozen=True)
class Printed:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    labels: int = 1  # the columns that name a row; the others hold figures


def printed_tables(sources: Sequence[Source]) -> Iterator[Printed]:
    for benchmark, group in itertools.groupby(split(sources), lambda entry: entry.benchmark):
        # A search for a horizon picks its sizes by the model, so its accuracy compares with none.
        if entries := [entry for entry in group if not entry.source.results.get("horizons")]:
            yield _accuracy(benchmark, entries)
            yield from _samples(benchmark, entries)
    for source in sources:
        results, of = source.results, f" ({source.name})" if len(sources) > 1 else ""
        yield from _horizons(results.get("horizons", []), of)
        for title, rows in (*verdict.comparison_tables(results), *verdict.strategy_tables(results)):
            yield Printed(title + of, verdict.PAIRED_HEADER, rows)
        for table in results.get("tables", []):
            if table["rows"]:
                header, *cells = ([*map(cell, row)] for row in (table["columns"], *table["rows"]))
                title = f"{table['benchmark']}: {table['title']}{of}"
                yield Printed(title, header, cells, table["note"])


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
        yield "INCOMPLETE: the run did not finish."


def _samples(benchmark: str, entries: Sequence[Entry]) -> Iterator[Printed]:
    sizes = {e: max(len(case.get("samples", ())) for case in e.cases) for e in entries}
    if sampled := [entry for entry in entries if sizes[entry]]:
        ks = sorted({k for n in sizes.values() for k in (1, 2, 4, 8, 16, 64, 256, n) if 0 < k <= n})
        names = ["majority", *(f"pass@{k}" for k in ks)]
        rows = [
            [e.model, e.strategy, str(sizes[e]), cell(e.overall["accuracy"])]
            + [cell(e.overall["metrics"].get(name)) for name in names]
            for e in sampled
        ]
        header = ["model", "strategy", "samples", "mean", *names]
        note = "pass@k is the unbiased estimate that one of k samples is right."
        yield Printed(f"Samples on {benchmark}", header, rows, note, 2)


def _horizons(horizons: Sequence[Mapping[str, Any]], of: str) -> Iterator[Printed]:
    rows = [
        [
            entry["benchmark"],
            entry["model"],
            f"{entry['strategy']} {show_settings(entry.get('options', {}))}".strip(),
            show_settings(entry.get("settings", {})) or "-",
            f"{entry['level']} {({'above': '>', 'below': '<'}).get(entry['bound'], '=')} "
            f"{entry['horizon']:g}",
            "{:g} to {:g}".format(*entry["interval"]),
            f"{entry['cases']:,}",
        ]
        for entry in horizons
    ]
    if rows:
        header = ["benchmark", "model", "strategy", "form", "horizon", "95% interval", "cases"]
        caveats = (f"{e['model']}: {text}" for e in horizons for text in e.get("caveats", []))
        note = " ".join(["The size at which the model breaks.", *dict.fromkeys(caveats)])
        yield Printed(f"Horizons{of}", header, rows, note, 4)
