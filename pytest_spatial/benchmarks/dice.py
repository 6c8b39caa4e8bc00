"""Rotation in three dimensions: a die is rolled and turned. See docs/benchmarks/dice.md."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from random import Random
from typing import Annotated, Any, Literal

from pytest_spatial import (
    LLM,
    Axis,
    Benchmark,
    Between,
    Item,
    Picture,
    Preset,
    Reply,
    Score,
    Shape,
    calls,
    read_choice,
    read_rows,
    traits,
)

Faces = tuple[str, ...]  # in the order of SIDES
Cell = tuple[int, int]  # east, south
Format = Literal["text", "image", "image+text"]

MAX_ROLLS = 1000
MAX_PICTURED = 300  # a longer path needs a picture that providers scale down until it blurs
SIDES = ("top", "bottom", "north", "south", "east", "west")
# Not numbers: those have a usual arrangement, and in a reply they would mix with those of steps.
ANIMALS = ("bee", "cat", "dog", "fox", "owl", "pig")
STEPS = {"north": (0, -1), "south": (0, 1), "east": (1, 0), "west": (-1, 0)}
# In each move, the face on one side goes to the next side of the circle.
CIRCLES = {
    "north": ("top", "north", "bottom", "south"),
    "south": ("top", "south", "bottom", "north"),
    "east": ("top", "east", "bottom", "west"),
    "west": ("top", "west", "bottom", "east"),
    "clockwise": ("north", "east", "south", "west"),
    "anticlockwise": ("north", "west", "south", "east"),
}
_NET = {"top": (0, 0), "bottom": (0, 2), **STEPS}
_RULES = (
    "A die with six different faces stands on a table. A roll tips it over one of its lower edges "
    "into the next cell: after a roll north, the face that was on top points north. A turn spins "
    "it a quarter of the way round on the spot, as seen from above: after a clockwise turn, the "
    "face that pointed north points east."
)
_PICTURE = (
    "The picture is a view from above, with north at the top. On its left is the net of the die "
    "at the start. The face in the middle of the cross is on top, and the others fold down from "
    "it, away from you. On its right is the path, which begins at the green S and never meets "
    "itself. Each blue arrow is one roll. In a cell with a red C the die then turns clockwise, "
    "and in one with a red A anticlockwise. Rolls and turns both count as moves."
)
_LINE = "<number of the move>. top=<face>, north=<face>, east=<face>"


@dataclass(frozen=True)
class Die:
    faces: Faces
    moves: tuple[str, ...]
    asked: str


def generate(rng: Random, rolls: Annotated[int, Between(1, MAX_ROLLS)]) -> Die:
    """`rolls` counts the turns too."""
    if not 1 <= rolls <= MAX_ROLLS:
        raise ValueError(f"rolls must be from 1 to {MAX_ROLLS:,}")
    faces, asked = tuple(rng.sample(ANIMALS, 6)), rng.choice(SIDES)
    moves = []
    for roll in _wander(rng, rolls):
        moves.append(roll)
        if rng.random() < 0.25:
            moves.append(rng.choice(["clockwise", "anticlockwise"]))
    return Die(faces, tuple(moves[:rolls]), asked)


def _wander(rng: Random, length: int) -> list[str]:
    """Rolls that enter no cell twice, so that a picture can show them and none undoes the last."""
    reach = math.isqrt(length * 3 // 4) + 1
    while True:
        path, seen = [("", (0, 0))], {(0, 0)}
        while 0 < len(path) <= length:
            x, y = path[-1][1]
            near = [(roll, (x + dx, y + dy)) for roll, (dx, dy) in STEPS.items()]
            if free := [(r, c) for r, c in near if c not in seen and max(map(abs, c)) <= reach]:
                path.append(rng.choice(free))
                seen.add(path[-1][1])
            else:
                path.pop()
        if path:
            return [roll for roll, _ in path[1:]]
        reach += 1  # so that even an rng that always picks alike comes to an end


@lru_cache(maxsize=1024)  # a die has only 24 states
def moved(faces: Faces, move: str) -> Faces:
    circle, on = CIRCLES[move], dict(zip(SIDES, faces, strict=True))
    return tuple(on[circle[circle.index(s) - 1] if s in circle else s] for s in SIDES)


def states(faces: Faces, moves: Sequence[str]) -> list[Faces]:
    """At the start, and after each move."""
    return list(accumulate(moves, moved, initial=faces))


def oracle(problem: Die, answer: str | None) -> Score:
    end = states(problem.faces, problem.moves)[-1]
    right = end[SIDES.index(problem.asked)]
    size = {"steps": len(problem.moves)}
    if answer == right or answer not in end:
        return Score(float(answer == right), right, metrics=size)
    why = f"the {problem.asked} face is {right}; {answer} is the {SIDES[end.index(answer)]} face"
    return Score(0, right, why, size)


def _told(faces: Faces) -> str:
    return ", ".join(f"{side}={face}" for side, face in zip(SIDES, faces, strict=True))


def parse(problem: Die, reply: Reply, strategy: str = "") -> str:
    return read_choice(reply, problem.faces)


def _ask(problem: Die, llm: LLM, format: Format, method: str) -> str:
    moves = (f"{n}. {'roll' if m in STEPS else 'turn'} {m}" for n, m in enumerate(problem.moves, 1))
    text = f"At the start: {_told(problem.faces)}.\n\nThe moves:\n" + "\n".join(moves)
    parts: list[Any] = [_RULES]
    if format != "text":
        if flaw := _hidden(problem):
            raise ValueError(f"a picture cannot show this path: {flaw}. Use format=text")
        parts += [_PICTURE, Picture("", _shapes(problem), scale=(34, 48)).image()]
    parts += [] if format == "image" else [text]
    question = f"After the last move, which face is on the {problem.asked} side of the die?"
    parts.append(f'{question}\n{method} End with a line "Answer: <face>".')
    return parse(problem, llm([{"role": "user", "content": parts}]))


def _limits(format: Format) -> dict[str, int]:
    return {} if format == "text" else {"rolls": MAX_PICTURED}


@traits(pure=True, limits=_limits)
def base(problem: Die, llm: LLM, format: Format = "text") -> str:
    """The answer alone."""
    return _ask(problem, llm, format, "Show no working.")


@traits(pure=True, limits=_limits)
def cot(problem: Die, llm: LLM, format: Format = "text") -> str:
    """Three faces after each move, which fix the other three."""
    return _ask(problem, llm, format, f'After each move, write a line "{_LINE}".')


@calls(0)
def shortcut(problem: Die, llm: LLM) -> str:
    """A guess from the last three moves alone."""
    return states(problem.faces, problem.moves[-3:])[-1][SIDES.index(problem.asked)]


def _working(problem: Die, text: str) -> list[dict[str, str]]:
    """The faces that the reply gives after each move, for as long as it leaves no move out."""
    names = {face.casefold(): face for face in problem.faces}
    claim = re.compile(
        rf"\b({'|'.join(SIDES)})(?: face)?(?: ?[=:] ?| is )(\w+)\b(?! ?(?:->|\u2192))"
    )
    heading = r"(?m)^[^\w\n]*(?:after )?(?:move |step )?(\d{1,4})\b"
    _, *parts = re.split(heading, re.sub(r"[*`$]", "", text).casefold())
    steps: list[dict[str, str]] = []
    for number, block in zip(map(int, parts[::2]), parts[1::2], strict=True):
        if number == 0 and not steps:
            continue
        lines = (dict(claim.findall(line)) for line in block.splitlines())
        said = [{s: names[f] for s, f in line.items() if f in names} for line in lines]
        # Two sides fix the die. Of several such lines, one may be the state before the move.
        whole = [line for line in said if len(line) > 1]
        last = number == len(problem.moves)  # whose block holds the reply's closing words too
        if number != len(steps) + 1 or not whole or (len(whole) > 1 and not last):
            break
        steps.append(whole[0])
    return steps[: len(problem.moves)]


def first_error(problem: Die, answer: str | None, transcript: Sequence[Any]) -> dict[str, Any]:
    if not transcript or oracle(problem, answer).value:
        return {}
    truth, total = states(problem.faces, problem.moves), len(problem.moves)
    working = _working(problem, transcript[-1].reply.said)

    def shows(faces: Faces, said: dict[str, str]) -> bool:
        return all(faces[SIDES.index(side)] == face for side, face in said.items())

    def slip(step: int, kind: str, why: str) -> dict[str, Any]:
        error = {"step": step, "of": total, "kind": kind}
        return {"first_error": error, "why": f"step {step} ({kind}): {why}"}

    for step, (move, said) in enumerate(zip(problem.moves, working, strict=False), 1):
        if not shows(truth[step], said):
            before = truth[step - 1]
            made = [other for other in CIRCLES if shows(moved(before, other), said)]
            kind = "move" if made or shows(before, said) else "faces"
            kind = "direction" if any({*CIRCLES[m]} == {*CIRCLES[move]} for m in made) else kind
            return slip(step, kind, f"the move {move} gives {_told(truth[step])}")
    if answer and len(working) == total:
        return slip(total, "conclusion", "every line is right, but the face read from them is not")
    return {}


def _cells(problem: Die) -> list[Cell]:
    """At the start, and after each move. The path's north-west corner is at (0, 0)."""
    steps = [STEPS.get(move, (0, 0)) for move in problem.moves]
    xs, ys = (list(accumulate((step[axis] for step in steps), initial=0)) for axis in (0, 1))
    west, north = min(xs), min(ys)
    return [(x - west, y - north) for x, y in zip(xs, ys, strict=True)]


