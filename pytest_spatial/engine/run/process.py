"""What a run changes in its process, and puts back."""

import contextlib
import gc
import sys
from collections.abc import Iterator

_LARGE_RUN = 500  # cases
_THRESHOLD = 10_000  # new objects between two collections


@contextlib.contextmanager
def fewer_collections(cases: int) -> Iterator[None]:
    """Keeps the cycle collector from scanning a large run's records again and again."""
    before = gc.get_threshold()
    if cases >= _LARGE_RUN and 0 < before[0] < _THRESHOLD:
        gc.set_threshold(_THRESHOLD, *before[1:])
    try:
        yield
    finally:
        gc.set_threshold(*before)


@contextlib.contextmanager
def same_file_limit() -> Iterator[None]:
    """A session raises the limit on open files as far as its calls need."""
    with contextlib.ExitStack() as stack:
        if sys.platform != "win32":
            import resource

            kind = resource.RLIMIT_NOFILE
            stack.callback(resource.setrlimit, kind, resource.getrlimit(kind))
        yield
