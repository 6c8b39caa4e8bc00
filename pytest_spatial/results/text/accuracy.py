"""The accuracy table: a row for each model, benchmark and strategy, and for their levels."""

import itertools
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pytest_spatial.core.case import NO_MODEL
from pytest_spatial.core.statistics import wilson
from pytest_spatial.core.text import show_settings
from pytest_spatial.results.text.layout import WIDTH, align, cell, one_line

Row = Mapping[str, Any]
_TRIALS_A_LINE = 3
_NAME_WIDTH = 28
_COUNTS = {
    "unp": "unparsed",
    "cut": "truncated",
    "ref": "refused",
    "inf": "inferred",
    "err": "error",
}
_MEANINGS = {
    "unp": "unparsed",
    "cut": "truncated",
    "ref": "refused",
    "inf": "inferred from prose",
    "err": "errors, not scored",
    "tokens": "prompt + completion",
}


def level_label(row: Row) -> str:
    return "all" if row["level"] is None else show_settings(row["level"]) or "default"


def figures(row: Row) -> list[str]:
    """The accuracy with its spread, the interval, and the guess."""
    spread = row.get("spread", row["half_range"])
    return [
        cell(row["accuracy"]) + ("" if spread is None else f" ± {spread:.3f}"),
        "{:.2f}-{:.2f}".format(*row["interval"]) if row["interval"] else "-",
        "-" if row["guess"] is None else f"{row['guess']:.2f}",
    ]


def majority(row: Row) -> str:
    """The score of the commonest answer, with its interval."""
    score, n = row.get("metrics", {}).get("majority"), row.get("effective_n", row["n"])
    if score is None or not 0 <= score <= 1 or n <= 0:
        return cell(score)
    return "{:.3f} ({:.2f}-{:.2f})".format(score, *wilson(score, n))


def accuracy_table(summary: Sequence[Row], levels: bool) -> tuple[list[str], str]:
    """The lines, and what their short headings mean. A column of zeros is left out."""
    counts = [name for name in _COUNTS if any(_count(row, name) for row in summary)]
    for extra in ([*counts, "tokens"], counts):
        table = [["", "n", "trials", "accuracy", "95% CI", "guess", *extra]]
        for model, rows in itertools.groupby(sorted(summary, key=_solvers_last), _model):
            table += [[one_line(model)], *_model_rows(list(rows), extra, levels)]
        lines = align(table)
        if len(lines[0]) <= WIDTH:
            break
    meanings = "".join(f" {name}: {_MEANINGS[name]}." for name in extra)
    return lines, f"95% CI: Wilson. guess: the best constant answer.{meanings}"


def _model(row: Row) -> str:
    return "no model" if row["model"] == NO_MODEL else row["model"]


def _solvers_last(row: Row) -> bool:
    return bool(row["model"] == NO_MODEL)


def _model_rows(rows: Sequence[Row], extra: Sequence[str], levels: bool) -> Iterator[list[str]]:
    for name, members in itertools.groupby(rows, lambda r: f"{r['benchmark']} {r['strategy']}"):
        variants = [list(same) for _, same in itertools.groupby(members, lambda r: r["options"])]
        for *each_level, whole in variants:
            # Where room is short, only the options that tell two rows apart are shown.
            shown = {
                option: value
                for option, value in whole["options"].items()
                if levels or any(v[0]["options"].get(option) != value for v in variants)
            }
            if whole["level"] is not None:  # a search, which has no row over all its sizes
                yield [f" {one_line(name)} {one_line(show_settings(shown))}"[:WIDTH]]
                for row in (*each_level, whole):
                    yield from _lines(level_label(row), "   ", row, extra)
                continue
            yield from _lines(f"{name} {show_settings(shown)}", " ", whole, extra)
            if levels and len(each_level) == 1 and each_level[0]["level"]:
                yield [f"   {one_line(level_label(each_level[0]))}"[:WIDTH]]
            for row in each_level if levels and len(each_level) > 1 else ():
                yield from _lines(level_label(row), "   ", row, extra)
            if remarks := "; ".join(_remarks(whole)):
                yield [f"   {remarks}"]


def _lines(name: str, indent: str, row: Row, extra: Sequence[str]) -> Iterator[list[str]]:
    """Long names and many trials continue on further lines."""
    labels = textwrap.wrap(
        one_line(name),
        _NAME_WIDTH,
        initial_indent=indent,
        subsequent_indent=f"{indent} ",
        break_on_hyphens=False,
    )
    trials = [
        " ".join(f"{value:.2f}" for value in row["trials"][at : at + _TRIALS_A_LINE])
        for at in range(0, len(row["trials"]), _TRIALS_A_LINE)
    ] or ["-"]
    tokens = f"{_rounded(row['prompt_tokens'])}+{_rounded(row['completion_tokens'])}"
    counts = (tokens if column == "tokens" else str(_count(row, column)) for column in extra)
    yield [labels[0], str(row["n"]), trials[0], *figures(row), *counts]
    for label, more in itertools.zip_longest(labels[1:], trials[1:], fillvalue=""):
        yield [label, "", more]


def _count(row: Row, column: str) -> int:
    return int({**row["outcomes"], "inferred": row.get("inferred", 0)}.get(_COUNTS[column], 0))


def _remarks(row: Row) -> Iterator[str]:
    metrics = row.get("metrics", {})
    if passes := sorted(int(name[5:]) for name in metrics if re.fullmatch(r"pass@\d+", name)):
        names = [f"pass@{k}" for k in dict.fromkeys([1, passes[-1]])]
        shown = [f"{name} {metrics[name]:.3f}" for name in names if name in metrics]
        yield ", ".join([f"majority {majority(row)}"] * ("majority" in metrics) + shown)
    if row.get("effective_n", row["n"]) < 0.8 * row["n"]:
        yield f"cases share prompts, so they count as {row['effective_n']:.0f}"
    if overflow := row["outcomes"].get("overflow"):
        yield f"{overflow} overflow (the prompt did not fit; not scored)"


def _rounded(tokens: int) -> str:
    for size, unit in ((10**9, "G"), (10**6, "M"), (10**3, "k")):
        if tokens >= size:
            return f"{tokens / size:.{1 if tokens < 10 * size else 0}f}{unit}"
    return str(tokens)
