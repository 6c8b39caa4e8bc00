import errno

import filelock

from pytest_spatial.models.cassettes import claims


def test_a_claim_has_one_holder_and_leaves_no_file(tmp_path):
    path = str(tmp_path / "call.claim")
    held = claims.take(path)
    assert held is not None
    assert claims.take(path) is None
    claims.give_up(path, held)
    claims.give_up(path, claims.take(path))
    assert not [*tmp_path.iterdir()]


def test_a_claim_on_a_file_that_was_given_up_meanwhile_is_none(tmp_path, monkeypatch):
    path, lock = str(tmp_path / "call.claim"), filelock.lock_descriptor
    held = claims.take(path)

    def late(descriptor, blocking):
        claims.give_up(path, held)
        return lock(descriptor, blocking=blocking)

    monkeypatch.setattr(filelock, "lock_descriptor", late)
    assert claims.take(path) is None


def test_a_file_system_without_locks_stops_no_call(tmp_path, monkeypatch):
    def unsupported(descriptor, blocking):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(filelock, "lock_descriptor", unsupported)
    path = str(tmp_path / "call.claim")
    claims.give_up(path, claims.take(path))
    assert not [*tmp_path.iterdir()]
