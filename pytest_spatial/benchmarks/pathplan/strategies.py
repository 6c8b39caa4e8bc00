"""The paper's methods."""

import json
import random
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, Literal

from pytest_spatial.benchmarks.pathplan import prompts
from pytest_spatial.benchmarks.pathplan.learning.curricula import Curriculum, waypoints
from pytest_spatial.benchmarks.pathplan.learning.episodes import Route, Step, walk
from pytest_spatial.benchmarks.pathplan.learning.memory import Memory
from pytest_spatial.benchmarks.pathplan.learning.q_learning import Schedule, train
from pytest_spatial.benchmarks.pathplan.learning.tree import search
from pytest_spatial.benchmarks.pathplan.oracle import solve
from pytest_spatial.benchmarks.pathplan.problems import Maze
from pytest_spatial.benchmarks.pathplan.prompts import Format
from pytest_spatial.benchmarks.pathplan.replies import read_grid, read_move, read_route
from pytest_spatial.benchmarks.pathplan.views import View
from pytest_spatial.benchmarks.shared.grids import shortest_path
from pytest_spatial.benchmarks.shared.prompting import picture_limits
from pytest_spatial.benchmarks.shared.walkers import best_walk
from pytest_spatial.core.cells import Cell
from pytest_spatial.core.conversation.llm import LLM, Reply
from pytest_spatial.core.errors import NoAnswer
from pytest_spatial.core.parameters import Between
from pytest_spatial.core.strategies import calls, traits

Few = Annotated[int, Between(1, 20)]
Shots = Annotated[int, Between(0, 10)]
Share = Annotated[float, Between(0, 1)]
Episodes = Annotated[int, Between(1, 1000)]
Steps = Annotated[int, Between(0, 10_000)]  # 0 is one step for each cell of the maze
Turn = Callable[[View, Cell, Sequence[Step], Memory, int], str]  # a learner's prompt for one move


def _plan_calls(s2r: bool) -> tuple[int, int]:
    return 1 + s2r, 1 + s2r


def _tot_calls(
    problem: Maze, s2r: bool, proposals: int, breadth: int, votes: int, max_steps: int
) -> tuple[int, int]:
    least, most = _step_range(problem, max_steps)
    return s2r + least * (proposals + votes), s2r + most * breadth * proposals * (1 + votes)


def _tot_rounds(problem: Maze, s2r: bool, max_steps: int) -> tuple[int, int]:
    least, most = _step_range(problem, max_steps)
    return s2r + 2 * least, s2r + 2 * most


def _react_calls(problem: Maze, s2r: bool, max_steps: int) -> tuple[int, int]:
    least, most = _step_range(problem, max_steps)
    return s2r + least, s2r + most


def _learner_calls(
    problem: Maze,
    s2r: bool,
    curriculum: Curriculum,
    llm_probability: float,
    episodes: int,
    max_steps: int,
    stop_at_success: bool,
    sound: bool,
) -> tuple[int, int]:
    """From a model that never strays to one that is asked at every step of every episode."""
    least, most = _step_range(problem, max_steps)
    setup = s2r + (curriculum == "llm")
    walks = 1 if stop_at_success else episodes
    return (
        setup + sound * least + int((walks - sound) * least * llm_probability),
        setup + (episodes if llm_probability else sound) * most,
    )


@calls(_plan_calls)
@traits(limits=picture_limits)
def naive(
    problem: Maze, llm: LLM, s2r: bool = False, shots: Shots = 1, format: Format = "text"
) -> Route:
    view = _view(problem, llm, s2r, format)
    return read_route(view, llm(prompts.plan(problem, view, shots, reasoning=False, format=format)))


@calls(_plan_calls)
@traits(limits=picture_limits)
def cot(
    problem: Maze, llm: LLM, s2r: bool = False, shots: Shots = 1, format: Format = "text"
) -> Route:
    view = _view(problem, llm, s2r, format)
    return read_route(view, llm(prompts.plan(problem, view, shots, reasoning=True, format=format)))


@traits(perceives=True, own_defaults=True, limits=picture_limits)
def perceive(problem: Maze, llm: LLM, format: Format = "image") -> Route:
    """The model lists the obstacles that it sees, and the solver finds the path among those."""
    return route_through(problem, llm(prompts.extract(problem, format)))


def route_through(problem: Maze, reply: Reply) -> Route:
    grid = read_grid(reply)
    return Route(tuple(shortest_path(grid.passages(), grid.start, grid.goal) or ()))


@traits(rounds=_tot_rounds)
@calls(_tot_calls)
def tot(
    problem: Maze,
    llm: LLM,
    s2r: bool = False,
    proposals: Few = 2,
    breadth: Few = 3,
    votes: Few = 1,
    max_steps: Steps = 0,
) -> Route:
    view = _view(problem, llm, s2r)
    return Route(search(view, llm, proposals, breadth, votes, _limit(problem, max_steps)))


