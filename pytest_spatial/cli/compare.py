"""Hold one results file against another: the gate."""

import argparse
from dataclasses import fields, replace
from pathlib import Path

from pytest_spatial.core.errors import BadInput
from pytest_spatial.results.file.format import read_results
from pytest_spatial.results.gate.baseline import check_comparable, read_baseline
from pytest_spatial.results.gate.judge import Rules, judge
from pytest_spatial.results.text.markdown import write_step_summary
from pytest_spatial.results.text.verdict import gate_lines

_USUAL_RATIO = 0.7


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("baseline", type=Path)
    add("candidate", type=Path)
    add("--margin", type=float, default=Rules.margin, metavar="D", help="drop that is tolerated")
    add("--min-accuracy", type=float, metavar="A", help="fail under this accuracy")
    add("--min-ratio", type=float, metavar="R", help="judge two searches by their horizons")
    add("--common", action="store_true", help="compare just the cases that both runs have")
    add("--allow-inconclusive", action="store_true", help="exit 0 on an inconclusive verdict")
    add("-v", "--verbose", action="store_true", help="list every case lost and gained")


def run(options: argparse.Namespace) -> int:
    rules = Rules(**{field.name: getattr(options, field.name) for field in fields(Rules)})
    baseline, results = read_baseline(options.baseline), read_results(options.candidate)
    searches = baseline.get("horizons") and results.get("horizons")
    if rules.min_ratio and not searches:
        raise BadInput("--min-ratio needs two searches; `pytest-spatial horizon` fits other runs")
    check_comparable(baseline, [], results["run"], rules.common)
    try:
        check_comparable(baseline, results["cases"], results["run"], rules.common)
    except BadInput:  # each search chooses problems of its own
        if not searches:
            raise
        rules = replace(rules, min_ratio=rules.min_ratio or _USUAL_RATIO)
    results["gate"] = judge(baseline, results, rules)
    files = options.candidate, options.baseline
    print("\n".join(gate_lines(results, verbose=options.verbose, files=files)))
    write_step_summary(results)
    return int(results["gate"]["exit_code"])
