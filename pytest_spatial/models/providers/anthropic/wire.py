"""The turns of the Messages API, and its stream."""

import itertools
from collections.abc import Iterable

from pytest_spatial.core.conversation.images import Image
from pytest_spatial.core.conversation.llm import Message, Reply, ToolCall, Turn, calls_in, text_of
from pytest_spatial.core.conversation.tools import Schemas
from pytest_spatial.models.adapter import Asked, Body, without
from pytest_spatial.models.calls.parts import Inline, Part, own_blocks, typed
from pytest_spatial.models.providers.hosted import finished
from pytest_spatial.models.providers.streams import merged, stated, strictly


def turns(messages: Iterable[Message]) -> list[Part]:
    built: list[Part] = []
    for role, run in itertools.groupby(messages, lambda message: message["role"]):
        if role == "tool":  # the results of parallel calls share one turn
            built.append({"role": "user", "content": [*map(_result, run)]})
        elif role != "system":
            built += ({"role": role, "content": _content(message)} for message in run)
    return built


def tools(schemas: Schemas) -> list[Body]:
    functions = (schema["function"] for schema in schemas)
    return [without(f, "parameters") | {"input_schema": f["parameters"]} for f in functions]


def read(response: Body, asked: Asked) -> Reply:
    blocks, details = response["content"], response.get("stop_details") or {}
    calls = (block for block in blocks if block["type"] == "tool_use")
    said = Reply(
        "".join(block["text"] for block in blocks if block["type"] == "text"),
        thinking="".join(block.get("thinking") or "" for block in blocks),
        refusal=": ".join(str(details[k]) for k in ("category", "explanation") if details.get(k)),
        tool_calls=[ToolCall(call["name"], call.get("input"), call["id"]) for call in calls],
        turn=Turn(wire="messages", blocks=[*filter(None, map(_returnable, blocks))]),
    )
    return finished(response, asked, response.get("stop_reason"), said)


def _returnable(block: Body) -> Body | None:
    """The API refuses an empty text, and arguments that are no object."""
    if block["type"] == "tool_use" and not isinstance(block.get("input"), dict):
        return block | {"input": {}}
    return None if block["type"] == "text" and not block["text"] else block


def _content(message: Message) -> str | list[Part]:
    if own := own_blocks(message, "messages"):
        return own
    if not (calls := calls_in(message)):
        return typed(message["content"], _picture)
    said = [{"type": "text", "text": text} for text in [text_of(message["content"])] if text]
    used = ({"type": "tool_use", "id": c.id, "name": c.name, "input": c.arguments} for c in calls)
    return [*said, *used]


def _result(message: Message) -> Part:
    content = typed(message["content"], _picture)
    return {"type": "tool_result", "tool_use_id": message["tool_call_id"], "content": content}


def _picture(image: Image) -> Part:
    source = {"type": "base64", "media_type": "image/png", "data": Inline(image)}
    return {"type": "image", "source": source}


@strictly
def assemble(events: Iterable[Body]) -> Body | None:
    response: Body = {}
    pieces: dict[int, list[Body]] = {}
    for event in events:
        kind = event.get("type")
        if kind == "message_start":
            response = event["message"]
        elif kind == "content_block_start":
            pieces[event.get("index", 0)] = [event["content_block"]]
        elif kind == "content_block_delta":
            block = pieces.setdefault(event.get("index", 0), [{"type": "text", "text": ""}])
            block.append(without(event["delta"], "type", "citation"))
        elif kind == "message_delta":
            usage = (response.get("usage") or {}) | stated(event.get("usage") or {})
            response |= event["delta"] | {"usage": usage}
        elif kind == "message_stop":
            return response | {"content": [_block(each) for each in pieces.values()]}
    return None


def _block(pieces: list[Body]) -> Body:
    block = merged(pieces, "text", "thinking", "signature", "partial_json")
    if arguments := block.pop("partial_json", ""):
        call = ToolCall("", arguments)
        block["input"] = call.broken or call.arguments
    return block
