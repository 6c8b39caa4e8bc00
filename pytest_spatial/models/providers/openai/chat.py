"""OpenAI's chat API: its turns, and its stream."""

import json
from collections.abc import Iterable

from pytest_spatial.core.conversation.images import Image
from pytest_spatial.core.conversation.llm import (
    Message,
    Reply,
    ToolCall,
    Turn,
    calls_in,
    meaning_of,
    without_turn,
)
from pytest_spatial.models.adapter import Asked, Body, Failure, without
from pytest_spatial.models.calls.faults import error_message
from pytest_spatial.models.calls.parts import Inline, Part, own_blocks, typed
from pytest_spatial.models.providers.hosted import finished
from pytest_spatial.models.providers.streams import merged, stated, strictly

_TEXTS = ("content", "refusal", "reasoning_content", "reasoning")


def turns(messages: Iterable[Message]) -> list[Part]:
    """A turn of the Responses API keeps its `items`, since the API is chosen only in sending."""
    built = []
    for message in messages:
        turn: Body = without_turn(message) | {"content": typed(message["content"], _picture)}
        for own in own_blocks(message, "chat"):
            # Servers refuse a history with a call that has no id, or whose arguments do not parse.
            pairs = zip(own.get("tool_calls") or (), turn.get("tool_calls") or (), strict=False)
            mended = [theirs | {"id": ours["id"]} | _mended(theirs) for theirs, ours in pairs]
            turn |= without(own, "tool_calls") | ({"tool_calls": mended} if mended else {})
        items = own_blocks(message, "responses")
        built.append(turn | {"items": items} if items else turn)
    return built


def _mended(call: Body) -> Body:
    function = call["function"]
    return {"type": "function", "function": function | {"arguments": parsing(function)}}


def parsing(call: Body) -> str:
    """A call's arguments as they came, where they are JSON text that holds any."""
    given = call.get("arguments")
    arguments = ToolCall("", given or {}).arguments
    return given if arguments and isinstance(given, str) else json.dumps(arguments)


def read(response: Body, asked: Asked) -> Reply:
    choice = response["choices"][0]
    message = choice.get("message") or {"content": choice.get("text")}
    text, calls = message.get("refusal") or text_in(message.get("content")), calls_in(message)
    # A minimal server has no such field. Null is how others say that a reply is not done.
    reason = choice.get("finish_reason", "stop" if text.strip() or calls else None)
    # A gateway may report as `stop` what its provider called a fault or a refusal.
    native = choice.get("native_finish_reason")
    if meaning_of(native) and meaning_of(reason) in ("stop", "error"):
        reason = reason if meaning_of(native) == "stop" else native
    if choice.get("error"):
        raise Failure(200, error_message(json.dumps(choice)))
    if reason == "stop" and not {"message", "text"} & choice.keys():
        raise Failure(200, "the response has no message")
    own = {name: value for name, value in message.items() if value not in (None, [])}
    own["tool_calls"] = [
        c for c in own.get("tool_calls", ()) if (c.get("function") or {}).get("name")
    ]
    thinking = str(message.get("reasoning_content") or message.get("reasoning") or "")
    said = Reply(text, thinking=thinking, tool_calls=calls, turn=Turn(wire="chat", blocks=[own]))
    return finished(response, asked, "refused" if message.get("refusal") else reason, said)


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
