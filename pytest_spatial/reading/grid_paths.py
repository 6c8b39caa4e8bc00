"""A path of (row, column) cells. The reader knows no walls, so it cannot pick the right one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

from pytest_spatial.core.cells import Cell, manhattan
from pytest_spatial.core.conversation.llm import Reply
from pytest_spatial.reading.answers import read_answer
from pytest_spatial.reading.kinds import Found, Kind
from pytest_spatial.reading.marks import NEGATION, PRAISED, REJECTED, last_clause, lead_in
from pytest_spatial.reading.moves import DIRECTION, MOVES, follow, is_chosen, toward

Path = tuple[Cell, ...]
Ends = tuple[Cell, Cell] | None  # the start and the goal, where known

_N = r"(-?\d{1,6})"
CELL = re.compile(
    rf"[(\[<]\s{{0,40}}(?:r(?:ow)?[ =:]{{0,3}})?{_N} ?[,; ]\s{{0,40}}"
    rf"(?:c(?:ol|olumn)?[ =:]{{0,3}})?{_N}\s{{0,40}}[)\]>]"
    rf"|(?<![\w.,])(?<!\d-)(?<!\(\d, ){_N},{_N}(?![\w]|[.,]\d)"
    rf"|(?<![\w.,])(?<!\d-)(?<!, ){_N}, {_N}(?![\w]|[.,] ?\d)"
    rf"""|\brow["' =:]{{0,4}}{_N}[,\s"']{{1,8}}col(?:umn)?["' =:]{{0,4}}{_N}""",
    re.I,
)
_BRACED_CELL = re.compile(r"(?<![A-Za-z])\{(\s?-?\d{1,6} ?, ?-?\d{1,6}\s?)\}")
_LINKS = {
    "two-way": re.compile(r"<[-=]{1,3}>|[\u2194\u21d4\u27f7]|leftrightarrow"),
    "back": re.compile(r"<[-=]{1,3}|[\u2190\u27f5]|leftarrow"),
    "arrow": re.compile(
        r"[-=~\u2014]{0,4}>{1,2}|[\u2191-\u21ff\u2794-\u27bf\u27f6-\u27ff\u2b05-\u2b07\xbb\u25b6]"
        r"\ufe0f?|(?:long|x)?rightarrow|mapsto"
    ),
    "to": re.compile(r"\bto\b", re.I),
}
_LABEL = r"\b(?:(?:the )?(?:start(?:ing)?|begin|origin|source|goal|target|end|finish|destination"
_LABEL += r"|exit)(?: (?:cell|point|node))?(?: at)?|(?-i:[SEG]))\b ?[:=]?"
_LABEL_BEFORE = re.compile(rf"(?:{_LABEL}) ?$", re.I)
_LABEL_AFTER = re.compile(rf"[ (\[=:>-]{{0,5}}(?:{_LABEL})[)\]]?(?=[.\n]|$)", re.I)
_FILLER = re.compile(
    rf"[(\[][A-Za-z][A-Za-z ]{{0,20}}[)\]]|(?<=\n) ?(?:[-+\u2022] ?)?(?:step )?\d{{1,4}} ?[.):|]"
    rf"|{_LABEL}|{DIRECTION.pattern}|\b(?:and|then|finally|q?quad|[NWUDLR])\b"
    r"|[-\s,;|&'\"\[\]()\u2014\u2022]",
    re.I,
)
_NOUN = r"\b(?:path|route|solution|way|moves|directions|sequence)\b"
_ANNOUNCED = rf"{_NOUN}(?:(?!{NEGATION})[^.:\n]){{0,80}}?(?:\b(?:is|be|goes|follows)\b:?|:)"
_LEAD = rf"(?i)^(?:(?!{NEGATION}|\bno\b)[^.:\n]){{0,60}}{_ANNOUNCED}"
_LEAD += rf"|{_LABEL}|\b(?:go|move|from)\b"
_MOTION = re.compile(r"(?i)\b(?:mov\w+|step\w*|goe?s?|walk|take|then|finish|end|reach\w*)\b|>|\n")
_WAY_TO = re.compile(rf"{DIRECTION.pattern} (?:\w+ ){{0,2}}?(?:in)?to (?:\w+ )?$", re.I)
_ASIDE = re.compile(
    rf"{NEGATION}|\b(?:no|alternat\w+|another|other|longer|dead.?ends?|rejected|avoided|invalid|also"
    r"|example|if|whether|need|try|tried|attempt|draft|backtrack\w*)\b(?!.*\b(?:better|shorter)\b)"
    r"|\b(?:queue|visited|explored|frontier|level|layer|distance|neighbou?rs|obstacles?"
    rf"|(?:possible|available|valid|legal) (?:moves|directions))\b(?!.*{_NOUN})",
    re.I,
)
_RECHECK = re.compile(
    r"(?i)\b(?:verif|check|confirm|count)\w* (?:the|this|that|my|our|each)\b[^,]*$"
    r"|\b(?:part\w*|rest|remaining|so far)\b"
)
_ALONGSIDE = re.compile(r"(?i)(?:\W|\d+(?: [a-z]+)?|\b(?:or|and|(?:path|route|option) \w)\b)*+")
_NONE = (
    r"\bno (?:(?:valid|possible|such|feasible|open|viable) )?(?:path|route|solution)\b"
    r"|\b(?:unreachable|infeasible|unsolvable|out of reach|(?:cannot|can't) be reached)\b"
)
_REACH = 200  # characters; cells further apart than this are not on one path


@dataclass
class _Run:
    """Cells that are written as one sequence, and where in the text."""

    cells: list[Cell]
    start: int
    end: int
    link: str = ""  # what joins them: a key of _LINKS, "plain", "line", "prose" or "moves"

    @property
    def path(self) -> Path:
        return tuple(self.cells[::-1] if self.link == "back" else self.cells)


def read_path(
    reply: Reply, *, first: bool = False, ends: Ends = None, next_problem: str = ""
) -> list[Cell]:
    """The reply's final path, or with `first` its opening one.

    `ends`, the start and the goal, tells a whole path from a remark on part of one, and lets a
    path be told as moves. `next_problem` is the heading with which a model that rambles on would
    start a new example.
    """
    return list(path_in(reply, ends, first, next_problem))


def path_in(reply: Reply, ends: Ends, first: bool, next_problem: str, posed: str = "") -> Path:
    def values(text: str) -> Iterator[Found[Path]]:
        for run in _paths(text, ends):  # with the labels at its ends
            before = _LABEL_BEFORE.search(text, max(0, run.start - 30), run.start)
            after = _LABEL_AFTER.match(text, run.end)
            start, end = before.start() if before else run.start, after.end() if after else run.end
            yield Found(start, end, {run.path})

    kind = Kind(
        values,
        lambda _, text: _stated(text, ends, first),
        _LEAD,
        _NONE,
        other=r"\W*\d+(?: (?:steps|moves))?\W*$",  # the length of the path
        goes_on=lambda _, paths: not ends or any(path[-1] != ends[1] for path in paths),
        last_stands=True,
    )
    reply = replace(reply, text=_BRACED_CELL.sub(r"(\1)", reply.text))
    return read_answer(reply, kind, first=first, next_problem=next_problem, posed=posed)


def cell_of(match: re.Match[str]) -> Cell:
    row, column = (int(number) for number in match.groups() if number)
    return row, column


def _stated(text: str, ends: Ends, first: bool) -> list[Found[Path]]:
    """The last whole path that the reply stands by. A draft, a part or a re-check is no rival."""
    runs = [run for run in _paths(text, ends) if run.cells[1:]]
    longest = max((run.path for run in reversed(runs)), key=len, default=((0, 0),))
    held: list[Found[Path]] = []
    for run in runs:
        last = max(held[0].answers) if held else ()
        weight = _claim(text, run, ends or (longest[0], longest[-1]), last)
        if weight is None or (held and held[0].weight and not weight):
            continue
        if held and _ALONGSIDE.fullmatch(text, held[0].end, run.start):  # it offers a choice
            held = [Found(held[0].start, run.end, {*held[0].answers, run.path}, weight)]
        elif not (first and held and held[0].weight >= bool(weight)):
            held = [Found(run.start, run.end, {run.path}, weight)]
    return held


def _claim(text: str, run: _Run, ends: tuple[Cell, Cell], held: Path) -> int | None:
    """2 for a path that is announced, 1 for one from end to end, and 0 if it may be a search."""
    path, lead = run.path, last_clause(lead_in(text, run.start, above=True))
    after, steps = text[run.end : run.end + 9], [{*step} for step in pairwise(held)]
    announced = re.search(rf"(?i){_ANNOUNCED}(?:\W|just|simply|go|move|{_LABEL})*$", lead)
    if run.link == "moves" and (len(path) < 3 or path[0] == path[-1]):  # said of anything
        named = announced and path[-1] == ends[1] and not after.startswith(" of")
        chosen = manhattan(*ends) == 1 and is_chosen(text, run.start, run.end)
        return 2 if chosen or (named and not _ASIDE.search(lead)) else None
    if REJECTED.match(text, run.end) or (_ASIDE.search(lead) and not PRAISED.match(text, run.end)):
        return None
    if (path[0], path[-1]) == ends:
        search = run.link == "prose" and (_RECHECK.search(lead) or not re.search(_NOUN, lead))
        compared = len(path) > len(steps) + 1 and re.match(r" (?:takes|would|needs|has)\b", after)
        return 0 if search or compared else 1 + bool(announced)
    inside = run.link != "moves" and all({a, b} in steps for a, b in pairwise(path))
    if held and (inside or _RECHECK.search(lead) or re.match(r"\W*\.\.\.", after)):
        return None
    return 2 * (run.link != "prose") if announced else None


def _paths(text: str, ends: Ends) -> list[_Run]:
    """Leaves out passages and mentions, such as "from (0,0) to (0,1)", which only name cells."""
    runs = _stepwise(_runs(text, ends), text, ends)
    for run in runs if ends else ():  # "down to (1,0)" names the start by the way from it
        way = _WAY_TO.search(text, max(0, run.start - 30), run.start)
        if way and ends and toward(ends[0], way[1]) == run.cells[0] and ends[0] not in run.cells:
            run.cells, run.start, run.link = [ends[0], *run.cells], way.start(), "prose"
    runs = [run for run in runs if len(run.cells) > 2 or _is_short_path(run, text, len(runs))]
    covered = {at for run in runs if run.link != "prose" for at in range(run.start, run.end)}
    for moves in MOVES.finditer(text) if ends else ():
        cells = moves.start() not in covered and ends and follow(moves[0], ends[0])
        if cells and not re.match(r" ?(?:to |\(to |-> )?\(\d", text[moves.end() : moves.end() + 8]):
            runs.append(_Run(list(cells), *moves.span(), "moves"))
    return sorted(runs, key=lambda run: run.start)


def _is_short_path(run: _Run, text: str, runs: int) -> bool:
    said, before = text[run.start : run.end], text[max(0, run.start - 12) : run.start]
    if run.link in ("arrow", "back"):
        return True
    if run.link == "prose" or (run.link == "to" and re.search(r"[A-Za-z]", before)):
        step = lead_in(text, run.start)[-30:] + said  # one step, if it says which way
        in_one = "\n" not in said or " to " in said
        return bool(DIRECTION.search(said) and _MOTION.search(step) and in_one)
    named = re.search(rf"(?i){_LABEL}|\band\b", said) or re.search(r"(?i)\bbetween\b", before)
    ended = re.match(r"[\"'\]]? ?(?:[.\n(]|$)", text[run.end : run.end + 3])
    return bool(not named and ended and (run.link or runs == 1))


def _link(gap: str) -> str:
    """How two cells with this text between them are joined, if they are."""
    name = next((name for name, arrow in _LINKS.items() if arrow.search(gap[:_REACH])), "")
    if len(gap) > _REACH or _FILLER.sub("", _LINKS[name].sub(" ", gap) if name else gap):
        return ""
    return name or ("line" if "\n" in gap else "plain")


def _runs(text: str, ends: Ends) -> list[_Run]:
    found = list(CELL.finditer(text))
    gaps = ["", *(text[a.end() : b.start()] for a, b in pairwise(found)), text[-1:]]
    links = ["", *map(cache(_link), gaps[1:-1]), ""]
    runs: list[_Run] = []
    for at, match in enumerate(found):
        cell, link, following = cell_of(match), links[at], links[at + 1]
        # A cell with words after it is the subject of a remark.
        words = not following and re.match(r" [a-z]", text[match.end() : match.end() + 2])
        remark = words and not (ends and cell == ends[1] and "\n" not in gaps[at])
        if runs and link and _goes_on(runs[-1], cell, link, following, gaps[at], bool(remark)):
            run = runs[-1]
            run.cells.append(cell)
            run.end, run.link = match.end(), link if run.link in ("", "line") else run.link
        else:
            runs.append(_Run([cell], *match.span()))
    return [run for run in runs if run.link != "two-way" or run.cells[2:]]


def _goes_on(run: _Run, cell: Cell, link: str, following: str, gap: str, remark: bool) -> bool:
    if "two-way" in (link, run.link) or link not in ("plain", "line"):
        return run.link in ("", link) or "two-way" not in (link, run.link)
    next_to = manhattan(run.cells[-1], cell) == 1
    if run.link in ("", "line"):  # a cell to a line, unless this one opens a path of its own
        return link == "plain" or (not remark and (following in ("", "line") or next_to))
    if run.link == "plain" == link and not (remark and re.search("[;(a-z-]", gap)):
        return True
    # A line break, or a lost arrow: the path is wrapped, or something else starts.
    wrapped = (len(run.cells) > 2 or run.link == "plain") and gap.count("\n") < 2 and not remark
    fresh = cell not in (run.cells[0], run.cells[-1]) and not re.search(f"(?i){_LABEL}", gap)
    return wrapped and fresh and (next_to or following == "plain" == run.link)


def _stepwise(runs: list[_Run], text: str, ends: Ends) -> list[_Run]:
    """Joins a path that is told step by step: "A -> B, B -> C", or "from A go to B, then to C"."""
    joined = runs[:1]
    for run in runs[1:]:
        last = joined[-1]
        gap, shared = text[last.end : run.start], last.cells[-1] == run.cells[0]
        going = len(gap) < _REACH and not (ends and last.cells[-1] == ends[1])
        # A path that was traced back from the goal is then written out forwards.
        chained = shared and run.link == last.link != "" and run.cells[1:2] != last.cells[-2:-1]
        told = (last.link == "prose" or len(last.cells) < 3) and len(run.cells) < 3
        step = shared or (manhattan(last.cells[-1], run.cells[0]) == 1 and _MOTION.search(gap))
        chained = chained and bool(_link(gap))
        if going and (chained or (told and step and not re.search(NEGATION, gap))):
            last.cells += run.cells[shared:]
            last.end, last.link = run.end, last.link if chained else "prose"
        else:
            joined.append(run)
    return joined
