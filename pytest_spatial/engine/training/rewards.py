"""`reward`: the score that a run would give a trainer's completion."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from pytest_spatial.core.benchmark import Benchmark
from pytest_spatial.core.case import Case
from pytest_spatial.core.conversation.llm import Call, Message, Reply, Request, calls_in, text_of
from pytest_spatial.core.conversation.thinking import split_thinking
from pytest_spatial.core.errors import BadInput, CallError, NoAnswer, Truncated, describe
from pytest_spatial.core.text import shorten
from pytest_spatial.engine.case.attempt import Transcript
from pytest_spatial.engine.case.phases import grade, solve
from pytest_spatial.engine.training.rows import offers_tools
from pytest_spatial.engine.training.stored import Named, restore
from pytest_spatial.reading.tiers import EXPLICIT

_NOT_LETTERS = re.compile(r"\\n|[\W_]+")
_WARNED: set[tuple[str, type]] = set()


def reward(
    completions: Sequence[Any] | str,
    benchmark: Sequence[Named | None] | Named,
    strategy: Sequence[str | None] | str,
    problem: Sequence[str | None] | str,
    *,
    closed_thinking: bool = False,
    **others: Any,
) -> list[float | None]:
    """The score of each completion, which is a text or a list of messages.

    Only an explicit answer counts, and with `closed_thinking` only one after the end of thinking.
    A row of another task gets None. A fault in the columns raises; no text of a model does.
    """
    rows = scored(completions, (benchmark, strategy, problem), closed_thinking)
    return [row[1] if row else None for row in rows]


def scored(
    completions: Sequence[Any] | str, columns: Iterable[Any], closed_thinking: bool
) -> Iterator[tuple[Case, float] | None]:
    listed = [completions] if isinstance(completions, str | Mapping) else completions
    columns = [_column(values, len(listed)) for values in columns]
    for completion, named, method, stored in zip(listed, *columns, strict=True):
        # Another task's row has gaps in our columns: None, "" or NaN, by who joined the tables.
        if all(isinstance(cell, str | Benchmark) and cell for cell in (named, method)):
            case, problem = restore(named, method, stored)
            yield case, _score(case, problem, _turns(completion), closed_thinking)
        else:
            yield None


def _column(values: Any, length: int) -> Sequence[Any]:
    listed = [values] * length if isinstance(values, str | Benchmark | None) else list(values)
    if len(listed) != length:
        raise BadInput(f"reward has {length} completions, but a column of {len(listed)} values")
    return listed


def _turns(completion: Any) -> list[Mapping[str, Any]]:
    """The model's own messages."""
    parts = completion if isinstance(completion, list | tuple) else [completion]
    if any(isinstance(part, Mapping) and "role" in part for part in parts):
        turns = [turn for turn in parts if turn["role"] == "assistant"]
        return turns or [{}]
    return [{"content": completion}]


def _text(content: Any) -> str:
    """A message with only a tool call has no content."""
    if isinstance(content, Mapping):
        return _text(content.get("content", content.get("text")))
    if isinstance(content, list | tuple):
        return "\n".join(map(_text, content))
    return "" if content is None else str(content)


def _score(case: Case, problem: Any, turns: Sequence[Mapping[str, Any]], closed: bool) -> float:
    """The strategy itself reads the text, and runs an episode's tool calls again."""
    asked: list[Request] = []

    def ask(request: Request) -> Call:
        asked.append(request)
        episode = offers_tools(asked[0])
        if len(asked) > (len(turns) if episode else 1):
            raise Truncated() if episode else CallError("the strategy made a second call")
        turn = turns[len(asked) - 1 if episode else -1]
        text = _after_echo(_text(turn), asked[0].messages)
        # A trainer that parses replies has already moved closed thinking to a field of its own.
        if closed and all(turn.get(name) is None for name in ("reasoning_content", "thinking")):
            text = split_thinking(text, opened=True)[0]
        return Call(request.messages, Reply(text, tool_calls=calls_in(turn) if episode else ()))

    attempt = grade(solve(case, problem, Transcript(ask, EXPLICIT)))
    if attempt.failure and not asked:  # no text of the model is at fault
        raise attempt.failure
    if attempt.failure and not isinstance(attempt.failure, NoAnswer):
        _warn(case.benchmark.name, attempt.failure)
    return float(attempt.score.value) if attempt.score else 0.0


def _after_echo(text: str, prompt: Sequence[Message]) -> str:
    """A prompt's worked examples hold answers, and copying them out must earn nothing."""
    question = text_of(prompt[-1]["content"]).strip() if prompt else ""
    if len(text) < len(question) / 2 or not (letters := _NOT_LETTERS.sub("", question)):
        return text
    rest = text.rpartition(question)[2]
    # An echo in other spacing has no known end, so none of its text is read.
    return "" if letters in _NOT_LETTERS.sub("", rest) else rest


def _warn(benchmark: str, error: Exception) -> None:
    """Once for each kind, so that a broken oracle is not taken for a model that learns nothing."""
    if (benchmark, type(error)) not in _WARNED:
        _WARNED.add((benchmark, type(error)))
        logging.getLogger("pytest_spatial").warning(
            "%s: a completion was given 0 after %a", benchmark, shorten(describe(error), 200)
        )