def _hidden(problem: Die) -> str:
    """Why a picture would not settle the problem, which can be so only for one from a file."""
    cells = _cells(problem)
    turns = [cell for cell, move in zip(cells[1:], problem.moves, strict=True) if move not in STEPS]
    if len(set(cells)) + len(turns) < len(cells):
        return "it enters a cell twice"
    if len({cells[0], *turns}) <= len(turns):
        return "it turns at its start, or twice in one cell"
    return "a face has over 4 letters" if max(map(len, problem.faces)) > 4 else ""


def _shapes(problem: Die) -> list[Shape]:
    cells, shapes = _cells(problem), []
    wide, tall = (max(cell[axis] for cell in cells) + 1 for axis in (0, 1))
    for side, face in zip(SIDES, problem.faces, strict=True):
        x, y = 1.5 * _NET[side][0] - 3.25, 1.5 * _NET[side][1] + 2.25
        corners = [(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]
        shapes.append(Shape("line", [(x + i * 0.75, y + j * 0.75) for i, j in corners]))
        shapes.append(Shape("label", [(x, y)], text=face))
    shapes += [Shape("line", [(x, 0), (x, tall)], "faint") for x in range(wide + 1)]
    shapes += [Shape("line", [(0, y), (wide, y)], "faint") for y in range(tall + 1)]
    middles = [(x + 0.5, y + 0.5) for x, y in cells]
    shapes.append(Shape("arrow", middles, "answer", legend="the rolls"))
    shapes.append(Shape("label", middles[:1], "truth", "S", "the start"))
    for at, move in zip(middles[1:], problem.moves, strict=True):
        if move not in STEPS:
            shapes.append(Shape("label", [at], "fault", move[0].upper(), f"a turn {move}"))
    return shapes


def draw(problem: Die, answer: str | None, transcript: Sequence[Any] = ()) -> Picture:
    shapes, truth = _shapes(problem), states(problem.faces, problem.moves)
    lines = [f"at the start: {_told(truth[0])}", f"at the end: {_told(truth[-1])}"]
    if slip := first_error(problem, answer, transcript):
        step = slip["first_error"]["step"]
        x, y = _cells(problem)[step]
        shapes.append(Shape("ring", [(x + 0.5, y + 0.5)], "fault", legend=f"move {step}, the slip"))
        lines.insert(1, f"before move {step}, {problem.moves[step - 1]}: {_told(truth[step - 1])}")
    caption = f"The net at the start, and the path. The faces {lines[-1]}."
    return Picture("\n".join(lines), shapes, caption, (26, 48))


def _words(value: Any) -> tuple[str, ...]:
    """From a list, or from a text with commas."""
    words = value if isinstance(value, list) else str(value).split(",")
    return tuple(" ".join(str(word).lower().split()) for word in words)


def read(path: Path) -> Iterator[Item[Die]]:
    for row in read_rows(path):
        faces, moves, asked = (_words(row.require(name)) for name in ("faces", "moves", "asked"))
        moves = tuple(re.sub(r"^(?:roll|turn) ", "", move) for move in moves)
        moves = tuple(re.sub(r"^(?:counter|anti)[ -]?", "anti", move) for move in moves)
        if len(faces) != 6 or len({face for face in faces if face.isalnum()}) != 6:
            raise row.error(f"faces must be six different words or numbers: {', '.join(SIDES)}")
        if not 1 <= len(moves) <= MAX_ROLLS or not {*moves} <= CIRCLES.keys():
            raise row.error(f"moves must list 1 to {MAX_ROLLS:,} of {', '.join(CIRCLES)}")
        if len(asked) != 1 or asked[0] not in SIDES:
            raise row.error(f"asked must be one of {', '.join(SIDES)}")
        label = None if row.get("label") is None else ",".join(_words(row.get("label"))) or None
        yield Item(Die(faces, moves, asked[0]), label, {"rolls": len(moves)}, row.where, row.fields)


dice = Benchmark(
    "dice",
    generate,
    levels={"rolls": range(1, 11)},
    strategies={"base": base, "cot": cot, "shortcut": shortcut},
    oracle=oracle,
    parse=parse,
    read=read,
    row=lambda problem: {**vars(problem), "label": oracle(problem, None).expected},
    metrics={"first_error": first_error},
    draw=draw,
    presets={
        "demo": Preset(["shortcut"], {"rolls": [10]}, items=2),
        "quick": Preset(["base", "cot"], {"rolls": [3, 10]}, items=5),
        "frontier": Preset(["cot", "shortcut"], {"rolls": [20, 100, 500]}),
    },
    axis=Axis("rolls", 1, MAX_ROLLS, chance=1 / 6, unit="moves"),
    guess=lambda: 1 / 6,
)
