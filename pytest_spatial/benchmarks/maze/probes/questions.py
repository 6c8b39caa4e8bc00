"""The two probes: true-or-false questions on distances. A change here orphans recordings."""

import itertools
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from pytest_spatial.benchmarks.maze.oracle import survey
from pytest_spatial.benchmarks.maze.probes import twins
from pytest_spatial.benchmarks.maze.problems import (
    Maze,
    Percolation,
    Size,
    as_maze,
    carve,
    generate,
    lattice,
    percolate,
    walls,
)
from pytest_spatial.benchmarks.shared.grids import Edge, distances, graph
from pytest_spatial.benchmarks.shared.winding import Form, require_defaults
from pytest_spatial.core.cells import Cell

Question = tuple[Cell, Cell, Cell]  # is the first closer to the second than to the third?
Questions = Literal["balanced", "paper"]
Steps = Mapping[Cell, dict[Cell, int]]

_TREES = 10_000  # the rarest answers, all true at size 5, take under 100 on average


@dataclass(frozen=True)
class Probe:
    maze: Maze
    questions: tuple[Question, ...]
    # Scored all or nothing. It is no part of the problem's identity, which recordings go by.
    hard: bool = field(default=False, repr=False)


def generate_sequential(
    rng: random.Random,
    size: Size,
    percolation: Percolation = 0.2,
    questions: Questions = "balanced",
    form: Form = "standard",
) -> Probe:
    if form == "hard":
        require_defaults(percolation=percolation == 0.2, questions=questions == "balanced")
        return Probe(*twins.twinned(rng, size, twins.sequential), hard=True)
    maze = generate(rng, size, percolation)
    return Probe(maze, sequential_questions(rng, maze, questions))


def sequential_questions(
    rng: random.Random, maze: Maze, questions: Questions = "balanced"
) -> tuple[Question, ...]:
    """Three questions from different cells, and then the first again."""
    cells = list(lattice(maze.size))
    asked: list[Question] = []
    if questions == "balanced":
        passages = survey(maze).graph
        cells = sorted(passages)
        rng.shuffle(cells)
        # In a maze with hardly a wall, cells that look equally far are equally far.
        found = (
            (cell, pair)
            for alike in (True, False)
            for cell in cells
            if all(cell != question[0] for question in asked)
            and (pair := _near_and_far(rng, cell, distances(passages, cell), alike))
        )
        for cell, (near, far) in itertools.islice(found, 3):
            asked.append((cell, near, far) if rng.getrandbits(1) else (cell, far, near))
    else:
        for cell in rng.sample(cells, 3):
            one, other = rng.sample([other for other in cells if other != cell], 2)
            asked.append((cell, one, other))
    return (*asked, *asked[:1])


def _near_and_far(
    rng: random.Random, cell: Cell, steps: Mapping[Cell, int], alike: bool
) -> tuple[Cell, Cell] | None:
    """With `alike`, the two are equally far as the crow flies, so that only the walls decide."""
    rings: dict[tuple[int, ...], list[Cell]] = {}
    for other in sorted(steps.keys() - {cell}):
        offset = sorted((abs(other[0] - cell[0]), abs(other[1] - cell[1])))
        rings.setdefault(tuple(offset) if alike else (), []).append(other)
    uneven = [ring for ring in rings.values() if len({steps[other] for other in ring}) > 1]
    if not uneven:
        return None
    ring = rng.choice(uneven)
    one = rng.choice(ring)
    other = rng.choice([other for other in ring if steps[other] != steps[one]])
    return (one, other) if steps[one] < steps[other] else (other, one)


