"""The paper's tables and figures."""

import itertools
import math
from collections.abc import Iterator, Sequence
from statistics import StatisticsError, correlation, fmean, mode, stdev

from pytest_spatial.benchmarks.prontoqa.prover import PROCEDURES
from pytest_spatial.benchmarks.prontoqa.published import PUBLISHED
from pytest_spatial.benchmarks.prontoqa.strategies import METHODS
from pytest_spatial.benchmarks.shared.published import beside
from pytest_spatial.benchmarks.shared.tabulate import grouped, mean_metric, run_label
from pytest_spatial.core.benchmark import Record, score_of
from pytest_spatial.core.case import NO_MODEL
from pytest_spatial.core.figures import Table
from pytest_spatial.core.statistics import spread, spread_method

_PROCESS = {
    "sound proof": "proof_sound",
    "reasoning": "reasoning_present",
    "all steps": "all_steps",
    "in order": "in_order",
    "valid proof (strict)": "proof_valid",
}


def tables(cases: Sequence[Record], preset: str = "") -> Iterator[Table]:
    """Each ontology and kind of distractor is an experiment of its own, as in the paper."""
    ordered = sorted(
        cases, key=lambda c: (c["model"], (*METHODS, c["strategy"]).index(c["strategy"]))
    )
    experiments = grouped(ordered, _experiment)
    for name, part in experiments.items():
        suffix = f": {name}" if len(experiments) > 1 else ""
        yield _accuracy(part, suffix)
        if replied := [case for case in part if case["model"] != NO_MODEL]:
            yield _process(replied, suffix)
            yield _soft_correctness(replied, suffix)
            yield from _correlations(replied, suffix)
    yield from beside(PUBLISHED, cases, preset)


def _experiment(case: Record) -> str:
    level = {"ontology": "false", "distractors": "mirrored", "form": "standard", **case["level"]}
    kind = "form" if level["form"] == "hard" else "distractors"
    return f"ontology={level['ontology']} {kind}={level[kind]}"


def _accuracy(cases: Sequence[Record], suffix: str) -> Table:
    models = grouped(cases, lambda case: case["model"])
    rows = [
        (name, *(_accuracy_cell([c for c in run if c["model"] == model]) for model in models))
        for name, run in grouped(cases, lambda c: run_label([c])(c)).items()
    ]
    rows.append(("random guess", *map(_guess_cell, models.values())))
    note = (
        "Accuracy ± the spread of the trials, (mean completion tokens), and [half the range "
        "across hops], which is the paper's ±. The guess is for trials of the same size."
    )
    return Table(f"Accuracy and completion tokens (Table 2){suffix}", ["", *models], rows, note)


def _accuracy_cell(run: Sequence[Record]) -> str | None:
    if not run:
        return None
    trials, hops = (
        [fmean(map(score_of, part)) for part in parts.values()]
        for parts in (
            grouped(run, lambda c: c["trial"]),
            grouped(run, lambda c: c["metrics"]["hops"]),
        )
    )
    text = _plus_minus(fmean(map(score_of, run)), spread(trials))
    if tokens := fmean(case["completion_tokens"] for case in run):  # 0 means not reported
        text += f" ({tokens:.1f})"
    return text + (f" [{(max(hops) - min(hops)) / 2:.3f}]" if len(hops) > 1 else "")


def _guess_cell(cases: Sequence[Record]) -> str:
    """Where strategies were run at different sizes, the commonest size is taken."""
    size, trials, depths = mode(
        (len(run), len({c["trial"] for c in run}), len({c["metrics"]["hops"] for c in run}))
        for run in grouped(cases, run_label(cases)).values()
    )
    text = _plus_minus(0.5, guess_spread(round(size / trials), trials))
    across_hops = _expected_range(round(size / depths), depths) / 2
    return text + (f" [{across_hops:.3f}]" if depths > 1 else "")


