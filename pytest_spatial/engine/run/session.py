"""What the cases of one process share: settings, models, state and threads."""

import contextlib
import math
import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import TYPE_CHECKING, Any

from pytest_spatial.core.benchmark import Record
from pytest_spatial.core.case import Case
from pytest_spatial.core.errors import STOPPED
from pytest_spatial.engine.case.lifecycle import CaseRun, Source, run_case
from pytest_spatial.engine.plan.limits import (
    afforded,
    counted_prices,
    fit_to_descriptors,
    open_ledger,
)
from pytest_spatial.engine.run.log import LocalRunLog, RunLog
from pytest_spatial.engine.run.pool import Pool
from pytest_spatial.engine.settings.checked import Settings
from pytest_spatial.models.adapter import Adapter
from pytest_spatial.models.calls.sender import Sender
from pytest_spatial.models.cassettes.cassette import Cassette, Models
from pytest_spatial.models.cassettes.store import LocalStore, Store
from pytest_spatial.models.names import adapter_for
from pytest_spatial.models.spending.ledger import Ledger, LocalLedger

if TYPE_CHECKING:
    from pytest_spatial.models.batches.batcher import Batcher

GRACE_SECONDS = 2.0  # after Ctrl-C or SIGTERM
WINDOW = 16  # cases started for each call in flight: one slow reply must not leave the pool idle
_KEPT = 2000  # problems
_RECORD = "To record it, run again with --spatial-record new"
_NAME_A_MODEL = "With no model named, only the demo preset replays; name one with --spatial-model"


@dataclass(frozen=True)
class RunState:
    """Kept by the one process that reports, however many run cases."""

    store: LocalStore
    ledger: LocalLedger
    log: LocalRunLog


@dataclass(frozen=True)
class Session:
    settings: Settings
    models: Models
    log: RunLog
    pool: Pool
    state: RunState | None  # None where another process keeps them
    batcher: "Batcher | None" = None
    draws: bool = True  # whether anything may show the picture of a miss
    problems: dict[object, Any] = field(default_factory=dict)

    def problem(self, case: Case) -> Any:
        """A search's plan, models and samples share ours. A user's own may be mutable."""
        generate = case.benchmark.generate
        ours = getattr(generate, "__module__", "").startswith("pytest_spatial.benchmarks.")
        if case.item or not (ours and self.settings.searches):
            return case.problem()
        key = generate, case.benchmark.name, case.seed, str(case.level), case.trial, case.index
        problem = self.problems.get(key) or case.problem()
        if isinstance(problem, Hashable) and len(self.problems) < _KEPT:
            self.problems[key] = problem
        return problem

    def cassette(self, case: Case, problem: Any) -> Cassette:
        kind = f"{case.benchmark.name} {case.strategy} {case.options} {case.level}"
        name = self.cassette_name(case, problem)
        return Cassette(self.models, case.model, name, case.sample, kind)

    def cassette_name(self, case: Case, problem: Any) -> str:
        """Under the model's name, so that a new label finds what is already paid for."""
        spec = self.settings.specs.get(case.model)
        return replace(case, model=spec.name if spec else case.model).cassette(problem)

    def has_python(self, model: str) -> bool:
        return model in self.settings.specs and self.settings.specs[model].python

    def begin(self, case: Case, source: Source | None = None) -> CaseRun:
        metrics, reading = self.settings.selection.metrics, self.settings.reading
        python, source = self.has_python(case.model), source or self.cassette
        return CaseRun(case, source, metrics, reading, python, self.draws, self.problem)

    def finish(self, run: CaseRun, id: str, **own: Any) -> Record:
        """Runs a case to its end, and enters it in the log."""
        record = run_case(run, id, **own)
        self.log.replayed(run.replies.replayed)
        self.log.add(id, record)
        return record

    def close(self, hurry: bool = False, give_up: Callable[[], bool] = bool) -> None:
        """No new call starts. Those in flight are paid for, so their replies are awaited."""
        grace = GRACE_SECONDS if hurry else None
        deadline = time.monotonic() + (grace or math.inf)
        self.models.stopped.set()
        # After a second Ctrl-C the user will not wait; the results are still written.
        with contextlib.suppress(KeyboardInterrupt):
            if self.state:
                self.state.ledger.halt(STOPPED)
                self.state.ledger.drain(grace)
            self.pool.close(lambda: time.monotonic() > deadline or give_up())


def open_session(settings: Settings, write: Callable[[str], None]) -> Session:
    """`write` shows a line to the user at once."""
    adapters, stopped = _adapters(settings), threading.Event()
    settings, lowered = fit_to_descriptors(settings)
    store, ledger = LocalStore(settings.cassettes), open_ledger(settings, adapters)
    log = LocalRunLog(settings, write)
    log.notes.update(settings.notes)
    if lowered:
        log.say(f"spatial: {lowered}")
        log.note(lowered)
    ledger.on_halt(stopped.set)
    session = join_session(settings, store, ledger, log, stopped, RunState(store, ledger, log))
    if not settings.batch:
        return session
    from pytest_spatial.models.batches.batcher import Batcher

    batcher = Batcher(session.models.senders, store, ledger, log.say)
    return replace(session, models=replace(session.models, queue=batcher), batcher=batcher)


def join_session(
    settings: Settings,
    store: Store,
    ledger: Ledger,
    log: RunLog,
    stopped: threading.Event,
    state: RunState | None = None,
) -> Session:
    if not state:  # a worker, whose host may have a limit of its own
        settings, _ = fit_to_descriptors(settings)
    adapters = _adapters(settings)
    models = Models(
        {name: Sender(adapter, stopped) for name, adapter in adapters.items()},
        settings.roles,
        settings.record,
        store,
        ledger,
        cache(log.note),
        stopped,
        _RECORD if settings.models else _NAME_A_MODEL,
        tracks_use=bool(settings.stale),
        specs=settings.specs,
        observed=cache(log.observed),
        prices=counted_prices(settings, adapters),
        absent=settings.functions.keys(),
    )
    return Session(settings, models, log, Pool(settings.concurrency, stopped), state)


def _adapters(settings: Settings) -> dict[str, Adapter]:
    adapters = {
        label: adapter_for(
            spec.name,
            spec.params,
            spec.base_url,
            settings.function_timeout if spec.provider == "python" else settings.timeout,
            settings.functions.get(spec.name),
            api=spec.api,
            stream=spec.stream,
            key_env=spec.key_env,
        )
        for label, spec in settings.specs.items()
    }
    for label, adapter in adapters.items() if settings.horizon else ():
        adapter.afforded = afforded(settings, label)
    return adapters
