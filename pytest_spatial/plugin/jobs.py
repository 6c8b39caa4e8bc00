"""One test's way through the engine's phases, and what the fixtures hand out."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import Any

import pytest

from pytest_spatial.core.benchmark import Record, Score, as_score
from pytest_spatial.core.case import NO_MODEL, Case
from pytest_spatial.core.errors import CallError, NoAnswer
from pytest_spatial.core.llm import LLM, Prompt, Reply
from pytest_spatial.core.text import slug
from pytest_spatial.core.values import digest
from pytest_spatial.engine.case.attempt import Attempt, Transcript
from pytest_spatial.engine.case.phases import grade, measure, solve
from pytest_spatial.engine.case.records import record
from pytest_spatial.engine.run.session import Session
from pytest_spatial.models.cassettes.cassette import Cassette

NO_DEMO = "no model is named, and no demo is recorded for this: use --spatial-model"


class WrongAnswer(AssertionError):
    pass


@dataclass(frozen=True)
class Oracle:
    """The `oracle` fixture."""

    _job: "Job"

    def __call__(self, problem: Any, answer: Any) -> Score:
        """Scores an answer without recording it."""
        return as_score(self._job.attempt.case.benchmark.oracle(problem, answer))

    def check(self, problem: Any, answer: Any) -> Score:
        """Scores the case, and ends the test unless the answer is right."""
        __tracebackhide__ = True
        attempt = self._job.grade(problem, answer)
        if attempt.failure:
            raise attempt.failure
        score = attempt.score
        assert score
        if score.value < 1:
            raise WrongAnswer(score.why or f"answered {answer!r}, expected {score.expected!r}")
        return score


class Job:
    """`case` is None for a test without the marker, which can use `llm` alone."""

    def __init__(self, session: Session, item: pytest.Item, case: Case | None) -> None:
        self._session, self.item, self.case = session, item, case
        self.ahead: Future[None] | None = None  # for a job that runs on the pool
        self.cassette: Cassette | None = None
        self._attempt: Attempt | None = None
        self._transcript: Transcript
        self._lock = threading.Lock()  # the test and its look-ahead thread may both come first

    @property
    def attempt(self) -> Attempt:
        if not self.case:
            pytest.fail("this fixture needs @pytest.mark.spatial(benchmark)", pytrace=False)
        with self._lock:
            if not self._attempt:
                problem = self.case.problem()
                self.cassette = self._session.cassette(self.case, problem)
                self._transcript = Transcript(self.cassette.ask, self._session.settings.reading)
                self._attempt = Attempt(self.case, problem)
            return self._attempt

    @property
    def lacks_model(self) -> bool:
        if not self.case:
            return not self._session.settings.models
        return self.case.model == NO_MODEL and self.case.uses_model

    @property
    def replayed(self) -> int:
        return self.cassette.replayed if self.cassette else 0

    @property
    def went_live(self) -> bool:
        return bool(self.cassette and self.cassette.went_live)

    def llm(self) -> LLM:
        if self.lacks_model:
            pytest.skip(NO_DEMO)
        if self.case and self.attempt:
            return self._transcript
        model, item = self._session.settings.models[0], self.item
        name = f"{slug(item.name)}-{digest(item.nodeid.partition('::')[2])}"
        folder = slug(self._session.settings.specs[model].name)
        path = f"{folder}/{slug(item.path.stem)}/{name}.json"
        self.cassette = Cassette(self._session.models, model, path)
        return _for_hypothesis(item, Transcript(self.cassette.ask))

    def strategy(self, problem: Any, llm: LLM, **options: Any) -> Any:
        __tracebackhide__ = True
        case = self.attempt.case
        with self._transcript.reading.current():
            return case.solve(problem, self._transcript.observe(llm), **options)

    def oracle(self) -> Oracle:
        return Oracle(self)

    def solve(
        self,
        problem: Any = None,
        strategy: Callable[..., Any] | None = None,
        llm: LLM | None = None,
    ) -> None:
        """Measures too, before the test grades, so that the calls of metrics overlap as well."""
        case, problem = self.attempt.case, self.attempt.problem if problem is None else problem
        try:
            self._attempt = self._measured(solve(case, problem, self._transcript, strategy, llm))
        finally:
            self.close()
        if case.grades_ahead:
            grade(self._attempt)

    def grade(self, problem: Any, answer: Any) -> Attempt:
        given = replace(self.attempt, problem=problem, answer=answer, failure=None)
        self._attempt = grade(self._transcript.added_to(given))
        return self._attempt

    def record(self, id: str, error: BaseException | None) -> Record | None:
        """`error` is what ended the test. None for one that passed without asking the oracle."""
        assert self.case
        failure = error if error is None or isinstance(error, Exception) else Exception(str(error))
        try:
            attempt = self.attempt
        except Exception as broken:  # the generator failed, and pytest shows how
            return record(Attempt(self.case, None, failure=failure or broken), id)
        if failure and (attempt.score is None or isinstance(failure, NoAnswer | CallError)):
            attempt = replace(attempt, failure=failure)
        attempt = self._transcript.added_to(attempt)
        return record(self._measured(attempt), id) if attempt.outcome else None

    def close(self) -> None:
        if self.cassette:
            self.cassette.close()

    def _measured(self, attempt: Attempt) -> Attempt:
        assert self.cassette
        return measure(attempt, self.cassette.ask, self._session.settings.selection.metrics)


def _for_hypothesis(item: pytest.Item, llm: LLM) -> LLM:
    """Fits a `@given` test for a model, which is slow and may not answer the same way twice."""
    test = getattr(item, "function", None)
    if not hasattr(test, "hypothesis"):
        return llm
    from hypothesis import HealthCheck, settings

    # Hypothesis has no public way to amend a test's settings.
    own = vars(test)["_hypothesis_internal_use_settings"]
    checks = [*own.suppress_health_check, HealthCheck.function_scoped_fixture, HealthCheck.too_slow]
    amended = settings(own, deadline=None, suppress_health_check=checks)
    vars(test)["_hypothesis_internal_use_settings"] = amended
    replies: dict[str, Reply] = {}

    def remembered(prompt: Prompt, **keywords: Any) -> Reply:
        key = digest([prompt, keywords])
        if key not in replies:
            replies[key] = llm(prompt, **keywords)
        return replies[key]

    return remembered
