"""Gathers the cases' records from pytest's reports, ends the run and prints its sections."""

import json
from dataclasses import replace
from typing import Any

import pytest

from pytest_spatial.core.benchmark import MISSED
from pytest_spatial.core.text import show_settings
from pytest_spatial.engine.run.ending import Ending, end_run, was_used
from pytest_spatial.engine.run.output import GATE, TABLE, sections
from pytest_spatial.engine.run.session import RunState
from pytest_spatial.engine.settings.checked import Settings
from pytest_spatial.plugin.collection import only_lists
from pytest_spatial.plugin.internals import add_junit_properties
from pytest_spatial.plugin.options import is_typed
from pytest_spatial.results.file.format import Results, expanded
from pytest_spatial.results.text.explain import explain
from pytest_spatial.results.text.layout import one_line

OUTPUTS = (
    "json",
    "html",
    "baseline",
    "min-accuracy",
    "min-ratio",
    "accept",
    "stale",
)  # of a whole run


class Reporter:
    def __init__(self, settings: Settings, state: RunState) -> None:
        self._settings, self._state = settings, state
        self._fault: str | None = None
        self._bugs: dict[str, str] = {}  # the first case that met each
        self._ending: Ending | None = None

    def pytest_report_header(self) -> str | None:
        # Early, so that a run which is killed can still be resumed.
        fresh = self._settings.fresh_seed
        return f"spatial seed: {self._settings.selection.seed}" if fresh else None

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._fault = "some tests could not be collected"

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        # Taken off the report, which pytest keeps to the end of the run.
        if news := vars(report).pop("spatial", None):
            news = json.loads(news) if isinstance(news, str) else news
            self._state.log.replayed(news["replayed"])
            self._state.log.waiting_tests += "pending" in news
            if news["is_case"]:
                self._state.log.add(report.nodeid, news["case"])
            if "bug" in news and report.failed:
                first = self._bugs.setdefault(news["bug"], report.nodeid)
                if first != report.nodeid:
                    report.longrepr = f"the same error as {first}"

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        settings, config = self._settings, session.config
        if settings.plan and exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
            session.exitstatus = pytest.ExitCode.OK
        if only_lists(config) or settings.plan or exitstatus == pytest.ExitCode.USAGE_ERROR:
            return
        log = self._state.log
        if not (log.selected or log.whole_run or log.hunts):
            settings = _as_typed(settings, config)
        # A run that broke early must not leave an older file as its results.
        broke = exitstatus and (settings.json or settings.html)
        if was_used(self._state) or settings.gate or settings.stale or broke:
            self._ending = end_run(settings, self._state, session.exitstatus, self._fault)
            session.exitstatus = self._ending.exit_code
            add_junit_properties(config, _properties(self._ending.results))

    @pytest.hookimpl(trylast=True)
    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if not self._ending:
            return
        results, verbose = self._ending.results, terminalreporter.config.get_verbosity() > 0
        # Under `strict` a miss is a failure, which pytest explains itself.
        missed = [c for c in results["cases"] if verbose and c["outcome"] in MISSED]
        if missed and not self._settings.strict:
            terminalreporter.section("spatial: missed cases")
            for case in missed:
                name = one_line(case["id"].partition("::")[2])
                terminalreporter.write_sep("_", name, yellow=True, bold=True)
                terminalreporter.line(explain(expanded(case), self._settings.arguments))
        for title, lines in sections(self._ending, self._settings, verbose):
            if title == TABLE and not was_used(self._state):
                continue
            terminalreporter.section(title)
            for line in lines:
                verdict = title == GATE and line.startswith("Gate: ")
                bad = results["gate"]["exit_code"] if verdict else line.startswith(_ALARMS)
                terminalreporter.line(line, bold=verdict, red=bool(bad), green=verdict and not bad)


def _as_typed(settings: Settings, config: pytest.Config) -> Settings:
    """For a run with none of our cases, which the project's configuration was not meant for."""
    typed = {name for name in OUTPUTS if is_typed(config, name)}
    dropped: dict[str, Any] = {
        name: None for name in ("json", "html", "stale") if name not in typed
    }
    if not typed & {"baseline", "min-accuracy"}:
        dropped["gate"] = None
    return replace(settings, accept="accept" in typed, **dropped)


_ALARMS = ("INCOMPLETE", "ERROR")


def _properties(results: Results) -> dict[str, object]:
    found: dict[str, object] = {"spatial_complete": results["complete"]}
    for row in results["summary"]:
        if row["level"] is None:
            names = (row["model"], row["benchmark"], row["strategy"], show_settings(row["options"]))
            found[f"spatial_accuracy[{' '.join(names).strip()}]"] = row["accuracy"]
    if "gate" in results:
        found["spatial_verdict"] = results["gate"]["verdict"]
    return found
