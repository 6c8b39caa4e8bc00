"""The route in a model's last reply, and the moves in its earlier ones."""

import re
from dataclasses import replace

from pytest_spatial import NoAnswer, Reply, read_path
from pytest_spatial.benchmarks.explore.building import STEPS, Building, Direction, Route, as_route

_WORDS = {direction[0].upper(): direction for direction in STEPS}
_WORD = rf"\b(?i:{'|'.join(STEPS)})\b"
_LETTERS = re.compile(r"(?<![\w'\u2019])(?:[NESW]\b|[NESW]+(?=[^\w ]*$))", re.M)
# The model's own coordinates, whose origin and axes we cannot know.
_CELL = r"[(\[] ?[-+\u2212]?\d+, ?[-+\u2212]?\d+ ?[)\]]"
_ORDER = re.compile(
    rf"\bmove[*_ ]*:\W*((?:\d+\W*)?{_WORD}.*(?:\n\W*{_WORD}[^\w\n]*$)*)", re.I | re.M
)
_DOORS = re.compile(rf"\bdoors?[*_ ]*:[*_ ]*{_WORD}(?:(?:, |,? and ){_WORD})*", re.I)
_MARK = re.compile(r"""\banswer[*_"' ]*(?::|>|is\b|$)|\\boxed""", re.I | re.M)


def read_route(building: Building, reply: Reply) -> Route:
    """Landmarks and coordinates on the way are passed over, and a list of doors is no route."""
    names = "|".join(map(re.escape, building.landmarks))
    place = rf"(?:\b(?:to|at|into) )?(?:\b(?:the )?(?:{names})\b|{_CELL})"
    text = _spelt_out(re.sub(rf"\({place}\)|{place}", "", reply.text, flags=re.I))
    text = _DOORS.sub("", text)
    # Far from any coordinates that a model would choose, so that those are never read as cells.
    origin, goal = ((row + 100_000, column) for row, column in (building.origin, building.goal))
    cells = read_path(replace(reply, text=text), ends=(origin, goal))
    if cells[0] != origin:
        raise NoAnswer("the route is not given as directions")
    return as_route(cells)


def is_answer(reply: Reply, out_of_moves: bool) -> bool:
    """Of a `Move:` and a marked answer, the later counts. An empty reply cannot be sent back."""
    orders = list(_ORDER.finditer(text := _spelt_out(reply.text)))
    if not text.strip() or _MARK.search(text, orders[-1].end() if orders else 0):
        return True
    return out_of_moves and not orders


def read_moves(said: str) -> list[Direction]:
    """A list that holds anything else, such as a count, is sent back and not guessed at."""
    text = _spelt_out(said)
    listed = re.sub(r"\([^()\d]*\)|\. .*", "", [text, *_ORDER.findall(text)][-1]).lower()
    words = [word for word in re.findall(r"[^\W_]+", listed) if word not in ("and", "then")]
    if not words or not {*words} <= {*STEPS}:
        raise ValueError('end with "Move:" and one word for each move, or with "Answer:".')
    return words


def _spelt_out(text: str) -> str:
    return _LETTERS.sub(lambda letters: ", ".join(map(_WORDS.__getitem__, letters[0])), text)
