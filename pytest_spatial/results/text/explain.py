"""One case for a person to read: what went wrong, and the command that runs it again."""

import json
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pytest_spatial.core.benchmark import Record
from pytest_spatial.core.case import NO_MODEL
from pytest_spatial.core.text import count, printable, shorten, show_settings
from pytest_spatial.results.text.commands import rerun_command
from pytest_spatial.results.text.layout import wrap

_LONGEST_TEXT = 6000  # characters; pytest holds each explanation to the end of the run


def reason(case: Record) -> str:
    return printable(shorten(f"{case['outcome']}: {case['why']}", 300))


def explain(case: Record, arguments: Sequence[str] | None) -> str:
    """For a case with whole texts. Without `arguments`, there is no command to rerun it."""
    why = clip(f"{case['outcome']}: {case['why']}", _LONGEST_TEXT)
    lines = [printable(why).replace("\n", "\n  ")]
    if case["score"] is not None:
        for name, text in _facts(case):
            lines += _field(name, text)
        if arguments is not None:
            lines.append(printable(f"rerun: {rerun_command(case, arguments)}"))
    return "\n".join(lines)


def hunt_outcome(hunt: Mapping[str, Any]) -> str:
    """Only a hunt that ran to its end has found the smallest failure."""
    case = hunt.get("case")
    model = hunt.get("model") or (case["model"] if case else "the model")
    who = hunt["strategy"] if model == NO_MODEL else model
    told = f"Tried {count(hunt['tried'], 'problem')} in {count(hunt['calls'], 'call')}."
    if hunt["error"]:
        told += " An error cut the hunt short."
    if not case:
        return f"{told} None made {who} fail."
    if hunt.get("spent"):
        told += " The calls ran out, so more --spatial-hunt-calls may find a smaller one."
    so_far = " so far" * bool(hunt["error"] or hunt.get("spent"))
    level = show_settings(case["level"]) or "the default level"
    return f"{told} This is the smallest{so_far} that {who} fails ({level})."


def explain_hunt(hunt: dict[str, Any]) -> str:
    lines = wrap(hunt_outcome(hunt))
    case: Record | None = hunt.get("case")
    if not case:
        return "\n".join(lines)
    picture = case.get("picture", {}).get("text", "")
    for name, value in hunt["row"].items():
        if picture and name in ("tokens", "solution"):  # a maze is drawn in their place
            continue
        texts = isinstance(value, list) and all(isinstance(part, str) for part in value)
        lines.append(
            f"  {name}: " + ("".join(f"\n    {s}" for s in value) if texts else str(value))
        )
    lines += [f"  {line}".rstrip() for line in picture.splitlines()]
    for call in case["transcript"][-1:]:
        lines += ["Reply:", textwrap.indent(call["reply"], "  | ", lambda line: True)]
    lines += [
        f"Right answer: {_in_a_line(case['expected'])}",
        f"Outcome: {case['outcome']}: {case['why']}",
    ]
    if "file" in hunt:
        lines.append(f"Saved for --spatial-data in {hunt['file']}")
    return printable("\n".join(lines))


def as_text(value: Any) -> str:
    """A problem or an answer: a field a line, and a list of sentences a sentence a line."""
    if isinstance(value, str):
        return value
    if isinstance(value, dict) and value:
        texts = {name: as_text(item) for name, item in value.items()}
        return "\n".join(
            f"{name}:" + (f"\n{text}".replace("\n", "\n  ") if "\n" in text else f" {text}")
            for name, text in texts.items()
        )
    if isinstance(value, list) and value and all(isinstance(item, str) for item in value):
        return ("\n" if any(" " in item for item in value) or _is_grid(value) else ", ").join(value)
    if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
        return "\n".join(map(_in_a_line, value))
    return _in_a_line(value)


def _in_a_line(value: Any) -> str:
    """One of a list of things, such as `kind: table, x: 1.5, y: 4`."""
    if isinstance(value, dict) and value:
        inner = {
            n: f"({_in_a_line(v)})" if isinstance(v, dict) else _in_a_line(v)
            for n, v in value.items()
        }
        return ", ".join(f"{name}: {text}" for name, text in inner.items())
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        return " ".join(f"({_in_a_line(item)})" for item in value)
    if isinstance(value, list) and value and all(map(_is_cell, value)):
        return ", ".join(f"({row}, {column})" for row, column in value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def answer_text(case: Mapping[str, Any]) -> str:
    """Of a case, one of its samples, or what it was in the baseline."""
    if case["answer"] is None:
        return "(none)"
    return str(case.get("picture", {}).get("answer") or as_text(case["answer"]))


def clip(text: str, limit: int) -> str:
    """Keeps both ends, since a reply's answer is at one of them."""
    if len(text) <= limit + 40:
        return text
    half = limit // 2
    return f"{text[:half]}\n[{len(text) - 2 * half:,} characters left out]\n{text[-half:]}"


def _is_cell(value: Any) -> bool:
    return isinstance(value, list) and [*map(type, value)] == [int, int]


def _is_grid(rows: Sequence[str]) -> bool:
    return len({len(row) for row in rows}) == 1 and not "".join(rows).isalpha()


def _facts(case: Record) -> Iterator[tuple[str, str]]:
    yield "problem", as_text(case["problem"])
    if case["expected"] is not None:
        yield "expected", as_text(case["expected"])
    yield "answer", answer_text(case)
    if calls := [call for call in case["transcript"] if not call.get("metric")]:
        yield "reply" if len(calls) == 1 else f"reply {len(calls)} (the last)", calls[-1]["reply"]
    if picture := case.get("picture"):
        yield "picture", "\n".join(filter(None, [picture["text"], picture["caption"]]))


def _field(name: str, text: str) -> list[str]:
    """The margin keeps a model's line from passing for ours, or for a CI runner's command."""
    lines = printable(clip(text, _LONGEST_TEXT)).split("\n")
    if len(lines) == 1:
        return [f"{name + ':':9} {lines[0] or '(empty)'}"]
    return [f"{name}:", *(f"  | {line}".rstrip() for line in lines)]
