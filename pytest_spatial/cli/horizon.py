"""Fit horizons, their ratios and the index to results that have several sizes."""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, cast

from pytest_spatial.core.benchmark import Record
from pytest_spatial.core.errors import BadInput
from pytest_spatial.core.system.files import check_outputs
from pytest_spatial.core.text import printable
from pytest_spatial.core.values import digest
from pytest_spatial.engine.selection.catalogue import find_benchmark, installed
from pytest_spatial.results.file.format import Results, assemble, read_results, write_results
from pytest_spatial.results.stats.horizons import Search, SearchedAxis, fit_horizons, searched_axis
from pytest_spatial.results.text.horizons import horizon_lines


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", type=Path, metavar="FILE")
    add("--json", type=Path, metavar="OUT", help="write all the cases with their horizons")
    add("--level", help="the level that holds the size, where that is not the benchmark's axis")
    add("--chance", type=float, help="what guessing scores, where the benchmark does not say")


def run(options: argparse.Namespace) -> int:
    check_outputs([options.json], options.files)
    if not 0 <= (options.chance or 0) < 1:
        raise BadInput(f"--chance is from 0 to under 1, not {options.chance:g}")
    parts = [read_results(path) for path in options.files]
    # A case that several files hold is one piece of evidence.
    cases: dict[object, Record] = {}
    for case in (case for part in parts for case in part["cases"]):
        place = case["model"], case.get("key", case["id"]), case["trial"], case.get("index")
        if place not in cases or cases[place]["score"] is None:
            cases[place] = case
    kept = list(cases.values())
    searches = list(_searches(parts, kept, options.level, options.chance))
    if not searches:
        raise BadInput(
            "no model has scored cases at two sizes. Run several, as with --spatial-set k=2,8,32, "
            "or name the level that holds the size with --level"
        )
    models = {m: facts for part in parts for m, facts in part["run"].get("models", {}).items()}
    complete = all(part["complete"] for part in parts)
    calls = {n: sum(part["run"][n] for part in parts) for n in ("live_calls", "replayed_calls")}
    facts = {**parts[0]["run"], **calls, "models": models} if parts[1:] else parts[0]["run"]
    order = list(dict.fromkeys(case["model"] for case in kept))
    results = assemble(kept, facts, complete, {}) | fit_horizons(searches, kept, order)
    if options.json:
        write_results(results, options.json)
    print(printable("\n".join(horizon_lines(results))))
    return 0


def _searches(
    parts: Sequence[Results], cases: Sequence[Record], level: str | None, chance: float | None
) -> Iterator[Search]:
    scored = [case for case in cases if case["score"] is not None]
    for name in dict.fromkeys(case["benchmark"] for case in scored):
        own = [case for case in scored if case["benchmark"] == name]
        entries = [e for part in parts for e in part.get("horizons", []) if e["benchmark"] == name]
        for axis in _axes(name, own, entries, level):
            axis["chance"] = axis["chance"] if chance is None else chance
            for row, sizes in _rows(own, axis["level"]):
                # A file's own search keeps what it knew, such as its shortcut's horizon.
                same = (
                    e for e in entries if e["level"] == axis["level"] and row.items() <= e.items()
                )
                ends = {"low": min(axis["low"], *sizes), "high": max(axis["high"], *sizes)}
                yield cast("Search", {**next(same, {}), **axis, **row, **ends})


def _rows(cases: Sequence[Record], level: str) -> list[tuple[dict[str, Any], set[int]]]:
    """What was run at several sizes, with those sizes."""
    rows: dict[str, tuple[dict[str, Any], set[int]]] = {}
    for case in (case for case in cases if _size(case, level)):
        row = {n: v for n, v in case.items() if n in ("model", "benchmark", "strategy", "options")}
        row["settings"] = {n: v for n, v in case["level"].items() if n != level}
        rows.setdefault(digest(row), (row, set()))[1].add(_size(case, level))
    return [(row, sizes) for row, sizes in rows.values() if len(sizes) > 1]


def _axes(
    name: str, cases: Sequence[Record], entries: Sequence[Search], level: str | None
) -> list[SearchedAxis]:
    """The installed benchmark's, or else those of the files' searches, or the level that varies."""
    known: dict[str, SearchedAxis] = {}
    if name in installed() and (benchmark := find_benchmark(name)).axis:
        for axis in (benchmark.axis, *benchmark.other_axes):
            known[axis.level] = searched_axis(benchmark, axis)
    for entry in entries:
        known[entry["level"]] = {
            n: v for n, v in entry.items() if n in SearchedAxis.__annotations__
        }  # type: ignore[assignment]
    if known and (not level or level in known):
        return [known[level]] if level else list(known.values())
    sizes = {n: {_size(c, n) for c in cases} - {0} for case in cases for n in case["level"]}
    varying = [n for n, values in sizes.items() if len(values) > 1 and level in (None, n)]
    if len(varying) > 1:
        raise BadInput(f"{name} has several sizes ({', '.join(varying)}); name one with --level")
    guess = min(fmean([case.get("guess", 0) for case in cases] or [0]), 0.99)
    return [
        SearchedAxis(level=n, low=min(sizes[n]), high=max(sizes[n]), chance=guess) for n in varying
    ]


def _size(case: Record, level: str) -> int:
    """0 where the case has none."""
    size = case["level"].get(level)
    return size if type(size) is int and 0 < size < 10**9 else 0
