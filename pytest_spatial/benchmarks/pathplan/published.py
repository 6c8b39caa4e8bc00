"""The figures of the S2RCQL paper, to set beside a run's."""

from collections.abc import Sequence

from pytest_spatial.benchmarks.shared.published import Cells, Published, having
from pytest_spatial.benchmarks.shared.tabulate import accuracy, mean_metric
from pytest_spatial.core.benchmark import Record

_SIZES = (5, 7, 10)
_TABLES_1_AND_2 = """
naive          | ERNIE-Bot 4.0 | 11.4 10.8 10.3 12.5 9.1 8.9
naive s2r      | ERNIE-Bot 4.0 | 25.3 27.1 13.3 23.9 10.1 18.7
cot            | ERNIE-Bot 4.0 | 15.0 14.5 14.9 13.5 10.5 10.1
cot s2r        | ERNIE-Bot 4.0 | 30.9 33.5 20.9 23.1 13.5 19.4
tot            | ERNIE-Bot 4.0 | 17.1 13.8 16.6 13.1 10.3 12.9
tot s2r        | ERNIE-Bot 4.0 | 33.4 38.8 24.6 27.5 14.5 20.9
react          | ERNIE-Bot 4.0 | 17.4 22.8 16.1 21.6 15.4 20.7
react s2r      | ERNIE-Bot 4.0 | 35.7 40.8 27.6 30.3 19.7 23.6
rememberer     | ERNIE-Bot 4.0 | 45.1 50.8 40.2 44.2 34.8 35.7
rememberer s2r | ERNIE-Bot 4.0 | 61.9 59.6 55.6 47.9 47.5 41.1
s2rcql         | ERNIE-Bot 4.0 | 85.6 73.8 73.4 69.6 64.7 65.7
"""


def _rates(method: str, run: Sequence[Record]) -> dict[str, Cells]:
    strategy, *with_s2r = method.split()
    default = {"s2r": strategy == "s2rcql"}
    wanted = {"strategy": strategy, "s2r": default["s2r"] or bool(with_s2r)}
    parts = [having(run, default, size=size, **wanted) for size in _SIZES]
    return {"": [cell for p in parts for cell in (accuracy(p), mean_metric(p, "optimal"))]}


PUBLISHED = [
    Published(
        "success and optimality (Tables 1 and 2)",
        [f"{size}x{size} {rate}" for size in _SIZES for rate in ("success", "optimal")],
        _TABLES_1_AND_2,
        _rates,
        'Published in "Can LLM be a Good Path Planner based on Prompt Engineering?". The paper '
        "gives neither its mazes nor its learning rates and step limits, so the mazes, those "
        "constants and the prompts are our own.",
        varied=["strategy", "size", "s2r"],
        usual={"episodes": 30},
        scale=100,
    )
]
