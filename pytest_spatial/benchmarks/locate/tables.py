"""How far the answers fell from the truth."""

from collections.abc import Iterator, Sequence

from pytest_spatial.benchmarks.shared.tabulate import grouped, mean_metric, run_label
from pytest_spatial.core.benchmark import Record
from pytest_spatial.core.figures import Table


def tables(cases: Sequence[Record]) -> Iterator[Table]:
    rows = []
    for name, run in grouped(cases, run_label(cases)).items():
        counts = [sum(case["score"] == score for case in run) for score in (1, 0.5, 0)]
        means = [mean_metric(run, metric) for metric in ("distance", "rounds")]
        rows.append((name, *counts, *(None if mean is None else round(mean, 2) for mean in means)))
    columns = ["", "right", "neighbour", "missed", "distance", "rounds"]
    note = "The mean distance is in metres, over the cases that gave a voxel."
    yield Table("Distance from the true voxel", columns, rows, note)
