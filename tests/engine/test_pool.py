import threading

import pytest

from pytest_spatial.core.errors import Halt
from pytest_spatial.engine.run.pool import Pool
from pytest_spatial.models.spending.ledger import LocalLedger


def test_work_overlaps_and_the_window_bounds_what_is_taken():
    pool, together, taken = Pool(4, threading.Event()), threading.Barrier(4), []
    works = (taken.append(n) or (lambda n=n: (together.wait(30), n)[1]) for n in range(16))
    results = pool.each(works, window=4)
    first = next(results)
    assert len(taken) == 4
    assert sorted([first, *results]) == list(range(16))
    pool.close(bool)


def test_nothing_starts_once_the_run_is_stopped():
    pool = Pool(1, stopped := threading.Event())
    assert list(pool.each([stopped.set, pytest.fail, pytest.fail], window=2)) == [None]
    assert isinstance(pool.submit(pytest.fail).exception(), Halt)
    pool.close(bool)


def test_the_ledger_hands_a_freed_slot_on_until_the_budget_is_spent():
    ledger, answers = LocalLedger(2, {"calls": 3}), []
    for _ in range(4):
        ledger.request({"model": "m"}, 0, answers.append)
    assert answers == [0, 1]
    for ticket in range(3):
        ledger.settle(ticket, True, {"prompt": 1, "completion": 1}, True)
    assert answers[:3] == [0, 1, 2]
    assert "the budget of 3 calls is spent" in answers[3]


def test_an_earlier_case_gets_the_next_slot():
    ledger, served = LocalLedger(1), []
    for place in (5, 9, 2, 7):
        ledger.request({"model": "m"}, place, lambda ticket, place=place: served.append(place))
    for ticket in range(3):
        ledger.settle(ticket, False, None, False)
    assert served == [5, 2, 7, 9]
