"""OpenAI's chat API: its turns, and its stream."""

from collections.abc import Iterable

from pytest_spatial.core.images import Image
from pytest_spatial.core.llm import Message
from pytest_spatial.models.adapter import Body, without
from pytest_spatial.models.calls.parts import Inline, Part, typed_messages
from pytest_spatial.models.providers.streams import merged, stated, strictly

_TEXTS = ("content", "refusal", "reasoning_content", "reasoning")


def chat_messages(messages: Iterable[Message]) -> list[Part]:
    return typed_messages(messages, _picture)


@strictly
def assemble(events: Iterable[Body]) -> Body | None:
    """For chat and plain completions. Only the first choice is kept."""
    response: Body = {}
    choices: list[Body] = []
    for event in events:
        response |= stated(without(event, "choices", "object", "obfuscation"))
        choices += (c for c in event.get("choices") or () if not c.get("index"))
    choice = without(merged(choices), "delta", "text", "logprobs")
    deltas = [c.get("delta") or {"content": c.get("text")} for c in choices]
    message = merged([d | {"content": text_in(d.get("content"))} for d in deltas], *_TEXTS)
    if calls := _grouped(deltas, "tool_calls", "id"):
        functions = (merged([p.get("function") or {} for p in call], "arguments") for call in calls)
        message["tool_calls"] = [
            without(merged(call), "index") | {"function": function}
            for call, function in zip(calls, functions, strict=True)
        ]
    if details := _grouped(deltas, "reasoning_details", "type", "id"):  # OpenRouter's
        message["reasoning_details"] = [merged(each, "text", "summary") for each in details]
    choice["message"] = {"role": "assistant", **message}
    ended = choice.get("finish_reason") or choice.get("error")
    return response | {"choices": [choice]} if ended else None


def _grouped(deltas: Iterable[Body], name: str, *marks: str) -> list[list[Body]]:
    """The pieces of each item of a list. Some servers give all one index, so a new mark counts."""
    groups: list[list[Body]] = []
    latest: dict[int, list[Body]] = {}
    for piece in (piece for delta in deltas for piece in delta.get(name) or ()):
        at = piece.get("index") or 0
        first = latest[at][0] if at in latest else None
        if first is None or any(piece.get(m) and first.get(m, piece[m]) != piece[m] for m in marks):
            latest[at] = []
            groups.append(latest[at])
        latest[at].append(piece)
    return groups


def text_in(content: object) -> str:
    """Some servers give a chat message as a list of parts."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    if not isinstance(content, str | None):
        raise TypeError("a message's content is no text")
    return content or ""


def _picture(image: Image) -> Part:
    # Left to choose, the provider may look at a copy of 512 pixels.
    url = {"url": Inline(image, "data:image/png;base64,"), "detail": "high"}
    return {"type": "image_url", "image_url": url}
