"""Tools through a chat template: how they are offered, and how a call is read."""

import json
import re
from collections.abc import Sequence
from typing import Any

from pytest_spatial.core.conversation.llm import ToolCall, calls_in
from pytest_spatial.core.errors import Halt
from pytest_spatial.models.adapter import Body
from pytest_spatial.models.providers.hf.loading import Loaded

# How Hermes, Llama and Mistral write a call: a JSON object that starts with its name.
_CALL = re.compile(r"""(?:<tool_call>|\[TOOL_CALLS\])?[\s\[]*(?=\{\s*"name"\s*:)""")
_PROBE = ToolCall("probe", {"a": 1}, "probe0001")


def for_template(turns: Sequence[Body]) -> list[Body]:
    """Templates take a call's arguments as an object, and some want a name on its result."""
    names, written = {}, []
    for turn in turns:
        if calls := calls_in(turn):
            names = {call.id: call.name for call in calls}
            functions = ({"name": call.name, "arguments": call.arguments} for call in calls)
            pairs = zip(turn["tool_calls"], functions, strict=True)
            turn = turn | {"tool_calls": [call | {"function": f} for call, f in pairs]}
        elif "tool_call_id" in turn:
            turn = turn | {"name": names.get(turn["tool_call_id"], "")}
        written.append(turn)
    return written


def require(loaded: Loaded, writer: Any, tools: list[Body]) -> None:
    """A model that never saw its tools, or whose calls we cannot read, must not be scored."""

    def written(*turns: Body, **keywords: Any) -> str:
        asked = [{"role": "user", "content": "\0"}, *for_template(turns)]
        return str(writer.apply_chat_template(asked, tokenize=False, **keywords))

    if not getattr(writer, "chat_template", None) or written(tools=tools) == written():
        raise Halt(f"{loaded.name} takes no tools: its chat template has no place for them")
    if not _response_template(loaded):
        call = {"role": "assistant", "content": "", "tool_calls": [_PROBE.in_chat_form]}
        _, calls = _json_calls(written(call, tools=tools).rpartition("\0")[2])
        if [(each.name, each.arguments) for each in calls] != [(_PROBE.name, _PROBE.arguments)]:
            raise Halt(
                f"{loaded.name} writes tool calls in a form that transformers cannot read. Serve "
                "it with vLLM or llama.cpp, and name it as openai/"
            )


def read(
    loaded: Loaded, prompt: str, whole: str, said: str, tools: list[Body]
) -> tuple[str, list[ToolCall]]:
    """What was said beside any calls, and the calls. `whole` has the thinking too."""
    if not (template := _response_template(loaded)):
        return _json_calls(said)
    try:
        message = loaded.tokenizer.parse_response(whole, template, prefix=prompt, tools=tools)
        calls = calls_in(message)
    except (ValueError, LookupError, TypeError, AttributeError):
        return said, [ToolCall("", broken=said)]
    return message.get("content") or "" if calls else said, calls


def _response_template(loaded: Loaded) -> Any:
    from transformers.cli.serving.utils import get_response_template

    return get_response_template(loaded.tokenizer, loaded.model.config)


def _json_calls(text: str) -> tuple[str, list[ToolCall]]:
    calls: list[ToolCall] = []
    said, at = text, 0
    while found := _CALL.search(text, at):
        try:
            call, at = json.JSONDecoder().raw_decode(text, found.end())
        except (ValueError, RecursionError):
            return text, [ToolCall("", broken=text[found.end() :])]
        if call.keys() & {"arguments", "parameters"}:
            said = said if calls else text[: found.start()]
            calls.append(ToolCall(str(call["name"]), call.get("arguments", call.get("parameters"))))
    return said, calls
