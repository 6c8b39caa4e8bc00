"""The lock on a call in flight. The system frees that of a run which is killed.

It is taken on a bare descriptor, since a `FileLock` costs as much CPU as the call's request.
"""

import contextlib
import errno
import os

_FLAGS = os.O_RDWR | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0)


def take(path: str) -> int | None:
    """The descriptor that holds the lock, or None while another has it."""
    from filelock import lock_descriptor

    descriptor = os.open(path, _FLAGS, 0o666)
    try:
        # A file with no name is one that its holder has just given up.
        if lock_descriptor(descriptor, blocking=False) and os.fstat(descriptor).st_nlink:
            return descriptor
    except OSError as error:
        if error.errno == errno.ENOSYS:  # some clusters' file systems have no locks
            return descriptor
        os.close(descriptor)
        raise
    os.close(descriptor)
    return None


def give_up(path: str, descriptor: int) -> None:
    with contextlib.suppress(OSError):
        os.unlink(path)
    os.close(descriptor)
