"""The threads on which cases wait for their replies."""

import itertools
import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import Any, TypeVar

from pytest_spatial.core.errors import STOPPED, Halt
from pytest_spatial.models.spending.meter import PLACE

T = TypeVar("T")


def threads_for(concurrency: int) -> int:
    """Spare threads have their calls ready, so a slot is not idle while a reply is read."""
    return concurrency * 5 // 4


class Pool:
    """Its threads are daemons, which unlike an executor's let Ctrl-C end the process."""

    def __init__(self, concurrency: int, stopped: threading.Event) -> None:
        self._limit, self._stopped = threads_for(concurrency), stopped
        self._queue: queue.SimpleQueue[tuple[int, Callable[[], Any], Future[Any]] | None]
        self._queue = queue.SimpleQueue()
        self._threads: list[threading.Thread] = []
        self._places = itertools.count(1)
        self._free = threading.Semaphore(0)

    def submit(self, work: Callable[[], T]) -> Future[T]:
        future: Future[T] = Future()
        self._queue.put((next(self._places), work, future))
        if not self._free.acquire(blocking=False) and len(self._threads) < self._limit:
            thread = threading.Thread(target=self._work, name="spatial", daemon=True)
            thread.start()
            self._threads.append(thread)
        return future

    def each(self, works: Iterable[Callable[[], T]], window: int) -> Iterator[T]:
        """Results as they come, with at most `window` held. None starts once the run stops."""
        done: queue.SimpleQueue[Future[T]] = queue.SimpleQueue()
        waiting, held = iter(works), 0
        while True:
            while held < window and not self._stopped.is_set() and (work := next(waiting, None)):
                self.submit(work).add_done_callback(done.put)
                held += 1
            if not held:
                return
            held -= 1
            if not isinstance((future := done.get()).exception(), Halt):
                yield future.result()

    def close(self, give_up: Callable[[], bool]) -> None:
        """Lets each thread finish its call and its cassette."""
        for _ in self._threads:
            self._queue.put(None)
        for thread in self._threads:
            while thread.is_alive() and not give_up():
                thread.join(0.05)

    def _work(self) -> None:
        while task := self._queue.get():
            place, work, future = task
            PLACE.set(place)
            try:
                if self._stopped.is_set():
                    raise Halt(STOPPED)
                future.set_result(work())
            except BaseException as error:  # a generator's bug, or pytest.skip in a strategy
                future.set_exception(error)
            self._free.release()
