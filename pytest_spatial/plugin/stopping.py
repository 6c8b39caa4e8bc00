"""Ends a run without losing a reply: after its last case, `-x`, Ctrl-C or SIGTERM."""

import signal
import threading
from typing import Any

import pytest

from pytest_spatial.core.errors import STOPPED
from pytest_spatial.engine.run.session import Session


class Stopper:
    def __init__(self, session: Session, config: pytest.Config, orphaned: threading.Event) -> None:
        self._session, self._orphaned = session, orphaned
        self._failures_left = config.getoption("maxfail") or -1
        self._interrupted = False
        self._previous: Any = None
        on_main = threading.current_thread() is threading.main_thread()
        if on_main and signal.getsignal(signal.SIGTERM) is signal.SIG_DFL:
            self._previous = signal.signal(signal.SIGTERM, signal.default_int_handler)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        # At once, since pytest's own stop comes only after the failed test is torn down.
        self._failures_left -= report.failed
        if report.failed and not self._failures_left:
            self._session.models.ledger.halt(STOPPED)

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        # pytest and xdist raise subclasses to stop a run for reasons of their own.
        self._interrupted = excinfo.type is KeyboardInterrupt
        if self._interrupted:
            self._session.models.ledger.halt(STOPPED)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        self._session.close(self._interrupted, self._orphaned.is_set)

    def pytest_unconfigure(self) -> None:
        if self._previous is not None:
            signal.signal(signal.SIGTERM, self._previous)
