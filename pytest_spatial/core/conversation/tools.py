"""Functions that a model may call, and the loop that runs them."""

import inspect
import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from pytest_spatial.core.conversation.images import Image
from pytest_spatial.core.conversation.llm import (
    LLM,
    Message,
    Prompt,
    Reply,
    ToolCall,
    as_messages,
    as_reply,
    with_ids,
)
from pytest_spatial.core.errors import BadInput, Overflow, Truncated
from pytest_spatial.core.text import count, shorten
from pytest_spatial.core.values import plain

FULL = "the model filled its own context"


class Schemas(list[dict[str, Any]]):
    """Tools in OpenAI's chat form. Each provider gets them in its own, unlike raw JSON."""


@dataclass(frozen=True)
class _Tool:
    schema: dict[str, Any]
    run: Callable[[dict[str, Any]], object]  # checks the arguments first


def act(llm: LLM, prompt: Prompt, tools: object, turns: int = 50, **params: Any) -> Reply:
    """Runs the tools that the model calls until a reply calls none, and gives that reply.

    `tools` is a list of functions, or an object whose public methods are the tools.
    """
    if turns < 1:
        raise ValueError(f"act needs at least one turn, not {turns}")
    known, messages = _tools(tools), list(as_messages(prompt))
    schemas = Schemas(tool.schema for tool in known.values())
    for turn in range(turns):
        try:
            reply = with_ids(as_reply(llm([*messages], tools=schemas, **params)), len(messages))
        except Overflow as error:
            if turn:
                raise Truncated(f"{FULL}: {error}") from None
            raise
        if not reply.tool_calls or reply.finish_reason != "stop":  # half a call is never run
            return reply
        messages += _exchange(known, reply)
    raise Truncated(f"the model was still calling tools after {count(turns, 'turn')}")


def offered(params: Mapping[str, Any]) -> Mapping[str, Any]:
    """A call's parameters, with the schemas in place of any functions in `tools`."""
    tools = params.get("tools")
    given = tools if isinstance(tools, list | tuple) else [tools]
    if all(isinstance(each, dict | str | None) for each in given):
        return params
    return {**params, "tools": Schemas(tool.schema for tool in _tools(tools).values())}


def result_of(tools: object, call: ToolCall) -> str:
    """What `act` would tell the model."""
    return _result(_tools(tools), call)


def _exchange(known: Mapping[str, _Tool], reply: Reply) -> Iterator[Message]:
    """The model's turn, and what came of each call."""
    named = [call for call in reply.tool_calls if call.name]
    if named or reply.text:
        yield reply.message
    for call in named:
        yield Message(role="tool", tool_call_id=call.id, content=_result(known, call))
    if len(named) < len(reply.tool_calls):  # no provider takes a result for a call with no name
        yield Message(role="user", content="Error: your tool call could not be read.")


def _result(known: Mapping[str, _Tool], call: ToolCall) -> str:
    from pydantic import ValidationError

    if call.name not in known:
        return f"Error: there is no tool {shorten(call.name)!r}. The tools are {', '.join(known)}."
    if call.broken:
        return f"Error: the arguments are not a JSON object: {shorten(call.broken, 200)}"
    try:
        # A copy, since the arguments also stand in the transcript and in the model's turn.
        result = known[call.name].run(json.loads(json.dumps(call.arguments)))
    except BadInput:  # the user's mistake, which the model cannot mend
        raise
    except ValidationError as error:
        return f"Error: {'; '.join(dict.fromkeys(map(_fault, error.errors())))}."
    except ValueError as error:
        return f"Error: {error}"
    if isinstance(result, Image):
        raise TypeError(f"the tool {call.name} gave a picture; a result is text or plain data")
    return result if isinstance(result, str) else json.dumps(plain(result), ensure_ascii=False)


def _fault(error: Any) -> str:
    """In our words: pydantic's change with its version, which would orphan recordings."""
    name = shorten(str(error["loc"][0])) if error["loc"] else "given"
    if len(error["loc"]) == 1 and error["type"].startswith("missing"):
        return f"the argument {name} is missing"
    if error["type"] == "unexpected_keyword_argument":
        return f"there is no argument {name}"
    return f"the argument {name} does not fit the tool's schema"


def _tools(given: object) -> dict[str, _Tool]:
    tools: dict[str, _Tool] = {}
    for function in _functions(given):
        tool = _tool(function)
        if tools.setdefault(name := tool.schema["function"]["name"], tool) is not tool:
            raise TypeError(f"two tools are named {name}")
    if not tools:
        raise TypeError("tools is a list of functions, or an object with public methods")
    return tools


def _functions(given: object) -> Iterator[Callable[..., Any]]:
    if isinstance(given, list | tuple):
        for each in given:
            yield from _functions(each)
    elif inspect.isroutine(given) or isinstance(given, partial):
        yield given
    elif isinstance(given, type | Mapping | str | set):
        raise TypeError(f"a tool is a function, or an object with methods, not {given!r:.60}")
    else:  # by the class, so that no property is run and no stored function is offered
        for name, member in inspect.getmembers(type(given), inspect.isroutine):
            if not name.startswith("_") and callable(member):
                yield getattr(given, name)


def _tool(function: Callable[..., Any]) -> _Tool:
    from pydantic import TypeAdapter

    source = function.func if isinstance(function, partial) else function
    name = source.__name__
    if not re.fullmatch(r"[\w-]{1,64}", name, re.A) or inspect.iscoroutinefunction(source):
        raise TypeError(f"write the tool {name} with a plain def, and an ASCII name")
    bound = function.keywords if isinstance(function, partial) else {}
    signature = inspect.signature(function, eval_str=True)
    free = [p for p in signature.parameters.values() if p.name not in bound]
    if any(p.kind in (p.POSITIONAL_ONLY, p.VAR_POSITIONAL) for p in free):
        raise TypeError(f"the tool {name} must take its arguments by name")

    # What a partial has bound, such as the hidden world, is neither shown nor open to the model.
    def call(**arguments: Any) -> object:
        return function(**arguments)

    call.__signature__ = inspect.Signature(free)  # type: ignore[attr-defined]
    call.__annotations__ = {p.name: p.annotation for p in free if p.annotation is not p.empty}
    checked: Any = TypeAdapter(call)  # type: ignore[arg-type]
    parameters = checked.json_schema(schema_generator=_untitled())
    schema = {"name": name, "description": inspect.getdoc(source) or "", "parameters": parameters}
    return _Tool({"type": "function", "function": schema}, checked.validate_python)


@cache
def _untitled() -> Any:
    from pydantic.json_schema import GenerateJsonSchema

    class Untitled(GenerateJsonSchema):
        def field_title_should_be_set(self, schema: Any) -> bool:
            return False

    return Untitled
