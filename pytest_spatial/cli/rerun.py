"""Run the cases of a results file again from their recordings, and say whether they agree."""

import argparse
import contextlib
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from operator import itemgetter
from pathlib import Path
from typing import Any

from pytest_spatial.core.errors import BadInput
from pytest_spatial.core.parameters import keywords
from pytest_spatial.core.system.files import check_outputs
from pytest_spatial.core.text import count
from pytest_spatial.engine.selection import stored
from pytest_spatial.engine.selection.catalogue import find_benchmark, installed
from pytest_spatial.engine.selection.choosing import FIXTURE_MODEL
from pytest_spatial.results.file.format import Results, expanded, read_results, write_results
from pytest_spatial.results.gate.baseline import read_baseline
from pytest_spatial.results.gate.judge import Rules, judge
from pytest_spatial.results.text import terminal
from pytest_spatial.results.text.commands import case_arguments
from pytest_spatial.results.text.explain import explain
from pytest_spatial.results.text.layout import one_line
from pytest_spatial.results.text.verdict import lost_cases

_LISTED = 10
_UNRECORDED = ". A Python model leaves recordings only under --spatial-record new"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, help="as --spatial-json writes it")
    add("--cassettes", type=Path, metavar="DIR", help="the run's recordings, if they have moved")
    add("--data", type=Path, metavar="PATH", help="the run's data file, if it has moved")
    add("--benchmark", action="append", default=[], metavar="MODULE:NAME", help="one of your own")
    add("--tests", action="append", type=Path, metavar="PATH", help="the run's tests, for pytest")
    add("--metric", metavar="A,B", help="also compute these metrics, which may need a download")
    add("--lost", nargs="?", const="", metavar="BASELINE", help="only the cases that a gate lost")
    add("--json", type=Path, metavar="OUT", help="write the new results")


def run(options: argparse.Namespace) -> int:
    check_outputs([options.json], [options.file, *([Path(options.lost)] if options.lost else [])])
    first = read_results(options.file)
    if "arguments" not in first["run"] or not first["cases"]:
        raise BadInput(f"{options.file} holds no cases that were run with recordings")
    if options.lost is not None:
        first = _lost(first, options.lost)
    given = _options(first, options)
    try:
        second = _run_again(first, given, options)
    except BadInput as error:
        if options.data or "data" not in given or str(given["data"]) not in str(error):
            raise
        # The reader's message would quote a file that the user never named.
        raise BadInput("the run's problems cannot be read; give their place as --data") from None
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
    shown = terminal.report(second) if options.lost is None else _explained(first, second)
    print("\n".join([*shown, *map(one_line, lines)]))
    return int(bool(changed))


def _lost(results: Results, baseline: str) -> Results:
    if baseline:
        results = {**results, "gate": judge(read_baseline(Path(baseline)), results, Rules())}
    if "gate" not in results:
        raise BadInput("the run had no gate, so name its baseline: --lost BASELINE")
    if not (cases := lost_cases(results)):
        raise BadInput("the run lost no case against its baseline")
    return {**results, "cases": cases}


def _explained(first: Results, second: Results) -> Iterator[str]:
    """Each of the first run's cases as it came out this time."""
    place = itemgetter("benchmark", "model", "strategy", "key")
    again = {place(case): case for case in second["cases"]}
    for case in first["cases"]:
        if twin := again.get(place(case)):
            named = expanded(twin)
            named["id"] = case["id"]  # which names its test
            yield from (one_line(case["id"]), explain(named, case_arguments(first)), "")


def _options(first: Results, options: argparse.Namespace) -> dict[str, Any]:
    given = stored.options_of(first)
    if "model" in given:
        given.setdefault("cassettes", "cassettes")
    for name, what in (("cassettes", "recordings"), ("data", "problems")):
        if named := getattr(options, name) or given.get(name):
            given[name] = Path(named).absolute()
            needed = name == "data" or any(case["calls"] for case in first["cases"])
            is_barred = name == "data" and not options.data and not _is_here(Path(named))
            if needed and (is_barred or not os.path.exists(given[name])):
                by_function = any(m.startswith("python/") for m in stored.absent(first, given))
                advice = f"give their place as --{name}" + _UNRECORDED * by_function
                raise BadInput(f"the run's {what} are not at {named}; {advice}")
    if first.get("horizons") and "gate" in first:  # its cases were chosen with its baseline
        given["baseline"] = options.file.absolute()
    if "metric" in given:
        given["metric"] = _free_metrics(given["metric"])
    if options.metric:
        given["metric"] = [*given.get("metric", []), options.metric]
    return {name: value for name, value in given.items() if value != []}


