"""The turns of the Messages API, and its stream."""

import contextlib
import json
from collections.abc import Iterable

from pytest_spatial.core.images import Image
from pytest_spatial.core.llm import Message
from pytest_spatial.models.adapter import Body, without
from pytest_spatial.models.calls.parts import Inline, Part, typed_messages
from pytest_spatial.models.providers.streams import merged, stated, strictly


def anthropic_messages(messages: Iterable[Message]) -> list[Part]:
    def picture(image: Image) -> Part:
        source = {"type": "base64", "media_type": "image/png", "data": Inline(image)}
        return {"type": "image", "source": source}

    return typed_messages(messages, picture)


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
    with contextlib.suppress(ValueError):  # a call has no arguments, or was cut off
        block["input"] = json.loads(block.pop("partial_json", ""))
    return block
