"""Hold one results file against another: the gate."""

import argparse
from pathlib import Path

from pytest_spatial.results.file.format import read_results
from pytest_spatial.results.gate.baseline import check_comparable, read_baseline
from pytest_spatial.results.gate.judge import Rules, judge
from pytest_spatial.results.text.markdown import write_step_summary
from pytest_spatial.results.text.verdict import gate_lines


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("baseline", type=Path)
    add("candidate", type=Path)
    add("--margin", type=float, default=Rules.margin, metavar="D", help="drop that is tolerated")
    add("--min-accuracy", type=float, metavar="A", help="fail under this accuracy")
    add("--common", action="store_true", help="compare just the cases that both runs have")
    add("--allow-inconclusive", action="store_true", help="exit 0 on an inconclusive verdict")
    add("-v", "--verbose", action="store_true", help="list every case lost and gained")


def run(options: argparse.Namespace) -> int:
    rules = Rules(options.margin, options.min_accuracy, options.common, options.allow_inconclusive)
    baseline, results = read_baseline(options.baseline), read_results(options.candidate)
    check_comparable(baseline, results["cases"], results["run"], rules.common)
    results["gate"] = judge(baseline, results, rules)
    print("\n".join(gate_lines(results, verbose=options.verbose)))
    write_step_summary(results)
    return int(results["gate"]["exit_code"])
