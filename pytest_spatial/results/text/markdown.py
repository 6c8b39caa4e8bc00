"""The results as Markdown, for the summary page of a GitHub Actions job."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence

from pytest_spatial.core.errors import BadInput
from pytest_spatial.core.text import count, show_settings
from pytest_spatial.results.file.format import Results
from pytest_spatial.results.text import terminal, verdict
from pytest_spatial.results.text.accuracy import figures, level_label
from pytest_spatial.results.text.comparable import comparable
from pytest_spatial.results.text.horizons import horizon_lines
from pytest_spatial.results.text.layout import one_line

_HEADER = ("model", "benchmark", "strategy", "level", "n", "accuracy", "95% CI", "guess")


def write_step_summary(results: Results) -> None:
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with open(path, "a", encoding="utf-8") as file:
                file.write(markdown(results))
        except OSError as error:
            raise BadInput(f"cannot write GITHUB_STEP_SUMMARY ({path}): {error.strerror}") from None


def markdown(results: Results) -> str:
    return "\n\n".join(_blocks(comparable(results, by_size=False))) + "\n\n"


def _blocks(results: Results) -> Iterator[str]:
    gate = results.get("gate")
    yield "## pytest-spatial" + (f": {gate['verdict']}" if gate else "")
    tables = [*verdict.comparison_tables(results), *verdict.strategy_tables(results)]
    if gate:
        yield from map(as_text, gate["reasons"])
        tables[:0] = verdict.gate_tables(results)
    for title, rows in tables:
        yield from (as_text(title), as_table(verdict.PAIRED_HEADER, rows))
    if gate and gate["lost"]:
        yield f"{count(len(gate['lost']), 'case')} lost. To run the lost again:"
        yield f"    {verdict.lost_command(results)}"  # no text can close an indent
    if results.get("horizons"):
        yield "\n".join(f"    {line}" for line in horizon_lines(results))
    if results["summary"]:
        yield as_table(_HEADER, map(_summary_cells, results["summary"]))
    yield from map(as_text, terminal.footer(results))


def _summary_cells(row: Results) -> list[str]:
    strategy = f"{row['strategy']} {show_settings(row['options'])}".strip()
    level = level_label(row)
    return [row["model"], row["benchmark"], strategy, level, str(row["n"]), *figures(row)]


def as_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(map(as_text, row)) + " |" for row in (header, *rows)]
    return "\n".join([lines[0], "|" + "---|" * len(header), *lines[1:]])


def as_text(text: str) -> str:
    # Entities and not backslashes, so that a bar stays inside its cell in every renderer.
    return re.sub(
        r"[\\`*_\[\]<>|&~#$@]|:(?=//)", lambda found: f"&#{ord(found[0])};", one_line(text)
    )
