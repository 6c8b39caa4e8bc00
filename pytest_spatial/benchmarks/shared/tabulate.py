"""Helpers for building a paper's tables from scored cases."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from statistics import fmean
from typing import TypeVar

from pytest_spatial.core.benchmark import Record, score_of
from pytest_spatial.core.case import NO_MODEL
from pytest_spatial.core.text import show_settings

K = TypeVar("K", bound=Hashable)


def grouped(cases: Iterable[Record], key: Callable[[Record], K]) -> dict[K, list[Record]]:
    groups = defaultdict(list)
    for case in cases:
        groups[key(case)].append(case)
    return dict(groups)


def run_label(cases: Sequence[Record], without: Collection[str] = ()) -> Callable[[Record], str]:
    """Names a case's strategy and options, and its model where there are several."""
    several = len({case["model"] for case in cases} - {NO_MODEL}) > 1

    def label(case: Record) -> str:
        model = case["model"] if several and case["model"] != NO_MODEL else ""
        options = {name: value for name, value in case["options"].items() if name not in without}
        return f"{model} {case['strategy']} {show_settings(options)}".strip()

    return label


def accuracy(cases: Sequence[Record]) -> float | None:
    return fmean(map(score_of, cases)) if cases else None


def mean_metric(cases: Sequence[Record], name: str) -> float | None:
    """Over the cases that have it."""
    values = [case["metrics"][name] for case in cases if case["metrics"].get(name) is not None]
    return fmean(values) if values else None
