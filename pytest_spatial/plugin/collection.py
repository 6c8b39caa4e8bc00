"""Turns each marked test into its cases."""

import contextlib
from collections.abc import Generator, Iterator

import pytest

from pytest_spatial.core.benchmark import Benchmark
from pytest_spatial.core.case import Case
from pytest_spatial.core.errors import BadInput
from pytest_spatial.core.text import printable
from pytest_spatial.engine.drivers.batch import in_batches
from pytest_spatial.engine.plan.forecast import open_run
from pytest_spatial.engine.run.process import fewer_collections
from pytest_spatial.engine.run.session import Session
from pytest_spatial.engine.selection.choosing import Chooser
from pytest_spatial.plugin.internals import definitions, override, will_skip

FIXTURE = "_spatial_job"
SEARCH = pytest.StashKey[Case]()  # on a search for a horizon: the case that it starts from
_NOTHING = object()  # the one parameter of a test that has no case to run


def case_of(item: pytest.Item) -> Case | None:
    case = _parameter(item)
    return case if isinstance(case, Case) else None


def _parameter(item: pytest.Item) -> object:
    callspec = getattr(item, "callspec", None)
    return callspec.params.get(FIXTURE) if callspec else None


@contextlib.contextmanager
def usage_errors() -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        raise pytest.UsageError(printable(str(error))) from None


class Collector:
    def __init__(self, session: Session) -> None:
        self._session, self._chooser = session, Chooser(session)
        self._cases: list[Case] = []
        # Raised here, it would be a collection error with a traceback, not a usage error.
        self._error: BadInput | None = None

    def parametrize(self, metafunc: pytest.Metafunc, marker: pytest.Mark) -> None:
        cases: list[Case] = []
        try:
            benchmark = next(iter((*marker.args, *marker.kwargs.values())), None)
            if not isinstance(benchmark, Benchmark):
                raise BadInput(f"{metafunc.definition.nodeid}: mark.spatial takes a Benchmark")
            cases = self._chooser.cases(benchmark, bool(override(definitions(metafunc), "llm")))
        except BadInput as error:
            self._error = self._error or error
        if FIXTURE not in metafunc.fixturenames:
            metafunc.fixturenames.append(FIXTURE)
        ids = [case.id for case in cases] or ["none"]
        metafunc.parametrize(FIXTURE, cases or [_NOTHING], ids=ids, indirect=True)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, session: pytest.Session, items: list[pytest.Item]
    ) -> Generator[None, None, None]:
        if not self._chooser.benchmarks and not self._error:
            return (yield)
        with usage_errors():
            if not session.testsfailed:  # a module that failed to load may hold the missing name
                self._chooser.check()
            if self._error:
                raise self._error
        items[:] = [item for item in items if _parameter(item) is not _NOTHING]
        yield
        ours = [(i, case) for i in items if (case := case_of(i) or i.stash.get(SEARCH, None))]
        with usage_errors():
            kept = self._chooser.select([(item.name, case) for item, case in ours])
        self._cases = [ours[at][1] for at in sorted(kept)]
        if others := {item: None for at, (item, _) in enumerate(ours) if at not in kept}:
            session.config.hook.pytest_deselected(items=list(others))
            items[:] = [item for item in items if item not in others]
        return None

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if self._session.settings.plan or not (
            session.config.option.collectonly or session.testsfailed
        ):
            with usage_errors():
                if plan := open_run(self._session, self._cases):
                    self._session.log.say(f"\n{plan}")
                    session.items[:] = []

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        """With --spatial-batch, the rounds come first, and the tests find their calls recorded."""
        if only_lists(session.config) or session.testsfailed or not session.items:
            return (yield)
        foreseen = filter(None, map(_foreseen, session.items))
        with in_batches(self._session, foreseen), fewer_collections(len(self._cases)):
            return (yield)


def only_lists(config: pytest.Config) -> bool:
    return any(map(config.getoption, ("collectonly", "setuponly", "setupplan")))


def _foreseen(item: pytest.Item) -> Case | None:
    """A test's case, if its calls are those of that case's strategy, or its search."""
    found = definitions(item)
    own = any(override(found, name) for name in ("problem", "llm", "strategy", "answer"))
    plain = "answer" in found and not (own or will_skip(item))
    return (case_of(item) if plain else None) or item.stash.get(SEARCH, None)
