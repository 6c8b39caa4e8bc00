"""`--spatial-hunt`: a search for the smallest problem that a model fails."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pytest_spatial.core.benchmark import MISSED
from pytest_spatial.core.case import Case
from pytest_spatial.core.conversation.llm import Call, Request
from pytest_spatial.core.errors import BadInput, describe
from pytest_spatial.core.items import Item
from pytest_spatial.core.selection import file_levels
from pytest_spatial.core.system.files import relative, write_output
from pytest_spatial.core.text import slug
from pytest_spatial.core.values import digest
from pytest_spatial.data.problems import to_row
from pytest_spatial.engine.case.attempt import Transcript
from pytest_spatial.engine.case.lifecycle import CaseRun, run_case
from pytest_spatial.engine.case.phases import grade
from pytest_spatial.engine.drivers.shrinking import Drawn, smallest_failure
from pytest_spatial.engine.run.session import Session
from pytest_spatial.engine.settings.checked import Settings


class _Spent(BaseException):
    """Not an Exception, so that no strategy catches it."""


def _label(case: Case, settings: Settings) -> str | None:
    """Cases with one label share one search. A solver has none unless it was asked for."""
    if not (case.uses_model or settings.selection.strategies):
        return None
    return replace(case, level={}).id.rsplit("-", 2)[0]


def hunts(cases: Iterable[tuple[str, Case]], settings: Settings) -> dict[Case, str]:
    """The case that each hunt starts from, and its name. Cases come with their test's name."""
    firsts: dict[tuple[str, str], Case] = {}
    for test, case in cases:
        if label := _label(case, settings):
            firsts.setdefault((test, f"hunt-{label}"), case)
    return {case: name for (_, name), case in firsts.items()}


def hunt(session: Session, case: Case, id: str, own: Mapping[str, Any] = {}) -> dict[str, Any]:
    """`own` has the user's `llm` and `strategy`, where they take the place of the case's."""
    benchmark, settings = case.benchmark, session.settings
    search = _Search(session, case, own)
    # A level that the benchmark does not list keeps the value that the preset gave it.
    fixed = {n: [value] for n, value in case.level.items() if n not in benchmark.levels}
    levels = {**benchmark.levels, **fixed, **file_levels(benchmark, settings.selection)}
    found = smallest_failure(benchmark, levels, search.fails, case.seed, settings.hunt_calls)
    result: dict[str, Any] = {
        "id": _label(case, settings),
        "benchmark": benchmark.name,
        "model": case.model,
        "strategy": case.strategy,
        "spent": search.is_spent,
        "tried": len(search.tried),
        "calls": len(search.calls),
        "replayed": sum(call.replayed for call in search.calls),
        "error": describe(search.error) if search.error else None,
    }
    if found:
        result["case"] = run_case(run := search.tried[digest(found.problem)], id)
        session.log.replayed(run.replies.replayed - sum(c.replayed for c in run.llm.calls))
        result["row"] = to_row(benchmark, found.problem)
    session.log.hunted(result)
    return result


def save_finds(hunts: Sequence[dict[str, Any]], settings: Settings) -> Iterator[str]:
    """Gives the reason for each that could not be saved."""
    for each in (each for each in hunts if "row" in each):
        name = f"{slug(each['strategy'])}-{each['case']['problem_id']}.jsonl"
        path = settings.hunt_dir / slug(each["benchmark"]) / name
        try:
            write_output(path, json.dumps(each["row"]) + "\n")
            each["file"] = relative(path, settings.start)
        except BadInput as error:
            yield str(error)


@dataclass
class _Search:
    """The model's verdict on each problem, asked for once."""

    session: Session
    case: Case
    own: Mapping[str, Any]
    calls: list[Call] = field(default_factory=list)
    error: Exception | None = None
    is_spent: bool = False  # whether a problem went untried for lack of calls
    tried: dict[str, CaseRun] = field(default_factory=dict)

    def fails(self, drawn: Drawn) -> bool:
        key, spent = digest(drawn.problem), max(len(self.calls), len(self.tried))
        if key not in self.tried and not self.error:
            try:
                if spent >= self.session.settings.hunt_calls:
                    raise _Spent
                self.tried[key] = run = self._attempt(drawn)
            except _Spent:
                self.is_spent = True
                return False
            self.error = run.attempt.failure if run.attempt.outcome == "error" else None
        return key in self.tried and self.tried[key].attempt.outcome in MISSED

    def _attempt(self, drawn: Drawn) -> CaseRun:
        """As far as its score: only the smallest failure is measured and recorded."""
        # As a file's problem, so that the saved row replays from this recording.
        run = self.session.begin(replace(self.case, level=drawn.level, item=Item(drawn.problem)))

        def capped(request: Request) -> Call:
            if len(self.calls) + len(run.llm.calls) >= self.session.settings.hunt_calls:
                raise _Spent
            return run.replies.ask(request)

        python = self.session.has_python(self.case.model)
        run.llm = Transcript(capped, self.session.settings.reading, python)
        try:
            run.solve(**self.own)
        finally:
            run.close()
            self.calls += run.llm.calls
            self.session.log.replayed(run.replies.replayed)
        run.attempt = grade(run.attempt)
        return run
