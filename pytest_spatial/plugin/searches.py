"""Where the engine searches for problems, each test's cases become one test for each search."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pytest

from pytest_spatial.core.case import Case
from pytest_spatial.core.errors import IN_A_BATCH
from pytest_spatial.core.text import printable
from pytest_spatial.engine.run.session import Session
from pytest_spatial.plugin.collection import SEARCH, case_of
from pytest_spatial.plugin.internals import definitions, override, will_skip
from pytest_spatial.plugin.jobs import NO_DEMO
from pytest_spatial.plugin.outcomes import HALTED, SEE_TABLE, command_line_id
from pytest_spatial.results.text.explain import explain_hunt

Search = Callable[[pytest.FixtureRequest, Case, dict[str, Any]], None]  # takes the user's fixtures


class Hunts:
    def __init__(self, session: Session) -> None:
        self._session = session

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        from pytest_spatial.engine.drivers.hunt import hunts

        cases = [(item.nodeid.partition("[")[0], case) for item in items if (case := case_of(item))]
        names = hunts(cases, self._session.settings)
        items[:] = [
            _search_item(item, case, names[case], self._hunt) if case else item
            for item in items
            if not (case := case_of(item)) or case in names
        ]

    def _hunt(self, request: pytest.FixtureRequest, case: Case, own: dict[str, Any]) -> None:
        from pytest_spatial.engine.drivers.hunt import hunt

        session = self._session
        if "llm" not in own and case.uses_model and not session.settings.models:
            pytest.skip(NO_DEMO)
        found = hunt(session, case, command_line_id(request.node, session.settings.start), own)
        _fail_on(found["error"], request, session)
        if "case" in found and session.settings.strict:
            pytest.fail(printable(explain_hunt(found)), pytrace=False)
        if "case" in found:
            so_far = " so far" * found["spent"]
            pytest.xfail(printable(f"smallest failure{so_far}: {found['case']['why']}"))


class Horizons:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._shareable: set[pytest.Item] = set()  # they need no fixture of the user's
        self._errors: dict[Case, str | None] = {}

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        for at, like in enumerate(items):
            if (start := case_of(like)) and start.benchmark.axis:
                others = {n: v for n, v in start.level.items() if n != start.benchmark.axis.level}
                label = replace(start, level=others).id.rsplit("-", 2)[0]
                item = items[at] = _search_item(like, start, f"horizon-{label}", self._search)
                if not will_skip(item):
                    item.stash[SEARCH] = start
                    self._shareable |= set() if _own_fixtures(like) else {item}

    def _search(self, request: pytest.FixtureRequest, start: Case, own: dict[str, Any]) -> None:
        from pytest_spatial.engine.drivers.horizon import find_horizons

        session = self._session
        if session.state and not own and not self._errors:  # a worker knows only its own
            items = (item for item in request.session.items if item in self._shareable)
            self._errors = find_horizons(session, {i.stash[SEARCH]: self._ids(i) for i in items})
        errors = self._errors
        if start not in errors:
            errors = find_horizons(session, {start: self._ids(request.node)}, own)
        _fail_on(errors[start], request, session)

    def _ids(self, item: pytest.Item) -> Callable[[Case], str]:
        test = command_line_id(item, self._session.settings.start).partition("[horizon-")[0]
        return lambda case: f"{test}[{case.id}]"


def _own_fixtures(like: pytest.Item) -> list[str]:
    return [name for name in ("llm", "strategy") if override(definitions(like), name)]


def _search_item(like: pytest.Item, case: Case, label: str, run: Search) -> pytest.Item:
    own = _own_fixtures(like)

    def search(request: pytest.FixtureRequest) -> None:
        run(request, case, {name: request.getfixturevalue(name) for name in own})

    name = f"{like.name.partition('[')[0]}[{label}]"
    item = pytest.Function.from_parent(like.getparent(pytest.Module), name=name, callobj=search)
    item.own_markers += [mark for mark in like.iter_markers() if mark.name.startswith("skip")]
    return item


def _fail_on(error: str | None, request: pytest.FixtureRequest, session: Session) -> None:
    if error == IN_A_BATCH:
        pytest.skip(error)
    if error and session.models.stopped.is_set():
        request.session.shouldfail = HALTED
        pytest.fail(SEE_TABLE, pytrace=False)
    if error:
        pytest.fail(printable(error), pytrace=False)
