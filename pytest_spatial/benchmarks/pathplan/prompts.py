"""The prompts, with examples that the solver works out. A change here orphans recordings."""

import itertools
import json
import random
from collections.abc import Sequence
from functools import cache
from typing import Literal

from pytest_spatial.benchmarks.pathplan import images
from pytest_spatial.benchmarks.pathplan.descriptions import demands_shortest
from pytest_spatial.benchmarks.pathplan.grid import Grid
from pytest_spatial.benchmarks.pathplan.learning.episodes import Step
from pytest_spatial.benchmarks.pathplan.learning.memory import Experience, Memory
from pytest_spatial.benchmarks.pathplan.oracle import solve
from pytest_spatial.benchmarks.pathplan.problems import Maze, generate
from pytest_spatial.benchmarks.pathplan.views import View
from pytest_spatial.benchmarks.pathplan.wording import ONLY_SHORTEST
from pytest_spatial.benchmarks.shared.prompting import few_shot, joined, own_picture
from pytest_spatial.core.cells import Cell
from pytest_spatial.core.conversation.llm import Content, Message, text_of

Format = Literal["text", "image", "image+text"]

_CELLS = "A cell is written (row, column), and (0, 0) is the top left."
_GRID_RULES = (
    f"Find a shortest path from the start of a maze to its goal. {_CELLS} A move goes one cell "
    "up, down, left or right, and never into an obstacle or off the grid."
)
_GRAPH_RULES = (
    "Find a shortest path from the start of a graph to its goal. Each line of the graph gives a "
    "node and then its neighbours. A move goes from a node to one of its neighbours."
)
_EXTRACT = (
    'Write the maze as one JSON object, with the keys "size" (rows, then columns), "start", '
    '"goal" and "obstacles". Copy the coordinates as they are. Reply with just the JSON.'
)
_PERCEIVE = (
    'Write the maze as one JSON object, with the keys "size" (rows, then columns), "start", '
    f'"goal" and "obstacles". {_CELLS} Reply with just the JSON.'
)
_REWARDS = (
    "Each move earns -1, and reaching the goal earns 30. A Q-value estimates all that a move "
    "goes on to earn, so higher is better. A move not yet tried has a Q-value of 0."
)
_SOUND_REWARDS = (
    "Each move earns -1, and reaching the goal earns 30. A Q-value is all that a move earns by "
    "the best way that you have found from it to the goal, so higher is better. A move that is "
    "undecided or not yet tried has no Q-value, and may be better or worse than those that have."
)
# These two keep a prompt from growing with the episode.
_RECENT_CELLS = 12
_REACT_TURNS = 50


def extract(problem: Maze, format: Format = "text") -> list[Message]:
    (example,) = _examples(solve(problem).grid, 1)
    grid = solve(example).grid
    fields = {"size": [grid.rows, grid.columns], "start": grid.start, "goal": grid.goal}
    shown = _posed(example, format), json.dumps({**fields, "obstacles": grid.obstacles})
    task = _EXTRACT if format == "text" else f"{_PERCEIVE} {images.LEGEND}"
    return few_shot(task, [shown], _posed(problem, format))


def is_extraction(messages: Sequence[Message]) -> bool:
    return any(text_of(m["content"]).startswith((_EXTRACT, _PERCEIVE)) for m in messages)


def _posed(maze: Maze, format: Format) -> Content:
    text = f"Maze: {maze.description}"
    if format == "image":
        text = ONLY_SHORTEST if demands_shortest(maze.description) else ""
    if format == "text":
        return text
    if maze.attached:
        return joined(own_picture(maze.attached, images.UNKNOWN_STYLE), text)
    return joined([images.picture(solve(maze).grid)], text)


def plan(
    problem: Maze, view: View, shots: int, reasoning: bool, format: Format = "text"
) -> list[Message]:
    """Under `s2r` the picture was for the extraction, and this prompt has the graph alone."""
    pictured = format != "text" and not view.s2r
    answer = f'"Answer:" and the {view.noun}s of the path, from the start to the goal'
    method = f"Reply with just {answer}."
    if reasoning:
        method = (
            f"Think step by step: at each {view.noun}, say where you can go and choose one. "
            f"End with a line that has {answer}."
        )
    shown = []
    for example in _examples(view.grid, shots):
        solution = solve(example)
        seen = View(solution.grid, example.description, view.s2r)
        lines = _worked(seen, solution.path) if reasoning else []
        worked = "\n".join([*lines, f"Answer: {seen.chain(solution.path)}"])
        shown.append((_posed(example, format) if pictured else seen.text, worked))
    legend = [images.LEGEND] if pictured and (shots or not problem.attached) else []
    task = " ".join([_rules(view), *legend, method])
    return few_shot(task, shown, _posed(problem, format) if pictured else view.text)


def propose(view: View, path: Sequence[Cell]) -> str:
    return _prompt(view, f"Path so far: {view.chain(path)}", _ask_move(view, path[-1]))


def rate(view: View, path: Sequence[Cell]) -> str:
    return _prompt(
        view,
        f"Path so far: {view.chain(path)}",
        "Is each move of this path legal, and is it a shortest path or the beginning of one? "
        'Reply with just "Answer:" and one word: sure, likely or impossible.',
    )


