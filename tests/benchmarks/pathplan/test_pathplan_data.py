import json

import pytest

from pytest_spatial import pathplan
from pytest_spatial.benchmarks.pathplan.oracle import solve
from pytest_spatial.benchmarks.pathplan.problems import Maze

TEXT = "A 3 by 4 grid. Avoid (0,1) and (1,1). Go from (0,0) to (0,2)."
WORLD = [[2, 1, 3, 0], [0, 1, 0, 0], [0, 0, 0, 0]]
WAY = [[0, 0], [1, 0], [2, 0], [2, 1], [2, 2], [1, 2], [0, 2]]
ROW = {"nl_description": TEXT, "world": WORLD, "solution_coordinates": WAY}
PROSE = "A mouse at (0,0) of a 3x4 cellar wants the cheese at (0,2), but cats sit on (0,1), (1,1)."


@pytest.fixture
def save(tmp_path):
    def save(*rows):
        path = tmp_path / "mazes.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return path

    return save


def test_every_published_solution_is_as_short_as_the_oracles(reference, cli):
    path = reference / "pathplan/ppnl.json"
    rows = json.loads(path.read_text())
    lengths = [solve(Maze(row["nl_description"])).length for row in rows]
    assert lengths == [len(row["solution_coordinates"]) - 1 for row in rows]
    assert cli("audit", "pathplan", path, json=True).results["counts"]["agree"] == 168


def test_the_published_moves_score_as_replies(reference, cli, save):
    rows = json.loads((reference / "pathplan/ppnl.json").read_text())
    path = save(*({**row, "response": row["agent_as_a_point"]} for row in rows))
    cases = cli("score", "pathplan", path, json=True).cases
    assert [case["metrics"]["optimal"] for case in cases] == [True] * 168


def test_generated_rows_pass_the_audit(cli, tmp_path):
    path = tmp_path / "mazes.jsonl"
    path.write_text(cli("generate", "pathplan", "--set", "size=4,9", "--items", 5).out)
    assert cli("audit", "pathplan", path, json=True).results["counts"]["agree"] == 10
    assert [item.level for item in pathplan.read(path)][4:6] == [
        {"detour": True, "size": 4},
        {"detour": True, "size": 9},
    ]


@pytest.mark.parametrize(
    ("change", "status", "why"),
    [
        ({}, "agree", ""),
        ({"world": None}, "agree", ""),
        ({"nl_description": None}, "agree", ""),
        ({"nl_description": PROSE}, "agree", ""),
        ({"solution_coordinates": "6"}, "agree", ""),
        ({"solution_coordinates": "Down, down, right, right, up, up"}, "agree", ""),
        ({"solution_coordinates": str(WAY)}, "agree", ""),
        ({"solution_coordinates": 4}, "mismatch", "the label has length 4"),
        ({"solution_coordinates": [[0, 0], [0, 1], [0, 2]]}, "mismatch", "is an obstacle"),
        ({"solution_coordinates": "Goal not reachable"}, "mismatch", "there is no label"),
        ({"nl_description": f"{TEXT} Avoid (2,3)."}, "contradictory", "lacks the obstacle (2, 3)"),
        ({"nl_description": f"{TEXT} Avoid (2,1).", "world": None}, "disconnected", "no path"),
        ({"nl_description": PROSE, "world": None}, "unreadable", "'mouse' is not known"),
        ({"nl_description": PROSE[:-8]}, "unreadable", "never names (1, 1)"),
    ],
)
def test_the_audit(cli, save, change, status, why):
    (item,) = cli("audit", "pathplan", save({**ROW, **change}), json=True).results["items"]
    assert item["status"] == status
    assert why in item["why"]


def test_a_row_of_plain_fields(save):
    row = {"Size": "3x4", "Start": "(0, 0)", "Goal": [0, 2], "Obstacles": "(0,1), (1,1)"}
    (item,) = pathplan.read(save({**row, "Waypoints": [[2, 1]]}))
    assert pathplan.row(item.problem)["world"] == WORLD
    assert item.problem.waypoints == ((2, 1),)
    assert solve(Maze(item.problem.description)).length == 6


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"world": None, "nl_description": " "}, "a row needs 'nl_description' or 'world'"),
        ({"world": [[2, 3], [0]]}, "row 1 of the world has 1 cells, not 2"),
        ({"world": [[2, 3, 3]]}, "the world must have one goal (3), not 2"),
        ({"world": [[2, 3, "x"]]}, "the world has 'x' at (0, 2)"),
        ({"world": [[2, 3, *[0] * 99]]}, "the world is over the limit of 100"),
        ({"world": "S.G"}, "the world must be a list of rows"),
        ({"nl_description": 7}, "the description must be text"),
        ({"nl_description": "a " * 100_001}, "the description is over the limit"),
        ({"waypoints": [[1, 1]]}, "the waypoint (1, 1) is an obstacle"),
        ({"solution_coordinates": [[0, 0, 0]]}, "each cell of the solution must be a pair"),
    ],
)
def test_a_bad_row_is_named(cli, save, change, cause):
    ran = cli("audit", "pathplan", save(ROW, {**ROW, **change}))
    assert ran.ret == 4
    assert f"mazes.jsonl, line 2: {cause}" in ran.text
