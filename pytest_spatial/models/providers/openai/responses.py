"""OpenAI's Responses API: a chat request in its shape, and the reply in its response."""

import json
from collections.abc import Iterable

from pytest_spatial.core.conversation.llm import Reply, ToolCall, Turn
from pytest_spatial.models.adapter import Asked, Body, Failure, without
from pytest_spatial.models.calls.faults import error_message
from pytest_spatial.models.providers.hosted import finished
from pytest_spatial.models.providers.openai.chat import parsing
from pytest_spatial.models.providers.streams import strictly
from pytest_spatial.models.spending.usage import usage_of

_ENDS = ("response.completed", "response.incomplete", "response.failed")


def from_chat(chat: Body) -> Body:
    # Chat completions are not stored unless that is asked for, and responses are.
    body: Body = {"store": False, **chat}
    body["input"] = [item for message in body.pop("messages") for item in _items(message)]
    if isinstance(body.get("tools"), list):
        # Unlike chat, this API would make every argument a required one.
        body["tools"] = [_flat(tool, strict=False) for tool in body["tools"]]
    if isinstance(body.get("tool_choice"), dict):
        body["tool_choice"] = _flat(body["tool_choice"])
    for name in ("max_tokens", "max_completion_tokens"):
        if name in body:
            body["max_output_tokens"] = body.pop(name)
    if "reasoning_effort" in body:
        body["reasoning"] = {"effort": body.pop("reasoning_effort"), **body.get("reasoning", {})}
    if "verbosity" in body:
        body["text"] = {"verbosity": body.pop("verbosity"), **body.get("text", {})}
    if isinstance(wanted := body.pop("response_format", None), dict):
        flat = {"type": wanted.get("type"), **wanted.get("json_schema", {})}
        body["text"] = {"format": flat, **body.get("text", {})}
    return body


def read(response: Body, asked: Asked) -> Reply:
    if response.get("error"):
        raise Failure(200, error_message(json.dumps(response)))
    said: list[Body] = []
    thought: list[Body] = []
    for item in response["output"]:
        if item["type"] == "reasoning":
            thought += item.get("content") or item.get("summary") or ()
        elif item["type"] == "message":  # commentary comes on the way to the answer
            (thought if item.get("phase") == "commentary" else said).extend(item["content"])
    reason = response.get("status")
    if reason == "incomplete":
        reason = (response.get("incomplete_details") or {}).get("reason") or reason
    elif reason == "completed" and usage_of(response).completion == asked.limit:
        reason = "length"  # llama.cpp calls every reply completed
    refusal = "".join(part.get("refusal") or "" for part in said)
    text = refusal or "".join(part.get("text") or "" for part in said)
    thinking = "\n\n".join(part.get("text") or "" for part in thought)
    calls = [
        ToolCall(item["name"], item.get("arguments"), item.get("call_id") or "")
        for item in response["output"]
        if item["type"] == "function_call"
    ]
    turn = Turn(wire="responses", blocks=response["output"])
    reply = Reply(text, thinking=thinking, tool_calls=calls, turn=turn)
    return finished(response, asked, "refused" if refusal else reason, reply)


@strictly
def assemble(events: Iterable[Body]) -> Body | None:
    items = []
    for event in events:
        if event.get("type") == "response.output_item.done":
            items.append(event["item"])
        elif event.get("type") in _ENDS:
            return {**event["response"], "output": event["response"].get("output") or items}
    return None


def _items(message: Body) -> list[Body]:
    role, content = message["role"], message["content"]
    if "items" in message:
        return [i | {"arguments": parsing(i)} if "arguments" in i else i for i in message["items"]]
    if role == "tool":
        call = message["tool_call_id"]
        return [{"type": "function_call_output", "call_id": call, "output": content}]
    calls = [
        {"type": "function_call", "call_id": call["id"], **call["function"]}
        for call in message.get("tool_calls", ())
    ]
    content = content if isinstance(content, str) else [*map(_part, content)]
    said = [{"type": "message", "role": role, "content": content}] if content or not calls else []
    return said + calls


def _flat(tool: Body, **defaults: object) -> Body:
    return defaults | without(tool, "function") | tool["function"] if "function" in tool else tool


def _part(part: Body) -> Body:
    if part["type"] == "text":
        return part | {"type": "input_text"}
    image = part["image_url"]
    return part | {"type": "input_image", "image_url": image["url"], "detail": image["detail"]}
