"""The paper's Figure 7, and the causes of failure."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean, stdev

from pytest_spatial.benchmarks.robot.oracle import CAUSES
from pytest_spatial.benchmarks.robot.problems import TARGETS
from pytest_spatial.benchmarks.shared.tabulate import grouped, mean_metric, run_label
from pytest_spatial.core.benchmark import Record, score_of
from pytest_spatial.core.figures import Table

_NOTE = (
    "The SocraCoT paper plots its scores for GPT-4o and prints no numbers, so none stand beside "
    "ours. It finds that cot and socracot both beat direct. Two people scored its runs in Webots "
    "with no time limit, where a rule scores ours in MuJoCo with one."
)


def tables(cases: Sequence[Record], preset: str = "") -> Iterator[Table]:
    runs = grouped(cases, run_label(cases))
    by_target = [grouped(run, lambda case: case["problem"]["target"]) for run in runs.values()]
    scores, times = [], []
    for target in TARGETS:
        groups = [run.get(target, []) for run in by_target]
        if any(groups):
            sizes = "/".join(map(str, dict.fromkeys(len(group) for group in groups if group)))
            totals = (sum(map(score_of, group)) if group else None for group in groups)
            scores.append((f"{target} (of {sizes})", *totals))
            times.append((target, *(_mean(_times(group)) for group in groups)))
    note = _NOTE if preset == "paper" else ""
    yield Table("Cumulative score by object (Figure 7)", ["", *runs], scores, note, chart="bar")
    note = "Simulated seconds, over the runs that scored 1."
    yield Table("Time by object (Figure 7)", ["", *runs], times, note, chart="bar")

    rows = []
    for name, run in runs.items():
        seconds = _times(run)
        spread = round(stdev(seconds), 1) if len(seconds) > 1 else None
        bumps = mean_metric(run, "collisions")
        rows.append((name, _mean(seconds), spread, None if bumps is None else round(bumps, 2)))
    note = "Simulated seconds of the runs that scored 1, and collisions for each episode."
    yield Table("Time and collisions", ["", "mean time", "SD", "collisions"], rows, note)

    tallies = [Counter(case["metrics"].get("cause") for case in run) for run in runs.values()]
    causes = [(cause, *(tally[cause] for tally in tallies)) for cause in CAUSES]
    if failures := [row for row in causes if any(row[1:])]:
        yield Table("Causes of failure", ["", *runs], failures)


def _times(cases: Sequence[Record]) -> list[float]:
    return [case["metrics"]["simulated_time"] for case in cases if case["score"] == 1]


def _mean(seconds: Sequence[float]) -> float | None:
    return round(fmean(seconds), 1) if seconds else None
