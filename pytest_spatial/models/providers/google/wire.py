"""The turns of the Gemini API, and its stream."""

from collections.abc import Iterable

from pytest_spatial.core.llm import Content
from pytest_spatial.models.adapter import Body, without
from pytest_spatial.models.calls.parts import Inline, Part
from pytest_spatial.models.providers.streams import strictly


def gemini_parts(content: Content) -> list[Part]:
    return [
        {"text": part}
        if isinstance(part, str)
        else {"inlineData": {"mimeType": "image/png", "data": Inline(part)}}
        for part in ([content] if isinstance(content, str) else content)
    ]


@strictly
def assemble(events: Iterable[Body]) -> Body | None:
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
