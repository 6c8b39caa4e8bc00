"""Tells the engine's scheduler which of the coming tests it may start ahead."""

import contextlib
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import pytest

from pytest_spatial.core.case import Case
from pytest_spatial.engine.drivers.grid import Scheduler
from pytest_spatial.engine.run.session import Session
from pytest_spatial.plugin.collection import FIXTURE, case_of
from pytest_spatial.plugin.internals import definitions, override, will_skip
from pytest_spatial.plugin.jobs import Job, lacks_model

Overrides = dict[str, Any]


class LookAhead:
    def __init__(self, session: Session, config: pytest.Config) -> None:
        self._session = session
        self.scheduler = Scheduler(session, careful=bool(config.getoption("maxfail")))
        self._will_skip = cache(will_skip)
        self._position = 0
        self._worker_queue: Callable[[int], list[pytest.Item]] | None = None

    def solve(self, job: Job, problem: Any, values: Overrides) -> None:
        """`values` are this test's `llm` and `strategy`."""
        own = _overrides(job.item, values)
        if own is None:
            job.run.solve_ahead(problem, **values)
        else:
            upcoming = partial(self._upcoming, job.item, bool(own))
            self.scheduler.do(job.run, lambda run: run.solve_ahead(**own), upcoming, bool(own))

    def _upcoming(
        self, item: pytest.Item, shares_fixtures: bool, size: int
    ) -> Iterator[tuple[pytest.Item, Case]]:
        for other in self._queue(item, size):
            case = None if other in self.scheduler.started else case_of(other)
            if not case or (lacks_model(case) and not shares_fixtures) or self._will_skip(other):
                continue
            if _alike(item, other, shares_fixtures):
                yield other, case

    def _queue(self, item: pytest.Item, size: int) -> list[pytest.Item]:
        if not self._session.state:
            from pytest_spatial.plugin.xdist.scheduler import worker_queue

            self._worker_queue = self._worker_queue or worker_queue(item.session)
            return self._worker_queue(size)
        items = item.session.items
        with contextlib.suppress(ValueError):
            self._position = items.index(item, self._position)
        return items[self._position + 1 : self._position + 1 + size]


def _overrides(item: pytest.Item, values: Overrides) -> Overrides | None:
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


def _alike(item: pytest.Item, other: pytest.Item, shares_fixtures: bool) -> bool:
    """Whether `other` needs only fixtures that `item` has. Another might skip it or change it."""
    ours, theirs = definitions(item), definitions(other)
    if "answer" not in theirs or (shares_fixtures and item.parent is not other.parent):
        return False
    if any(name not in ours or ours[name][-1] is not found[-1] for name, found in theirs.items()):
        return False
    mine, others = (getattr(each, "callspec").params for each in (item, other))  # noqa: B009
    return all(mine.get(name) is value for name, value in others.items() if name != FIXTURE)
