"""Keeps Python's cycle collector from scanning a large run's records again and again."""

import atexit
import contextlib
import gc
from collections.abc import Iterator

_LARGE_RUN = 500  # cases
_THRESHOLD = 10_000  # new objects between two collections


@contextlib.contextmanager
def fewer_collections(cases: int) -> Iterator[None]:
    before = gc.get_threshold()
    if cases >= _LARGE_RUN and 0 < before[0] < _THRESHOLD:
        atexit.register(gc.freeze)  # the exit would scan and free all that is still in use
        gc.set_threshold(_THRESHOLD, *before[1:])
    try:
        yield
    finally:
        gc.set_threshold(*before)
