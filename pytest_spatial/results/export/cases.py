"""The cases of results files as flat rows."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pytest_spatial.core.benchmark import Record
from pytest_spatial.results.file.format import Results, transcript

_WHAT = ("id", "model", "benchmark", "strategy")
_SCORE = ("trial", "index", "outcome", "score", "expected", "answer", "read", "why")
_COST = ("calls", "prompt_tokens", "completion_tokens", "seconds")


def case_rows(files: Mapping[str, Results]) -> list[dict[str, Any]]:
    """Every row has the same columns, with the short ones first."""
    named = [(name, case) for name, results in files.items() for case in results["cases"]]
    spread = {
        field: sorted({key for _, case in named for key in case[field]})
        for field in ("level", "options", "metrics")
    }

    def flat(case: Mapping[str, Any], field: str) -> dict[str, Any]:
        return {f"{field}.{key}": case[field].get(key) for key in spread[field]}

    return [
        {
            **({"file": name} if len(files) > 1 else {}),
            **{field: case[field] for field in _WHAT},
            **flat(case, "level"),
            **flat(case, "options"),
            **{field: case.get(field) for field in (*_SCORE, *_COST)},
            **flat(case, "metrics"),
            **{field: case.get(field) for field in ("problem_id", "problem")},
            **dict(_texts(case)),
        }
        for name, case in named
    ]


def _texts(case: Record) -> Iterator[tuple[str, Any]]:
    """Of the last call behind `answer`. A metric's calls are not the model's reply."""
    calls = [call for call in transcript(case) if not call.get("metric")]
    own = [call for call in calls if call.get("sample") == case.get("sample")]
    last = own[-1] if own else {}
    yield "prompt", _prompt(last["messages"]) if last else None
    yield from ((name, last.get(name)) for name in ("reply", "thinking", "finish_reason"))
    if len(own) > 1:
        yield "replies", [call["reply"] for call in own]
    if "samples" in case:
        replies = {call.get("sample"): call["reply"] for call in calls}
        yield "samples", [{**s, "reply": replies.get(n)} for n, s in enumerate(case["samples"])]


def _prompt(messages: Sequence[Mapping[str, Any]]) -> str:
    def text(content: Any) -> str:
        parts = [content] if isinstance(content, str) else content
        return "\n\n".join(p if isinstance(p, str) else f"[picture {p['image']}]" for p in parts)

    if len(messages) == 1:
        return text(messages[0]["content"])
    return "\n\n".join(f"[{message['role']}]\n{text(message['content'])}" for message in messages)
