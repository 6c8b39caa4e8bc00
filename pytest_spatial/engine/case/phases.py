"""The phases of a case: each takes an attempt a step further."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from pytest_spatial.core.benchmark import as_score
from pytest_spatial.core.case import Case
from pytest_spatial.core.conversation.llm import LLM, Ask
from pytest_spatial.core.errors import describe
from pytest_spatial.core.parameters import call_by_name, keywords
from pytest_spatial.engine.case.attempt import Attempt, Measures, Transcript

Solver = Callable[[Any, LLM], Any]


def solve(
    case: Case,
    problem: Any,
    transcript: Transcript,
    strategy: Solver | None = None,
    llm: LLM | None = None,
) -> Attempt:
    """`strategy` and `llm` are a user's own, in place of the case's and the transcript."""
    answer = failure = None
    try:
        with transcript.reading.current():
            answer = (strategy or case.solve)(problem, transcript.observe(llm or transcript))
        if inspect.iscoroutine(answer):  # a wrapper hid it from the checks before the run
            answer.close()
            raise TypeError("the strategy is async; write it with a plain def")
    except Exception as error:
        answer, failure = None, error
    return transcript.added_to(Attempt(case, problem, answer, failure))


def grade(attempt: Attempt) -> Attempt:
    if attempt.failure:
        return attempt
    try:
        score = attempt.case.benchmark.oracle(attempt.problem, attempt.answer)
        return replace(attempt, score=as_score(score))
    except Exception as error:
        return replace(attempt, failure=error)


def measure(
    attempt: Attempt, ask: Ask, costly: Sequence[str] = (), only_calls: bool = False
) -> Attempt:
    """Runs the metrics. One that fails is reported, and never changes the outcome."""
    if attempt.outcome in ("error", "overflow"):
        return attempt
    benchmark, llm = attempt.case.benchmark, Transcript(ask)
    chosen = {name: f for name, f in benchmark.costly_metrics.items() if name in costly}
    values: dict[str, Any] = {}
    errors = {}
    for name, metric in {**benchmark.metrics, **chosen}.items():
        if only_calls and "llm" not in keywords(metric):
            continue
        try:
            value = call_by_name(metric, **attempt.facts(), llm=llm)
            values |= value if isinstance(value, dict) else {name: value}
        except Exception as error:
            errors[name] = describe(error)
    return replace(attempt, measures=Measures(values, errors, llm.calls))
