import pytest

from tests.support import guard


def test_the_guard_refuses_all_but_loopback():
    """The hook is called directly, so no socket is opened."""
    guard.check("socket.connect", (None, ("127.0.0.1", 1)))
    guard.check("socket.getaddrinfo", ("localhost", 1))
    with pytest.raises(RuntimeError, match="loopback only"):
        guard.check("socket.getaddrinfo", ("example.invalid", 1))
