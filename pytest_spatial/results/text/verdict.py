"""Paired comparisons and the gate's verdict as text."""

import itertools
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pytest_spatial.core.benchmark import Record
from pytest_spatial.core.case import NO_MODEL
from pytest_spatial.core.text import count, shorten
from pytest_spatial.results.file.format import Results, transcript
from pytest_spatial.results.stats.pairing import group_name
from pytest_spatial.results.text.commands import rerun_all
from pytest_spatial.results.text.layout import WIDTH, align, cell, one_line, wrap

PAIRED_HEADER = ("", "problems", "before", "after", "change", "95% CI", "lost", "gained", "p")
_LEVELS = 4  # a log needs only the worst, and the results file has them all
_LEVEL_COLUMNS = {"cases": "n", "before": "before", "after": "after", "lost": "lost"}
_MEANINGS = {
    "held": "The run passes.",
    "regressed": "The scores fell below the baseline's by more than chance explains.",
    "under the floor": "A model's accuracy is below the least that is allowed.",
    "inconclusive": "This run cannot show that the scores held.",
}


def paired_cells(row: Mapping[str, Any]) -> list[str]:
    return [
        one_line(group_name(row["group"], row.get("pooled", ()))),
        str(row["n"]),
        f"{row['before']:.3f}",
        f"{row['after']:.3f}",
        f"{row['difference']:+.3f}",
        "{:+.3f} to {:+.3f}".format(*row["interval"]),
        str(row["lost"]),
        str(row["gained"]),
        "<0.001" if row["p_adjusted"] < 0.001 else f"{row['p_adjusted']:.3f}",
    ]


def comparison_tables(results: Results) -> Iterator[tuple[str, list[list[str]]]]:
    pairs = itertools.groupby(
        results.get("comparisons", []), lambda r: (r["before_model"], r["after_model"])
    )
    for (before, after), rows in pairs:
        title = f"{before} (before) against {after} (after), paired; p is two-sided, by Holm"
        yield title, list(map(paired_cells, rows))


def strategy_tables(results: Results) -> Iterator[tuple[str, list[list[str]]]]:
    rows = results.get("strategy_comparisons", [])
    for model, own in itertools.groupby(rows, lambda row: row["model"]):
        title = f"Strategies of {model}, paired: the first is before; p is two-sided, by Holm"
        yield title, list(map(paired_cells, own))


def gate_tables(results: Results) -> Iterator[tuple[str, list[list[str]]]]:
    gate = results["gate"]
    margin = f"; the margin is {gate['margin']:g}" if "margin" in gate else ""
    for model, rows in itertools.groupby(gate["tests"], lambda row: row["model"]):
        name = "No model" if model == NO_MODEL else model
        title = f"{name} against the baseline, paired; p is for a drop, by Holm{margin}"
        yield title, list(map(paired_cells, rows))


def paired_lines(tables: Iterator[tuple[str, list[list[str]]]]) -> Iterator[str]:
    for title, rows in tables:
        yield from [*wrap(title), *align([PAIRED_HEADER, *rows]), ""]


def level_table(levels: Sequence[Mapping[str, Any]]) -> list[list[str]]:
    """Where a gate lost cases, with each set of options apart. The first row is the header."""
    several = len({row["model"] for row in levels}) > 1
    rows = (
        [
            one_line(f"{row['model'] * several} {row['group']} {row['level']}".strip()),
            *(cell(row[name]) for name in _LEVEL_COLUMNS.values()),
        ]
        for row in levels
    )
    return [["", *_LEVEL_COLUMNS], *rows]


def lost_command(
    results: Results, extra: Sequence[str] = (), files: Sequence[str | Path] = ()
) -> str:
    """`extra` is what a rerun needs but no file may hold.

    `files` are that of the results, and that of their baseline if the first does not hold the gate.
    """
    arguments = [*results["run"].get("arguments", []), *extra]
    if files and "arguments" in results["run"] and _left_recordings(arguments):
        file, *baseline = (f"./{path}" if str(path)[:1] == "-" else str(path) for path in files)
        return one_line(shlex.join(["pytest-spatial", "rerun", file, "--lost", *baseline]))
    if results.get("horizons") and not any("--spatial-baseline" in a for a in arguments):
        arguments.append(f"--spatial-baseline={results['gate']['baseline']}")  # which has the cases
    return one_line(rerun_all(lost_cases(results), arguments))


def _left_recordings(arguments: Sequence[str]) -> bool:
    """A Python model leaves none unless it is told to."""
    modes = [a.partition("=")[2] for a in arguments if a.startswith("--spatial-record=")]
    return modes[-1] != "off" if modes else not any("python/" in a for a in arguments)


def gate_lines(
    results: Results,
    extra: Sequence[str] = (),
    verbose: bool = False,
    files: Sequence[str | Path] = (),
) -> Iterator[str]:
    gate = results["gate"]
    allowed = " This is allowed to pass." * (gate["verdict"] != "held" and not gate["exit_code"])
    yield f"Gate: {gate['verdict']}. {_MEANINGS.get(gate['verdict'], '')}{allowed}"
    for reason in gate["reasons"]:
        yield from wrap(reason)
    if verbose:
        yield from ["", *paired_lines(gate_tables(results))]
        for name in ("lost", "gained"):
            yield from [f"{count(len(gate[name]), 'case')} {name}:"] if gate[name] else []
            yield from (f"  {one_line(id)}" for id in gate[name])
    if not (lost := lost_cases(results)):
        return
    if gate["verdict"] != "held":
        yield from _level_lines(gate.get("levels", []), None if verbose else _LEVELS)
        yield from _example_lines(lost[0], gate.get("before", {}).get(lost[0]["id"]))
    yield f"{count(len(lost), 'case')} lost, {len(gate['gained']):,} gained. To run the lost again:"
    yield f"  {lost_command(results, extra, files)}"


def lost_cases(results: Results) -> list[Record]:
    ids = set(results["gate"]["lost"])
    return [case for case in results["cases"] if case["id"] in ids]


def _level_lines(levels: Sequence[Mapping[str, Any]], limit: int | None) -> list[str]:
    (_, *columns), *rows = level_table(levels)
    shown = [[f"  {shorten(name, 68)}", *cells] for name, *cells in rows[:limit]]
    title = "Where it fell" + f" (most, of {len(levels)} levels)" * (len(shown) < len(levels))
    return align([[title, *columns], *shown]) if shown else []


def _example_lines(case: Record, before: Mapping[str, Any] | None) -> Iterator[str]:
    replies = [call["reply"] for call in transcript(case) if not call.get("metric")]
    if not (before and replies):
        return
    yield one_line(f"One lost case: {case['id'].rpartition('::')[2]}")
    yield f"  baseline | {_ending(before['reply'] or '')}"
    yield f"  this run | {_ending(replies[-1])}"
    yield f"  {one_line(shorten(case['outcome'] + ': ' + case['why'], WIDTH - 2))}"


def _ending(reply: str) -> str:
    """Where a reply has its answer."""
    line, room = one_line(" ".join(reply.split())), WIDTH - 13
    return line or "(empty)" if len(line) <= room else f"...{line[3 - room :]}"
