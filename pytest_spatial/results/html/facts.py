"""What the page says of one case, apart from its calls."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice, pairwise
from typing import Any

from pytest_spatial.core.benchmark import Record
from pytest_spatial.core.conversation.llm import SUBJECT
from pytest_spatial.core.text import count, printable, show
from pytest_spatial.results.file import episodes
from pytest_spatial.results.html.listing import Shown
from pytest_spatial.results.text.explain import answer_text, as_text

_GLANCE = 600  # characters of a problem that show with no scrolling, on a phone too
_LINES, _ENDING = 12, 90


def texts(shown: Shown) -> dict[str, str]:
    case, before = shown.case, shown.before
    tokens = f"{case['prompt_tokens']:,} + {case['completion_tokens']:,} tokens"
    metrics = {name: value for name, value in case["metrics"].items() if value is not None}
    samples = enumerate(case.get("samples", ()), 1)
    found = {
        "why": case["why"],
        "problem": (problem := as_text(case["problem"])),
        "asked": "" if _is_short(problem) else _asked(case["problem"]),
        "expected": "" if case["expected"] is None else as_text(case["expected"]),
        "answer": answer_text(case),
        "baseline": f"{before['model']} was {_briefly(before)}" if before else "",
        "baseline_reply": (before and before["reply"]) or "",
        "samples": "\n".join(f"{number}. {_briefly(sample)}" for number, sample in samples),
        "score": "not scored" if case["score"] is None else f"{case['score']:.3g}",
        "metrics": ", ".join(f"{name}: {_metric(value)}" for name, value in metrics.items()),
        "cost": f"{count(case['calls'], 'call')}, {tokens}, {case['seconds']:.1f} s",
    }
    return {name: text for name, text in found.items() if text}


def answering_call(case: Record) -> int | None:
    """The number of the model's own last call. A critic's or a metric's may follow it."""
    calls = [
        (call["role"] == SUBJECT, number)
        for number, call in enumerate(case["transcript"], 1)
        if not call.get("metric") and call.get("sample") == case.get("sample")
    ]
    return max(calls)[1] if calls else None


def turns(calls: Sequence[episodes.Call]) -> Iterator[episodes.Call]:
    """A call that `follows` the last in a conversation holds only what the model is told anew."""
    yield from calls[:1]
    later = islice(episodes.shortened(calls), 1, None)
    for (before, call), short in zip(pairwise(calls), later, strict=False):
        if (told := _told(before, call)) is not None:
            yield {**call, "messages": told, "follows": True}
        else:
            yield short


def call_notes(call: Mapping[str, Any]) -> list[str]:
    notes = [f"sample {call['sample'] + 1}"] if call.get("sample") is not None else []
    notes += [printable(call["role"])] if call["role"] != SUBJECT else []
    notes += ["for a metric"] if call.get("metric") else []
    link = call.get("continues")
    return notes + ([f"going on from call {link['call'] + 1}"] if link else [])


def tool_calls(made: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Of a reply, or of a message in a prompt: a heading and the arguments for each."""
    for call in made.get("tool_calls", ()):
        used = call["function"] if isinstance(call.get("function"), dict) else call
        heading = f"calls {used.get('name') or 'a tool'}"
        if broken := used.get("broken"):
            yield f"{heading}, with arguments that cannot be read", as_text(broken)
        else:
            yield heading, as_text(used.get("arguments") or "(no arguments)")


def picture(drawn: Mapping[str, Any], safe: Callable[[str], str]) -> dict[str, Any]:
    shapes = [
        {"kind": shape["kind"], "tone": shape["tone"], "points": shape["points"]}
        | ({"text": safe(shape["text"])} if shape["text"] else {})
        | ({"legend": safe(shape["legend"])} if shape.get("legend") else {})
        for shape in drawn["shapes"]
    ]
    return {
        "shapes": shapes,
        "text": "" if shapes else printable(drawn["text"]),
        "caption": printable(drawn["caption"]),
        "scale": drawn.get("scale"),
    }


def _told(before: episodes.Call, call: episodes.Call) -> list[Any] | None:
    earlier, messages = before["messages"], call["messages"]
    added = messages[len(earlier) :]
    same = all(before.get(name) == call.get(name) for name in ("role", "sample", "metric"))
    if not (same and added and messages[: len(earlier)] == earlier):
        return None
    is_the_reply = added[0]["role"] == "assistant" and added[0]["content"] == before["reply"]
    return list(added[is_the_reply:])


def _is_short(text: str) -> bool:
    return len(text) <= _GLANCE and text.count("\n") < _LINES


def _asked(problem: Any) -> str:
    """The question of a long problem: its short fields, and the end of a text that closes it."""
    if not isinstance(problem, dict) or not problem:
        return "..." + as_text(problem).rstrip().rpartition("\n")[2][-_ENDING:]
    *_, last = problem
    ending = {last: _asked(problem[last])} if isinstance(problem[last], str) else {}
    kept = _short_fields(problem)
    return as_text(kept | ({} if last in kept else ending) or _asked(as_text(problem)))


def _short_fields(fields: Mapping[str, Any]) -> dict[str, Any]:
    kept: dict[str, Any] = {}
    for name in sorted(fields, key=lambda name: len(str(fields[name]))):
        value = _short_fields(fields[name]) if isinstance(fields[name], dict) else fields[name]
        if value not in ([], {}) and _is_short(as_text(kept | {name: value})):
            kept[name] = value
    return {name: kept[name] for name in fields if name in kept}


def _briefly(attempt: Mapping[str, Any]) -> str:
    return f"{attempt['outcome']}: {answer_text(attempt)}"


def _metric(value: Any) -> str:
    return show(round(value, 3) if isinstance(value, float) else value)
