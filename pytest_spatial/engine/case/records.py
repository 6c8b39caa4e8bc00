"""An attempt as one case of the results file."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pytest_spatial.core.benchmark import MISSED, SCORED, Planned, Record, Score, as_score
from pytest_spatial.core.case import Case
from pytest_spatial.core.conversation.llm import Call, Message, without_turn
from pytest_spatial.core.conversation.prefixes import map_turns
from pytest_spatial.core.errors import NoAnswer, describe
from pytest_spatial.core.figures import Picture, plain_picture
from pytest_spatial.core.parameters import call_by_name
from pytest_spatial.core.text import shorten
from pytest_spatial.core.values import digest, plain
from pytest_spatial.engine.case.attempt import Attempt, Measures
from pytest_spatial.engine.case.guessing import expected_guess
from pytest_spatial.results.file.evidence import prompt_id


def record(attempt: Attempt, id: str, draws: bool = True) -> Record:
    case, calls, outcome = attempt.case, attempt.calls, attempt.outcome
    score, measures = _final_score(attempt), attempt.measures or Measures({}, {}, ())
    metrics, errors = {**score.metrics, **measures.values}, dict(measures.errors)
    refusal = calls[-1].reply.refusal if outcome == "refused" and calls else ""
    why = "; ".join(filter(None, [_unrun(attempt) or score.why, refusal, metrics.pop("why", "")]))
    problem = plain(attempt.problem)
    fields = {
        "id": id,
        **identity(case, problem),
        "problem_id": digest(problem),
        "problem": problem,
        "outcome": outcome,
        "score": float(score.value) if outcome in SCORED else None,
        "expected": score.expected,
        "answer": attempt.answer,
        **({"read": attempt.read} if attempt.read else {}),
        "why": why,
        "metrics": metrics,
        "calls": len(calls),
        "prompt_tokens": sum(call.reply.prompt_tokens for call in calls),
        "completion_tokens": sum(call.reply.completion_tokens for call in calls),
        "seconds": round(sum(call.seconds for call in calls), 3),
    }
    result: Record = plain(fields)
    of_metrics = [entry | {"metric": True} for entry in _entries(measures.calls)]
    result["transcript"] = _entries(calls) + of_metrics
    guess = expected_guess(case, score.expected, attempt.answer) if outcome in SCORED else None
    told = result["transcript"] if attempt.asked is None else _entries(attempt.asked)
    if prompt := prompt_id(told):
        result["prompt_id"] = prompt
    if guess is not None:
        result["guess"] = guess
    if draws and outcome in MISSED and case.benchmark.draw:
        try:
            drawn = call_by_name(case.benchmark.draw, **attempt.facts(), score=score)
            result["picture"] = plain_picture(Picture(drawn) if isinstance(drawn, str) else drawn)
        except Exception as error:
            errors["draw"] = describe(error)
    return result | {"metric_errors": errors} if errors else result


def identity(case: Case, problem: Any) -> Planned:
    planned: Planned = {
        "model": case.model,
        "benchmark": case.benchmark.name,
        "strategy": case.strategy,
        "level": case.level,
        "options": case.options,
        "trial": case.trial,
        "index": case.index,
        "key": case.key(problem),
    }
    return planned if case.sample is None else {**planned, "sample": case.sample}


def _final_score(attempt: Attempt) -> Score:
    if not attempt.failure:
        score = attempt.score or Score(0)
        if score.why or score.value == 1:
            return score
        expected = "" if score.expected is None else f", expected {plain(score.expected)!r}"
        return replace(score, why=shorten(f"answered {plain(attempt.answer)!r}{expected}", 200))
    truth = Score(0)
    if isinstance(attempt.failure, NoAnswer):
        # The truth is still wanted, for the guess line. A user's oracle need not take None.
        with contextlib.suppress(Exception):
            truth = as_score(attempt.case.benchmark.oracle(attempt.problem, None))
    return Score(0, truth.expected, describe(attempt.failure), truth.metrics)


def _unrun(attempt: Attempt) -> str:
    """Why there is no answer, where the model waits for a tool."""
    calls = attempt.calls[-1].reply.tool_calls if attempt.calls else ()
    blank = attempt.outcome == "wrong" and plain(attempt.answer) == ""
    if not (calls and (blank or attempt.outcome == "unparsed")):
        return ""
    names = ", ".join(dict.fromkeys(call.name or "a tool" for call in calls))
    return f"the reply calls {shorten(names)}, which nobody ran"


def _message(message: Message) -> Any:
    if isinstance(message["content"], str):
        return without_turn(message)
    parts = [
        part if isinstance(part, str) else {"image": part.digest, "png": part.base64}
        for part in message["content"]
    ]
    return without_turn(message) | {"content": parts}


def _entries(calls: Sequence[Call]) -> list[dict[str, Any]]:
    prompts = map_turns(lambda message: plain(_message(message)), (c.messages for c in calls))
    return [plain(_entry(c)) | {"messages": m} for c, m in zip(calls, prompts, strict=True)]


def _entry(call: Call) -> dict[str, Any]:
    reply = call.reply
    entry = {
        "role": call.role,
        "messages": None,
        "reply": reply.text,
        "finish_reason": reply.finish_reason,
    }
    tool_calls = [plain(c) | ({"broken": c.broken} if c.broken else {}) for c in reply.tool_calls]
    optional = {"thinking": reply.thinking, "tool_calls": tool_calls, "max_tokens": call.limit}
    return entry | {name: value for name, value in optional.items() if value}
