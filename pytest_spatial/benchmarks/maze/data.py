"""Rows with maze-dataset's token text, as it publishes them and as we write them."""

import json
import random
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from pytest_spatial.benchmarks.maze import formats
from pytest_spatial.benchmarks.maze.formats import MAX_SIZE
from pytest_spatial.benchmarks.maze.oracle import solve
from pytest_spatial.benchmarks.maze.probes.oracle import truths
from pytest_spatial.benchmarks.maze.probes.questions import (
    Probe,
    Question,
    corner_questions,
    sequential_questions,
)
from pytest_spatial.benchmarks.maze.problems import Maze
from pytest_spatial.core.cells import Cell
from pytest_spatial.core.errors import BadInput, Unreadable
from pytest_spatial.core.items import Item
from pytest_spatial.core.text import plain_typography, shorten
from pytest_spatial.data.attachments import attachment
from pytest_spatial.data.rows import Row, rows

MAX_TEXT = 500_000  # a 50x50 maze with no walls and every token spaced out has 160,000 characters

_OPENING = re.compile(r"<\s?ADJ_?LIST_?START\s?>", re.I)
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def read(path: Path) -> Iterator[Item[Maze]]:
    for row in rows(path, _token_text):
        maze, written = _maze(row, ends=True)
        paths = [path for path in (_cells(row, "solution", "path"), written) if path]
        maze = replace(maze, stored=tuple(paths[0])) if paths else maze
        yield Item(maze, paths or None, {"size": maze.size}, row.where, row.fields, row.source)


def to_row(problem: Maze) -> dict[str, Any]:
    path = solve(problem)
    tokens = f"{problem.tokens} <PATH_START> {formats.show_path(path)} <PATH_END>"
    return {"grid_n": problem.size, "tokens": tokens, "solution": path}


def read_sequential(path: Path) -> Iterator[Item[Probe]]:
    def drawn(maze: Maze) -> tuple[Question, ...]:
        return sequential_questions(random.Random(f"questions/{maze.tokens}"), maze)

    return _probes(path, drawn, total=4)


def read_compositional(path: Path) -> Iterator[Item[Probe]]:
    return _probes(path, lambda maze: corner_questions(maze.size), total=3)


def probe_row(problem: Probe) -> dict[str, Any]:
    return {
        "grid_n": problem.maze.size,
        "tokens": problem.maze.tokens,
        "questions": problem.questions,
        "label": list(truths(problem).values()),
        **({"form": "hard"} if problem.hard else {}),
    }


def _probes(
    path: Path, default: Callable[[Maze], tuple[Question, ...]], total: int
) -> Iterator[Item[Probe]]:
    """A row with no questions is a maze to ask the probe's own about."""
    for row in rows(path, _token_text):
        maze, _ = _maze(row, ends=False)
        cells = _cells(row, "questions")
        asked = tuple(zip(cells[::3], cells[1::3], cells[2::3], strict=False))
        if not cells:
            try:
                asked = default(maze)
            except Unreadable:  # the audit says why
                asked = ()
        elif len(cells) != 3 * total or (asked[0] == asked[-1]) != (total == 4):
            last = "repeats" if total == 4 else "differs from"
            raise row.error(
                f"this probe has {total} questions of three cells, and the last {last} the first"
            )
        label = _label(row, total) if cells or total == 3 else None
        form = str(row.get("form") or "standard").strip().lower()
        if form not in ("standard", "hard"):
            raise row.error(f"form must be standard or hard, not {shorten(form)!r}")
        probe = Probe(maze, asked, hard=form == "hard")
        yield Item(probe, label, {"size": maze.size}, row.where, row.fields, row.source)


def _maze(row: Row, ends: bool) -> tuple[Maze, list[Cell]]:
    """The maze in our own spacing, and the path that its text holds."""
    drawn = None if row.get("tokens") else row.get("grid", "ascii")
    text = drawn or row.require("tokens")
    if isinstance(text, list) and all(isinstance(part, str) for part in text):
        text = "\n".join(text)
    if not isinstance(text, str):
        raise row.error("the maze must be text, or a list of its tokens")
    if len(text) > MAX_TEXT:
        raise row.error(f"the maze is over the limit of {MAX_TEXT:,} characters")
    text, size = plain_typography(text), _size(row)
    try:
        layout = formats.read_grid(text, ends) if drawn else formats.read_tokens(text, size, ends)
    except Unreadable as error:
        if drawn:
            raise row.error(str(error)) from None
        return Maze(size, text), []  # the audit says why
    if layout.size > MAX_SIZE:
        raise row.error(f"the maze is over the limit of {MAX_SIZE}x{MAX_SIZE} cells")
    maze = Maze(layout.size, formats.write_tokens(layout), attached=attachment(row))
    return maze, formats.read_token_path(text)


def _size(row: Row) -> int:
    stated = row.get("grid_n", "size")
    if stated in (None, ""):
        return 0
    size = re.fullmatch(r"0*([1-9]\d{0,5})(?:\.0+| ?[x\xd7] ?\1)?", str(stated).strip(), re.I)
    if not size:
        raise row.error(f"grid_n must be a whole number from 1, not {shorten(str(stated))!r}")
    return int(size[1])


def _cells(row: Row, *names: str) -> list[Cell]:
    """From nested lists, or the same as text."""
    value = row.get(*names)
    text = plain_typography(value) if isinstance(value, str) else json.dumps(value or [])
    number = r"""[\s"']{0,9}(-?\d{1,6})(?:\.0+)?[\s"']{0,9}"""
    cell = re.compile(rf"[(\[]{number},{number}[)\]]")
    if re.search(r"[^\W_]", re.sub(r"<PATH_(START|END)>", "", cell.sub("", text))):
        raise row.error(f"{names[0]} must be a list of [row, column], not {shorten(text)!r}")
    return [(int(r), int(c)) for r, c in cell.findall(text)]


def _label(row: Row, total: int) -> dict[str, bool] | None:
    value = row.get("label", "labels", "answers")
    if value in (None, "", []):
        return None
    words = re.findall(r"\w+", str(list(value.values()) if isinstance(value, dict) else value))
    if len(words) != total or any(word.lower() not in _TRUTHS for word in words):
        raise row.error(f"the label must be {total} of true or false, not {shorten(str(value))!r}")
    return {f"q{number}": _TRUTHS[word.lower()] for number, word in enumerate(words)}


def _token_text(text: str, path: Path) -> Iterator[Row]:
    """One maze after another, each on any number of lines."""
    text = re.sub(r"(?m)^#.*", "", text)
    starts = [match.start() for match in _OPENING.finditer(text)]
    if not starts and text.strip():
        raise BadInput(f"{path}, line 1: neither JSON nor token text, which has <ADJLIST_START>")
    line, counted = 1, 0
    for start, stop in zip(starts, [*starts[1:], len(text)], strict=False):
        line, counted = line + text.count("\n", counted, start), start
        yield Row({"tokens": text[start:stop]}, path, f"line {line}", text[start:stop])
