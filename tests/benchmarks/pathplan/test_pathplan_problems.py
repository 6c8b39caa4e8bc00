import itertools
import random

import gymnasium
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_spatial import pathplan
from pytest_spatial.benchmarks.pathplan import wording
from pytest_spatial.benchmarks.pathplan.descriptions import read_description
from pytest_spatial.benchmarks.pathplan.grid import BadGrid, Grid, forces_detour
from pytest_spatial.benchmarks.pathplan.learning.environment import GridEnv
from pytest_spatial.benchmarks.pathplan.oracle import oracle, solve
from pytest_spatial.benchmarks.pathplan.problems import Maze, generate
from pytest_spatial.benchmarks.pathplan.views import View, letters
from pytest_spatial.core.cells import manhattan
from pytest_spatial.core.values import digest
from tests.benchmarks.pathplan.models import heeds_q_values
from tests.support.cases import run_case

GRID = Grid(3, 4, (0, 0), (0, 2), ((0, 1), (1, 1)))
MAZE = Maze("A 3 by 4 grid. Avoid (0,1) and (1,1). Go from (0,0) to (0,2).")
WAY = [(0, 0), (1, 0), (2, 0), (2, 1), (2, 2), (1, 2), (0, 2)]


def check(maze, detour):
    grid = maze.grid
    assert read_description(maze.description) == grid
    assert (solve(maze).length > manhattan(grid.start, grid.goal)) == detour
    assert forces_detour(grid) == detour


