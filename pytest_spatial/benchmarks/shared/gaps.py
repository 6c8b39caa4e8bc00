"""What a model loses from one format to another, on the same problems."""

from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean

from pytest_spatial.benchmarks.shared.tabulate import accuracy, grouped, mean_metric
from pytest_spatial.core.benchmark import Record, score_of
from pytest_spatial.core.clusters import clustered
from pytest_spatial.core.figures import Table

Run = tuple[str, Sequence[Record]]  # a row's label, and its cases


def format_gaps(runs: Sequence[Run], formats: Sequence[str]) -> Iterator[Table]:
    """The first of `formats` that was run against each later one. The very first is the default."""
    shown = [(label, _by_format(run, formats[0])) for label, run in runs]
    met = {format for _, mazes in shown for maze in mazes if len(maze) > 1 for format in maze}
    first, *others = [format for format in formats if format in met] or [""]
    for other in others:
        rows = []
        for label, mazes in shown:
            if pairs := [(m[first], m[other]) for m in mazes if first in m and other in m]:
                scores = [(score_of(one), score_of(another)) for one, another in pairs]
                gaps = [one - another for one, another in scores]
                means = map(fmean, (*zip(*scores, strict=True), gaps))
                rows.append((label, len(pairs), *means, *clustered(gaps, pairs).interval()))
        if rows:
            yield Table(
                "The gap between the formats" + (f": {other}" if "image" in other else ""),
                ["", "mazes", first, other, "gap", "95% from", "to"],
                rows,
                f"{first.capitalize()} minus {other}, on the mazes scored in both, with Tango's "
                "paired interval.",
            )


def _by_format(run: Sequence[Record], default: str) -> list[dict[str, Record]]:
    mazes = grouped(run, lambda case: (case["problem_id"], case["trial"], case["index"]))
    return [{c["options"].get("format", default): c for c in m} for m in mazes.values()]


def perception_table(runs: Iterable[Run], metrics: Sequence[str]) -> Iterator[Table]:
    rows = [
        (label, len(run), accuracy(run), *(mean_metric(run, name) for name in metrics))
        for label, run in runs
        if mean_metric(run, metrics[0]) is not None
    ]
    if rows:
        columns = ["", "mazes", "score", *(name.replace("_", " ") for name in metrics)]
        note = "The score is the solver's, in the maze that the model says it sees."
        yield Table("What the model saw", columns, rows, note)
