"""`tools=python`: the model runs code before it replies, and the strategy sees only the reply."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from pytest_spatial.core.conversation.llm import Message, Reply, text_of
from pytest_spatial.core.conversation.tools import Schemas, act, offered, result_of
from pytest_spatial.sandbox.tool import python_tool

TURNS = 20  # for each call that the strategy makes
Messages = tuple[Message, ...]


class Coder:
    def __init__(self, llm: Callable[..., Reply]) -> None:
        self._llm = llm
        # Each conversation as the strategy has it, and with the turns that ran code.
        self._conversations: list[tuple[Messages, Messages]] = []

    def __call__(self, messages: Messages, **params: Any) -> Reply:
        own = offered(params).get("tools") or Schemas()
        names = {tool["function"]["name"] for tool in own} if isinstance(own, Schemas) else None
        if names is None or "python" in names:
            raise TypeError("tools=python cannot join tools in raw JSON, or another named python")
        told = (text_of(message["content"]) for message in messages if message["role"] != "system")
        tools = [python_tool("\n\n".join(filter(None, told)))]
        turns: list[tuple[Sequence[Message], Reply]] = []

        def turn(prompt: Any, **keywords: Any) -> Reply:
            reply = self._llm(prompt, **params | {"tools": Schemas(own + keywords["tools"])})
            turns.append((prompt, reply))
            for_strategy = any(call.name in names for call in reply.tool_calls)
            return replace(reply, tool_calls=()) if for_strategy else reply

        act(turn, self._with_code(messages), tools, TURNS)
        sent, last = turns[-1]
        whole = [*sent, last.message]
        for call in last.tool_calls if last.finish_reason == "stop" else ():
            if call.name == "python":  # beside a call of the strategy's tools
                result = result_of(tools, call)
                whole.append(Message(role="tool", tool_call_id=call.id, content=result))
        reply = replace(last, tool_calls=[c for c in last.tool_calls if c.name != "python"])
        if len(whole) > len(messages) + 1:
            self._conversations.append(((*messages, reply.message), tuple(whole)))
        return reply

    def _with_code(self, messages: Messages) -> Messages:
        """A model keeps what it has worked out, and a provider checks that its turns are whole."""
        for known, whole in reversed(self._conversations):
            if _said(messages[: len(known)]) == _said(known):
                return _in_order(whole + messages[len(known) :])
        return messages


def _in_order(messages: Messages) -> Messages:
    """Each result where its call stood, since Gemini pairs them by place."""
    ordered: list[Message] = []
    for is_result, run in groupby(messages, lambda message: message["role"] == "tool"):
        calls = ordered[-1].get("tool_calls", ()) if is_result and ordered else ()
        places = {call["id"]: at for at, call in enumerate(calls)}
        ordered += sorted(run, key=lambda message: places.get(message.get("tool_call_id"), 0))
    return tuple(ordered)


def _said(messages: Messages) -> list[object]:
    return [(m["role"], m["content"], m.get("tool_calls")) for m in messages]
