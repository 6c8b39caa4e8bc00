"""Starts the strategies of the coming cases on threads, while pytest runs tests one by one."""

import contextlib
from collections.abc import Callable
from concurrent.futures import wait
from functools import partial
from typing import Any

import pytest

from pytest_spatial.core.errors import STOPPED, Halt
from pytest_spatial.engine.run.session import WINDOW, Session
from pytest_spatial.plugin.collection import FIXTURE, case_of
from pytest_spatial.plugin.internals import definitions, override, will_skip
from pytest_spatial.plugin.jobs import Job

Upcoming = Callable[[int], list[pytest.Item]]
Overrides = dict[str, Any]
_LONGEST_REPLAY = 0.5  # seconds; a strategy that takes longer is waiting for something


def window(session: Session, config: pytest.Config) -> int:
    """How many cases are started ahead: few, where a failure may end the run."""
    return session.settings.concurrency * (1 if config.getoption("maxfail") else WINDOW)


class LookAhead:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._started: dict[pytest.Item, Job] = {}
        self._passed_over: set[pytest.Item] = set()
        self._busy: set[tuple[str, str]] = set()
        self._live_since_scan = 0
        self._position = 0
        self._replaying = False
        self._worker_queue: Upcoming | None = None

    def take(self, item: pytest.Item) -> Job | None:
        job = self._started.pop(item, None)
        if job:
            self._busy.remove(_recording(job))
        return job

    def solve(self, job: Job, problem: Any, values: Overrides) -> None:
        """`values` are this test's `llm` and `strategy`."""
        overrides = self._overrides(job.item, values)
        if overrides is None or not (job.ahead or _worth_a_thread(job)):
            job.solve(problem, **values)
        elif self._replaying and not job.ahead and not overrides and job.cassette:
            # Replays are quickest without threads, so the look-ahead rests until one misses.
            job.cassette.on_live = lambda: self._scan(job, {})
            job.solve()
            job.cassette.on_live = None
        else:
            self._await(job, overrides)
        self._replaying = bool(job.replayed) and not (job.went_live or _grades_ahead(job))

    def _await(self, job: Job, overrides: Overrides) -> None:
        session, config = self._session, job.item.config
        job.ahead = job.ahead or session.pool.submit(partial(job.solve, **overrides))
        size, waited = window(session, config), 0.0
        # Scanning goes on during the wait, since an xdist worker's queue can grow.
        while not wait([job.ahead], patience := 0.02 if waited < 0.1 else 0.2).done:
            waited += patience
            if not session.state and session.models.stopped.is_set():
                raise Halt(STOPPED)  # the controller waits for calls in flight
            slow = job.went_live or overrides or _grades_ahead(job) or waited > _LONGEST_REPLAY
            if slow and len(self._started) * 8 <= size * 7:
                self._scan(job, overrides)
        self._live_since_scan += job.went_live
        if self._live_since_scan * 8 > size and not config.option.maxfail:
            self._scan(job, overrides)
        job.ahead.result()

    def _overrides(self, item: pytest.Item, values: Overrides) -> Overrides | None:
        """The user's own fixtures that the threads can share, or None if the case runs inline."""
        config, found = item.config, definitions(item)
        if config.getoption("usepdb") or config.getoption("trace") or config.getoption("setuponly"):
            return None
        if override(found, "problem") or override(found, "answer"):
            return None
        own = {name: fixture for name in values if (fixture := override(found, name))}
        if any(fixture.scope == "function" for fixture in own.values()):
            return None
        return {name: values[name] for name in own}

    def _scan(self, current: Job, overrides: Overrides) -> None:
        self._live_since_scan = 0
        for other in self._upcoming(current.item):
            if other in self._started or other in self._passed_over:
                continue
            case = case_of(other)
            job = Job(self._session, other, case)
            if not case or not _worth_a_thread(job) or will_skip(other):
                self._passed_over.add(other)
            elif (
                _alike(current.item, other, bool(overrides))
                and (overrides or not job.lacks_model)
                # Two tests of one case share a recording, so the second waits and replays.
                and _recording(job) not in self._busy
                and _recording(job) != _recording(current)
            ):
                self._started[other] = job
                self._busy.add(_recording(job))
                job.ahead = self._session.pool.submit(partial(job.solve, **overrides))

    def _upcoming(self, item: pytest.Item) -> list[pytest.Item]:
        size = window(self._session, item.config)
        if not self._session.state:
            from pytest_spatial.plugin.xdist.scheduler import worker_queue

            self._worker_queue = self._worker_queue or worker_queue(item.session)
            return self._worker_queue(size)
        items = item.session.items
        with contextlib.suppress(ValueError):
            self._position = items.index(item, self._position)
        return items[self._position + 1 : self._position + 1 + size]


def _worth_a_thread(job: Job) -> bool:
    return bool(job.case and job.case.uses_model) or _grades_ahead(job)


def _grades_ahead(job: Job) -> bool:
    return bool(job.case and job.case.grades_ahead)


def _recording(job: Job) -> tuple[str, str]:
    assert job.case
    return job.case.benchmark.name, job.case.id


def _alike(item: pytest.Item, other: pytest.Item, shares_fixtures: bool) -> bool:
    """Whether `other` needs only fixtures that `item` has. Another might skip it or change it."""
    ours, theirs = definitions(item), definitions(other)
    if "answer" not in theirs or (shares_fixtures and item.parent is not other.parent):
        return False
    if any(name not in ours or ours[name][-1] is not found[-1] for name, found in theirs.items()):
        return False
    mine, others = (getattr(each, "callspec").params for each in (item, other))  # noqa: B009
    return all(mine.get(name) is value for name, value in others.items() if name != FIXTURE)
