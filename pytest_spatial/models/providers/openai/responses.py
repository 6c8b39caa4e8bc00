"""OpenAI's Responses API: a chat request in its shape, and the reply in its response."""

import json
from collections.abc import Iterable

from pytest_spatial.core.llm import Reply
from pytest_spatial.models.adapter import Body, Failure
from pytest_spatial.models.calls.faults import error_message
from pytest_spatial.models.providers.hosted import finished
from pytest_spatial.models.providers.streams import strictly

_ENDS = ("response.completed", "response.incomplete", "response.failed")


def from_chat(chat: Body) -> Body:
    # Chat completions are not stored unless that is asked for, and responses are.
    body: Body = {"store": False, **chat}
    body["input"] = [_turn(message) for message in body.pop("messages")]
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


def read(response: Body) -> Reply:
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
    refusal = "".join(part.get("refusal") or "" for part in said)
    text = refusal or "".join(part.get("text") or "" for part in said)
    thinking = "\n\n".join(part.get("text") or "" for part in thought)
    return finished(response, "refused" if refusal else reason, text, thinking)


@strictly
def assemble(events: Iterable[Body]) -> Body | None:
    items = []
    for event in events:
        if event.get("type") == "response.output_item.done":
            items.append(event["item"])
        elif event.get("type") in _ENDS:
            return {**event["response"], "output": event["response"].get("output") or items}
    return None


def _turn(message: Body) -> Body:
    if isinstance(message["content"], str):
        return message
    return message | {"content": [_part(part) for part in message["content"]]}


def _part(part: Body) -> Body:
    if part["type"] == "text":
        return part | {"type": "input_text"}
    image = part["image_url"]
    return {"type": "input_image", "image_url": image["url"], "detail": image["detail"]}
