"""The results files of a report, split into entries: one model with one strategy."""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

from pytest_spatial.core.benchmark import Record
from pytest_spatial.core.case import NO_MODEL
from pytest_spatial.core.text import printable, show, show_settings
from pytest_spatial.results.file.format import Results
from pytest_spatial.results.stats.horizons import Horizon
from pytest_spatial.results.stats.summary import case_order, summarise
from pytest_spatial.results.text.comparable import comparable, model_order, searches_of


@dataclass(frozen=True)
class Source:
    name: str  # tells the files of a report apart
    results: Results

    @cached_property
    def shown(self) -> Results:
        return comparable(self.results)

    @cached_property
    def changes(self) -> dict[str, str]:
        """For the id of each case that the gate names, "lost" or "gained"."""
        gate = self.results.get("gate", {})
        return {id: change for change in ("lost", "gained") for id in gate.get(change, [])}


@dataclass(frozen=True, eq=False)
class Entry:
    source: Source
    benchmark: str
    model: str  # with the file's name, where two files would otherwise give the same entry
    strategy: str  # with its options
    cases: Sequence[Record]
    levels: Sequence[Mapping[str, Any]]  # rows of the summary
    overall: Mapping[str, Any]
    place: int = 0  # of its model, in the order of the files and of each run's models

    @property
    def uses_model(self) -> bool:
        return bool(self.overall["model"] != NO_MODEL)

    @property
    def label(self) -> str:
        return f"{self.model} · {self.strategy}"

    @property
    def horizons(self) -> list[Horizon]:
        """With any, its cases were picked to be about half right, and their mean says nothing."""
        return searches_of(self.source.results, self.overall)

    def link(self, level: Mapping[str, Any] | None = None, **filters: str) -> str:
        """To its cases."""
        own = {"benchmark": self.benchmark, "model": self.model, "strategy": self.strategy}
        return cases_link(level, **own, **filters)

    @property
    def scored(self) -> list[Record]:
        return [case for case in self.cases if case["score"] is not None]

    @property
    def tokens(self) -> float:
        """The mean of a scored case."""
        used = [case["prompt_tokens"] + case["completion_tokens"] for case in self.scored]
        return float(sum(used) / max(1, len(used)))


def split(sources: Sequence[Source]) -> list[Entry]:
    """Files are never pooled: the same name on another day may be another model."""
    entries = list({_identity(e): e for source in sources for e in _entries(source)}.values())
    # A search along another axis takes a run of its own, and repeats nothing.
    times = Counter(
        (e.model, e.benchmark, e.strategy, axis)
        for e in entries
        for axis in {h["level"] if h.get("other_axis") else "" for h in e.horizons} or {""}
    )
    repeated = {model for (model, *_), n in times.items() if n > 1}
    named = [
        replace(e, model=f"{e.model} ({e.source.name})") if e.model in repeated else e
        for e in entries
    ]
    given = [(id(source), model) for source in sources for model in model_order(source.results)]
    named.sort(key=lambda e: (not e.uses_model, given.index((id(e.source), e.overall["model"]))))
    order = list(dict.fromkeys(entry.model for entry in named))
    placed = (replace(entry, place=order.index(entry.model)) for entry in named)
    return sorted(placed, key=lambda entry: (entry.benchmark, entry.place))


def models_of(entries: Sequence[Entry]) -> list[str]:
    """In the user's order."""
    return list(dict.fromkeys(e.model for e in sorted(entries, key=lambda entry: entry.place)))


def _identity(entry: Entry) -> object:
    """A strategy with no model that did the same in several files is shown once."""
    if entry.uses_model or any(case["id"] in entry.source.changes for case in entry.cases):
        return entry
    return entry.benchmark, entry.strategy, *((c["key"], c["score"]) for c in entry.cases)


def _entries(source: Source) -> Iterator[Entry]:
    def group(case: Record) -> tuple[str, str, str]:
        strategy = f"{case['strategy']} {show_settings(case['options'])}".strip()
        return case["benchmark"], case["model"], strategy

    ordered = sorted(source.results["cases"], key=case_order)
    for (benchmark, model, strategy), members in itertools.groupby(ordered, group):
        cases = list(members)
        *levels, overall = summarise(cases)
        name = "no model" if model == NO_MODEL else model
        yield Entry(source, benchmark, name, strategy, cases, levels, overall)


def cases_link(level: Mapping[str, Any] | None = None, **filters: str) -> str:
    """The list of cases, as scripts/address.js reads it. An empty filter is left out."""
    filters |= {f"level.{name}": show(value) for name, value in (level or {}).items()}
    return "#cases?" + urlencode({printable(n): printable(v) for n, v in filters.items() if v})
