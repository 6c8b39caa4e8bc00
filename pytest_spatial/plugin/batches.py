"""Runs the rounds of batches before the first test, which then finds its calls recorded."""

from collections.abc import Generator

import pytest

from pytest_spatial.engine.drivers.batch import in_batches
from pytest_spatial.engine.run.session import Session
from pytest_spatial.plugin.collection import SEARCH, case_of
from pytest_spatial.plugin.internals import definitions, override, will_skip

_FIXTURES = ("problem", "llm", "strategy", "answer")


class Batches:
    def __init__(self, session: Session) -> None:
        self._session = session

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        listing = any(map(session.config.getoption, ("collectonly", "setuponly", "setupplan")))
        if listing or session.testsfailed or not session.items:
            return (yield)
        cases = (
            case_of(item) if _is_plain(item) else item.stash.get(SEARCH, None)
            for item in session.items
        )
        with in_batches(self._session, list(filter(None, cases))):
            return (yield)


def _is_plain(item: pytest.Item) -> bool:
    """Whether its calls are those of its case's strategy, and so can be foreseen."""
    if not case_of(item) or will_skip(item):
        return False
    found = definitions(item)
    return "answer" in found and not any(override(found, name) for name in _FIXTURES)
