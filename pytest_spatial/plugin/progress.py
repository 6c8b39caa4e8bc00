"""A status line under pytest's own progress, on a terminal: cases, spending and time left."""

import contextlib
import os
import threading
import time
from collections.abc import Generator, Iterator
from datetime import timedelta
from typing import TextIO

import pytest

from pytest_spatial.plugin.run import Run

# Make sure of a line below, write there, and put the cursor back where pytest left it.
_DRAW = "\x1bD\x1bM\x1b7\x1bD\r{}\x1b[K\x1b8"
_ERASE = "\x1b[J"


class Progress:
    _out: TextIO

    def __init__(self, run: Run) -> None:
        self._run = run
        self._lock = threading.Lock()
        self._over = threading.Event()
        self._drawn = False
        self._done = 0
        self._first_live: tuple[float, int] | None = None  # when, and how many cases were done

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        if not os.isatty(1):  # an editor's console that only claims to be a terminal
            return (yield)
        # A copy, since pytest points the standard output at its capture while a case waits.
        with open(os.dup(1), "w") as self._out:
            threading.Thread(target=self._tick, daemon=True).start()
            try:
                return (yield)
            finally:
                with self._lock:
                    self._over.set()
                    self._erase()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_logstart(self) -> Generator[None, None, None]:
        with self._out_of_the_way():
            return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> Generator[None, None, None]:
        with self._out_of_the_way():
            self._done += hasattr(report, "spatial")
            return (yield)

    @contextlib.contextmanager
    def _out_of_the_way(self) -> Iterator[None]:
        """While pytest writes. The line comes back at once, or quick cases would hide it."""
        with self._lock:
            was_drawn = self._drawn
            self._erase()
            yield
            if was_drawn:
                self._draw()

    def _tick(self) -> None:
        while not self._over.wait(0.25):
            with self._lock:
                self._draw()

    def _draw(self) -> None:
        if (status := self._status()) and not self._over.is_set():
            width = (os.get_terminal_size(self._out.fileno()).columns or 80) - 1
            print(_DRAW.format(status[:width]), end="", file=self._out, flush=True)
            self._drawn = True

    def _erase(self) -> None:
        if self._drawn:
            print(_ERASE, end="", file=self._out, flush=True)
            self._drawn = False

    def _status(self) -> str | None:
        ledger, total = self._run.models.ledger, self._run.board.selected
        if not total or not (ledger.in_flight or ledger.live_calls):
            return None
        # Replayed cases are no guide to the pace, so it is taken from the first live call on.
        began, before = self._first_live = self._first_live or (time.monotonic(), self._done)
        parts = [
            f"{self._done:,}/{total:,} cases",
            f"{ledger.live_calls:,} calls ({ledger.in_flight} in flight)",
            f"{ledger.spent['tokens']:,.0f} tokens",
        ]
        if ledger.spent["dollars"]:
            parts.append(f"${ledger.spent['dollars']:,.2f}")
        if self._done > before:
            left = (time.monotonic() - began) / (self._done - before) * max(0, total - self._done)
            parts.append(f"{timedelta(seconds=round(left))} left")
        return ", ".join(parts)
