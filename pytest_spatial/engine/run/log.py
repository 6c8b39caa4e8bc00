"""What the processes that run cases tell the one that reports."""

import contextlib
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Protocol

from pytest_spatial.core.benchmark import Planned, Record
from pytest_spatial.core.errors import BadInput
from pytest_spatial.engine.selection.catalogue import tables_at
from pytest_spatial.engine.settings.checked import Settings
from pytest_spatial.results.file.format import Results, Tables, compact
from pytest_spatial.results.gate.baseline import check_comparable, read_baseline
from pytest_spatial.results.stats.horizons import Search, label

if TYPE_CHECKING:
    from pytest_spatial.results.file.spool import Spool

IN_MEMORY = 2000  # whole cases, in a run that writes its results to a file
_PLACE = ("model", "benchmark", "strategy", "options", "level", "trial", "index")


class RunLog(Protocol):
    """Arguments are plain data, so they can cross hosts."""

    def note(self, text: str) -> None:
        """For under the table."""

    def say(self, text: str) -> None:
        """For the terminal now: once, though every worker says it."""

    def searched_before(self) -> dict[str, Any] | None:
        """The baseline's seed, cases and horizons, where it is a search for horizons."""

    def collected(self, selected: int, whole_run: str) -> None: ...
    def add(self, name: str, case: Record | None) -> None: ...
    def searched(self, search: Search) -> None: ...
    def tables_are(self, where: list[str]) -> None: ...
    def check_baseline(self, planned: list[Planned]) -> None: ...
    def replayed(self, calls: int) -> None: ...
    def observed(self, label: str, answered_by: str | None, other_weights: bool) -> None: ...
    def hunted(self, hunt: dict[str, Any]) -> None: ...


@dataclass
class LocalRunLog:
    settings: Settings
    write: Callable[[str], None]
    started: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    selected: int = 0  # cases, or searches for a horizon
    whole_run: str = ""  # a digest of the cases of all shards
    replayed_calls: int = 0
    waiting_tests: int = 0  # that are no case, and whose call is in a batch
    cases: dict[str, Record | None] = field(default_factory=dict)  # None: it ran, but was skipped
    tables: dict[str, Tables] = field(default_factory=dict)
    notes: set[str] = field(default_factory=set)
    searches: dict[object, Search] = field(default_factory=dict)
    hunts: list[dict[str, Any]] = field(default_factory=list)
    models: dict[str, dict[str, Any]] = field(default_factory=dict)  # what their replies showed
    _said: set[str] = field(default_factory=set)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @cached_property
    def baseline(self) -> Results | None:
        """Read when it is needed: a project's other tests must run without it."""
        path = self.settings.baseline
        return (
            read_baseline(path)
            if path and (self.settings.gate or not self.settings.searches)
            else None
        )

    @property
    def most_cases(self) -> int:
        """0 where a budget decides it."""
        each = (
            0
            if self.settings.horizon_budget
            else self.settings.horizon_cases * (self.settings.samples or 1)
        )
        return self.selected * (each if self.settings.searches else 1)

    def add(self, name: str, case: Record | None) -> None:
        """A case's first score stands. Asking again until it is right would raise the accuracy."""
        earlier = self.cases.get(name)
        if not earlier or (case and earlier["score"] is None):
            case = case and compact(case)
            spooled = case and self.settings.json and len(self.cases) >= IN_MEMORY
            self.cases[name] = self._spool.keep(case) if case and spooled else case

    @cached_property
    def _spool(self) -> "Spool":
        from pytest_spatial.results.file.spool import Spool

        return Spool()

    def note(self, text: str) -> None:
        self.notes.add(text)

    def say(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self.write(text)

    def collected(self, selected: int, whole_run: str) -> None:
        self.selected, self.whole_run = selected, whole_run

    def tables_are(self, where: list[str]) -> None:
        self.tables[where[0]] = partial(tables_at, where)

    def check_baseline(self, planned: list[Planned]) -> None:
        assert self.baseline
        assert self.settings.gate
        if self.settings.horizon and not self.searched_before():
            raise BadInput(
                "the baseline is no search for a horizon. Leave out --spatial-horizon, or make "
                "this search the baseline with --spatial-accept"
            )
        run = {"seed": self.settings.selection.seed, "reading": self.settings.reading}
        planned = [] if self.settings.gate.min_ratio else planned  # which chooses its own cases
        check_comparable(self.baseline, planned, run, self.settings.gate.common)

    def searched_before(self) -> dict[str, Any] | None:
        with contextlib.suppress(BadInput):  # which check_baseline raises, if any case is to run
            if self.baseline and self.baseline.get("horizons"):
                cases = [{name: case[name] for name in _PLACE} for case in self.baseline["cases"]]
                seed, horizons = str(self.baseline["run"]["seed"]), self.baseline["horizons"]
                return {"seed": seed, "cases": cases, "horizons": horizons}
        return None

    def searched(self, search: Search) -> None:
        self.searches[search["model"], label(search)] = search

    def replayed(self, calls: int) -> None:
        with self._lock:
            self.replayed_calls += calls

    def observed(self, label: str, answered_by: str | None, other_weights: bool) -> None:
        with self._lock:
            facts = self.models.setdefault(label, {"answered_by": []})
            facts["answered_by"] = sorted(filter(None, {*facts["answered_by"], answered_by}))
            facts |= {"other_weights": True} if other_weights else {}

    def hunted(self, hunt: dict[str, Any]) -> None:
        self.hunts.append(hunt)
