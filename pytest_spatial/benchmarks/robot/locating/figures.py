"""How far the answers fell from the truth, and a survey seen from above."""

from collections.abc import Iterator, Sequence

from pytest_spatial.benchmarks.robot.locating.oracle import truth
from pytest_spatial.benchmarks.robot.locating.problems import Survey
from pytest_spatial.benchmarks.robot.locating.strategies import sighted
from pytest_spatial.benchmarks.robot.locating.voxels import SIZE, Voxel, centre
from pytest_spatial.benchmarks.robot.plan import floor_plan, outline
from pytest_spatial.benchmarks.tabulate import grouped, mean_metric, run_label
from pytest_spatial.core.benchmark import Record
from pytest_spatial.core.figures import Picture, Shape, Table


def tables(cases: Sequence[Record]) -> Iterator[Table]:
    rows = []
    for name, run in grouped(cases, run_label(cases)).items():
        counts = [sum(case["score"] == score for case in run) for score in (1, 0.5, 0)]
        means = [mean_metric(run, metric) for metric in ("distance", "rounds")]
        rows.append((name, *counts, *(None if mean is None else round(mean, 2) for mean in means)))
    columns = ["", "right", "neighbour", "missed", "distance", "rounds"]
    note = "The mean distance is in metres, over the cases that gave a voxel."
    yield Table("Distance from the true voxel", columns, rows, note)


def draw(problem: Survey, answer: Voxel | None) -> Picture:
    right = truth(problem)
    marks = [
        (".", Shape("dot", [frame.odometry.point for frame in problem.frames], "faint")),
        ("+", Shape("dot", [(x, y) for x, y, _ in sighted(problem)])),
        ("", Shape("line", _square(right), "truth")),
    ]
    caption = f"Where the log puts the {problem.target}, and its voxel {right}"
    if answer is not None:
        x, y, _ = centre(answer)
        marks += [("", Shape("line", _square(answer), "fault"))]
        marks += [("A", Shape("dot", [(x, y)], "fault"))]
        caption += f"; the answer was {tuple(answer)}"
    key = ". frame  + sighting  A answer"
    return floor_plan(problem.office, problem.target, marks, caption + ".", key)


def _square(voxel: Voxel) -> list[tuple[float, float]]:
    x, y, _ = centre(voxel)
    return outline(x, y, SIZE, SIZE)