def corner_questions(size: int) -> tuple[Question, ...]:
    last, centre = size - 1, (size // 2, size // 2)
    a, b, c, d = (0, 0), (0, last), (last, 0), (last, last)
    return (a, centre, b), (d, centre, c), (b, c, centre)


def generate_compositional(
    rng: random.Random,
    size: Size,
    percolation: Percolation = 0.2,
    questions: Questions = "balanced",
    form: Form = "standard",
) -> Probe:
    """The questions are fixed, so the answers are drawn first and the maze is made to fit."""
    if form == "hard":
        require_defaults(percolation=percolation == 0.2, questions=questions == "balanced")
        return Probe(*twins.twinned(rng, size, twins.compositional), hard=True)
    asked = corner_questions(size)
    if questions == "paper":
        return Probe(generate(rng, size, percolation), asked)
    # The search needs draws that vary, which those of a shrinking hunt do not.
    rng = random.Random(rng.getrandbits(64))
    answers = list(itertools.product((True, False), repeat=3))
    if size == 3:  # no such tree makes all three true; the sets with none or two are balanced too
        answers = [answer for answer in answers if sum(answer) % 2 == 0]
    wanted = rng.choice(answers)
    passages = _opened(rng, size, _tree(rng, size, wanted), percolation, wanted)
    return Probe(as_maze(rng, size, passages), asked)


def _gives(steps: Steps, asked: Sequence[Question], wanted: Sequence[bool]) -> bool:
    return all(
        steps[a][b] < steps[a][c] if true else steps[a][b] > steps[a][c]
        for (a, b, c), true in zip(asked, wanted, strict=True)
    )


def _tree(rng: random.Random, size: int, wanted: Sequence[bool]) -> list[Edge]:
    """Each tree is tried in its eight rotations and reflections."""
    corners = [(row, column) for row in (0, size - 1) for column in (0, size - 1)]
    views = {
        turn: [
            (_turned(a, size, turn), _turned(b, size, turn), _turned(c, size, turn))
            for a, b, c in corner_questions(size)
        ]
        for turn in itertools.product((0, 1), repeat=3)
    }
    for _ in range(_TREES):
        tree = carve(rng, size)
        passages = graph(tree)
        steps = {corner: distances(passages, corner) for corner in corners}
        if turns := [turn for turn, asked in views.items() if _gives(steps, asked, wanted)]:
            turn = rng.choice(turns)
            back = {_turned(cell, size, turn): cell for cell in lattice(size)}
            return [(min(back[a], back[b]), max(back[a], back[b])) for a, b in tree]
    raise ValueError(f"found no maze of size {size} with the answers {wanted}")


def _turned(cell: Cell, size: int, turn: Sequence[int]) -> Cell:
    row, column = cell[::-1] if turn[0] else cell
    return size - 1 - row if turn[1] else row, size - 1 - column if turn[2] else column


def _opened(
    rng: random.Random, size: int, tree: list[Edge], percolation: float, wanted: Sequence[bool]
) -> list[Edge]:
    """Takes out as many walls as percolation would, but none that would change an answer."""
    asked, passages, standing = corner_questions(size), graph(tree), walls(size, tree)
    total = len(tree) + len(percolate(rng, standing, percolation))
    steps = {cell: distances(passages, cell) for cell, _, _ in asked}
    opened = list(tree)
    rng.shuffle(standing)
    for wall in standing:
        if len(opened) == total:
            break
        shorter = {cell: _shortened(passages, known, wall) for cell, known in steps.items()}
        if _gives(shorter, asked, wanted):
            passages.add_edge(*wall)
            opened.append(wall)
            steps = shorter
    return opened


def _shortened(passages: Any, steps: dict[Cell, int], wall: Edge) -> dict[Cell, int]:
    """The distances if this wall fell. Only the cells that come nearer are visited."""
    near, far = sorted(wall, key=steps.__getitem__)
    if steps[far] - steps[near] < 2:
        return steps
    steps, queue = {**steps, far: steps[near] + 1}, [far]
    for cell in queue:
        for other in passages.neighbors(cell):
            if steps[other] > steps[cell] + 1:
                steps[other] = steps[cell] + 1
                queue.append(other)
    return steps
