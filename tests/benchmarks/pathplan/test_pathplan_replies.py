import json

import pytest

from pytest_spatial import NoAnswer, Reply
from pytest_spatial.benchmarks.pathplan.grid import Grid
from pytest_spatial.benchmarks.pathplan.problems import Maze
from pytest_spatial.benchmarks.pathplan.replies import (
    parse,
    read_grid,
    read_move,
    read_route,
    read_waypoints,
)
from pytest_spatial.benchmarks.pathplan.views import View

# A # C D
# E # G H
# I J K L
GRID = Grid(3, 4, (0, 0), (0, 2), ((0, 1), (1, 1)))
MAZE = Maze("A 3 by 4 grid. Avoid (0,1) and (1,1). Go from (0,0) to (0,2).")
WAY = ((0, 0), (1, 0), (2, 0), (2, 1), (2, 2), (1, 2), (0, 2))
CELLS, NODES = View(GRID, ""), View(GRID, "", s2r=True)
WIDE = View(Grid(10, 10, (0, 0), (9, 9)), "", s2r=True)
FIELDS = {"size": [3, 4], "start": [0, 0], "goal": [0, 2], "obstacles": [[1, 1], [0, 1]]}


@pytest.mark.parametrize(
    "text",
    [
        "Answer: A -> E -> I -> J -> K -> G -> C",
        "A, E, I, J, K, G, C",
        "Answer: A E I J K G C",
        "Answer: A-E-I-J-K-G-C",
        "Answer: E -> I -> J -> K -> G -> C",
        "answer: a -> e -> i -> j -> k -> g -> c",
        '{"answer": ["A", "E", "I", "J", "K", "G", "C"]}',
        "OK, by BFS. A path: **A \u2192 E \u2192 I \u2192 J \u2192 K \u2192 G \u2192 C**.",
        r"\boxed{A \to E \to I \to J \to K \to G \to C}",
        "Node A -> Node E -> Node I -> Node J -> Node K -> Node G -> Node C",
        "1. A\n2. E\n3. I\n4. J\n5. K\n6. G\n7. C",
        "From A I can go to E.\nFrom I I take J.\nAnswer: A -> E -> I -> J -> K -> G -> C",
        "<think>A -> B -> C</think>A -> E -> I -> J -> K -> G -> C is the path I found.",
        "Answer: A -> E -> I -> J -> K -> G -> C\n\nGraph:\nA: B\nAnswer: A -> B",
        "Answer: A (0,0) -> E (1,0) -> I (2,0) -> J (2,1) -> K (2,2) -> G (1,2) -> C (0,2)",
        "Answer: (0,0) -> (1,0) -> (2,0) -> (2,1) -> (2,2) -> (1,2) -> (0,2)",
        "down down right right up up ",
        "Answer: Down, Down, Right, Right, Up, Up.",
        "(0,0) -> (0,1) is blocked.\nAnswer: down 2, right 2, then up 2",
        "Answer: 2 down, 2 right, 2 up. That avoids the wall.",
        "Go south twice, east twice and north twice",
        "1. down\n2. down\n3. right\n4. right\n5. up\n6. up",
        "1. down 2. down 3. right 4. right 5. up 6. up",
        "Answer: 2 down 2 right 2 up",
        "Answer: down 2 right 2 up 2.",
    ],
)
def test_a_path_in_any_ordinary_spelling(text):
    assert read_route(NODES, Reply(text)).path == WAY
    assert parse(MAZE, Reply(text), "recorded").path == WAY


def test_an_unknown_node_is_kept_so_that_the_path_fails():
    assert read_route(NODES, Reply("Answer: A -> ZZ -> E")).path == ((0, 0), (175, 1), (1, 0))


@pytest.mark.parametrize(
    "reply",
    [
        Reply(""),
        Reply("I cannot solve this. A map would help."),
        Reply("All right."),
        Reply("Answer: A -> E -> I ->", "length"),
        Reply("Answer: down down", "length"),
        Reply("Answer: A -> E", "refused"),
    ],
)
def test_no_path(reply):
    with pytest.raises(NoAnswer):
        parse(MAZE, reply, "recorded")


