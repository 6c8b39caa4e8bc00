"""A paper's own figures, set beside those of a run under the `paper` preset."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pytest_spatial.benchmarks.shared.tabulate import grouped
from pytest_spatial.core.benchmark import Record
from pytest_spatial.core.case import NO_MODEL
from pytest_spatial.core.figures import Table
from pytest_spatial.core.text import show_settings

Cells = Sequence[float | None]
Measure = Callable[[str, Sequence[Record]], Mapping[str, Cells]]


@dataclass(frozen=True)
class Published:
    """`figures` has a line `method | model | numbers` for each row, with the numbers as printed.

    `measure(method, cases)` gives our cells for that method, under the name of each way of
    counting. `varied` names the settings that the table itself tells apart, and `usual` has the
    paper's value of the others. Our rows name each setting that has another value.
    """

    title: str
    columns: Sequence[str]
    figures: str
    measure: Measure
    note: str
    varied: Sequence[str]
    usual: Mapping[str, Any]
    scale: float = 1  # 100 where the paper prints percentages

    def rows(self) -> Iterator[tuple[str, str, Cells]]:
        for line in self.figures.strip().splitlines():
            method, model, numbers = map(str.strip, line.split("|"))
            cells = [None if n == "-" else round(float(n) / self.scale, 4) for n in numbers.split()]
            yield method, model, cells


def beside(papers: Sequence[Published], cases: Sequence[Record], preset: str) -> Iterator[Table]:
    """A method that the run left out is left out of the paper's rows too."""
    for paper in papers if preset == "paper" else ():
        if rows := list(_rows(paper, cases)):
            yield Table(f"Beside the paper: {paper.title}", ["", *paper.columns], rows, paper.note)


def _rows(paper: Published, cases: Sequence[Record]) -> Iterator[tuple[Any, ...]]:
    def label(case: Record) -> str:
        settings = {"strategy": case["strategy"], **case["level"], **case["options"]}
        unusual = {
            name: value
            for name, value in settings.items()
            if name not in paper.varied and (name, value) not in paper.usual.items()
        }
        model = "this run" if case["model"] == NO_MODEL else case["model"]
        return f"{model} {show_settings(unusual)}"

    runs, theirs = grouped(cases, label), list(paper.rows())
    for method in dict.fromkeys(method for method, _, _ in theirs):
        ours = [
            (" ".join(f"{method}: {name} {counting}".split()), *cells)
            for name, run in runs.items()
            for counting, cells in paper.measure(method, run).items()
            if any(cell is not None for cell in cells)
        ]
        yield from ours
        for of, model, cells in theirs if ours else ():
            if of == method:
                yield (f"{method}: {model} (published)", *cells)


def having(cases: Sequence[Record], defaults: Mapping[str, Any], **wanted: Any) -> list[Record]:
    """The cases with this strategy and these levels and options. `defaults` fills unset ones."""
    return [
        case
        for case in cases
        if wanted.items()
        <= {**defaults, "strategy": case["strategy"], **case["level"], **case["options"]}.items()
    ]
