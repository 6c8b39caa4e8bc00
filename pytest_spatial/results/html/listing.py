"""Which cases the page holds, and the index by which its script filters and pairs them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from pytest_spatial.core.benchmark import Record
from pytest_spatial.core.text import printable, shorten, show
from pytest_spatial.results.file.format import compact
from pytest_spatial.results.html.entries import Entry, Source
from pytest_spatial.results.text.commands import case_arguments, hunt_command, rerun_command

_TEXTS = ("file", "model", "benchmark", "strategy", "outcome", "change", "why", "id")


@dataclass(frozen=True)
class Shown:
    """A case that can be opened."""

    case: Record
    rerun: str  # its command, or ""
    before: Mapping[str, Any] | None  # what a lost case was in the baseline


@dataclass(frozen=True)
class Listed(Shown):
    """One that is in the list too."""

    entry: Entry
    change: str  # "lost" or "gained" against the baseline, or ""
    problem: int  # the same for the cases that stand side by side


def listed_cases(entries: Sequence[Entry]) -> list[Listed]:
    problems: dict[object, int] = {}

    def of(entry: Entry) -> Iterator[Listed]:
        results, seen = entry.source.results, Counter[str]()
        arguments = case_arguments(results)
        for case in entry.cases:
            seen[case["problem_id"]] += 1  # a problem that was drawn twice pairs up in order
            problem = entry.benchmark, case["problem_id"], seen[case["problem_id"]]
            yield Listed(
                case,
                rerun="" if arguments is None else rerun_command(case, arguments),
                before=results.get("gate", {}).get("before", {}).get(case["id"]),
                entry=entry,
                change=entry.source.changes.get(case["id"], ""),
                problem=problems.setdefault(problem, len(problems)),
            )

    return [listed for entry in entries for listed in of(entry)]


def hunt_finds(sources: Sequence[Source]) -> list[Shown]:
    """They were picked to fail, so they are in no list and no score."""
    return [
        Shown(
            compact(hunt["case"]),
            hunt_command(hunt, source.results["run"].get("arguments", [])),
            None,
        )
        for source in sources
        for hunt in source.results.get("hunts", [])
        if hunt.get("case")
    ]


def index(cases: Sequence[Listed]) -> dict[str, Any]:
    safe = cache(printable)  # most texts come many times

    def row(listed: Listed) -> list[Any]:
        entry, case = listed.entry, listed.case
        texts = [entry.source.name, entry.model, entry.benchmark, entry.strategy, case["outcome"]]
        texts += [listed.change, shorten(case["why"][:2000], 160), case["id"]]
        level = {safe(name): safe(show(v)) for name, v in sorted(case["level"].items())}
        return [*map(safe, texts), level, case["score"], listed.problem]

    return {"columns": [*_TEXTS, "level", "score", "problem"], "rows": list(map(row, cases))}
