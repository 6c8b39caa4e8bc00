"""Keeps Python's cycle collector from scanning a large run's records again and again."""

import atexit
import gc
from collections.abc import Generator

import pytest

from pytest_spatial.plugin.collection import selected_cases

_LARGE_RUN = 500  # cases
_THRESHOLD = 10_000  # new objects between two collections


class Garbage:
    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        before = gc.get_threshold()
        if len(selected_cases(session)) < _LARGE_RUN or not 0 < before[0] < _THRESHOLD:
            return (yield)
        # The interpreter's exit would scan and free all that is still in use.
        atexit.register(gc.freeze)
        gc.set_threshold(_THRESHOLD, *before[1:])
        try:
            return (yield)
        finally:
            gc.set_threshold(*before)
