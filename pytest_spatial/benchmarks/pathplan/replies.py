"""What a reply gives: a path, one move, a curriculum, or the maze as JSON."""

import re
from collections.abc import Iterator
from dataclasses import replace

from pytest_spatial.benchmarks.pathplan.grid import BadGrid, Grid, from_fields
from pytest_spatial.benchmarks.pathplan.learning.episodes import Route
from pytest_spatial.benchmarks.pathplan.oracle import solve
from pytest_spatial.benchmarks.pathplan.problems import Maze
from pytest_spatial.benchmarks.pathplan.views import View
from pytest_spatial.benchmarks.shared.grids import shortest_path
from pytest_spatial.core.cells import Cell, manhattan
from pytest_spatial.core.conversation.llm import Reply
from pytest_spatial.core.errors import NoAnswer
from pytest_spatial.core.text import plain_typography
from pytest_spatial.data.rows import field
from pytest_spatial.reading.answers import no_answer, read_answer
from pytest_spatial.reading.grid_paths import CELL, cell_of, path_in
from pytest_spatial.reading.kinds import Found, Kind, by_sentence
from pytest_spatial.reading.marks import NEGATION, REJECTED, answer_text, json_objects, marks
from pytest_spatial.reading.moves import DIRECTION, is_chosen, toward

_NEXT_PROBLEM = "Maze:|Graph:"
_ARROW = r"(?:[-=]{1,2}>|[\u2192\u21d2\u27f6]|rightarrow)"
_NAME = re.compile(r"(?<![\w'])(?:[Nn]ode )?([A-Z]{1,3}|[a-z]{1,2})(?!\w|'\w)")
_OPENED = re.compile(r"""(?:^|[\n:,>\[\u2192])[ "']{0,3}\Z""")
_CLOSED = re.compile(rf"""[ "']{{0,3}}(?:$|[,\]]|\.(?!\w)|{_ARROW})""", re.M)
_LETTERED = re.compile(
    rf"(?<![\w'])(?:[A-Z]{{1,3}}|[a-z])(?:[\"']?(?: ?(?:{_ARROW}|[,-]|to) ?|\n(?:\d+\. )?)[\"']?"
    r"(?:Node )?(?:[A-Z]{1,3}|[a-z](?! \w\w))\b|(?<=: [A-Z])(?: [A-Z]{1,3}\b)+$)",
    re.M,
)
_PLACE = re.compile(r"\b(?:to|at|from|via|through) \Z", re.I)
_AS_WORD = re.compile(r"[AI] (?!(?:is|to|then|and|or|because|since|as|which)\b)[a-z]")
_Q_VALUE = re.compile(r"Q(?:[- ]?(?i:val|table|learn)|\(| ?=|:? -?\d)")
_ACTION = re.compile(r'(?im)^ ?"?(?:action|next(?: move| node| cell)?|move)(?: \d{1,4})?"? ?:')
_TWICE = re.compile(r"(\((\d{1,3}), (\d{1,3})\)) ?[(\[]\2, ?\3[)\]]")  # a node, then its cell
_STARTS = r"(?i)\b(?:start|begin|origin)\w*(?: (?:cell|point|position|node|is|at|from))*\W{0,4}$"
_MOVE = re.compile(
    rf"(?i)(?:(?:{CELL.pattern}) ?(?:{_ARROW}|to) ?)?(?:{DIRECTION.pattern}[ (]{{1,2}}(?:to )?)?"
    rf"(?:{CELL.pattern})(?: ?{_ARROW} ?(?:{CELL.pattern}))*+|{DIRECTION.pattern}"
)
_TO = r"(?i)\b(?:i|will|mov(?:e|ing)|go(?:ing)?|step|choose|take|pick|next|is|cell|from|to)\b"
_GOING = re.compile(r"\b(?:mov(?:e|ing)|go(?:ing)?|step|choose|take|pick|next)\b", re.I)


def parse(problem: Maze, reply: Reply, strategy: str = "") -> Route:
    """For a reply got elsewhere, which may give cells, moves or lettered nodes."""
    lettered = _LETTERED.search(answer_text(reply))
    return read_route(View(solve(problem).grid, problem.description, bool(lettered)), reply)