@pytest.mark.parametrize(
    "text",
    [
        "Answer: I",
        "I",
        "i",
        "Answer: node I.",
        "**Answer:** I",
        "Action: I",
        "Action: move to I",
        "Action: Move from E to I because A is a dead end.",
        "Thought: A leads nowhere, so I go on.\nAction: I\nObservation: You are at I.\nAction: J",
        "Thought: I am at E.\nObservation: A is a dead end.\nAction: I",
        "Answer: E -> I -> J -> K",
        "Answer: I (Q-value 3.0)",
        "Answer: I, not A",
        "Answer: I (A was visited)",
        "The Q-value of A is low. I will move to I.",
        "Answer: A\nWait, that goes back. Answer: I",
        '{"answer": "I"}',
        '{"action": "I"}',
        "Answer: (2, 0)",
        "Answer: 2,0",
        "Answer: row 2, column 0",
        "(2,0)",
        "Next move: [2, 0]",
        "Answer: down",
        "Action: move down to (2, 0)",
        "Action: go to (2,0) to reach (0,2) later",
        "That's right. I should move down.",
    ],
)
def test_a_move_in_any_ordinary_spelling(text):
    assert read_move(NODES, (1, 0), Reply(text)) == (2, 0)


@pytest.mark.parametrize(
    "reply",
    [
        Reply(""),
        Reply("I am not sure."),
        Reply("Answer: A or I"),
        Reply("I cannot move to F."),
        Reply("Thought: I could move to A, and then", "length"),
        Reply("Answer: I", "refused"),
    ],
)
def test_no_move(reply):
    assert read_move(NODES, (1, 0), reply) is None


def test_nodes_that_look_like_words():
    def move(text, reason="stop"):
        cell = read_move(WIDE, (0, 1), Reply(text, reason))
        return cell and WIDE.name(cell)

    assert [move(f"Answer: {name}") for name in ("Q", "AS", "AT", "BY", "ZZ")] == [
        *("Q", "AS", "AT", "BY", "ZZ")
    ]
    assert move("Answer: C, as it has Q = 2") == "C"
    assert move("Answer: C", "length") is None
    assert move("Answer: C\nAnd then", "length") == "C"


def test_letters_mean_nothing_without_s2r():
    assert read_move(CELLS, (1, 0), Reply("Answer: I")) is None


@pytest.mark.parametrize(
    "text",
    [
        "Answer: G, J",
        "Answer: G and J",
        "To get from A to C, E is too far. Try G first, then J.",
        "Answer: G, J\nThese lie between E and K.",
    ],
)
def test_waypoints(text):
    assert read_waypoints(NODES, Reply(text), 2) == [(1, 2), (2, 1)]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(FIELDS),
        f"Here it is:\n```json\n{json.dumps({'maze': FIELDS}, indent=2)}\n```",
        f'{{"start": [9, 9]}} No, it is {json.dumps(FIELDS)}',
        f'{json.dumps(FIELDS)}\n\nMaze: another one\n{{"start": [9, 9]}}',
        '{"Size": "3x4", "Start": "(0,0)", "End": {"row": 0, "col": 2}, '
        '"Obstacles": ["(0, 1)", "(1, 1)"]}',
    ],
)
def test_an_extracted_maze(text):
    assert read_grid(Reply(text)) == GRID


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"size": [10**6, 10**6]}, "the size must be a pair"),
        ({"size": 5000}, "a side must be from 1 to 100"),
        ({"goal": None}, "'goal' is missing"),
        ({"goal": [3, 0]}, "off the 3 by 4 grid"),
        ({"goal": [True, 1.5]}, "the goal must be a pair"),
        ({"goal": [0, 0]}, "both the start and the goal"),
        ({"obstacles": [[0, 0]]}, "is an obstacle"),
        ({"obstacles": 3}, "must be a list"),
        ({"obstacles": [[0, 1], [1, 0]]}, "no path leads"),
        ({"start": None}, "not extracted as JSON"),
    ],
)
def test_an_extraction_that_is_no_maze(change, why):
    with pytest.raises(NoAnswer, match=why):
        read_grid(Reply(json.dumps({**FIELDS, **change})))
