"""The turns of the Gemini API, and its stream."""

import itertools
from collections.abc import Iterable

from pytest_spatial.core.llm import Content
from pytest_spatial.models.adapter import Body, without
from pytest_spatial.models.calls.parts import Inline, Part
from pytest_spatial.models.providers.streams import merged, stated, strictly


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
    pieces: list[Body] = []
    for event in events:
        response |= without(event, "candidates")
        for each in (c for c in event.get("candidates") or () if not c.get("index")):
            candidate |= each
            pieces += (each.get("content") or {}).get("parts") or ()
    parts: list[Body] = []
    for kind, run in itertools.groupby(filter(stated, pieces), _kind_of_text):
        alike = list(run)
        parts += [merged(alike, "text")] if kind else alike
    if candidate.get("finishReason"):
        return response | {
            "candidates": [candidate | {"content": {"role": "model", "parts": parts}}]
        }
    return response if response.get("promptFeedback", {}).get("blockReason") else None


def _kind_of_text(part: Body) -> str | None:
    """None for a part that must stay by itself, such as one with a signature."""
    if part.keys() <= {"text", "thought"}:
        return "thought" if part.get("thought") else "said"
    return None
