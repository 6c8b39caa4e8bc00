"""The page's template, with its script and styles, and the functions that it may call."""

import base64
import hashlib
from collections.abc import Iterator, Sequence
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

from pytest_spatial.core.text import count, printable, show_settings
from pytest_spatial.results.file.format import Results
from pytest_spatial.results.html.entries import Entry, Source, cases_link
from pytest_spatial.results.text import layout, verdict
from pytest_spatial.results.text.accuracy import figures
from pytest_spatial.results.text.explain import hunt_outcome
from pytest_spatial.results.text.terminal import footer

Rows = list[list[str]]
_PACKAGE = "pytest_spatial.results.html"
# They run as one script, in this order.
_SCRIPTS = "dom data picture calls case compare filters list address main"
_STYLES = "base scores cases pictures"


def page_template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(_PACKAGE),
        autoescape=True,
        finalize=_printable,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    script = '"use strict";\n' + _joined("scripts/{}.js", _SCRIPTS)
    environment.filters.update(cell=layout.cell, settings=show_settings, counted=count)
    environment.globals.update(
        style=Markup(_joined("styles/{}.css", _STYLES)),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        cases_link=cases_link,
        gate_tables=_gate_tables,
        comparison_tables=_comparison_tables,
        level_table=verdict.level_table,
        hunt_outcome=hunt_outcome,
        paired_header=verdict.PAIRED_HEADER,
        figures=figures,
        footer=footer,
    )
    return environment.get_template("page.html")


def _joined(pattern: str, names: str) -> str:
    paths = (files(_PACKAGE).joinpath(pattern.format(name)) for name in names.split())
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)


def _printable(value: Any) -> Any:
    """Escaping leaves control codes, which a browser hides, and those that turn text around."""
    return printable(value) if type(value) is str else value


def _gate_tables(results: Results) -> Iterator[tuple[str, Rows, bool]]:
    """Each with whether it is open: the gate did not hold, and that model lost something."""
    gate = results["gate"]
    models = dict.fromkeys(test["model"] for test in gate["tests"])
    losers = {test["model"] for test in gate["tests"] if test["lost"]}
    for model, (title, rows) in zip(models, verdict.gate_tables(results), strict=True):
        yield title, rows, gate["verdict"] != "held" and model in losers


def _comparison_tables(source: Source, entries: Sequence[Entry]) -> Iterator[tuple[str, Rows, str]]:
    """Each with a link to the cases where its two models differ."""
    names = {entry.overall["model"]: entry.model for entry in entries if entry.source is source}
    compared = source.shown["comparisons"]
    pairs = dict.fromkeys((row["before_model"], row["after_model"]) for row in compared)
    tables = verdict.comparison_tables(source.shown)
    for (before, after), (title, rows) in zip(pairs, tables, strict=True):
        yield title, rows, cases_link(model=names[after], versus=names[before])
