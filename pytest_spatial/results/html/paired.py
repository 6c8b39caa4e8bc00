"""The tables that hold one run or model against another, as a run's card shows them."""

from collections.abc import Iterator, Sequence

from pytest_spatial.results.file.format import Results
from pytest_spatial.results.html.entries import Entry, Source
from pytest_spatial.results.html.links import cases_link
from pytest_spatial.results.text import verdict

Rows = list[list[str]]


def gate_tables(results: Results) -> Iterator[tuple[str, Rows, bool]]:
    """Each with whether it is open: the gate did not hold, and that model lost something."""
    gate = results["gate"]
    models = dict.fromkeys(test["model"] for test in gate["tests"])
    losers = {test["model"] for test in gate["tests"] if test["lost"]}
    for model, (title, rows) in zip(models, verdict.gate_tables(results), strict=True):
        yield title, rows, gate["verdict"] != "held" and model in losers


def comparison_tables(source: Source, entries: Sequence[Entry]) -> Iterator[tuple[str, Rows, str]]:
    """Each with a link to the cases where its two models differ."""
    names = {entry.overall["model"]: entry.model for entry in entries if entry.source is source}
    compared = source.results.get("comparisons", [])
    pairs = dict.fromkeys((row["before_model"], row["after_model"]) for row in compared)
    tables = verdict.comparison_tables(source.results)
    for (before, after), (title, rows) in zip(pairs, tables, strict=True):
        yield title, rows, cases_link(model=names[after], versus=names[before])
