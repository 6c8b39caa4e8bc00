"""The hard form of `robot`, and its colour camera."""

import json
from dataclasses import replace

import networkx
import pytest

from pytest_spatial import robot
from pytest_spatial.benchmarks.robot import prompts
from pytest_spatial.benchmarks.robot.office import Furniture, Office, Pose, Thing
from pytest_spatial.benchmarks.robot.problems import Mission
from pytest_spatial.benchmarks.robot.rooms import doorways
from pytest_spatial.core.errors import BadInput
from pytest_spatial.core.items import Item
from pytest_spatial.core.values import digest
from tests.benchmarks.robot.support import OFFICE, generated, seeker

HARD = {"layout": "mixed", "form": "hard"}


def score(name, errand):
    return robot.oracle(errand, robot.strategies[name](errand, None))


@pytest.mark.parametrize("doors", [1, 5, 11])
def test_the_rooms_form_a_tree_with_the_target_that_many_doors_away(doors):
    for errand in generated(robot, 10, **HARD, doors=doors):
        office = errand.office
        rooms = networkx.Graph(
            [((x - 0.1) // 3, (y - 0.1) // 3), ((x + 0.1) // 3, (y + 0.1) // 3)]
            for x, y in doorways(office)
        )
        ends = ((at.x // 3, at.y // 3) for at in (office.start, office.find(errand.target)))
        assert (len(rooms), networkx.is_tree(rooms)) == (12, True)
        assert networkx.shortest_path_length(rooms, *ends) == doors
        assert robot.audit(Item(errand)).status == "agree"


def test_each_prompt_differs_and_none_gives_the_targets_place():
    errands = generated(robot, 200, **HARD)
    assert len(set(map(prompts.write_code, errands))) == 200
    first = errands[0]
    moved = tuple(replace(thing, x=1.0, y=1.0) for thing in first.office.objects)
    elsewhere = replace(first, office=replace(first.office, objects=moved))
    assert prompts.write_code(elsewhere) == prompts.write_code(first)
    seeing = generated(robot, 1, **HARD, perception="camera")[0]
    assert "etection" not in prompts.write_code(seeing)
    assert digest([errands[:5], *map(prompts.write_code, (first, seeing))]) == "5fc77e7f67c8bb72"


def test_the_reference_searches_and_the_shortcut_follows_a_wall():
    errand = generated(robot, 3, **HARD)[2]
    found = score("reference", errand)
    assert (found.value, found.metrics["collisions"]) == (1, 0)
    assert score("shortcut", errand).value == 1
    assert score("shortcut", generated(robot, 1, layout="open")[0]).value == 1


@pytest.mark.parametrize("level", [{"layout": "hidden"}, {**HARD, "doors": 2}])
def test_the_reference_finds_its_target_by_colour(level):
    assert score("reference", generated(robot, 1, **level, perception="camera")[0]).value == 1


def test_the_camera_gives_colours_and_depths_of_the_same_rays_and_no_detections():
    code = """
def move_robot(sensors):
    blue = [(r, c) for r in range(48) for c in range(64) if sensors.image[r][c] == (34, 60, 178)]
    depths = [sensors.depth[r][c] for r, c in blue]
    columns = [c for _, c in blue]
    raise ValueError(sensors.detections, min(columns) + max(columns), round(max(depths)))
"""
    errand = Mission("green bottle", 1.0, OFFICE, "standard", "camera")
    assert "([], 63, 4)" in robot.oracle(errand, code).why
    assert robot.oracle(errand, seeker().replace("z=1.0", "z=0.0")).value == 0


def test_the_far_side_of_a_wall_is_not_near():
    wall, chair = Furniture("partition", 3, 4.5, 0.2, 3), Thing("black chair", 3.4, 4.5)
    office = Office(Pose(2.5, 4.5, 0), (wall,), (chair,))
    turn = "def move_robot(sensors): return Twist(angular=Vector3(z=float(sensors.time < 1)))"
    found = robot.oracle(Mission("black chair", 1.0, office, "hard", "detections"), turn)
    assert (found.value, "behind a wall" in found.why) == (0, True)


def test_rows_read_back_and_doors_need_the_hard_form(cli, tmp_path):
    rows = cli("generate", "robot", "--preset=frontier", "--items=3", "--set=perception=camera").out
    (path := tmp_path / "rows.jsonl").write_text(rows)
    read = [item.problem for item in robot.read(path)]
    assert generated(robot, 1, **HARD, doors=8, perception="camera")[0] in read
    assert json.loads(rows.splitlines()[0])["form"] == "hard"
    with pytest.raises(BadInput, match="form=hard"):
        generated(robot, 1, layout="open", doors=3)
