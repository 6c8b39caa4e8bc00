"""The turns of the Messages API, and its stream."""

from collections.abc import Iterable

from pytest_spatial.core.images import Image
from pytest_spatial.core.llm import Message
from pytest_spatial.models.adapter import Body
from pytest_spatial.models.calls.parts import Inline, Part, typed_messages
from pytest_spatial.models.providers.streams import stated, strictly


def anthropic_messages(messages: Iterable[Message]) -> list[Part]:
    def picture(image: Image) -> Part:
        source = {"type": "base64", "media_type": "image/png", "data": Inline(image)}
        return {"type": "image", "source": source}

    return typed_messages(messages, "text", picture)


@strictly
def assemble(events: Iterable[Body]) -> Body | None:
    response: Body = {}
    texts: dict[str, list[str]] = {"thinking": [], "text": []}
    for event in events:
        kind = event.get("type")
        if kind == "message_start":
            response = event["message"]
        elif kind in ("content_block_start", "content_block_delta"):
            piece = event.get("delta") or event["content_block"]
            for name, parts in texts.items():
                parts.append(piece.get(name) or "")
        elif kind == "message_delta":
            usage = (response.get("usage") or {}) | stated(event.get("usage") or {})
            response |= event["delta"] | {"usage": usage}
        elif kind == "message_stop":
            blocks = [{"type": name, name: "".join(p)} for name, p in texts.items() if any(p)]
            return response | {"content": blocks}
    return None