def react(view: View, steps: Sequence[Step], replies: Sequence[str]) -> list[Message]:
    task = _prompt(
        view,
        'Make one move a turn. Write a line with "Thought:" and your reasoning, then a line '
        f'with "Action:" and the {view.noun} to move to. Then stop and wait for the observation.',
    )
    seen = [f"Observation: You are at {view.name(view.grid.start)}."]
    seen += [f"Observation: {_mishap(view, s)}You are at {view.name(s.after)}." for s in steps]
    # Providers reject an empty turn.
    turns = [(a, reply.strip() or "(nothing)") for a, reply in zip(seen, replies, strict=False)]
    return few_shot(task, turns[-_REACT_TURNS:], seen[-1])


def s2rcql(view: View, cell: Cell, steps: Sequence[Step], memory: Memory, count: int) -> str:
    lines = [
        f"From {view.name(e.step.cell)} to {view.name(e.step.target or cell)}: "
        + ("illegal, " if e.step.after == e.step.cell else "")
        + f"reward {e.step.reward:g}, Q-value {e.q:z.1f}"
        for experiences in memory.similar(cell, count)
        for e in experiences
    ]
    return _turn(view, cell, steps, lines)


def rememberer(view: View, cell: Cell, steps: Sequence[Step], memory: Memory, count: int) -> str:
    def listed(experiences: Sequence[Experience]) -> str:
        moves = [f"{view.name(e.step.target or cell)} (Q-value {e.q:z.1f})" for e in experiences]
        return ", ".join(moves) or "none"

    lines = []
    for experiences in memory.similar(cell, count):
        at = experiences[0].step.cell
        good = [e for e in experiences if e.step.after != at and e.q >= memory.value(at)]
        bad = [e for e in experiences if e not in good]
        lines.append(f"At {view.name(at)}. Encouraged: {listed(good)}. Discouraged: {listed(bad)}.")
    return _turn(view, cell, steps, lines)


def sound_rememberer(
    view: View, cell: Cell, steps: Sequence[Step], memory: Memory, count: int
) -> str:
    """A move is judged only by where it has led, and never against one that was not tried."""
    ways, lines = memory.ways(), []
    for experiences in memory.similar(cell, count):
        at = experiences[0].step.cell
        advice: dict[str, list[str]] = {"Encouraged": [], "Discouraged": [], "Undecided": []}
        for step in (experience.step for experience in experiences):
            name = view.name(step.target or at)
            if step.after == at:
                advice["Discouraged"].append(f"{name} (illegal)")
            elif step.after in ways:
                verdict = "Encouraged" if ways[step.after] < ways[at] else "Discouraged"
                advice[verdict].append(
                    f"{name} (Q-value {memory.earned(ways[step.after] + 1):z.1f})"
                )
            else:
                advice["Undecided"].append(name)
        said = (f"{verdict}: {', '.join(moves) or 'none'}." for verdict, moves in advice.items())
        lines.append(" ".join([f"At {view.name(at)}.", *said]))
    return _turn(view, cell, steps, lines, _SOUND_REWARDS)


def curriculum(view: View) -> str:
    return _prompt(
        view,
        f"A learner will first practise from two easier starting {view.noun}s. Choose two "
        f"{view.noun}s on the way from the start to the goal: the first near the goal, the second "
        f'farther from it. Reply with just "Answer:" and the two {view.noun}s.',
    )


def _rules(view: View) -> str:
    return _GRAPH_RULES if view.s2r else _GRID_RULES


def _prompt(view: View, *parts: str) -> str:
    """What a case's calls share comes first, where providers cache it."""
    return "\n\n".join([_rules(view), view.text, *parts])


def _turn(
    view: View,
    cell: Cell,
    steps: Sequence[Step],
    experience: Sequence[str],
    rewards: str = _REWARDS,
) -> str:
    recent = [step.cell for step in steps if step.after != step.cell][-_RECENT_CELLS:]
    lines = [f"Your latest moves: {view.chain([*recent, cell])}"] if recent else []
    lines.append((_mishap(view, steps[-1]) if steps else "") + _ask_move(view, cell))
    known = "\n".join(["Experience:", *(experience or ["None yet."])])
    return _prompt(view, rewards, known, "\n".join(lines))


def _ask_move(view: View, cell: Cell) -> str:
    return (
        f"You are at {view.name(cell)}. Which {view.noun} do you move to next? "
        f'Reply with just "Answer:" and that {view.noun}.'
    )


def _mishap(view: View, step: Step) -> str:
    if step.target is None:
        return "Your last reply gave no single move. "
    if step.after != step.cell:
        return ""
    fault = "is not a neighbour" if view.s2r else view.grid.fault(step.cell, step.target)
    return f"You could not move to {view.name(step.target)}, which {fault}. "


def _worked(view: View, path: Sequence[Cell]) -> list[str]:
    return [
        f"From {view.name(cell)} I can go to "
        f"{' or '.join(map(view.name, sorted(view.grid.exits(cell))))}. I take {view.name(after)}."
        for cell, after in itertools.pairwise(path)
    ]


def _examples(unlike: Grid, count: int) -> list[Maze]:
    stream = map(_example, itertools.count())
    return list(itertools.islice((m for m in stream if m.grid != unlike), count))


@cache
def _example(index: int) -> Maze:
    """Small at every level, as a larger one would teach the form no better."""
    return generate(random.Random(f"examples/pathplan/{index}"), 4)
