"""Runs each case, and turns its outcome into what pytest shows."""

import json
import traceback
from collections.abc import Generator
from functools import cache
from pathlib import Path
from typing import Any, Final

import pytest

from pytest_spatial.core.benchmark import MISSED, Record
from pytest_spatial.core.case import Case
from pytest_spatial.core.errors import CallError, Halt, NoAnswer, Pending
from pytest_spatial.core.system.files import relative
from pytest_spatial.engine.run.session import Session
from pytest_spatial.plugin.collection import case_of
from pytest_spatial.plugin.jobs import Job, WrongAnswer
from pytest_spatial.plugin.lookahead import LookAhead
from pytest_spatial.results.text.explain import explain, reason

HALTED = "pytest-spatial stopped the run"
SEE_TABLE = "the run was stopped; the reason is under the table"
_PROPERTIES: Final = ("model", "outcome", "score")


class Runner:
    def __init__(self, session: Session, config: pytest.Config) -> None:
        self._session, self._ahead = session, LookAhead(session, config)
        self._job: Job | None = None
        self._deferred: Exception | None = None  # raised in the test's place
        self._misses: dict[pytest.Item, Record] = {}  # that failed, and so may be rerun

    def begin(self, item: pytest.Item, case: Case | None) -> Job:
        self._job = self._new_job(item, case)
        self._deferred = WrongAnswer() if item in self._misses else None
        return self._job

    def end(self, job: Job) -> None:
        job.close(self._ahead.scheduler)

    def _new_job(self, item: pytest.Item, case: Case | None) -> Job:
        run = self._ahead.scheduler.take(item) or (self._session.begin(case) if case else None)
        return Job(self._session, item, run)

    def answer(self, job: Job, problem: Any, llm: Any, strategy: Any) -> Any:
        if self._deferred:  # a rerun, which must not give the model a second chance
            return None
        try:
            self._ahead.solve(job, problem, {"llm": llm, "strategy": strategy})
            self._deferred = job.run.attempt.failure
        except Exception as error:
            self._deferred = error
        return job.run.attempt.answer

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_call(self) -> None:
        # Raised from the fixture, it would be an error in setup and not the test's own outcome.
        __tracebackhide__ = True
        if self._job and self._deferred:
            raise self._deferred

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        case = case_of(item)
        if call.when == "teardown" or (call.when == "setup" and not call.excinfo):
            return (yield)
        job, self._job = self._job, None
        if not (job or case):
            return (yield)
        job, excinfo = job or self._new_job(item, case), call.excinfo
        error = excinfo.value if excinfo else None
        record = self._misses.get(item)
        skipped = isinstance(error, pytest.skip.Exception | pytest.xfail.Exception)
        if case and not (record or skipped):
            record = job.record(command_line_id(item, self._session.settings.start), error)
        ours = record and (error is None or isinstance(error, WrongAnswer | NoAnswer | CallError))
        if ours:
            call.excinfo = None  # a traceback would say nothing, and costs 5 ms
        report = yield
        if record and item not in self._misses:
            item.user_properties += [(f"spatial_{name}", record[name]) for name in _PROPERTIES]
        if not case and isinstance(error, Pending):
            report.outcome, report.longrepr = "skipped", (str(item.path), 0, str(error))
        if record and ours:
            self._show(item, report, record, error)
            call.excinfo = excinfo if report.failed else None  # for --pdb
            if report.failed and record["outcome"] in MISSED:
                self._misses[item] = record
        if isinstance(error, Halt):
            item.session.shouldfail = HALTED
        news: dict[str, Any] = {"case": record, "is_case": bool(case), "replayed": job.replayed}
        news |= {"pending": True} if not case and isinstance(error, Pending) else {}
        if error and record and record["outcome"] == "error" and not ours:
            news["bug"] = _signature(error)
        # Attributes of a report reach the xdist controller.
        report.spatial = news if self._session.state else json.dumps(news)  # type: ignore[attr-defined]
        return report

    def _show(
        self, item: pytest.Item, report: pytest.TestReport, record: Record, error: object
    ) -> None:
        outcome, settings = record["outcome"], self._session.settings
        aside = outcome == "overflow" or isinstance(error, Pending)
        if not aside and (outcome == "error" or (outcome in MISSED and settings.strict and error)):
            report.outcome = "failed"
            halted = isinstance(error, Halt)
            report.longrepr = SEE_TABLE if halted else explain(record, settings.arguments)
            vars(report).pop("wasxfail", None)
        elif aside or error:
            report.outcome = "skipped"
            report.longrepr = (str(item.path), (item.location[1] or 0) + 1, reason(record))
            if not aside:
                report.wasxfail = reason(record)


def command_line_id(item: pytest.Item, start: Path) -> str:
    """What selects this test on the command line, from where pytest was started."""
    return f"{_module(item.path, start)}::{item.nodeid.partition('::')[2]}"


@cache
def _module(path: Path, start: Path) -> str:
    bundled = path.parts[-3:-1] == ("pytest_spatial", "suites")
    return f"pytest_spatial.suites.{path.stem}" if bundled else relative(path, start)


def _signature(error: BaseException) -> str:
    """Equal for one bug in every case that meets it. A test's own assertions each say something."""
    *_, (frame, line) = traceback.walk_tb(error.__traceback__)
    kind = str(error) if isinstance(error, AssertionError | pytest.fail.Exception) else type(error)
    return f"{kind} {frame.f_code.co_filename}:{line}"
