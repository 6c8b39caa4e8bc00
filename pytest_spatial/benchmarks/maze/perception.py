"""The perception check: the model lists the walls that it sees, and the solver does the rest."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pytest_spatial.benchmarks.maze.formats import MAX_SIZE, show_cell
from pytest_spatial.benchmarks.maze.images import standing
from pytest_spatial.benchmarks.maze.oracle import survey
from pytest_spatial.benchmarks.maze.probes.oracle import Verdicts
from pytest_spatial.benchmarks.maze.probes.questions import Probe
from pytest_spatial.benchmarks.maze.problems import Maze, walls
from pytest_spatial.benchmarks.shared.grids import Edge, distances, graph, shortest_path
from pytest_spatial.core.cells import Cell, manhattan
from pytest_spatial.core.conversation.llm import Call, Reply
from pytest_spatial.core.errors import NoAnswer
from pytest_spatial.core.text import count, plain_typography, shorten
from pytest_spatial.data.rows import field
from pytest_spatial.reading.marks import json_objects

_NUMBER = re.compile(r"(?<![\d.])-?\d+(?:\.\d+)?")


@dataclass(frozen=True)
class Seen:
    size: int
    walls: frozenset[Edge]
    ends: tuple[Cell, ...]  # the start and the goal; none in a probe

    def graph(self) -> Any:
        return graph(walls(self.size, self.walls))  # what is no wall is a passage


def truly_seen(maze: Maze, ends: bool) -> Seen:
    layout = survey(maze).layout
    return Seen(maze.size, frozenset(standing(maze)), (layout.start, layout.goal) if ends else ())


def write_seen(seen: Seen) -> str:
    ends = dict(zip(("start", "goal"), seen.ends, strict=False))
    return json.dumps({"size": seen.size, **ends, "walls": sorted(seen.walls)})


def read_seen(reply: Reply, ends: bool) -> Seen:
    """The last JSON object that has walls."""
    # Models write cells as they read them, in round brackets, and leave a comma at a list's end.
    text = plain_typography(reply.said).translate(str.maketrans("()'", '[]"'))
    text = re.sub(r",(?=\s{0,40}[\]}])", "", text)
    found = [(o, stop) for _, o, stop in json_objects(text) if field(o, "walls") is not None]
    if not found or (reply.cut_off and text[found[-1][1] :].strip("`\n ")):
        raise NoAnswer("the reply does not end in a JSON object with the walls")
    fields = found[-1][0]
    size, *others = _numbers(field(fields, "size"), "the size", 1, 2)
    if not 1 <= size <= MAX_SIZE or others not in ([], [size]):
        raise NoAnswer(f"the size must be one number from 1 to {MAX_SIZE}")
    listed = field(fields, "walls")
    if not isinstance(listed, list):
        raise NoAnswer("the walls must be a list")
    inner = (w for w in map(_wall, listed) if min(w[0]) >= 0 and max(w[1]) < size)  # no border
    named = (_numbers(field(fields, name), f"the {name}", 2) for name in ("start", "goal") if ends)
    return Seen(size, frozenset(inner), tuple((row, column) for row, column in named))


def _wall(value: Any) -> Edge:
    # In "0,0-0,1" the dash joins two cells.
    a, b, c, d = _numbers(re.sub(r"(?<=[\d\]])\s?-", " ", json.dumps(value)), "a wall", 4)
    if manhattan((a, b), (c, d)) != 1:
        raise NoAnswer(f"a wall parts neighbours, not {show_cell((a, b))} and {show_cell((c, d))}")
    return min((a, b), (c, d)), max((a, b), (c, d))


def _numbers(value: Any, name: str, *counts: int) -> list[int]:
    if isinstance(value, Mapping) and field(value, "row") is not None:
        value = [field(value, "row"), field(value, "column", "col")]
    found = [float(number) for number in _NUMBER.findall(str(value))]
    if len(found) not in counts or not all(number.is_integer() for number in found):
        raise NoAnswer(f"{name} cannot be read from {shorten(str(value), 40)!r}")
    return [int(number) for number in found]


def path_through(problem: Maze, reply: Reply) -> list[Cell]:
    """Empty where the maze that the model saw has no path."""
    seen = read_seen(reply, ends=True)
    return shortest_path(seen.graph(), *seen.ends) or []


def verdicts_on(problem: Probe, reply: Reply) -> Verdicts:
    passages, verdicts = read_seen(reply, ends=False).graph(), {}
    for number, (cell, *others) in enumerate(problem.questions):
        steps = distances(passages, cell)
        one, other = (steps.get(end, math.inf) for end in others)
        verdicts[f"q{number}"] = None if one == other == math.inf else one < other
    return verdicts


def perception(
    problem: Maze | Probe, transcript: Sequence[Call], traits: Mapping[str, Any]
) -> dict[str, Any]:
    """A path can be right though a wall was missed, so what was seen is compared too."""
    if not (traits.get("perceives") and transcript):
        return {}
    ends = isinstance(problem, Maze)
    true = truly_seen(problem if isinstance(problem, Maze) else problem.maze, ends)
    try:
        seen = read_seen(transcript[0].reply, ends)
    except NoAnswer:
        return {"seen_exactly": False}
    missed, invented = len(true.walls - seen.walls), len(seen.walls - true.walls)
    faults = {
        f"saw {seen.size} cells a side": seen.size != true.size,
        "misplaced an end": seen.ends != true.ends,
        f"missed {count(missed, 'wall')}": missed,
        f"invented {count(invented, 'wall')}": invented,
    }
    why = " and ".join(fault for fault, holds in faults.items() if holds)
    return {
        "seen_exactly": seen == true,
        "walls_missed": missed,
        "walls_invented": invented,
        "why": why and f"the model {why}",
    }