@calls(_react_calls)
def react(problem: Maze, llm: LLM, s2r: bool = False, max_steps: Steps = 0) -> Route:
    """One episode: a thought, a move, and what came of it."""
    view, replies = _view(problem, llm, s2r), list[str]()

    def policy(cell: Cell, steps: Sequence[Step]) -> Cell | None:
        reply = llm(prompts.react(view, steps, replies))
        replies.append(reply.text)
        return read_move(view, cell, reply)

    route = walk(view.grid, view.grid.start, policy, _limit(problem, max_steps))
    return _answered(route, view, len(replies))


def _learner(
    prompt: Turn, sound_prompt: Turn, s2r: bool, curriculum: Curriculum, llm_probability: float
) -> Callable[..., Route]:
    """Algorithm 1. Its two forms differ in the prompt and in these defaults."""

    @calls(_learner_calls)
    def learn(
        problem: Maze,
        llm: LLM,
        rng: random.Random,
        s2r: bool = s2r,
        curriculum: Curriculum = curriculum,
        llm_probability: Share = llm_probability,
        episodes: Episodes = 30,
        max_steps: Steps = 0,
        stop_at_success: bool = False,
        experiences: Few = 3,
        alpha: Share = 0.5,
        gamma: Share = 0.9,
        sound: bool = False,
    ) -> Route:
        view, asked = _view(problem, llm, s2r), 0
        memory = Memory(view.grid, alpha, gamma)
        turn = sound_prompt if sound else prompt

        def ask(cell: Cell, steps: Sequence[Step]) -> Cell | None:
            nonlocal asked
            asked += 1
            return read_move(view, cell, llm(turn(view, cell, steps, memory, experiences)))

        def equation_1(cell: Cell, steps: Sequence[Step]) -> Cell | None:
            return ask(cell, steps) if rng.random() < llm_probability else memory.greedy(cell, rng)

        stages = waypoints(curriculum, problem, view, llm, rng)
        schedule = Schedule(episodes, _limit(problem, max_steps), stop_at_success, sound)
        route = train(memory, equation_1, stages, schedule, last_policy=ask if sound else None)
        return _answered(route, view, asked)

    return learn


# The model is shown the moves that its memory encourages and discourages.
rememberer = _learner(
    prompts.rememberer, prompts.sound_rememberer, s2r=False, curriculum="none", llm_probability=1.0
)
# The model is shown similar experiences and their Q-values.
s2rcql = _learner(prompts.s2rcql, prompts.s2rcql, s2r=True, curriculum="llm", llm_probability=0.9)


@calls(0)
def q_learning(
    problem: Maze,
    llm: LLM,
    rng: random.Random,
    curriculum: Literal["hand", "random-walk", "none"] = "none",
    epsilon: Share = 0.1,
    episodes: Episodes = 30,
    max_steps: Steps = 0,
    stop_at_success: bool = False,
    alpha: Share = 0.5,
    gamma: Share = 0.9,
) -> Route:
    """Epsilon-greedy, except in the last episode, where exploring could only cost."""
    view = _view(problem, llm, s2r=False)
    memory = Memory(view.grid, alpha, gamma)

    def greedy(cell: Cell, steps: Sequence[Step]) -> Cell:
        return memory.greedy(cell, rng)

    def exploring(cell: Cell, steps: Sequence[Step]) -> Cell:
        return rng.choice(view.grid.exits(cell)) if rng.random() < epsilon else greedy(cell, steps)

    stages = waypoints(curriculum, problem, view, llm, rng)
    schedule = Schedule(episodes, _limit(problem, max_steps), stop_at_success)
    return train(memory, exploring, stages, schedule, last_policy=greedy)


@calls(0)
def shortcut(problem: Maze, llm: LLM) -> Route:
    """The best of some walks that head for the goal or follow a wall."""
    grid = solve(problem).grid
    links = {cell: grid.exits(cell) for cell in grid.free()}
    return Route(tuple(best_walk(links, grid.start, grid.goal)))


def _view(problem: Maze, llm: LLM, s2r: bool, format: Format = "text") -> View:
    grid = read_grid(llm(prompts.extract(problem, format))) if s2r else solve(problem).grid
    return View(grid, problem.description, s2r)


def _answered(route: Route, view: View, asked: int) -> Route:
    """A miss in which no reply held a move is not a wrong answer but none."""
    unreadable = sum(episode.unreadable for episode in (*route.training, route))
    if route.path[-1] != view.grid.goal and 0 < asked == unreadable:
        raise NoAnswer(f"none of {asked:,} replies gave a single move")
    return route


def _limit(problem: Maze, max_steps: int) -> int:
    grid = solve(problem).grid
    return max_steps or grid.rows * grid.columns


def _step_range(problem: Maze, max_steps: int) -> tuple[int, int]:
    limit = _limit(problem, max_steps)
    return min(solve(problem).length, limit), limit


def right_reply(problem: Maze, traits: Mapping[str, Any]) -> str:
    if not traits.get("perceives"):
        return ""
    grid = solve(problem).grid
    ends = {"start": grid.start, "goal": grid.goal}
    return json.dumps({"size": [grid.rows, grid.columns], **ends, "obstacles": grid.obstacles})
