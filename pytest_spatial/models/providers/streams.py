"""Puts a stream's events together as the response that a plain request would have got.

A stream that ends before its last event raises Failure, so its part of a reply is never scored.
"""

import functools
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from pytest_spatial.models.adapter import Body, Failure, without
from pytest_spatial.models.calls.faults import error_message

NOT_A_STREAM = "the response is no stream of this API"
_ENDS = ("response.completed", "response.incomplete", "response.failed")
_TEXTS = ("content", "refusal", "reasoning_content", "reasoning")

Assemble = Callable[[Iterable[Body]], Body]


def _strictly(assemble: Callable[[Iterable[Body]], Body | None]) -> Assemble:
    @functools.wraps(assemble)
    def strict(events: Iterable[Body]) -> Body:
        seen = False

        def checked() -> Iterator[Body]:
            nonlocal seen
            for event in filter(None, events):
                seen = True
                if event.get("error") or event.get("type") == "error":
                    raise Failure(200, error_message(json.dumps(event)))
                yield event

        try:
            response = assemble(checked())
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise Failure(200, f"the stream is damaged ({type(error).__name__})") from None
        if response is None:
            raise Failure(200, "the stream broke off before its end" if seen else NOT_A_STREAM)
        return response

    return strict


@_strictly
def chat(events: Iterable[Body]) -> Body | None:
    """For chat and plain completions. Only the first choice is kept."""
    response: Body = {}
    texts: defaultdict[str, list[str]] = defaultdict(list)
    reason = None
    for event in events:
        response |= _set(without(event, "choices", "object", "obfuscation"))
        for choice in (c for c in event.get("choices") or () if not c.get("index")):
            reason = "error" if choice.get("error") else choice.get("finish_reason") or reason
            delta = choice.get("delta") or {"content": choice.get("text")}
            for name in _TEXTS:
                texts[name].append(text_in(delta.get(name)))
    message = {name: text for name, parts in texts.items() if (text := "".join(parts))}
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": reason}
    return response | {"choices": [choice]} if reason else None


@_strictly
def responses(events: Iterable[Body]) -> Body | None:
    items = []
    for event in events:
        if event.get("type") == "response.output_item.done":
            items.append(event["item"])
        elif event.get("type") in _ENDS:
            return {**event["response"], "output": event["response"].get("output") or items}
    return None


@_strictly
def messages(events: Iterable[Body]) -> Body | None:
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
            usage = (response.get("usage") or {}) | _set(event.get("usage") or {})
            response |= event["delta"] | {"usage": usage}
        elif kind == "message_stop":
            blocks = [{"type": name, name: "".join(p)} for name, p in texts.items() if any(p)]
            return response | {"content": blocks}
    return None


@_strictly
def gemini(events: Iterable[Body]) -> Body | None:
    response: Body = {}
    candidate: Body = {}
    texts: dict[bool, list[str]] = {True: [], False: []}
    for event in events:
        response |= without(event, "candidates")
        for piece in (c for c in event.get("candidates") or () if not c.get("index")):
            candidate |= piece
            for part in (piece.get("content") or {}).get("parts") or ():
                texts[bool(part.get("thought"))].append(part.get("text") or "")
    parts = [{"text": "".join(p), "thought": thought} for thought, p in texts.items() if any(p)]
    if candidate.get("finishReason"):
        return response | {"candidates": [candidate | {"content": {"parts": parts}}]}
    return response if response.get("promptFeedback", {}).get("blockReason") else None


def text_in(content: object) -> str:
    """Some servers give a chat message as a list of parts."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    if not isinstance(content, str | None):
        raise TypeError("a message's content is no text")
    return content or ""


def _set(fields: Body) -> Body:
    return {name: value for name, value in fields.items() if value not in (None, "")}
