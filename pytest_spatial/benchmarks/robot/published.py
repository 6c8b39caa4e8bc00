"""The SocraCoT paper prints no figures, so under `paper` its table says that instead."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from pytest_spatial.benchmarks.robot import tables as measured
from pytest_spatial.core.benchmark import Record
from pytest_spatial.core.figures import Table

_NOTE = (
    "The SocraCoT paper plots its scores for GPT-4o and prints no numbers, so none stand beside "
    "ours. It finds that cot and socracot both beat direct. Two people scored its runs in Webots "
    "with no time limit, where a rule scores ours in MuJoCo with one."
)


def tables(cases: Sequence[Record], preset: str = "") -> Iterator[Table]:
    for at, table in enumerate(measured.tables(cases)):
        noted = preset == "paper" and not at
        yield replace(table, note=f"{table.note} {_NOTE}".strip()) if noted else table
