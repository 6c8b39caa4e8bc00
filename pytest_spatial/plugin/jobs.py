"""What the fixtures hand out: the steps of one test's case."""

import contextlib
from dataclasses import dataclass
from typing import Any

import pytest

from pytest_spatial.core.benchmark import Record, Score, as_score
from pytest_spatial.core.case import NO_MODEL, Case
from pytest_spatial.core.conversation.llm import LLM, Prompt, Reply
from pytest_spatial.core.text import slug
from pytest_spatial.core.values import digest
from pytest_spatial.engine.case.attempt import Transcript
from pytest_spatial.engine.case.lifecycle import CaseRun, run_case
from pytest_spatial.engine.drivers.grid import Scheduler
from pytest_spatial.engine.run.session import Session
from pytest_spatial.models.cassettes.cassette import Cassette

NO_DEMO = "no model is named, and no demo is recorded for this: use --spatial-model"


class WrongAnswer(AssertionError):
    pass


@dataclass(frozen=True)
class Oracle:
    """The `oracle` fixture."""

    _run: CaseRun

    def __call__(self, problem: Any, answer: Any) -> Score:
        """Scores an answer without recording it."""
        return as_score(self._run.case.benchmark.oracle(problem, answer))

    def check(self, problem: Any, answer: Any) -> Score:
        """Scores the case, and ends the test unless the answer is right."""
        __tracebackhide__ = True
        self._run.check(problem, answer)
        attempt = self._run.attempt
        if attempt.failure:
            raise attempt.failure
        score = attempt.score
        assert score
        if score.value < 1:
            raise WrongAnswer(score.why or f"answered {answer!r}, expected {score.expected!r}")
        return score


class Job:
    """`run` is None for a test without the marker, which can use `llm` alone."""

    def __init__(self, session: Session, item: pytest.Item, run: CaseRun | None) -> None:
        self._session, self.item, self._run = session, item, run
        self._own_cassette: Cassette | None = None

    @property
    def run(self) -> CaseRun:
        if not self._run:
            pytest.fail("this fixture needs @pytest.mark.spatial(benchmark)", pytrace=False)
        return self._run

    @property
    def replayed(self) -> int:
        replies = self._run.replies if self._run else self._own_cassette
        return replies.replayed if replies else 0

    def llm(self) -> LLM:
        if lacks_model(self._run.case) if self._run else not self._session.settings.models:
            pytest.skip(NO_DEMO)
        if self._run:
            return self._run.llm
        model, item = self._session.settings.models[0], self.item
        name = f"{slug(item.name)}-{digest(item.nodeid.partition('::')[2])}"
        folder = slug(self._session.settings.specs[model].name)
        path = f"{folder}/{slug(item.path.stem)}/{name}.json"
        self._own_cassette = Cassette(self._session.models, model, path)
        python = self._session.has_python(model)
        return _for_hypothesis(item, Transcript(self._own_cassette.ask, python=python))

    def strategy(self, problem: Any, llm: LLM, **options: Any) -> Any:
        __tracebackhide__ = True
        with self.run.llm.reading.current():
            return self.run.case.solve(problem, self.run.llm.observe(llm), **options)

    def oracle(self) -> Oracle:
        return Oracle(self.run)

    def record(self, id: str, error: BaseException | None) -> Record | None:
        """`error` is what ended the test. None for one that passed without asking the oracle."""
        failure = error if error is None or isinstance(error, Exception) else Exception(str(error))
        with contextlib.suppress(Exception):  # the generator's, which `run_case` records
            self.run.ended(failure)
            if not self.run.attempt.outcome:
                return None
        return run_case(self.run, id)

    def close(self, scheduler: Scheduler) -> None:
        if self._run:
            scheduler.release(self._run)
        elif self._own_cassette:
            self._own_cassette.close()


def lacks_model(case: Case) -> bool:
    return case.model == NO_MODEL and case.uses_model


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
