"""The results as text for a terminal of 100 columns."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from pytest_spatial.core.text import count, shorten, show_settings
from pytest_spatial.results.file.format import Results
from pytest_spatial.results.text.accuracy import accuracy_table
from pytest_spatial.results.text.comparable import comparable
from pytest_spatial.results.text.horizons import horizon_lines
from pytest_spatial.results.text.layout import WIDTH, align, cell, wrap
from pytest_spatial.results.text.spending import calls_made, spending_notes
from pytest_spatial.results.text.verdict import comparison_tables, paired_lines, strategy_tables

_SCREEN = 36  # lines of tables, which leaves room for what pytest prints
_MORE = "--spatial-tables prints more."
SPREADS = {
    "range": "the whole range of 2 trials",
    "half-range": "half the range of the trials",
    "standard deviation": "the standard deviation of the trials",
}


def report(results: Results, everything: bool = True) -> list[str]:
    """Short of `everything`, it holds one table, and then as much more as fits on a screen."""
    results = comparable(results, by_size=everything)
    room = math.inf if everything else 0 if "gate" in results else _SCREEN
    models, strategies = (
        list(paired_lines(f(results))) for f in (comparison_tables, strategy_tables)
    )
    papers = [
        line
        for table in results.get("tables", [])
        if table["rows"]
        for line in (*_paper_table(table), "")
    ]
    lines, legend = list[str](), ""
    left_out = bool(papers or results["horizons"]) and not everything
    if results["summary"]:
        brief, legend = accuracy_table(results["summary"], levels=False)
        full = accuracy_table(results["summary"], levels=True)
        fits = len(full[0]) + len(models) + len(strategies) <= room
        lines, legend = full if fits else (brief, legend)
        lines = [*lines, "", *papers * everything, *models]
        lines += strategies if len(lines) + len(strategies) <= room else []
        left_out |= not fits
    lines += horizon_lines(results)
    paragraphs = list(footer(results))
    paragraphs[0] = " ".join(filter(None, [paragraphs[0], legend, _MORE * left_out]))
    first = [line for warning in refusal_warnings(results) for line in (*wrap(warning), "")]
    return first + lines + [line for paragraph in paragraphs for line in wrap(paragraph)]


def _paper_table(table: Mapping[str, Any]) -> Iterator[str]:
    """Columns that do not fit continue in a block below."""
    yield from wrap(f"{table['benchmark']}: {table['title']}")
    rows = [[cell(value) for value in row] for row in (table["columns"], *table["rows"])]
    start = 1
    while start < len(rows[0]):
        end = len(rows[0])
        while True:
            block = align([[f"  {row[0]}", *row[start:end]] for row in rows])
            if end == start + 1 or max(map(len, block)) <= WIDTH:
                break
            end -= 1
        yield from block
        start = end
    yield from wrap(table["note"])


def footer(results: Results) -> Iterator[str]:
    run, summary, cases = results["run"], results["summary"], results["cases"]
    if summary:
        methods = sorted({row.get("spread_method") for row in summary} - {None})
        spread = ", or ".join(SPREADS[method] for method in methods)
        yield f"± is {spread}." if spread else "One trial shows no spread."
    yield f"Seed {run['seed']}. Calls: {calls_made(run)}."
    yield from spending_notes(run)
    if run["roles"]:
        yield f"Roles: {show_settings(run['roles'], ', ')}."
    yield from run.get("notes", [])
    failed = Counter(item for case in cases for item in case.get("metric_errors", {}).items())
    for (name, why), n in failed.most_common(3):
        yield f"The metric {name} is missing for {count(n, 'case')}: {shorten(why, 300)}"
    if not results["complete"]:
        yield f"INCOMPLETE: {run.get('incomplete') or 'some cases were not scored'}"


MANY = 0.1  # of a model's scored cases


def refusal_warnings(results: Results) -> Iterator[str]:
    scored = Counter(case["model"] for case in results["cases"] if case["score"] is not None)
    refused = [case for case in results["cases"] if case["outcome"] == "refused"]
    for model, n in Counter(case["model"] for case in refused).items():
        if n >= MANY * scored[model]:
            whys = Counter(case["why"] for case in refused if case["model"] == model)
            yield (
                f"WARNING: {model} refused {n:,} of {count(scored[model], 'case')}. A refusal "
                "scores 0, so the accuracy below understates what the model can do. Most often: "
                + shorten(whys.most_common(1)[0][0], 300)
            )
