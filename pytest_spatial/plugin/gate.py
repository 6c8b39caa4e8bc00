"""`--spatial-baseline` and `--spatial-min-accuracy`: the gate's verdict becomes the exit code."""

import pytest

from pytest_spatial.core.benchmark import Record
from pytest_spatial.core.case import Case
from pytest_spatial.plugin.collection import selected_cases
from pytest_spatial.plugin.run import Run, usage_errors
from pytest_spatial.results.baseline import check_comparable, read_baseline
from pytest_spatial.results.file import Results
from pytest_spatial.results.gate import Rules, judge
from pytest_spatial.results.verdict import gate_lines

_FIELDS = ("model", "benchmark", "strategy", "level", "options", "trial", "key")


class Gate:
    def __init__(self, run: Run) -> None:
        given = run.settings.given
        self._run = run
        self._rules = Rules(
            given.get("margin", Rules.margin),
            given.get("min-accuracy"),
            given.get("common", False),
            given.get("allow-inconclusive", False),
        )
        self._baseline = None
        if not run.is_worker:
            self._baseline = read_baseline(given["baseline"]) if "baseline" in given else None
            run.board.checks["baseline"] = self._check
            run.finishers.append(self._judge)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        """Before any call is paid for. The controller checks, since it has the file."""
        if "baseline" in self._run.settings.given and not session.testsfailed:
            planned = [_planned(case) for case in selected_cases(session)]
            with usage_errors():
                self._run.board.check("baseline", planned)

    @pytest.hookimpl(trylast=True)
    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        results, base_url = self._run.results, self._run.settings.base_url
        if results and "gate" in results:
            terminalreporter.section("spatial gate")
            mode = "off" if self._run.settings.record == "off" else "new"
            # Credentials in a URL stay out of the log, as the URL stays out of every file.
            extra = [f"--spatial-base-url={base_url}", f"--spatial-record={mode}"]
            extra = extra if base_url and "@" not in base_url else []
            *lines, last = gate_lines(results, extra, self._run.config.get_verbosity() > 0)
            for line in lines:
                terminalreporter.line(line)
            failed = bool(results["gate"]["exit_code"])
            terminalreporter.line(last, bold=True, red=failed, green=not failed)

    def _check(self, planned: list[Record]) -> None:
        assert self._baseline
        seed = self._run.settings.selection.seed
        check_comparable(self._baseline, planned, seed, self._rules.common)

    def _judge(self, results: Results, session: pytest.Session) -> None:
        results["gate"] = judge(self._baseline, results, self._rules)
        code = results["gate"]["exit_code"]
        # An incomplete run keeps pytest's own code, which says what went wrong.
        if code and (results["complete"] or not session.exitstatus):
            session.exitstatus = code


def _planned(case: Case) -> Record:
    values = (case.model, case.benchmark.name, case.strategy, case.level, case.options, case.trial)
    return dict(zip(_FIELDS, (*values, case.key(case.problem())), strict=True))
