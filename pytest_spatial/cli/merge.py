"""Join the shards of a run into one results file."""

import argparse
from pathlib import Path

from pytest_spatial.core.errors import BadInput
from pytest_spatial.core.system.files import check_outputs
from pytest_spatial.engine.selection.catalogue import find_benchmark, installed
from pytest_spatial.results.file.format import read_results, write_results
from pytest_spatial.results.file.shards import merge
from pytest_spatial.results.text import terminal


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    parser.add_argument("--json", type=Path, required=True, metavar="OUT")
    parser.add_argument(
        "--benchmark",
        action="append",
        default=[],
        metavar="MODULE:NAME",
        help="a benchmark of your own, so that its tables are built",
    )


def run(options: argparse.Namespace) -> int:
    check_outputs([options.json], options.files)
    parts = {str(path): read_results(path) for path in options.files}
    if len(parts) < len(options.files):
        raise BadInput("a file is given twice")
    names = {case["benchmark"] for part in parts.values() for case in part["cases"]}
    benchmarks = map(find_benchmark, [*sorted(names & installed().keys()), *options.benchmark])
    results = merge(parts, {b.name: b.tables for b in benchmarks if b.tables})
    write_results(results, options.json)
    print("\n".join(terminal.report(results)))
    return int(not results["complete"])