@pytest.mark.parametrize("detour", [False, True])
@pytest.mark.parametrize("size", [3, 4, 5, 7, 10, 25])
def test_mazes_are_solvable_and_need_a_detour_only_when_asked(size, detour):
    for seed in range(200 // size):
        maze = generate(random.Random(seed), size, detour)
        check(maze, detour)
        assert (maze.grid.rows, maze.grid.columns) == (size, size)
        assert len(maze.grid.obstacles) == round(0.2 * size * size)


@settings(max_examples=60)
@given(st.randoms(), st.integers(3, 7), st.booleans(), st.sampled_from([0, 0.2, 0.5]))
def test_hypothesis_can_drive_the_generator(rng, size, detour, density):
    check(generate(rng, size, detour, density), detour)


def test_mazes_vary():
    mazes = [generate(random.Random(seed), 5) for seed in range(100)]
    assert len({maze.grid for maze in mazes}) > 95
    assert len({maze.description[:10] for maze in mazes}) == len(wording.SIZES)


def test_the_problems_and_prompts_of_seed_0_are_frozen():
    brief = {"episodes": 4, "llm_probability": 0.8, "max_steps": 12}
    runs = [(name, {}) for name in ("naive", "cot", "react", "tot")]
    runs += [("rememberer", {**brief, "curriculum": "random-walk"}), ("s2rcql", brief)]
    cases = [
        run_case(pathplan, name, heeds_q_values, level={"size": 5}, options={**options, "s2r": s2r})
        for (name, options), s2r in itertools.product(runs, [False, True])
    ]
    prompts = [call["messages"] for case in cases for call in case["transcript"]]
    problems = [
        run_case(pathplan, "q-learning", None, level=level, options={"episodes": 1}, index=index)
        for level in ({"size": 5}, {"size": 7}, {"size": 10}, {"size": 5, "detour": False})
        for index in range(5)
    ]
    assert digest([case["problem"] for case in problems]) == "15af05319e46820e"
    assert digest(prompts) == "2633a37e56950ac5"


def test_no_example_is_the_problem():
    from pytest_spatial.benchmarks.pathplan.prompts import _example, plan

    same = Maze(wording.describe(random.Random(1), _example(0).grid))
    shown = plan(same, View(solve(same).grid, same.description), 3, reasoning=False)
    assert len(shown) == 7
    assert not any(_example(0).description in message["content"] for message in shown)


def test_every_wording_reads_back():
    for size, obstacles, ends in itertools.product(wording.SIZES, wording.OBSTACLES, wording.ENDS):
        text = f"{size} {ends} {obstacles}"
        told = text.format(rows=3, columns=4, cells="(1, 1) and (0, 1)", start=(0, 0), goal=(0, 2))
        assert read_description(told) == GRID


@pytest.mark.parametrize(
    "text",
    [
        MAZE.description.upper(),
        "Size: 3\xd74\nStart: [0,0]\nGoal: [0,2]\nObstacles: [0,1]; [1,1]",
        "In a 3-by-4 room, get to (0, 2) from (0, 0) while avoiding (0,1), (1,1)",
        "You are at ( 0 , 0 ) on a 3x4 map. (0,1) and (1,1) are walls. Your target is (0,2)!",
        "The grid is 3 x 4. You can\u2019t enter (0,1) or (1,1). Start at (0,0), finish at (0,2).",
    ],
)
def test_other_peoples_wording(text):
    assert read_description(text) == GRID


@pytest.mark.parametrize(
    "more",
    [
        "(2,1) is not an obstacle.",
        "The middle row is blocked.",
        "Moves may go diagonally.",
        "Cells are (x, y).",
        "A wall stands from (2,1) to (2,3).",
        "Go to (2,3).",
        "The grid is 5 by 5.",
        "There is a robot at (2,2).",
        "Avoid (3,0).",
        "Avoid (0,0).",
    ],
)
def test_a_description_that_might_mean_another_maze_is_refused(more):
    with pytest.raises(BadGrid):
        read_description(f"{MAZE.description} {more}")


@pytest.mark.parametrize(
    ("path", "optimal", "why"),
    [
        (WAY, True, ""),
        ([*WAY[:5], (2, 3), (1, 3), (0, 3), (0, 2)], False, ""),
        ([(0, 0), (0, 1), (0, 2)], None, "move 1 goes from (0, 0) to (0, 1), which is an obstacle"),
        ([(0, 0), (0, 2)], None, "move 1 goes from (0, 0) to (0, 2), which is not one move away"),
        ([(0, 0), (-1, 0), (-1, 1), (-1, 2), (0, 2)], None, "which is off the grid"),
        (WAY[2:], None, "the path starts at (2, 0), not (0, 0)"),
        (WAY[:-1], None, "the path ends at (1, 2), not (0, 2)"),
        ([], None, "the path is empty"),
        (None, None, "no path was given"),
    ],
)
def test_the_oracle(path, optimal, why):
    score = oracle(MAZE, path)
    assert (score.value, score.metrics["optimal"]) == (optimal is not None, optimal)
    assert score.why.endswith(why)
    assert score.expected == WAY


def test_letters_go_on_after_z():
    assert [letters(n) for n in (0, 25, 26, 27, 701, 702)] == ["A", "Z", "AA", "AB", "ZZ", "AAA"]
    view = View(Grid(30, 40, (0, 0), (1, 1)), "", s2r=True)
    assert all(view.cell(view.name(cell)) == cell for cell in view.grid.free())


def test_the_graph_has_no_coordinates_and_no_obstacles():
    assert View(GRID, MAZE.description, s2r=True).text == (
        "Graph:\nA: E\nC: D, G\nD: C, H\nE: A, I\nG: C, H, K\nH: D, G, L\nI: E, J\nJ: I, K\n"
        "K: G, J, L\nL: H, K\nThe start is A and the goal is C."
    )


@pytest.mark.filterwarnings("error")
def test_the_environment_passes_gymnasiums_checker():
    check_env(gymnasium.make(EnvSpec("Grid-v0", GridEnv, kwargs={"grid": GRID})).unwrapped)


def test_the_environments_rewards():
    environment = GridEnv(GRID, "ansi")
    assert environment.reset(options={"start": (1, 2)}) == (6, {})
    assert environment.render() == "S # G .\n. # @ .\n. . . ."
    assert environment.step(2) == (6, -1, False, False, {"illegal": True})
    assert environment.step(3) == (7, -1, False, False, {"illegal": False})
    assert environment.step(3) == (7, -1, False, False, {"illegal": True})
    environment.step(0)
    assert environment.step(2) == (2, 30, True, False, {"illegal": False})