def read_route(view: View, reply: Reply) -> Route:
    """The start may be left out, but another cell may not take its place."""
    start, posed = view.grid.start, view.text.rpartition("\n")[2].removeprefix("Maze: ")
    text = _as_cells(view, answer_text(reply, _NEXT_PROBLEM, posed))
    path = path_in(replace(reply, text=text), (start, view.grid.goal), False, "")
    if manhattan(start, path[0]) != 1 or start in path:
        return Route(path)
    places = (found.start() for found in CELL.finditer(text) if cell_of(found) == path[0])
    mistaken = any(re.search(_STARTS, text[max(0, at - 40) : at]) for at in places)
    return Route(path if mistaken else (start, *path))


def read_move(view: View, cell: Cell, reply: Reply) -> Cell | None:
    """The cell that the reply moves to from `cell`. None if it gives no single one."""

    def values(text: str) -> Iterator[Found[Cell]]:
        for move in _MOVE.finditer(text):
            # Of a whole path, only the first move is made.
            cells = [cell_of(found) for found in CELL.finditer(move[0])] or [toward(cell, move[0])]
            yield Found(*move.span(), {next((c for c in cells if c != cell), cell)})

    def says(sentence: str) -> set[Cell]:
        going = _GOING.search(sentence)
        meant = going and not re.search(NEGATION, sentence[: going.start()], re.I)
        move = kind.opening(rest := sentence[going.end() :] if going and meant else "")
        return set(move.answers) - {cell} if move and not REJECTED.match(rest, move.end) else set()

    def stated(kind: Kind[Cell], text: str) -> list[Found[Cell]]:
        """The last move that is decided on, unless a conclusion follows it."""
        moves = [m for m in values(text) if not m.answers & elsewhere]
        chosen = [m for m in moves if is_chosen(text, m.start, m.end)][-1:]
        named = by_sentence(says)(kind, text)
        return [m for m in named if not chosen or (m.weight and m.start > chosen[0].end)] or chosen

    elsewhere = {cell, view.grid.goal} if manhattan(cell, view.grid.goal) > 1 else {cell}
    # Cut off at once after "B", a reply might have meant "BA".
    kind = Kind(values, stated, _TO, goes_on=lambda said, _: view.s2r, last_stands=True)
    said = replace(reply, text=_as_cells(view, _ACTION.sub("Answer:", answer_text(reply))))
    try:  # a ReAct reply may go on to imagine the observation and further turns
        return read_answer(said, kind, next_problem=f"Observation|{_NEXT_PROBLEM}")
    except NoAnswer:
        return None


def read_waypoints(view: View, reply: Reply, count: int) -> list[Cell]:
    """The first cells of a marked answer, or else the last that the reply names."""
    text = _as_cells(view, answer_text(reply, _NEXT_PROBLEM))
    marked = [mark.end for mark in marks(text) if mark.firm]
    named = CELL.finditer(text, marked[-1] if marked else len(text) * reply.cut_off)
    ends = view.grid.start, view.grid.goal
    cells = [cell for cell in dict.fromkeys(map(cell_of, named)) if cell not in ends]
    return cells[:count] if marked else cells[-count:]


def read_grid(reply: Reply) -> Grid:
    """The last JSON object with a start, before any maze that the model goes on to make up."""
    text, fields = plain_typography(reply.said), None
    made_up = text.find("\nMaze:", text.find("}"))
    for start, value, _ in json_objects(text):
        if fields and 0 <= made_up < start:
            break
        fields = value if field(value, "start") is not None else fields
    if fields is None:
        raise no_answer(reply, f"the maze was not extracted as JSON: {no_answer(reply)}")
    try:
        grid = from_fields(fields)
    except BadGrid as error:
        raise NoAnswer(f"in the extracted maze, {error}") from None
    if not shortest_path(grid.passages(), grid.start, grid.goal):
        raise NoAnswer("in the extracted maze, no path leads to the goal")
    return grid


def _as_cells(view: View, text: str) -> str:
    """Writes every node as `(row, column)`, so that one reader serves for both."""

    def cell(found: re.Match[str]) -> str:
        name, at = found[1], found.start(1)
        before = text[max(0, found.start() - 9) : found.start()]
        alone = _OPENED.search(before) and _CLOSED.match(text, found.end())
        if not view.grid.holds(view.cell(name)):
            meant = name.isupper() and name != "UP" and (alone or len(name) == 1)
        else:
            meant = alone or name.isupper()
        word = _Q_VALUE.match(text, at) or (_AS_WORD.match(text, at) and not _PLACE.search(before))
        return str(view.cell(name)) if meant and not word else found[0]

    return _TWICE.sub(r"\1", _NAME.sub(cell, text)) if view.s2r else text
