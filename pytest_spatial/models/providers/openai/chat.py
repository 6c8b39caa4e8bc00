"""OpenAI's chat API: its turns, and its stream."""

from collections import defaultdict
from collections.abc import Iterable

from pytest_spatial.core.images import Image
from pytest_spatial.core.llm import Message
from pytest_spatial.models.adapter import Body, without
from pytest_spatial.models.calls.parts import Inline, Part, typed_messages
from pytest_spatial.models.providers.streams import stated, strictly

_TEXTS = ("content", "refusal", "reasoning_content", "reasoning")


def chat_messages(messages: Iterable[Message]) -> list[Part]:
    return typed_messages(
        messages, "text", lambda i: {"type": "image_url", "image_url": _chat_url(i)}
    )


@strictly
def assemble(events: Iterable[Body]) -> Body | None:
    """For chat and plain completions. Only the first choice is kept."""
    response: Body = {}
    texts: defaultdict[str, list[str]] = defaultdict(list)
    reason = None
    for event in events:
        response |= stated(without(event, "choices", "object", "obfuscation"))
        for choice in (c for c in event.get("choices") or () if not c.get("index")):
            reason = "error" if choice.get("error") else choice.get("finish_reason") or reason
            delta = choice.get("delta") or {"content": choice.get("text")}
            for name in _TEXTS:
                texts[name].append(text_in(delta.get(name)))
    message = {name: text for name, parts in texts.items() if (text := "".join(parts))}
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": reason}
    return response | {"choices": [choice]} if reason else None


def text_in(content: object) -> str:
    """Some servers give a chat message as a list of parts."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    if not isinstance(content, str | None):
        raise TypeError("a message's content is no text")
    return content or ""


def _url(image: Image) -> Inline:
    return Inline(image, "data:image/png;base64,")


def _chat_url(image: Image) -> Part:
    # Left to choose, the provider may look at a copy of 512 pixels.
    return {"url": _url(image), "detail": "high"}
