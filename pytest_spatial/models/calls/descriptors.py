"""Fits the calls in flight to the files and sockets that the process may hold open.

A process that has none left can still receive the replies that it paid for, but cannot store them.
"""

import contextlib
import os
import sys

_SPARE = 48  # for imports, solvers, subprocesses and the results
_TO_STORE = 3  # a call's claim, its cassette and that one's lock


def threads_allowed(wanted: int, servers: int) -> tuple[int, int | None]:
    """How many threads may make calls, and the limit on open files if that is why it is fewer.

    Each thread keeps a connection to each of `servers`. The soft limit is raised as far as needed.
    """
    if sys.platform == "win32":  # sockets do not count against a limit there
        return wanted, None
    import resource

    each, taken = servers + _TO_STORE, _open_now() + _SPARE
    needed = taken + wanted * each
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY or soft >= needed:
        return wanted, None
    raised = needed if hard == resource.RLIM_INFINITY else min(needed, hard)
    # macOS reports no hard limit, and refuses what is over the kernel's.
    with contextlib.suppress(OSError, ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (raised, hard))
        soft = raised
    return (wanted, None) if soft >= needed else (max(1, (soft - taken) // each), soft)


def _open_now() -> int:
    try:
        return len(os.listdir("/dev/fd"))
    except OSError:
        return 0