def _free_metrics(entries: Sequence[str]) -> list[str]:
    """A costly metric that asks no model loads one, which may mean a download."""
    costly = (each for b in map(find_benchmark, installed()) for each in b.costly_metrics.items())
    loading = {name for name, metric in costly if "llm" not in keywords(metric)}
    names = (name.strip() for entry in entries for name in entry.split(","))
    return [name for name in names if name and name not in loading]


def _run_again(first: Results, given: Mapping[str, Any], options: argparse.Namespace) -> Results:
    """In this process, or by pytest where the run's own tests supply a part of it."""
    from pytest_spatial.engine.evaluate import run_options
    from pytest_spatial.engine.evaluation import results_of

    cases, absent = first["cases"], stored.absent(first, given)
    names = {case["benchmark"] for case in cases}
    named = [*sorted(names & installed().keys()), *options.benchmark]
    found = {b.name: b for b in map(find_benchmark, named)}
    unknown = {
        f"{case['benchmark']} {case['strategy']}"
        for case in cases
        if case["strategy"] not in getattr(found.get(case["benchmark"]), "strategies", ())
        or case["model"] == FIXTURE_MODEL
    }
    files = list(dict.fromkeys(Path(case["id"].partition("::")[0]) for case in cases))
    tests = options.tests or (files if all(map(_holds_our_tests, files)) else [])
    if unknown and not tests:
        raise BadInput(
            f"this needs code of the run's own ({', '.join(sorted(unknown)[:5])}). Start in the "
            "folder that holds its tests, give them as --tests PATH, or name the benchmark with "
            "--benchmark MODULE:NAME"
        )
    if not unknown and not options.tests:
        benchmarks = [found[name] for name in sorted(names)]
        keep = stored.selector(first, "horizon" in given and "baseline" not in given)
        narrowed = stored.for_benchmarks(given, cases, benchmarks)
        results = results_of(run_options(benchmarks, narrowed, stored.stand_ins(absent), keep))
        if results["complete"] or not tests:
            return results
    return _by_pytest(first, stored.for_benchmarks(given, cases), tests, absent)


def _is_here(path: Path) -> bool:
    """In this folder, and not hidden as `.env` is."""
    with contextlib.suppress(OSError, ValueError, RuntimeError):
        parts = path.resolve(strict=True).relative_to(Path.cwd().resolve()).parts
        return bool(parts) and not any(part.startswith(".") for part in parts)
    return False


def _holds_our_tests(path: Path) -> bool:
    """pytest imports any file that it is given, and the results may name any."""
    is_a_test = path.match("test_*.py") or path.match("*_test.py")
    return is_a_test and _is_here(path) and path.is_file() and b"mark.spatial" in path.read_bytes()


def _by_pytest(
    first: Results, given: Mapping[str, Any], tests: Sequence[Path], absent: Mapping[str, str]
) -> Results:
    arguments = [a for a in first["run"]["arguments"] if a.startswith(("-k=", "--deselect="))]
    marks = [a[3:] for a in first["run"]["arguments"] if re.fullmatch(r"-m=[\w ]+", a)]
    # The project's other tests may do anything, so none of them runs.
    arguments.append("-m=" + " and ".join(["spatial", *(f"({each})" for each in marks)]))
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "results.json")
        for name, values in {**given, "json": out}.items():
            for value in values if isinstance(values, list) else [values]:
                arguments.append(f"--spatial-{name}" + ("" if value is True else f"={value}"))
        paths = [str(path.absolute()) for path in tests]
        print(one_line(f"Running pytest on {', '.join(map(str, tests))}."))
        try:
            done = subprocess.run(
                [sys.executable, "-m", "pytest", "-q", *paths, *arguments],
                env={**os.environ, stored.RERUN: json.dumps(absent)},
                capture_output=True,
                errors="replace",
            )
        except (OSError, ValueError) as error:  # an argument is too long, or holds a NUL
            raise BadInput(f"pytest cannot be given the file's options: {error}") from None
        if not out.exists():
            raise BadInput(f"pytest gave no results:\n{(done.stdout + done.stderr)[-2000:]}")
        return read_results(out)
