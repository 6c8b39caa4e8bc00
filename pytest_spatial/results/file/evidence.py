"""The identity of a case's prompts, by which `core.clusters` gathers cases."""

from collections.abc import Mapping, Sequence
from typing import Any

from pytest_spatial.core.conversation.prefixes import WHOLE
from pytest_spatial.core.values import digest


def prompt_id(transcript: Sequence[Mapping[str, Any]]) -> str | None:
    """A digest of all that a strategy told the model, less the lines that the model wrote."""
    told: list[object] = []
    written: set[str] = set()
    calls = [call for call in transcript if not call.get("metric") and not call.get("sample")]
    for number, call in enumerate(calls, 1):
        # Late in an episode, what the last call was told is not gone through again.
        before = calls[number - 2]["messages"] if number > WHOLE else []
        known = len(before) if call["messages"][: len(before)] == before else 0
        for content in (message["content"] for message in call["messages"][known:]):
            if not isinstance(content, str):  # a picture is known by its pixels, not by its file
                content = [part if isinstance(part, str) else part["image"] for part in content]
            elif written:
                content = [line for line in _lines(content) if line not in written]
            told.append(content)
        if number < len(calls):
            written.update(["", *_lines(call["reply"])])
    return digest(told) if told else None


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines()]
