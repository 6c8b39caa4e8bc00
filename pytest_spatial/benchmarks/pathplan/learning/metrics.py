"""How the maze was extracted, and how a learner got on."""

from collections.abc import Sequence
from typing import Any

from pytest_spatial.benchmarks.pathplan import prompts
from pytest_spatial.benchmarks.pathplan.grid import difference
from pytest_spatial.benchmarks.pathplan.learning.episodes import Route
from pytest_spatial.benchmarks.pathplan.oracle import fault, solve
from pytest_spatial.benchmarks.pathplan.problems import Maze
from pytest_spatial.benchmarks.pathplan.replies import read_grid
from pytest_spatial.core.conversation.llm import Call
from pytest_spatial.core.errors import NoAnswer


def extraction(problem: Maze, transcript: Sequence[Call]) -> dict[str, Any]:
    if not transcript or not prompts.is_extraction(transcript[0].messages):
        return {}
    try:
        wrong = difference(read_grid(transcript[0].reply), solve(problem).grid)
    except NoAnswer:
        return {"extraction_correct": False}
    return {"extraction_correct": not wrong, "why": wrong and f"the extracted maze {wrong}"}


def learning(problem: Maze, answer: object) -> dict[str, Any]:
    """`curve` has the steps of each episode that led from the true start to the goal."""
    if not isinstance(answer, Route) or answer.waypoints is None:
        return {}
    grid, episodes = solve(problem).grid, (*answer.training, answer)
    return {
        "curve": [None if fault(grid, episode.path) else episode.steps for episode in episodes],
        "waypoints": answer.waypoints,
        "training_illegal_moves": sum(episode.illegal for episode in answer.training),
        "unreadable_replies": sum(episode.unreadable for episode in episodes),
    }
