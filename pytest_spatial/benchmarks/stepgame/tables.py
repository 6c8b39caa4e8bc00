"""The paper's tables."""

from collections.abc import Iterator, Sequence

from pytest_spatial.benchmarks.shared.published import beside
from pytest_spatial.benchmarks.shared.tabulate import accuracy, grouped, run_label
from pytest_spatial.benchmarks.stepgame.metrics import AXES
from pytest_spatial.benchmarks.stepgame.published import PUBLISHED
from pytest_spatial.core.benchmark import Record
from pytest_spatial.core.figures import Table
from pytest_spatial.core.text import show_settings


def tables(cases: Sequence[Record], preset: str = "") -> Iterator[Table]:
    runs = _runs(cases)
    sizes = sorted({case["level"]["k"] for case in cases})

    def by_k(run: Sequence[Record]) -> list[float | None]:
        levels = grouped(run, lambda case: case["level"]["k"])
        return [accuracy(levels.get(k, [])) for k in sizes]

    if len(sizes) > 2:
        header = ["", *(f"k={k}" for k in sizes)]
        yield Table("Accuracy by k (Table 4)", header, [(n, *by_k(r)) for n, r in runs.items()])
    for name, run in _runs(cases, without=["shots"]).items():
        sets = grouped(run, lambda case: case["options"].get("shots", "5shot-separate"))
        if len(sets) > 1:
            columns = list(zip(sizes, *map(by_k, sets.values()), strict=True))
            yield Table(f"Few-shot sets (Figure 4): {name}", ["k", *sets], columns, chart="line")

    if misread := [(name, *cells) for name, run in runs.items() if any(cells := _misread(run))]:
        note = "Sentences misread, of all sentences, and the accuracy."
        yield Table("Relation extraction (Table 3)", ["", *AXES], misread, note)
    yield from beside(PUBLISHED, cases, preset)


def _runs(cases: Sequence[Record], without: Sequence[str] = ()) -> dict[str, list[Record]]:
    """Stories of one k are not pooled if they differ in their form, noise or query."""
    label = run_label(cases, without)

    def kind(case: Record) -> str:
        return show_settings({name: value for name, value in case["level"].items() if name != "k"})

    if len(set(map(kind, cases))) == 1:
        return grouped(cases, label)
    return grouped(cases, lambda case: f"{label(case)} {kind(case)}".strip())


def _misread(run: Sequence[Record]) -> list[str | None]:
    counts = [case["metrics"]["extraction"] for case in run if "extraction" in case["metrics"]]
    totals = [[sum(case[axis][at] for case in counts) for at in (0, 1)] for axis in AXES]
    return [f"{wrong}/{n} ({1 - wrong / n:.0%})" if n else None for n, wrong in totals]