def guess_spread(n: int, trials: int) -> float | None:
    """The expected spread of trials of n coin tosses. The paper estimates it by sampling."""
    method = spread_method(trials)
    if method is None:
        return None
    if method == "standard deviation":
        bias = math.exp(math.lgamma(trials / 2) - math.lgamma((trials - 1) / 2))
        return bias * math.sqrt(2 / (trials - 1)) * 0.5 / math.sqrt(n)
    return _expected_range(n, trials) / (1 if method == "range" else 2)


def _expected_range(n: int, trials: int) -> float:
    whole = math.lgamma(n + 1) - n * math.log(2)
    chances = (math.exp(whole - math.lgamma(k + 1) - math.lgamma(n - k + 1)) for k in range(n))
    # The range is the number of k at which some trials are at most k and some are above it.
    return sum(1 - p**trials - (1 - p) ** trials for p in itertools.accumulate(chances)) / n


def _plus_minus(mean: float, error: float | None, digits: int = 3) -> str:
    return f"{mean:.{digits}f}" + ("" if error is None else f" ± {error:.{digits}f}")


def _process(cases: Sequence[Record], suffix: str) -> Table:
    rows = []
    for name, run in grouped(cases, run_label(cases)).items():
        complete = [case for case in run if case["metrics"].get("all_steps")]
        shares = [
            mean_metric(complete if metric == "in_order" else run, metric)
            for metric in _PROCESS.values()
        ]
        rows.append((name, *shares))
    resolvers = sorted({used for case in cases if (used := case["metrics"].get("resolver"))})
    note = "Shares of the replies; in order is a share of those with all steps. "
    note += f"Pronouns resolved by: {', '.join(resolvers) or 'nothing'}."
    return Table(f"Reasoning (Figures 3 and 4){suffix}", ["", *_PROCESS], rows, note, chart="bar")


def _soft_correctness(cases: Sequence[Record], suffix: str) -> Table:
    rows = []
    for name, run in grouped(cases, run_label(cases)).items():
        if run[0]["strategy"] == "normal":
            continue
        kept = [case for case in run if case["metrics"].get("fact_recall") is not None]
        cells: list[str | None] = []
        for right in (True, False):
            part = [case for case in kept if (case["score"] == 1) == right]
            cells.append(f"{len(part)} ({len(part) / len(kept):.0%})" if kept else "0")
            for metric in ("fact_recall", "fact_precision"):
                values = [case["metrics"][metric] for case in part]
                deviation = stdev(values) if len(values) > 1 else None
                cells.append(_plus_minus(fmean(values), deviation, 2) if values else None)
        rows.append((name, *cells, len(run) - len(kept)))
    header = ["", "right", "recall", "precision", "wrong", "recall", "precision", "dropped"]
    note = "Facts only; mean ± standard deviation. A reply that states no fact is dropped."
    return Table(f"Recall and precision by answer (Table 3){suffix}", header, rows, note)


def _correlations(cases: Sequence[Record], suffix: str) -> Iterator[Table]:
    for model, own in grouped(cases, lambda case: case["model"]).items():
        checked = [case for case in own if "in_order" in case["metrics"]]
        pool = [case for case in checked if case["strategy"] in PROCEDURES]
        pool = pool or [case for case in checked if case["strategy"] != "normal"]
        if not pool:
            continue
        columns = {
            "all steps": [float(case["metrics"]["all_steps"]) for case in pool],
            "in order": [float(case["metrics"]["in_order"]) for case in pool],
            "right answer": [score_of(case) for case in pool],
        }
        rows = [(name, *(_pearson(x, y) for y in columns.values())) for name, x in columns.items()]
        names = ", ".join(dict.fromkeys(case["strategy"] for case in pool))
        note = (
            f"Pearson's r over {len(pool):,} replies to {names}; undefined for a constant column."
        )
        title = f"Correlations (Figure 5), {model}{suffix}"
        yield Table(title, ["", *columns], rows, note, chart="heatmap")


def _pearson(x: Sequence[float], y: Sequence[float]) -> float | None:
    try:
        return correlation(x, y)
    except StatisticsError:
        return None
