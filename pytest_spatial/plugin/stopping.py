"""Ends a run without losing a reply: after its last case, `-x`, Ctrl-C or SIGTERM."""

import contextlib
import math
import signal
import threading
import time
from typing import Any

import pytest

from pytest_spatial.core.errors import STOPPED
from pytest_spatial.plugin.lookahead import LookAhead
from pytest_spatial.plugin.run import Run

GRACE_SECONDS = 2.0  # after Ctrl-C or SIGTERM


class Stopper:
    def __init__(self, run: Run, ahead: LookAhead) -> None:
        self._run, self._ahead = run, ahead
        self._previous: Any = None
        on_main = threading.current_thread() is threading.main_thread()
        if on_main and signal.getsignal(signal.SIGTERM) is signal.SIG_DFL:
            self._previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
        if not run.is_worker:
            run.models.ledger.on_halt(run.models.stopped.set)
        self._failures = 0
        self._interrupted = False

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        # At once, since pytest's own stop comes only after the failed test is torn down.
        self._failures += report.failed
        if self._failures and self._failures == self._run.config.getoption("maxfail"):
            self._run.models.ledger.halt(STOPPED)

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        # pytest and xdist raise subclasses to stop a run for reasons of their own.
        self._interrupted = excinfo.type is KeyboardInterrupt
        if self._interrupted:
            self._run.models.ledger.halt(STOPPED)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        """No new call starts. Those in flight are paid for, so their replies are awaited."""
        run = self._run
        grace = GRACE_SECONDS if self._interrupted else None
        deadline = time.monotonic() + (grace or math.inf)
        run.models.stopped.set()
        # After a second Ctrl-C the user will not wait; the results are still written.
        with contextlib.suppress(KeyboardInterrupt):
            if not run.is_worker:
                run.models.ledger.halt(STOPPED)
                run.models.ledger.drain(grace)
            self._ahead.close(lambda: time.monotonic() > deadline or run.orphaned.is_set())

    def pytest_unconfigure(self) -> None:
        if self._previous is not None:
            signal.signal(signal.SIGTERM, self._previous)
