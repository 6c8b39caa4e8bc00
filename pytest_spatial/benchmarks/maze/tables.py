"""The paper's tables, and the gap between the formats."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import get_args

from pytest_spatial.benchmarks.maze.probes.reuse import unrelated_coverage
from pytest_spatial.benchmarks.maze.prompts import Format
from pytest_spatial.benchmarks.maze.published import COMPOSITIONAL, PUBLISHED, SEQUENTIAL
from pytest_spatial.benchmarks.shared.gaps import Run, format_gaps, perception_table
from pytest_spatial.benchmarks.shared.published import beside
from pytest_spatial.benchmarks.shared.tabulate import accuracy, grouped, mean_metric, run_label
from pytest_spatial.core.benchmark import Record
from pytest_spatial.core.case import NO_MODEL
from pytest_spatial.core.figures import Table
from pytest_spatial.core.statistics import best_guess
from pytest_spatial.core.text import show_settings

_PATH_METRICS = ("valid", "exact_match", "edit_distance", "excess_length")


def tables(cases: Sequence[Record], preset: str = "") -> Iterator[Table]:
    yield from _format_gap(cases)
    yield from _accuracy_by_size(cases)
    rows = [
        (name, accuracy(run), *(mean_metric(run, metric) for metric in _PATH_METRICS))
        for name, run in _runs(cases).items()
    ]
    note = (
        "Edit distance is to the nearest shortest path, over the replies with a path. Excess "
        "length is over the valid paths."
    )
    if rows:
        columns = ["", "shortest", *(metric.replace("_", " ") for metric in _PATH_METRICS)]
        yield Table("Paths", columns, rows, note)
    yield from beside(PUBLISHED, cases, preset)


def probe_tables(cases: Sequence[Record], preset: str = "") -> Iterator[Table]:
    yield from _format_gap(cases)
    yield from _accuracy_by_size(cases)
    if runs := _runs(cases):
        yield _questions(runs)
        yield from _reuse(runs)
    repeats = any(len(case["expected"] or ()) == 4 for case in cases)
    yield from beside([SEQUENTIAL if repeats else COMPOSITIONAL], cases, preset)


def _runs(cases: Sequence[Record], without: Sequence[str] = ()) -> dict[str, list[Record]]:
    """The models' cases by strategy, options, and any level but size that the run varies."""
    asked = [case for case in cases if case["model"] != NO_MODEL]
    label = run_label(asked, without)

    def level(case: Record) -> str:
        return show_settings({k: value for k, value in case["level"].items() if k != "size"})

    varied = len(set(map(level, asked))) > 1
    return grouped(asked, lambda case: f"{label(case)} {level(case) if varied else ''}".strip())


def _by_size(run: Sequence[Record]) -> dict[int, list[Record]]:
    return dict(sorted(grouped(run, lambda case: int(case["level"].get("size", 0))).items()))


def _parts(name: str, run: list[Record]) -> Iterator[tuple[str, list[Record]]]:
    sizes = _by_size(run)
    yield from ((f"{name} {size}x{size}", part) for size, part in sizes.items())
    if len(sizes) > 1:
        yield f"{name} all", run


def _accuracy_by_size(cases: Sequence[Record]) -> Iterator[Table]:
    runs = {name: _by_size(run) for name, run in _runs(cases).items()}
    sizes = sorted({size for run in runs.values() for size in run})
    if len(sizes) > 2:
        rows = [(size, *(accuracy(run.get(size, [])) for run in runs.values())) for size in sizes]
        yield Table("Accuracy by size (Figure 2)", ["size", *runs], rows, chart="line")


def _format_gap(cases: Sequence[Record]) -> Iterator[Table]:
    def parts(*without: str) -> list[Run]:
        return [part for run in _runs(cases, without).items() for part in _parts(*run)]

    yield from format_gaps(parts("format"), get_args(Format))
    yield from perception_table(parts(), ["seen_exactly", "walls_missed", "walls_invented"])


def _questions(runs: dict[str, list[Record]]) -> Table:
    names = list(next(iter(runs.values()))[0]["expected"])
    repeats = len(names) == 4
    extra = "consistent" if repeats else "delta"
    rows: list[tuple[str | float | None, ...]] = []
    for name, run in runs.items():
        for label, part in _parts(name, run):
            means = (mean_metric(part, metric) for metric in (*names, extra, "cut_off"))
            fair = all(c.get("guess") == 1 / 2 or c["level"].get("form") == "hard" for c in part)
            guesses = (0.5 if fair else best_guess([c["expected"][q] for c in part]) for q in names)
            rows += [(label, *means), ("  best constant guess", *guesses, None, None)]
    title, note = (
        ("Table 7", "q3 repeats q0. Consistent: the same verdict on both, where both have one.")
        if repeats
        else ("Tables 8 and 9", "Delta is the accuracy on q2 minus the mean of q0 and q1.")
    )
    return Table(f"Accuracy by question ({title})", ["", *names, extra, "cut off"], rows, note)


def _reuse(runs: dict[str, list[Record]]) -> Iterator[Table]:
    def measured(name: str) -> Callable[[Sequence[Record]], int]:
        return lambda part: sum(case["metrics"].get(name) is not None for case in part)

    columns: dict[str, Callable[[Sequence[Record]], float | None]] = {
        "replies": measured("rouge_l"),
        "ROUGE-L": partial(mean_metric, name="rouge_l"),
        "coverage": partial(mean_metric, name="semantic_coverage"),
        "unrelated": unrelated_coverage,
        "judge": partial(mean_metric, name="judge"),
        "judged": measured("judge"),
    }
    parts = [part for name, run in runs.items() for part in _parts(name, run)]
    values = {name: [column(part) for _, part in parts] for name, column in columns.items()}
    if not any("judge" in case["metrics"] for run in runs.values() for case in run):
        del values["judged"]
    shown = {name: cells for name, cells in values.items() if set(cells) != {None}}
    if "ROUGE-L" in shown:
        note = "Over the replies that give their reasoning."
        if "unrelated" in shown:
            note += " Unrelated is the semantic coverage between texts on different mazes."
        rows = list(zip((label for label, _ in parts), *shown.values(), strict=True))
        yield Table("Reuse of reasoning (Tables 1 and 2)", ["", *shown], rows, note)
