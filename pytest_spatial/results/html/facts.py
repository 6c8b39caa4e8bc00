"""What the page says of one case, apart from its calls."""

from collections.abc import Mapping
from typing import Any

from pytest_spatial.core.benchmark import Record
from pytest_spatial.core.llm import SUBJECT
from pytest_spatial.core.text import count, printable, show
from pytest_spatial.results.html.listing import Shown
from pytest_spatial.results.text.explain import answer_text, as_text


def texts(shown: Shown) -> dict[str, str]:
    case, before = shown.case, shown.before
    tokens = f"{case['prompt_tokens']:,} + {case['completion_tokens']:,} tokens"
    metrics = {name: value for name, value in case["metrics"].items() if value is not None}
    samples = enumerate(case.get("samples", ()), 1)
    found = {
        "why": case["why"],
        "problem": as_text(case["problem"]),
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


def call_notes(call: Mapping[str, Any]) -> list[str]:
    notes = [f"sample {call['sample'] + 1}"] if call.get("sample") is not None else []
    notes += [printable(call["role"])] if call["role"] != SUBJECT else []
    return notes + (["for a metric"] if call.get("metric") else [])


def picture(drawn: Mapping[str, Any]) -> dict[str, Any]:
    shapes = [
        {
            "kind": shape["kind"],
            "tone": shape["tone"],
            # `plain` has made None of a coordinate that was not finite.
            "points": [point for point in shape["points"] if None not in point],
            **{name: printable(shape[name]) for name in ("text", "legend") if shape.get(name)},
        }
        for shape in drawn["shapes"]
    ]
    return {
        "shapes": shapes,
        "text": "" if shapes else printable(drawn["text"]),
        "caption": printable(drawn["caption"]),
        "scale": drawn.get("scale"),
    }


def _briefly(attempt: Mapping[str, Any]) -> str:
    return f"{attempt['outcome']}: {answer_text(attempt)}"


def _metric(value: Any) -> str:
    return show(round(value, 3) if isinstance(value, float) else value)
