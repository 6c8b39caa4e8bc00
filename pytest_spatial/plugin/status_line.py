"""Keeps the engine's status on a line under pytest's own progress."""

import os
import threading
from collections.abc import Generator
from typing import TextIO

import pytest

from pytest_spatial.engine.run.progress import showing_progress
from pytest_spatial.engine.run.session import RunState

# Make sure of a line below, write there, and put the cursor back where pytest left it.
_DRAW = "\x1bD\x1bM\x1b7\x1bD\r{}\x1b[K\x1b8"
_ERASE = "\x1b[J"


class StatusLine:
    _out: TextIO

    def __init__(self, state: RunState) -> None:
        self._state, self._shown, self._lock = state, "", threading.RLock()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        if not os.isatty(1):  # an editor's console that only claims to be a terminal
            return (yield)
        # A copy, since pytest points the standard output at its capture while a case waits.
        with open(os.dup(1), "w") as self._out:
            try:
                with showing_progress(self._state, self._draw):
                    return (yield)
            finally:
                self._draw("")

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_logreport(self) -> Generator[None, None, None]:
        """While pytest writes. The line comes back at once, or quick cases would hide it."""
        with self._lock:
            status = self._shown
            self._draw("")
            yield
            self._draw(status)

    pytest_runtest_logstart = pytest_runtest_logreport

    def _draw(self, status: str) -> None:
        with self._lock:
            if status or self._shown:
                width = (os.get_terminal_size(self._out.fileno()).columns or 80) - 1
                text = _DRAW.format(status[:width]) if status else _ERASE
                print(text, end="", file=self._out, flush=True)
            self._shown = status
