"""What the phases of a case hand on to each other."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pytest_spatial.core.benchmark import Score
from pytest_spatial.core.case import Case
from pytest_spatial.core.conversation.llm import (
    LLM,
    SUBJECT,
    Ask,
    Call,
    Message,
    Prompt,
    Reply,
    Request,
    as_messages,
    as_reply,
    with_ids,
)
from pytest_spatial.core.conversation.prefixes import closest
from pytest_spatial.core.conversation.tools import FULL, offered
from pytest_spatial.core.errors import CallError, NoAnswer, Overflow, Truncated
from pytest_spatial.engine.case.coding import Coder
from pytest_spatial.reading.tiers import EXPLICIT, Reading


@dataclass(frozen=True)
class Measures:
    values: Mapping[str, Any]
    errors: Mapping[str, str]
    calls: Sequence[Call]


@dataclass(frozen=True)
class Attempt:
    case: Case
    problem: Any
    answer: Any = None
    failure: Exception | None = None  # why there is no answer, or no score
    calls: tuple[Call, ...] = ()
    score: Score | None = None
    measures: Measures | None = None
    read: str | None = None  # the tier of the answer, where there is one
    asked: tuple[Call, ...] | None = None  # under tools=python, less the turns that ran code

    @property
    def outcome(self) -> str | None:
        """None until the answer is graded."""
        last = self.calls[-1].reply.finish_reason if self.calls else "stop"
        if isinstance(self.failure, Truncated):
            return "truncated"
        if isinstance(self.failure, NoAnswer):
            return {"length": "truncated", "refused": "refused"}.get(last, "unparsed")
        if self.failure:
            return "overflow" if isinstance(self.failure, Overflow) else "error"
        if self.score is None:
            return None
        if self.score.value:
            return "correct" if self.score.value == 1 else "partial"
        return "refused" if last == "refused" else "wrong"

    def facts(self) -> dict[str, Any]:
        """What a metric or a picture may ask for by name."""
        return {
            "problem": self.problem,
            "answer": self.answer,
            "transcript": self.calls if self.asked is None else self.asked,
            "strategy": self.case.strategy,
            "options": self.case.options,
            "traits": self.case.traits,
        }


class Transcript:
    """The `llm` that a strategy is given. It keeps the calls that are made through it."""

    def __init__(self, ask: Ask, reading: str = "any", python: bool = False) -> None:
        self._ask = ask
        self._coder = Coder(self._turn) if python else None
        self.reading = Reading(reading == EXPLICIT)
        self.calls: list[Call] = []
        self._asked: list[Call] = []
        self._prompts: list[tuple[Message, ...]] = []
        self.error: CallError | None = None
        self._ran_tools = False  # whether the failed call held what tools gave

    def __call__(
        self,
        prompt: Prompt,
        *,
        role: str = SUBJECT,
        temperature: float | None = None,
        **params: Any,
    ) -> Reply:
        send = self._coder if self._coder and role == SUBJECT else self._turn
        reply = send(messages := as_messages(prompt), role=role, temperature=temperature, **params)
        self._asked.append(Call(messages, reply, role))
        return self.reading.of(reply)

    def _turn(self, prompt: Prompt, *, role: str, temperature: Any, **params: Any) -> Reply:
        messages = self._sharing(as_messages(prompt))
        try:
            call = self._ask(Request(messages, role, temperature, offered(params)))
        except CallError as error:
            self.error, self._ran_tools = error, any(m["role"] == "tool" for m in messages)
            raise
        reply = with_ids(self._usable(call.reply), len(messages))
        self.calls.append(replace(call, reply=reply))
        return reply

    def _sharing(self, messages: tuple[Message, ...]) -> tuple[Message, ...]:
        """An episode holds each message once, not once for each later turn."""
        at, length = closest(self._prompts, messages)
        shared = self._prompts[at][:length] + messages[length:] if length else messages
        self._prompts.append(shared)
        return shared

    def _usable(self, value: object) -> Reply:
        try:
            return as_reply(value)
        except CallError as error:
            self.error = error
            raise

    def observe(self, llm: Callable[..., Any]) -> LLM:
        """Puts a user's own `llm` on the transcript, unless it goes through ours anyway."""

        def observed(prompt: Prompt, **keywords: Any) -> Reply:
            before, start = len(self.calls), time.perf_counter()
            reply = self._usable(llm(prompt, **keywords))
            if len(self.calls) == before:
                role, seconds = keywords.get("role", SUBJECT), time.perf_counter() - start
                self.calls.append(Call(as_messages(prompt), reply, role, seconds))
            return self.reading.of(reply)

        return self if llm is self else observed

    def added_to(self, attempt: Attempt) -> Attempt:
        """A strategy that swallows a failed call cannot turn it into a wrong answer."""
        answer, failure = attempt.answer, self.error or attempt.failure
        episode = self._ran_tools or attempt.case.traits.get("episode")
        if isinstance(failure, Overflow) and self.calls and episode:
            answer, failure = None, Truncated(f"{FULL}: {failure}")
        if not failure and answer is not None and (failure := self.reading.objection(answer)):
            answer = None
        read = None if answer is None else self.reading.tier(answer)
        if self._coder and self._asked:
            attempt = replace(attempt, asked=tuple(self._asked))
        return replace(attempt, answer=answer, calls=tuple(self.calls), failure=failure, read=read)
