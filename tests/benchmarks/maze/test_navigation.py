import json
import random
from dataclasses import replace
from itertools import pairwise

import networkx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from pytest_spatial import Reply, maze
from pytest_spatial.benchmarks.maze import formats, prompts
from pytest_spatial.benchmarks.maze.oracle import oracle, solve, survey
from pytest_spatial.benchmarks.maze.problems import Maze, generate
from pytest_spatial.benchmarks.shared.grids import neighbours
from tests.support.cases import run_case, says

# A ring round a centre that opens only to the left: two shortest paths, of four steps.
RING = [(0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0), (0, 0)]
LAYOUT = formats.Layout(3, (*pairwise(RING), ((1, 0), (1, 1))), (0, 0), (2, 2))
SMALL = Maze(3, formats.write_tokens(LAYOUT))
TOP, LEFT = RING[:5], RING[:3:-1]

mazes = st.builds(
    generate,
    st.randoms(use_true_random=False),
    st.integers(3, 7),
    st.sampled_from([0, 0.2, 1]),
    st.sampled_from(["corners", "random"]),
)


def test_published_mazes_take_every_shortest_path_and_nothing_else(reference):
    items = list(maze.read(reference / "maze/maze-dataset.jsonl"))
    assert len(items) == 250
    several = 0
    for item in items:
        # The walls come from another field than the one that the oracle reads.
        down, right = item.row["connection_list"]
        size, stored = item.row["grid_n"], [tuple(cell) for cell in item.row["solution"]]
        grid = networkx.grid_2d_graph(size, size)
        graph = networkx.Graph(
            (a, b) for a, b in grid.edges if (down if a[1] == b[1] else right)[a[0]][a[1]]
        )
        paths = list(networkx.all_shortest_paths(graph, stored[0], stored[-1]))
        several += len(paths) > 1
        assert stored in paths
        for path in paths:
            score = oracle(item.problem, path)
            assert (score.value, score.metrics["exact_match"]) == (1, path == stored)

        longer = oracle(item.problem, stored[:2] + stored)
        assert (longer.value, longer.metrics["excess_length"]) == (0, 2)
        jump = oracle(item.problem, stored[:1] + stored[2:])
        assert (jump.value, jump.metrics["valid"]) == (0, False)
        at, behind = next(
            (at, other)
            for at, cell in enumerate(stored)
            for other in neighbours(cell, size, size)
            if other not in graph[cell]
        )
        rest = networkx.shortest_path(graph, behind, stored[-1])
        crossing = oracle(item.problem, stored[: at + 1] + rest)
        assert crossing.value == 0
        assert crossing.why.startswith(f"step {at + 1},")
        assert crossing.why.endswith("through a wall")
        drawn = formats.read_grid(item.row["ascii"], ends=False)
        assert networkx.utils.edges_equal(drawn.passages, graph.edges)
    assert several > 150


def test_score_agrees_with_the_published_verdicts(reference, cli):
    path = reference / "maze/replies.jsonl"
    verdicts = [json.loads(line)["human_verdict"] for line in path.read_text().splitlines()]
    ran = cli("score", "maze", path, json=True)
    assert len(verdicts) == 79
    assert ran.outcomes == ["correct" if verdict else "wrong" for verdict in verdicts]


@settings(max_examples=50)
@given(mazes)
def test_both_formats_give_the_same_maze_and_answer(problem):
    listed, drawn = (prompts.pose(problem, name).splitlines()[1:-1] for name in prompts._LEGENDS)
    layouts = formats.read_tokens("\n".join(listed)), formats.read_grid("\n".join(drawn))
    first, second = (replace(x, passages={frozenset(p) for p in x.passages}) for x in layouts)
    assert first == second
    assert first.size == problem.size
    for layout in layouts:
        assert solve(Maze(layout.size, formats.write_tokens(layout))) == solve(problem)


@settings(max_examples=50)
@given(mazes, st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=12))
def test_edit_distance_is_to_the_nearest_shortest_path(problem, path):
    found = survey(problem)
    paths = networkx.all_shortest_paths(found.graph, found.layout.start, found.layout.goal)
    nearest = min(Levenshtein.distance(path, best) for best in paths)
    assert oracle(problem, path).metrics["edit_distance"] == nearest


