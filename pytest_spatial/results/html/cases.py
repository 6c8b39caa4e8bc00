"""The cases as data for the page's browser: an index, and blocks that are read when opened."""

import base64
import gzip
import json
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import Any

from pydantic_core import to_json

from pytest_spatial.core.benchmark import Record
from pytest_spatial.core.text import count, printable
from pytest_spatial.results.file.format import Part
from pytest_spatial.results.html import facts
from pytest_spatial.results.html.listing import Listed, Shown, index
from pytest_spatial.results.text.explain import clip

BLOCK = 100  # cases
_PLAIN_SIZE = 3_000_000  # up to this the data is not compressed, so that grep finds a reply
_IMAGE_TAGS = 60  # bytes around an image in the page
_ALL = 10**12
_PARAGRAPH = "\n\n"


@dataclass(frozen=True)
class Packed:
    index: str
    blocks: Sequence[str]
    images: Sequence[str]  # PNG files in base64, each once
    left_out: Sequence[str] = ()  # sentences


@dataclass(frozen=True)
class _Detail:
    """How much of a case is kept."""

    correct_calls: bool = True
    calls: int = _ALL
    characters: int = _ALL
    images: bool = True  # those that a model saw
    pictures: bool = True


_DETAILS = (
    _Detail(),
    _Detail(False),
    _Detail(False, 20, 8000),
    _Detail(False, 6, 2000),
    _Detail(False, 2, 600),
    _Detail(False, 2, 600, False),
    _Detail(False, 0, 600, False),
    _Detail(False, 0, 200, False, False),
)


def pack(listed: Sequence[Listed], size: int, unlisted: Sequence[Shown] = ()) -> Packed:
    """With as much detail as fits in `size` bytes. Every case is listed, whatever that takes."""
    rows, cases = {"block": BLOCK, **index(listed)}, [*listed, *unlisted]
    if fitted := _blocks(cases, _DETAILS[0], _plain, min(size, _PLAIN_SIZE)):
        return Packed(_plain(rows), *fitted)
    packed = _compressed(rows)
    for detail in _DETAILS:
        room = _ALL if detail is _DETAILS[-1] else size - len(packed)
        if fitted := _blocks(cases, detail, _compressed, room):
            break
    assert fitted
    return Packed(packed, *fitted, list(_left_out(cases, detail)))


def _blocks(
    cases: Sequence[Shown], detail: _Detail, encode: Callable[[Any], str], room: int
) -> tuple[list[str], list[str]] | None:
    """And their images, or None if they do not fit. In a shuffled order, that shows early."""
    starts = list(range(0, len(cases), BLOCK))
    blocks, size = {}, 0
    images: dict[str, int] = {}
    for start in random.Random(0).sample(starts, len(starts)):
        blocks[start] = encode(_block(cases[start : start + BLOCK], detail, images))
        size += len(blocks[start])
        if size > room * min(1, len(blocks) / len(starts) + 0.15):
            return None
    if size + sum(len(png) + _IMAGE_TAGS for png in images) > room:
        return None
    return [blocks[start] for start in starts], list(images)


def _plain(data: Any) -> str:
    """JSON that cannot end its script element."""
    return json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")


def _compressed(data: Any) -> str:
    """pydantic's writer is several times quicker, and `printable` has left it no surrogate."""
    return base64.b64encode(gzip.compress(to_json(data), 4, mtime=0)).decode()


def _block(cases: Sequence[Shown], detail: _Detail, images: dict[str, int]) -> dict[str, Any]:
    """A text is the numbers of its paragraphs and images, so that shared ones are stored once."""
    numbers: dict[str | int | None, int] = {}  # of a paragraph, an image, or an image left out
    safe = cache(printable)  # most texts come many times

    def image(part: Part) -> int | None:
        return images.setdefault(part["png"], len(images)) if detail.images else None

    @cache
    def text(*paragraphs: str) -> list[int]:
        kept = _clipped(paragraphs, detail.characters)
        return [numbers.setdefault(paragraph, len(numbers)) for paragraph in kept]

    def number(parts: Sequence[Part]) -> list[int]:
        if dict not in map(type, parts):
            return text(*parts)
        found: list[int] = []
        for kind, run in groupby(parts, type):
            alike = list(run)
            pictured = (numbers.setdefault(image(part), len(numbers)) for part in alike)
            found += pictured if kind is dict else text(*alike)
        return found

    def tools(made: Mapping[str, Any]) -> list[Any]:
        return [[safe(name), text(arguments)] for name, arguments in facts.tool_calls(made)]

    @cache
    def said(role: str, *paragraphs: str) -> list[Any]:
        return [safe(role), text(*paragraphs)]

    def message(sent: Mapping[str, Any]) -> list[Any]:
        role, parts = sent["role"], sent["content"]
        if "tool_calls" in sent or dict in map(type, parts):
            return [safe(role), number(parts), tools(sent)]
        return said(role, *parts)

    def call(at: int, made: Mapping[str, Any]) -> dict[str, Any]:
        return {
            "number": at,
            "notes": facts.call_notes(made),
            "finish": safe(made.get("finish_reason", "")),
            "messages": list(map(message, made["messages"])),
            **{name: number(made[name]) for name in ("thinking", "reply") if name in made},
            **({"tools": tools(made)} if made.get("tool_calls") else {}),
            **({"follows": True} if made.get("follows") is True else {}),
        }

    def row(shown: Shown) -> dict[str, Any]:
        case, picture = shown.case, shown.case.get("picture")
        return {
            **{n: safe(clip(t, detail.characters)) for n, t in facts.texts(shown).items()},
            "rerun": printable(shown.rerun),
            "picture": facts.picture(picture, safe) if picture and detail.pictures else None,
            "made": len(case["transcript"]),
            "answering": facts.answering_call(case),
            "calls": [call(*made) for made in _kept(case, detail)],
        }

    rows = list(map(row, cases))
    texts = [printable(key) if isinstance(key, str) else {"image": key} for key in numbers]
    return {"cases": rows, "texts": texts}


def _clipped(paragraphs: Sequence[str], limit: int) -> Sequence[str]:
    if sum(map(len, paragraphs)) <= limit:
        return paragraphs
    return clip(_PARAGRAPH.join(paragraphs), limit).split(_PARAGRAPH)


def _kept(case: Record, detail: _Detail) -> list[tuple[int, dict[str, Any]]]:
    """The first calls and the last, with their numbers."""
    if case["outcome"] == "correct" and not detail.correct_calls:
        return []
    calls = list(enumerate(facts.turns(case["transcript"]), 1))
    half = detail.calls // 2
    return calls if len(calls) <= detail.calls else calls[:half] + calls[len(calls) - half :]


def _left_out(cases: Sequence[Shown], detail: _Detail) -> Iterator[str]:
    records = [shown.case for shown in cases]
    correct = sum(c["outcome"] == "correct" and bool(c["transcript"]) for c in records)
    long = sum(c["outcome"] != "correct" and len(c["transcript"]) > detail.calls for c in records)
    parts = []
    if correct and not detail.correct_calls:
        parts.append(f"the prompts and replies of {count(correct, 'correct case')}")
    if long:
        some = f"all but {detail.calls} calls" if detail.calls else "the prompts and replies"
        parts.append(f"{some} of {count(long, 'case')} that were not correct")
    if detail.characters < _ALL:
        parts.append(f"the middle of any text over {detail.characters:,} characters")
    if detail.calls and not detail.images:
        parts.append("any images that a model saw")
    if not detail.pictures:
        parts.append("the pictures")
    if parts:
        yield f"To stay small, the report leaves out {'; '.join(parts)}. The results file has all."
