"""The PrOntoQA authors' JSON, Logic-LLM's JSON, and our own rows."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from pytest_spatial.benchmarks.prontoqa.oracle import solve
from pytest_spatial.benchmarks.prontoqa.problems import Problem
from pytest_spatial.benchmarks.prontoqa.theory import split_sentences
from pytest_spatial.benchmarks.shared.padding import stated_padding
from pytest_spatial.core.errors import Unsolvable
from pytest_spatial.core.items import Item
from pytest_spatial.core.text import shorten, tidy
from pytest_spatial.data.rows import Row, rows

MAX_SENTENCES = 5000
MAX_SENTENCE_LENGTH = 500

_ASKING = re.compile(r"(?:is the following statement )?\btrue ?(?:or|/) ?false ?[:?,.-]? ?", re.I)
_LABELS = dict.fromkeys(["true", "t", "yes", "1", "1.0"], "True")
_LABELS |= dict.fromkeys(["false", "f", "no", "0", "0.0"], "False")
_OPTION = re.compile(r"\(?([a-z])(?:[).:] ?(.*))?")


def read(path: Path) -> Iterator[Item[Problem]]:
    for row in rows(path):
        if row.place.startswith("item 'in_context_example"):
            continue  # of a file that holds one example, without the key that numbers it
        if isinstance(inner := row.get("test_example"), dict):
            outer = {k: v for k, v in row.fields.items() if not isinstance(v, dict)}
            row = replace(row, fields=outer | inner)
        problem = _problem(row)
        try:
            level = {"hops": solve(problem).hops}
        except Unsolvable:
            level = {}
        yield Item(problem, _label(row), level | _padding(problem), row.where, row.fields)


def to_row(problem: Problem) -> dict[str, Any]:
    solution = solve(problem)
    return {
        "context": problem.context,
        "query": problem.query,
        "label": solution.label,
        "hops": solution.hops,
        **_padding(problem),
    }


def _padding(problem: Problem) -> dict[str, int]:
    return {"padding": problem.padding} if problem.padding else {}


def _problem(row: Row) -> Problem:
    """The authors' `question` is the theory, and Logic-LLM's is the query."""
    context, query, question = row.get("context", "theory"), row.get("query"), row.get("question")
    if context is None and query is not None:
        context = question
    elif query is None:
        query = question
    if context is None or query is None:
        row.require("context" if context is None else "query")
    lines = context.splitlines() if isinstance(context, str) else context
    if not isinstance(lines, list) or not all(isinstance(line, str) for line in lines):
        raise row.error("the context must be text, or a list of sentences")
    if not isinstance(query, str):
        raise row.error("the query must be text")
    context, query = _joined(lines), tidy(query)
    if asking := _ASKING.match(query):
        query = query[asking.end() :]
    sentences = split_sentences(context)
    if not sentences or not query:
        raise row.error(f"the {'query' if sentences else 'context'} is empty")
    if len(sentences) > MAX_SENTENCES:
        raise row.error(f"the context is over the limit of {MAX_SENTENCES:,} sentences")
    if max(map(len, (*sentences, query))) > MAX_SENTENCE_LENGTH:
        raise row.error(f"a sentence is over the limit of {MAX_SENTENCE_LENGTH} characters")
    return Problem(context, query.rstrip(".?! ") + ".", stated_padding(row))


def _joined(lines: list[str]) -> str:
    """A line may be a sentence without its full stop, or part of a wrapped paragraph."""
    lines = [line for line in (tidy(line).lstrip("-*• ") for line in lines) if line]
    if not any("." in line.lstrip("0123456789.") for line in lines):
        lines = [f"{line}." for line in lines]
    return " ".join(lines).rstrip(".") + "."


def _label(row: Row) -> str | None:
    value = row.get("label", "answer")
    text = "" if value is None else tidy(str(value))[:100].lower().rstrip(".")
    if text not in _LABELS and (letter := _OPTION.fullmatch(text)):
        options = row.get("options")
        listed = options if isinstance(options, list) else ["True", "False"]
        for key, option in zip("abcdefgh", listed, strict=False):
            if key == letter[1]:
                text = re.sub(r"^\(?[a-z][).:] ?", "", tidy(str(option)).lower())
    if text and text not in _LABELS:
        raise row.error(f"the label {shorten(str(value))!r} is neither True nor False")
    return _LABELS.get(text)
