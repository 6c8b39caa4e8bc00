"""All that rests on xdist's private API: its load scheduler and a worker's queue.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import pytest
from xdist.scheduler import LoadScheduling, WorkStealingScheduling

if TYPE_CHECKING:
    from pytest_spatial.engine.run.session import Session


def keep_queues_full(
    scheduler: Any, config: pytest.Config, log: Any, active: Callable[[], Session | None]
) -> Any:
    """A stolen case would be paid for twice. Schedulers that group tests are left alone."""
    session = active()
    stealing = type(scheduler) is WorkStealingScheduling and session and session.settings.models
    if type(scheduler) is LoadScheduling or stealing:
        return _FullQueues(config, log, active)
    return scheduler


class _FullQueues(LoadScheduling):  # type: ignore[misc]
    """xdist gives a worker few tests when they are slow, which leaves it none to start ahead.

    Where no case of ours is collected, this is xdist's own scheduler.
    """

    collection: list[str] | None

    def __init__(
        self, config: pytest.Config, log: Any, active: Callable[[], Session | None]
    ) -> None:
        super().__init__(config, log)
        self._active = active

    @property
    def _depth(self) -> int:
        session = self._active()
        if not (session and session.state and session.state.log.selected):
            return 0
        from pytest_spatial.engine.drivers.grid import window

        return window(session, bool(self.config.getoption("maxfail"))) + 2

    def schedule(self) -> None:
        if not self._depth or self.collection is not None:
            super().schedule()
        elif self._check_nodes_have_same_collection():
            self.collection = next(iter(self.node2collection.values()))
            self.pending[:] = range(len(self.collection or []))
            # Dealt like cards, so that every worker gets its share of the slow strategies.
            dealt = self.pending[: self._depth * len(self.nodes)]
            hands = [dealt[at :: len(self.nodes)] for at in range(len(self.nodes))]
            self.pending[: len(dealt)] = itertools.chain(*hands)
            for node, hand in zip(self.nodes, hands, strict=True):
                self._send_tests(node, len(hand))
            for node in self.nodes:
                self.check_schedule(node)

    def check_schedule(self, node: Any, duration: float = 0) -> None:
        if not self._depth or not self.pending or node.shutting_down:
            super().check_schedule(node, duration)
        else:
            self._send_tests(node, max(0, self._depth - len(self.node2pending[node])))
            if not self.pending:  # a worker holds back its last test until it is told so
                for each in self.nodes:
                    each.shutdown()


def worker_queue(session: pytest.Session) -> Callable[[int], list[pytest.Item]]:
    """A function that gives the next so many items that this worker will run."""
    plugins = session.config.pluginmanager.get_plugins()
    # xdist runs its worker from source text, so the class cannot be imported.
    worker: Any = next(p for p in plugins if type(p).__name__ == "WorkerInteractor")

    def upcoming(limit: int) -> list[pytest.Item]:
        with worker.torun.lock() as waiting:
            indices = [worker.nextitem_index, *itertools.islice(waiting, limit - 1)]
        return [session.items[index] for index in indices if isinstance(index, int)]

    return upcoming
