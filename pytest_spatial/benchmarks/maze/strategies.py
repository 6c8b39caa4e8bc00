"""The paper's methods, with the solver and a shallow guess as baselines."""

from collections.abc import Mapping
from typing import Any

from pytest_spatial.benchmarks.maze import perception, prompts
from pytest_spatial.benchmarks.maze.oracle import solve, survey
from pytest_spatial.benchmarks.maze.perception import truly_seen, write_seen
from pytest_spatial.benchmarks.maze.probes.oracle import Verdicts, truths
from pytest_spatial.benchmarks.maze.probes.questions import Probe
from pytest_spatial.benchmarks.maze.probes.twins import estimates
from pytest_spatial.benchmarks.maze.problems import Maze
from pytest_spatial.benchmarks.maze.prompts import Format, Shots
from pytest_spatial.benchmarks.maze.replies import parse, parse_probe
from pytest_spatial.benchmarks.shared.grids import linked
from pytest_spatial.benchmarks.shared.prompting import picture_limits
from pytest_spatial.benchmarks.shared.walkers import best_walk
from pytest_spatial.core.cells import Cell
from pytest_spatial.core.conversation.llm import LLM
from pytest_spatial.core.strategies import calls, traits


@traits(limits=picture_limits)
def base(problem: Maze, llm: LLM, format: Format = "adjacency", shots: Shots = 0) -> list[Cell]:
    return parse(problem, llm(prompts.ask("base", problem, format, shots)))


@traits(limits=picture_limits)
def cot(problem: Maze, llm: LLM, format: Format = "adjacency", shots: Shots = 0) -> list[Cell]:
    return parse(problem, llm(prompts.ask("cot", problem, format, shots)))


@traits(answer_first=True, limits=picture_limits)
def post_hoc(problem: Maze, llm: LLM, format: Format = "adjacency", shots: Shots = 0) -> list[Cell]:
    """The path first, and then its explanation."""
    return parse(problem, llm(prompts.ask("post-hoc", problem, format, shots)), answer_first=True)


@traits(perceives=True, own_defaults=True, limits=picture_limits)
def perceive(problem: Maze, llm: LLM, format: Format = "image", shots: Shots = 0) -> list[Cell]:
    """The model lists the walls that it sees, and the solver finds the path among those."""
    reply = llm(prompts.perceive(problem, format, shots, ends=True))
    return perception.path_through(problem, reply)


@calls(0)
def bfs(problem: Maze, llm: LLM) -> list[Cell]:
    return solve(problem)


@calls(0)
def shortcut(problem: Maze, llm: LLM) -> list[Cell]:
    """The best of some walks that head for the goal or follow a wall."""
    layout = survey(problem).layout
    return best_walk(linked(sorted(layout.passages)), layout.start, layout.goal)


@traits(answer_first=True, limits=picture_limits)
def probe_base(problem: Probe, llm: LLM, format: Format = "adjacency") -> Verdicts:
    """Each verdict and then its reasons, as in the paper."""
    return parse_probe(problem, llm(prompts.ask_probe("base", problem, format)), answer_first=True)


@traits(limits=picture_limits)
def probe_cot(problem: Probe, llm: LLM, format: Format = "adjacency") -> Verdicts:
    return parse_probe(problem, llm(prompts.ask_probe("cot", problem, format)))


@traits(perceives=True, own_defaults=True, limits=picture_limits)
def probe_perceive(problem: Probe, llm: LLM, format: Format = "image") -> Verdicts:
    """The model lists the walls that it sees, and the solver measures the distances."""
    reply = llm(prompts.perceive(problem.maze, format, shots=0, ends=False))
    return perception.verdicts_on(problem, reply)


@calls(0)
def probe_bfs(problem: Probe, llm: LLM) -> Verdicts:
    return truths(problem)


@calls(0)
def probe_shortcut(problem: Probe, llm: LLM) -> Verdicts:
    """The cell that greedy walks reach sooner, or else the one with fewer walls in the way."""
    links = linked(sorted(survey(problem.maze).layout.passages))
    return {
        f"q{number}": estimates(links, cell, b) < estimates(links, cell, c)
        for number, (cell, b, c) in enumerate(problem.questions)
    }


def right_reply(problem: Maze | Probe, traits: Mapping[str, Any]) -> str:
    if not traits.get("perceives"):
        return ""
    maze = problem if isinstance(problem, Maze) else problem.maze
    return write_seen(truly_seen(maze, ends=maze is problem))
