"""StepGame's files (bAbI text, JSON and JSON Lines), DecompSR's, and our own rows."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pytest_spatial.benchmarks.shared.padding import stated_padding
from pytest_spatial.benchmarks.stepgame.oracle import solve
from pytest_spatial.benchmarks.stepgame.problems import Form, Noise, Story
from pytest_spatial.benchmarks.stepgame.replies import read_label
from pytest_spatial.core.errors import BadInput
from pytest_spatial.core.items import Item
from pytest_spatial.core.text import shorten, tidy
from pytest_spatial.data.rows import Row, rows

MAX_SENTENCES = 5000
MAX_SENTENCE_LENGTH = 1000

_NUMBERED = re.compile(r'\s*"?(\d{1,6})[.):]?\s+(\S.*)')
_SEPARATORS = ' \t,;|"'


def read(path: Path) -> Iterator[Item[Story]]:
    for row in rows(path, _babi):
        story, question = _sentences(row), row.require("question")
        if not isinstance(question, str):
            raise row.error("the question must be text")
        if len(story) > MAX_SENTENCES:
            raise row.error(f"the story is over the limit of {MAX_SENTENCES:,} sentences")
        if max(map(len, (*story, question))) > MAX_SENTENCE_LENGTH:
            raise row.error(f"a sentence is over the limit of {MAX_SENTENCE_LENGTH:,} characters")
        k, hard = _k(row, story), str(row.get("form")).strip().lower() == "hard"
        padding = stated_padding(row)
        noise: Noise = "all" if len(story) > k + padding and not hard else "none"
        form: Form = "hard" if hard else "standard"
        problem = Story(story, tidy(question), k, noise, form=form, padding=padding)
        yield Item(
            problem, _label(row), {"k": k, **_form(problem)}, row.where, row.fields, row.source
        )


def to_row(problem: Story) -> dict[str, Any]:
    label = solve(problem).relation
    return {
        "story": problem.story,
        "question": problem.question,
        "label": label,
        "k_hop": problem.k,
        **_form(problem),
    }


def _form(problem: Story) -> dict[str, Any]:
    form = {"form": "hard"} if problem.form == "hard" else {}
    return {**form, "padding": problem.padding} if problem.padding else form


def _sentences(row: Row) -> tuple[str, ...]:
    story = row.require("story", "data")
    if isinstance(story, str):
        # A sentence that only introduces two agents belongs with the next.
        one_line = r"(?<=\.)(?<!are there\.)(?<!are over there\.)\s+"
        story = story.splitlines() if "\n" in story.strip() else re.split(one_line, story)
    if not isinstance(story, list) or not all(isinstance(sentence, str) for sentence in story):
        raise row.error("the story must be a list of sentences")
    unnumbered = (re.sub(r"^\d+[.)]?(?: |$)", "", tidy(sentence)) for sentence in story)
    sentences = tuple(filter(None, unnumbered))
    if not sentences:
        raise row.error("the story is empty")
    return sentences


def _label(row: Row) -> str | None:
    text = str(row.get("label", "answer") or "").strip()
    label = read_label(text[:100])
    if text and not label:
        raise row.error(
            f"the label {shorten(text)!r} is not a relation such as left or upper-right"
        )
    return label


def _k(row: Row, story: tuple[str, ...]) -> int:
    """A noisy story has more sentences than k, so the published files carry k in their names."""
    named = re.match(r"qa(\d{1,3})(?!\d)", row.path.name, re.I)
    stated = row.get("k_hop", "k", "nhop")
    if stated in (None, ""):
        return min(int(named[1]), len(story)) if named else len(story)
    if not re.fullmatch(r"0*[1-9]\d{0,3}(\.0+)?", str(stated).strip()):
        raise row.error(f"k_hop must be a whole number from 1, not {shorten(str(stated))!r}")
    return int(float(stated))


def _babi(text: str, path: Path) -> Iterator[Row]:
    """`N sentence` lines, then `N question<tab>label<tab>support`. N restarts with each story."""
    story: list[str] = []
    lines: list[str] = []
    previous, start, asked = 0, 0, True
    for at, line in enumerate(text.split("\n"), 1):
        numbered = _NUMBERED.match(line.lstrip("\ufeff"))
        if not numbered:
            if (
                previous
                and line.strip(_SEPARATORS + "\xa0\x1a")
                and not line.lstrip().startswith("#")
            ):
                raise BadInput(
                    f"{path}, line {at}: expected a numbered line, not {shorten(line)!r}"
                )
            continue  # a blank line, a comment, or a title above the first story
        if int(numbered[1]) <= previous or not start:
            if not asked:
                break
            story, lines, start = [], [], at
        previous = int(numbered[1])
        question, mark, rest = numbered[2].partition("?")
        if not mark and re.match(r"(?i)what|where", question):
            question, mark, rest = question.partition("\t")
        asked = bool(mark)
        if not asked:
            story.append(question.strip(_SEPARATORS))
            lines.append(line)
            continue
        label = rest.rstrip(_SEPARATORS + "0123456789").strip(_SEPARATORS)
        fields = {"story": story[:], "question": question.strip() + "?", "label": label}
        yield Row(fields, path, f"line {start}", "\n".join([*lines, line]) + "\n")
    if not asked:
        raise BadInput(f"{path}, line {start}: the story that starts here has no question")
    if not start and text.strip():
        raise BadInput(
            f"{path}, line 1: neither JSON nor bAbI text, whose lines start with numbers"
        )
