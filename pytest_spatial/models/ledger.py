"""The run's count of live calls, and its limit on those in flight.

There is one ledger, however many workers there are.
"""

import queue
import threading
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

Grant = Callable[[str | None], None]


class Ledger:
    def __init__(self, concurrency: int) -> None:
        self.live_calls = 0
        self.live_tokens = 0
        self.in_flight = 0
        self.halted: str | None = None  # why the run cannot go on
        self._concurrency = concurrency
        self._waiting: deque[Grant] = deque()
        self._listeners: list[Callable[[], None]] = []
        self._lock = threading.Condition()

    def admit(self) -> str | None:
        """Waits for a slot, which `settle` frees. Gives the reason if no call may be made."""
        answer: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self.request(answer.put)
        return answer.get()

    def request(self, grant: Grant) -> None:
        """`admit` without waiting: `grant` is called with its result."""
        with self._lock:
            self._waiting.append(grant)
        self._serve()

    def settle(self, paid: Sequence[Any] | None) -> None:
        """`paid` is the model and its prompt and completion tokens, or None if no reply came."""
        with self._lock:
            self.in_flight -= 1
            if paid:
                self.live_calls += 1
                self.live_tokens += paid[1] + paid[2]
            self._lock.notify_all()
        self._serve()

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
                refusal = self.halted
                if not self._waiting or (not refusal and self.in_flight >= self._concurrency):
                    return
                self.in_flight += not refusal
                grant = self._waiting.popleft()
            grant(refusal)
