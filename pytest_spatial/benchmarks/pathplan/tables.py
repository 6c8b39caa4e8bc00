"""The paper's tables and learning curves."""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import get_args

from pytest_spatial.benchmarks.pathplan.prompts import Format
from pytest_spatial.benchmarks.pathplan.published import PUBLISHED
from pytest_spatial.benchmarks.shared.gaps import Run, format_gaps, perception_table
from pytest_spatial.benchmarks.shared.published import beside
from pytest_spatial.benchmarks.shared.tabulate import accuracy, grouped, mean_metric, run_label
from pytest_spatial.core.benchmark import Record
from pytest_spatial.core.figures import Table
from pytest_spatial.core.text import show_settings

_CURVE_POINTS = 10  # the terminal prints each; the metric `curve` has every episode


def tables(cases: Sequence[Record], preset: str = "") -> Iterator[Table]:
    yield from format_gaps(_runs(cases, "format"), get_args(Format))
    perceived = [case for case in cases if case["strategy"] == "perceive"]
    yield from perception_table(_runs(perceived), ["extraction_correct"])
    label = run_label(cases)
    for level, at_level in grouped(cases, lambda case: show_settings(case["level"])).items():
        runs = grouped(at_level, label)
        yield Table(
            f"Success and optimality (Tables 1 and 2): {level}",
            ["", "success", "optimality", "illegal", "calls"],
            [(name, *_rates(run)) for name, run in runs.items()],
            "Optimality is the share of the walks to the goal that are shortest. Illegal moves (of "
            "the scored walk) and calls are means per maze.",
        )
        learners = {n: run for n, run in runs.items() if any("curve" in c["metrics"] for c in run)}
        if learners:
            yield _curves(level, learners, optimality=False)
            yield _curves(level, learners, optimality=True)
    yield from beside(PUBLISHED, cases, preset)


def _runs(cases: Sequence[Record], *without: str) -> list[Run]:
    label = run_label(cases, without)
    return list(grouped(cases, lambda c: f"{label(c)} {show_settings(c['level'])}").items())


def _rates(run: Sequence[Record]) -> list[float | None]:
    means = [mean_metric(run, name) for name in ("optimal", "illegal_moves")]
    return [accuracy(run), *means, fmean(case["calls"] for case in run)]


def _curves(level: str, runs: dict[str, list[Record]], optimality: bool) -> Table:
    def rate(run: Sequence[Record], episode: int) -> float | None:
        curves = [case["metrics"].get("curve", [None]) for case in run]
        if episode > max(map(len, curves)):
            return None
        # A learner that stopped early keeps its last result.
        steps = [curve[min(episode, len(curve)) - 1] for curve in curves]
        best = [n == c["metrics"]["shortest"] for n, c in zip(steps, run, strict=True) if n]
        return (fmean(best) if best else None) if optimality else len(best) / len(run)

    lasts = {max(len(case["metrics"].get("curve", ())) for case in run) for run in runs.values()}
    episodes = sorted({*range(max(lasts), 0, -max(lasts) // _CURVE_POINTS), *lasts})
    return Table(
        f"{'Optimality' if optimality else 'Success'} by episode (Figures 5 and 6): {level}",
        ["episode", *runs],
        [(episode, *(rate(run, episode) for run in runs.values())) for episode in episodes],
        "" if optimality else "An episode of the curriculum is no success from the true start.",
        chart="line",
    )
