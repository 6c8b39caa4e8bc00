"""Takes cases in order, while the coming ones wait for their replies on threads."""

import contextlib
from collections.abc import Callable, Hashable, Iterable, Mapping
from concurrent.futures import Future, wait
from functools import partial

from pytest_spatial.core.case import Case
from pytest_spatial.core.errors import STOPPED, Halt
from pytest_spatial.engine.case.lifecycle import CaseRun
from pytest_spatial.engine.run.session import WINDOW, Session

Work = Callable[[CaseRun], object]
Upcoming = Callable[[int], Iterable[tuple[Hashable, Case]]]  # the next so many, with their keys
_LONGEST_REPLAY = 0.5  # seconds; a case that takes longer is waiting for something


def run_grid(session: Session, cases: Mapping[str, Case]) -> None:
    scheduler, listed = Scheduler(session), list(cases.items())
    ids = {case: id for id, case in listed}

    def work(run: CaseRun) -> None:
        session.finish(run, ids[run.case])

    def after(at: int, size: int) -> list[tuple[str, Case]]:
        return listed[at : at + size]

    with contextlib.suppress(Halt):
        for at, (id, case) in enumerate(listed, 1):
            if session.models.stopped.is_set():
                return
            scheduler.do(scheduler.take(id) or session.begin(case), work, partial(after, at))


def window(session: Session, careful: bool) -> int:
    """How many cases are started ahead: few, where a failure may end the run."""
    return session.settings.concurrency * (1 if careful else WINDOW)


class Scheduler:
    def __init__(self, session: Session, careful: bool = False) -> None:
        self._session, self._careful, self._size = session, careful, window(session, careful)
        self.started: dict[Hashable, CaseRun] = {}  # and not yet taken
        self._futures: dict[CaseRun, Future[object]] = {}
        self._busy: set[tuple[str, str]] = set()
        self._live_since_scan = 0
        self._replaying = False

    def take(self, key: Hashable) -> CaseRun | None:
        run = self.started.pop(key, None)
        if run:
            self._busy.remove(_recording(run.case))
        return run

    def release(self, run: CaseRun) -> None:
        """Closes a run, unless its thread is still to do so."""
        future = self._futures.pop(run, None)
        if not future or future.done():
            run.close()

    def do(self, run: CaseRun, work: Work, upcoming: Upcoming, slow: bool = False) -> None:
        """Does `work` to the run, and to the upcoming cases if that overlaps any waiting."""
        scan = partial(self._scan, run, work, upcoming)
        if run in self._futures or (_waits(run.case) and (slow or not self._replaying)):
            self._await(run, work, scan, slow or run.case.grades_ahead)
        else:
            # Replays are quickest without threads, so none starts until a call is live.
            with run.watched(scan):
                work(run)
        replies = run.replies
        if _waits(run.case):
            self._replaying = bool(replies.replayed) and not replies.went_live
            self._replaying &= not run.case.grades_ahead

    def _await(self, run: CaseRun, work: Work, scan: Callable[[], None], slow: bool) -> None:
        session, waited = self._session, 0.0
        future = self._futures.get(run) or session.pool.submit(partial(work, run))
        self._futures[run] = future
        # Scanning goes on during the wait, since an xdist worker's queue can grow.
        while not wait([future], patience := 0.02 if waited < 0.1 else 0.2).done:
            waited += patience
            if not session.state and session.models.stopped.is_set():
                raise Halt(STOPPED)  # the controller waits for calls in flight
            is_waiting = slow or run.replies.went_live or waited > _LONGEST_REPLAY
            if is_waiting and len(self.started) * 8 <= self._size * 7:
                scan()
        self._live_since_scan += run.replies.went_live
        if self._live_since_scan * 8 > self._size and not self._careful:
            scan()
        self._futures.pop(run).result()

    def _scan(self, current: CaseRun, work: Work, upcoming: Upcoming) -> None:
        self._live_since_scan, own = 0, _recording(current.case)
        for key, case in upcoming(self._size):
            if key in self.started or not _waits(case):
                continue
            # Two tests of one case share a recording, so the second waits and replays.
            if (recording := _recording(case)) != own and recording not in self._busy:
                run = self.started[key] = self._session.begin(case)
                self._busy.add(recording)
                self._futures[run] = self._session.pool.submit(partial(work, run))


def _waits(case: Case) -> bool:
    return case.uses_model or case.grades_ahead


def _recording(case: Case) -> tuple[str, str]:
    return case.benchmark.name, case.id
