"""Run the cases of a results file again from their recordings, and say whether they agree."""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pytest_spatial.core.errors import BadInput
from pytest_spatial.core.system.files import check_outputs
from pytest_spatial.core.text import count
from pytest_spatial.engine.selection import stored
from pytest_spatial.engine.selection.catalogue import find_benchmark, installed
from pytest_spatial.engine.selection.choosing import FIXTURE_MODEL
from pytest_spatial.results.file.format import Results, read_results, write_results
from pytest_spatial.results.text import terminal
from pytest_spatial.results.text.layout import one_line

_LISTED = 10
_UNRECORDED = ". A Python model leaves recordings only under --spatial-record new"
_SELECTING = ("-k=", "-m=", "--deselect=", "--ignore=", "--ignore-glob=")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, help="as --spatial-json writes it")
    add("--cassettes", type=Path, metavar="DIR", help="the run's recordings, if they have moved")
    add("--data", type=Path, metavar="PATH", help="the run's data file, if it has moved")
    add("--benchmark", action="append", default=[], metavar="MODULE:NAME", help="one of your own")
    add("--json", type=Path, metavar="OUT", help="write the new results")


def run(options: argparse.Namespace) -> int:
    check_outputs([options.json], [options.file])
    first = read_results(options.file)
    if "arguments" not in first["run"] or not first["cases"]:
        raise BadInput(f"{options.file} holds no cases that were run with recordings")
    given = _options(first, options)
    second = _run_again(first, given, options.benchmark)
    second.pop("gate", None)
    if options.json:
        write_results(second, options.json)
    changed, cases = list(stored.differences(first, second)), count(len(first["cases"]), "case")
    lines = [f"Reproduced: all {cases} have the same problem, answer and score."]
    if changed:
        lines = [f"NOT reproduced: {len(changed):,} of {cases} differ.", *changed[:_LISTED]]
        lines += [f"and {len(changed) - _LISTED:,} more"] * (len(changed) > _LISTED)
        if (then := first["run"].get("version")) != (now := version("pytest-spatial")):
            lines.append(f"The file was made by version {then}, and this is {now}.")
    print("\n".join([*terminal.report(second), *map(one_line, lines)]))
    return int(bool(changed))


def _options(first: Results, options: argparse.Namespace) -> dict[str, Any]:
    given = stored.options_of(first)
    if "model" in given:
        given.setdefault("cassettes", "cassettes")
    for name, what in (("cassettes", "recordings"), ("data", "problems")):
        if named := getattr(options, name) or given.get(name):
            given[name] = Path(named).absolute()
            needed = name == "data" or any(case["calls"] for case in first["cases"])
            if needed and not given[name].exists():
                advice = f"give their place as --{name}" + _UNRECORDED * bool(
                    stored.stand_ins(first)
                )
                raise BadInput(f"the run's {what} are not at {named}; {advice}")
    if first.get("horizons") and "gate" in first:  # it ran the cases of its baseline's search
        given["baseline"] = options.file.absolute()
    return given


def _run_again(first: Results, given: Mapping[str, Any], own: Sequence[str]) -> Results:
    """In this process, or by pytest where the run's own tests supply a part of it."""
    from pytest_spatial.engine.evaluate import run_options
    from pytest_spatial.engine.evaluation import results_of

    cases = first["cases"]
    names = {case["benchmark"] for case in cases}
    found = {b.name: b for b in map(find_benchmark, [*sorted(names & installed().keys()), *own])}
    unknown = {
        f"{case['benchmark']} {case['strategy']}"
        for case in cases
        if case["strategy"] not in getattr(found.get(case["benchmark"]), "strategies", ())
        or case["model"] == FIXTURE_MODEL
    }
    tests = list(dict.fromkeys(case["id"].partition("[")[0] for case in cases))
    has_tests = all("::" in test and _is_here(test) for test in tests)
    if unknown and not has_tests:
        raise BadInput(
            f"this needs code of the run's own ({', '.join(sorted(unknown)[:5])}). Start in the "
            "folder that holds its tests, or name the benchmark with --benchmark MODULE:NAME"
        )
    if not unknown:
        benchmarks = [found[name] for name in sorted(names)]
        keep = stored.selector(first, "horizon" in given and "baseline" not in given)
        narrowed = stored.for_benchmarks(given, cases, benchmarks)
        results = results_of(run_options(benchmarks, narrowed, stored.stand_ins(first), keep))
        if results["complete"] or not has_tests:
            return results
    return _by_pytest(first, given, tests)


def _is_here(test: str) -> bool:
    """pytest is given only paths in this folder, whatever the file says."""
    path = Path(test.partition("::")[0])
    inside = path.resolve().is_relative_to(Path.cwd().resolve())
    return test[:1] not in "-@" and inside and path.exists()


def _by_pytest(first: Results, given: Mapping[str, Any], tests: Sequence[str]) -> Results:
    arguments = [a for a in first["run"]["arguments"] if a.startswith(_SELECTING)]
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "results.json")
        for name, values in {**given, "json": out}.items():
            for value in values if isinstance(values, list) else [values]:
                arguments.append(f"--spatial-{name}" + ("" if value is True else f"={value}"))
        # The options may name what only another of the run's tests knows, so all are collected.
        paths = list(filter(_is_here, first["run"]["arguments"])) or tests
        command = [sys.executable, "-m", "pytest", "-q", *paths, *arguments]
        done = subprocess.run(command, capture_output=True, errors="replace")
        if not out.exists():
            raise BadInput(f"pytest gave no results:\n{(done.stdout + done.stderr)[-2000:]}")
        return read_results(out)
