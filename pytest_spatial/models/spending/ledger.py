"""The run's spending, and its limits on calls in flight and in all.

There is one ledger, however many workers there are.
"""

import heapq
import itertools
import queue
import threading
from collections.abc import Callable, Mapping
from typing import Any, Protocol

from pytest_spatial.models.spending.account import Account, Cost, Quote
from pytest_spatial.models.spending.prices import Price
from pytest_spatial.models.spending.usage import Usage

Fields = Mapping[str, Any]  # of a dataclass
Grant = Callable[[int | str], None]
RESUMES = "The same command resumes, and pays only for what is left"


class Ledger(Protocol):
    """What a case needs of it. Arguments and results are plain data, so they can cross hosts."""

    def admit(self, quote: Fields, place: int) -> int | str: ...
    def settle(self, ticket: int, billed: bool, usage: Fields | None, answered: bool) -> None: ...
    def halt(self, reason: str) -> None: ...


class LocalLedger:
    def __init__(
        self, concurrency: int, budget: Mapping[str, float] = {}, prices: Mapping[str, Price] = {}
    ) -> None:
        """Dollars are counted for the labels in `prices`."""
        self.in_flight = 0
        self.halted: str | None = None  # why the run cannot go on
        self.held_back: str | None = None  # the cap that keeps calls out of the batches
        self._concurrency, self._account = concurrency, Account(budget, prices)
        self._waiting: list[tuple[int, int, Quote, Grant]] = []  # a heap
        self._arrivals = itertools.count()
        self._listeners: list[Callable[[], None]] = []
        self._lock = threading.Condition()

    @property
    def spent(self) -> Mapping[str, float]:
        return self._account.spent

    @property
    def live_calls(self) -> int:
        """The requests that may have been billed, whether or not a reply came."""
        return int(self.spent["calls"])

    def statement(self) -> dict[str, dict[str, Any]]:
        with self._lock:
            return self._account.statement()

    def notes(self) -> list[str]:
        with self._lock:
            return [
                f"The price list has no {tier} tier for {label}, so it is counted at the standard "
                "price. Give the model a price= of its own."
                for label, tier in self._account.unlisted_tiers()
            ]

    def admit(self, quote: Fields, place: int) -> int | str:
        """Gives the ticket that `settle` takes, or why no request may be made.

        Waits for a slot, and the lowest `place` is served first.
        """
        answer: queue.SimpleQueue[int | str] = queue.SimpleQueue()
        self.request(quote, place, answer.put)
        return answer.get()

    def request(self, quote: Fields, place: int, grant: Grant) -> None:
        """`admit` without waiting: `grant` is called with its result."""
        with self._lock:
            heapq.heappush(self._waiting, (place, next(self._arrivals), Quote(**quote), grant))
        self._serve()

    def settle(self, ticket: int, billed: bool, usage: Fields | None, answered: bool) -> None:
        with self._lock:
            self.in_flight -= 1
            self._lock.notify_all()
            if billed:
                self._account.book(ticket, Usage(**usage) if usage else None, answered)
            else:
                self._account.release(ticket)
        self._serve()

    def commit(self, quote: Quote, is_sent: bool = False) -> Cost | None:
        """For a call of a batch: what `collect` takes, or None if a cap holds it back."""
        with self._lock:
            if not is_sent and (spent := self._account.exhausted()):
                self.held_back = spent
                return None
            return self._account.commit(quote)

    def settled(self) -> dict[str, float]:
        with self._lock:
            return self._account.settled()

    def carry(self, settled: Mapping[str, float]) -> None:
        with self._lock:
            self._account.carry(settled)

    def collect(
        self, quote: Quote, committed: Cost | None, usage: Usage | None, answered: bool
    ) -> None:
        with self._lock:
            self._account.collect(quote, committed, usage, answered)

    def halt(self, reason: str) -> None:
        with self._lock:
            self.halted = self.halted or reason
            listeners, self._listeners = self._listeners, []
        for listener in listeners:
            listener()
        self._serve()

    def on_halt(self, listener: Callable[[], None]) -> None:
        with self._lock:
            self._listeners.append(listener)

    def drain(self, seconds: float | None) -> None:
        """Waits for the calls in flight."""
        with self._lock:
            self._lock.wait_for(lambda: not self.in_flight, seconds)

    def _serve(self) -> None:
        while True:
            with self._lock:
                if not self._waiting or (self.in_flight >= self._concurrency and not self.halted):
                    return
                if not self.halted and (spent := self._account.exhausted()):
                    if self.in_flight:  # they may fail, or cost less than was reserved
                        return
                    break
                _, _, quote, grant = heapq.heappop(self._waiting)
                self.in_flight += not self.halted
                answer = self.halted or self._account.reserve(quote)
            grant(answer)
        self.halt(f"{spent}. {RESUMES}")
