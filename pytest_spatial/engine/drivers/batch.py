"""`--spatial-batch`: rounds of batches fill the cassettes, and the run then replays them."""

import contextlib
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from pytest_spatial.core.case import Case
from pytest_spatial.core.errors import CallError, Halt
from pytest_spatial.core.text import count
from pytest_spatial.core.values import digest
from pytest_spatial.engine.case.lifecycle import run_case
from pytest_spatial.engine.run.session import WINDOW, Session
from pytest_spatial.models.cassettes.cassette import Cassette

if TYPE_CHECKING:
    from pytest_spatial.models.batches.batcher import Batcher

FIRST_PAUSE, LONGEST_PAUSE = 0.2, 60.0  # seconds between looks at the batches
_UNSTEADY = (
    "{} asks something else each time that it is run, so its batches would never end. Make its "
    "prompts depend only on the problem, the replies and `rng`, or leave out --spatial-batch"
)


@contextlib.contextmanager
def in_batches(session: Session, cases: Iterable[Case]) -> Iterator[None]:
    """Held round the run. It first goes round until all is recorded, or the wait is over."""
    if not (batcher := session.batcher):
        yield
        return
    asking = [case for case in cases if case.uses_model]
    batcher.job = digest([session.settings.shard, {case.benchmark.name for case in asking}])
    fault = _fault_of(_rounds, session, batcher, asking)
    yield  # after a fault too, so that what is paid for is scored
    if fault := fault or _fault_of(_send_unforeseen, session, batcher):
        session.models.ledger.halt(fault)


def _fault_of(step: Callable[..., None], *arguments: Any) -> str | None:
    try:
        step(*arguments)
    except CallError as error:
        return str(error)
    return None


def _send_unforeseen(session: Session, batcher: "Batcher") -> None:
    """Calls that a test makes by itself show only when it runs. The next run collects them."""
    if batcher.wanted() and not session.models.stopped.is_set():
        with batcher.alone():
            batcher.submit()


def _rounds(session: Session, batcher: "Batcher", cases: Sequence[Case]) -> None:
    deadline = time.monotonic() + session.settings.batch_wait
    groups = [cases] if session.settings.horizon_budget and cases else [[case] for case in cases]
    unfinished = [_Progress(session, group) for group in groups]
    pause = FIRST_PAUSE
    while True:
        with batcher.alone():
            if batcher.collect():
                batcher.forget_wanted()
                works = (progress.advance for progress in unfinished)
                window = session.settings.concurrency * WINDOW
                unfinished = list(filter(None, session.pool.each(works, window)))
                pause = FIRST_PAUSE
            if session.models.stopped.is_set() or not unfinished:
                return
            if unsteady := next((p for p in unfinished if p.is_unsteady), None):
                raise Halt(_UNSTEADY.format(unsteady.cases[0].id))
            batcher.submit()
            awaited = batcher.awaited()
        if awaited and time.monotonic() >= deadline:
            return
        if awaited and pause > LONGEST_PAUSE / 10:
            calls = count(sum(len(batch.items) for batch in awaited), "call")
            session.log.say(f"spatial batch: waiting for {calls}; Ctrl-C loses nothing")
        session.models.stopped.wait(min(pause, deadline - time.monotonic()) if awaited else pause)
        pause = min(LONGEST_PAUSE, pause * 1.5)


@dataclass
class _Progress:
    """Of one case, or of the searches for a horizon that start from some and share a budget."""

    session: Session
    cases: Sequence[Case]
    is_unsteady: bool = False
    _asked: dict[str, set[int]] = field(default_factory=dict)  # by case, in its last round

    def advance(self) -> "_Progress | None":
        """Runs it as far as its recordings go. None if that is to its end."""
        cassettes: dict[Case, Cassette] = {}

        def source(case: Case, problem: Any) -> Cassette:
            cassettes[case] = self.session.cassette(case, problem)
            return cassettes[case]

        if self.session.settings.searches:
            from pytest_spatial.engine.drivers.horizon import follow

            follow(self.session, self.cases, lambda c: run_case(self.session.begin(c, source), ""))
        else:
            with contextlib.suppress(Exception):  # a generator's bug, which the run itself shows
                self.session.begin(self.cases[0], source).make_calls()
        waiting = {case.id: each for case, each in cassettes.items() if each.queued}
        for id, cassette in waiting.items():
            self.is_unsteady |= self._asked.get(id, cassette.asked).isdisjoint(cassette.asked)
            self._asked[id] = cassette.queued
        return self if waiting else None