@pytest.mark.parametrize("size", [3, 9, 50])
def test_percolation_runs_from_a_tree_to_an_open_grid(size):
    tree, some, full = (survey(generate(random.Random(1), size, p)).graph for p in (0, 0.2, 1))
    assert networkx.is_tree(tree)
    assert len(tree) == size**2
    assert len(full.edges) == 2 * size * (size - 1)
    if size == 50:
        assert (len(some.edges) - len(tree.edges)) / 49**2 == pytest.approx(0.2, abs=0.03)


@pytest.mark.parametrize(
    ("path", "why", "valid"),
    [
        (TOP, "", True),
        (LEFT, "", True),
        ([*LEFT[:2], (1, 1), *LEFT[1:]], "the path takes 6 steps, and the shortest 4", True),
        ([*TOP[:2], (1, 1), *TOP[3:]], "step 2, from (0,1) to (1,1), goes through a wall", False),
        ([(0, 0), (-1, 0)], "step 1, from (0,0) to (-1,0), leaves the grid", False),
        ([*TOP[:3], (0, 3)], "step 3, from (0,2) to (0,3), leaves the grid", False),
        ([(0, 0), (2, 2)], "step 1, from (0,0) to (2,2), is a jump", False),
        ([(0, 0), *TOP], "step 1, from (0,0) to (0,0), stands still", False),
        (TOP[1:], "the path starts at (0,1), not (0,0)", False),
        ([(9, 9), (9, 8)], "the path starts at (9,9), not (0,0)", False),
        (TOP[:-1], "the path ends at (1,2), not (2,2)", False),
    ],
)
def test_why_names_the_first_fault(path, why, valid):
    case = run_case(maze, "base", says(f"Answer: {formats.show_path(path)}"), problem=SMALL)
    assert (case["score"], case["why"], case["metrics"]["valid"]) == (not why, why, valid)
    assert case["metrics"]["exact_match"] == (path == TOP)


def test_the_picture_shows_the_bad_step():
    picture = maze.draw(SMALL, [(0, 0), (1, 0), (1, 1), (2, 1), (2, 2)])
    assert picture.text.splitlines()[:-1] == [
        "# # # # # # #",
        "# S . . . . #",
        "# o # # # . #",
        "# o o o # . #",
        "#   # X # . #",
        "#         E #",
        "# # # # # # #",
    ]
    walls = {tuple(shape.points) for shape in picture.shapes if shape.tone == "plain"}
    assert {((1, 1), (2, 1)), ((2, 1), (2, 2)), ((1, 2), (2, 2)), ((0, 0), (0, 3))} < walls
    assert ((1, 1), (1, 2)) not in walls


def test_post_hoc_is_scored_on_its_first_path():
    model = says(f"Answer: {formats.show_path(TOP)}\nI changed my mind.\nAnswer: (0,0) (2,2)")
    assert run_case(maze, "post-hoc", model, problem=SMALL)["outcome"] == "correct"
    assert run_case(maze, "cot", model, problem=SMALL)["outcome"] == "wrong"


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [(SMALL.tokens, "unparsed"), (Reply("Answer: (0,0) (0,1) (0", "length"), "truncated")],
)
def test_no_path_still_has_the_truth(reply, outcome):
    case = run_case(maze, "cot", says(reply), problem=SMALL)
    assert (case["outcome"], len(case["expected"])) == (outcome, 5)
    assert (case["metrics"]["valid"], case["metrics"]["edit_distance"]) == (False, None)


@pytest.mark.parametrize("strategy", ["base", "cot", "post-hoc"])
@pytest.mark.parametrize("size", [3, 6, 12])
def test_worked_examples_are_right_by_our_own_reader(strategy, size):
    problem = generate(random.Random(0), size)
    replies = [turn["content"] for turn in prompts.ask(strategy, problem, "grid", 5)[1::2]]
    assert len(replies) == 5
    for example, reply in zip(prompts.examples(problem, 5), replies, strict=True):
        assert oracle(example, maze.parse(example, Reply(reply), strategy)).value == 1


def test_an_example_is_never_the_problem():
    shown = prompts.examples(SMALL, 5)
    assert shown[0] not in prompts.examples(shown[0], 5)
