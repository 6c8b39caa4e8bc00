"""The page's template, with its script and styles, and the functions that it may call."""

import base64
import hashlib
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

from pytest_spatial.core.text import count, printable, show_settings
from pytest_spatial.results.html import paired
from pytest_spatial.results.html.links import cases_link
from pytest_spatial.results.text import layout, terminal, verdict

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
        gate_tables=paired.gate_tables,
        comparison_tables=paired.comparison_tables,
        paired_header=verdict.PAIRED_HEADER,
        terminal=terminal,
    )
    return environment.get_template("page.html")


def _joined(pattern: str, names: str) -> str:
    paths = (files(_PACKAGE).joinpath(pattern.format(name)) for name in names.split())
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)


def _printable(value: Any) -> Any:
    """Escaping leaves control codes, which a browser hides, and those that turn text around."""
    return printable(value) if type(value) is str else value
