import random
from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given, settings

from pytest_spatial import locate, problems, robot
from pytest_spatial.benchmarks.locate import prompts as debate
from pytest_spatial.benchmarks.robot import prompts
from pytest_spatial.benchmarks.robot.office import Furniture, Pose, crosses, distance
from pytest_spatial.benchmarks.robot.problems import TARGETS
from pytest_spatial.benchmarks.robot.simulation import hardware
from pytest_spatial.benchmarks.robot.simulation.simulator import Simulator
from pytest_spatial.core.items import Item
from pytest_spatial.core.selection import Selection, cases
from pytest_spatial.core.strategies import call_range
from pytest_spatial.core.values import digest
from tests.benchmarks.robot.support import ERRAND, OFFICE, generated


def in_the_way(errand):
    office = errand.office
    goal = office.find(errand.target)
    others = [box for box in office.obstacles if box not in (goal, office.support(goal))]
    return any(crosses(office.start.point, goal.point, box, hardware.RADIUS) for box in others)


def seen_when_faced(errand):
    start, goal = errand.office.start, errand.office.find(errand.target)
    facing = replace(start, heading=start.heading + start.bearing(goal.point))
    *_, detections = Simulator(replace(errand.office, start=facing)).sense()
    return errand.target in [label for label, _, _ in detections]


@settings(max_examples=60)
@given(problems(robot))
def test_every_errand_is_solvable_and_starts_facing_away(errand):
    start, goal = errand.office.start, errand.office.find(errand.target)
    assert robot.audit(Item(errand)).status == "agree"
    assert 3.5 <= distance(start.point, goal.point) <= 10
    assert abs(start.bearing(goal.point)) > 145
    assert {thing.name for thing in errand.office.objects} > set(TARGETS)


@pytest.mark.parametrize(
    ("layout", "blocked", "visible"),
    [("open", False, True), ("blocked", True, True), ("hidden", True, False)],
)
def test_a_layout_is_what_it_says(layout, blocked, visible):
    errands = generated(robot, 40, layout=layout)
    assert {(in_the_way(e), seen_when_faced(e)) for e in errands} == {(blocked, visible)}


def test_a_third_of_mixed_offices_are_obstructed_and_targets_are_even():
    errands = generated(robot, 300, layout="mixed")
    assert 80 <= sum(map(in_the_way, errands)) <= 120
    assert all(55 <= n <= 95 for n in Counter(errand.target for errand in errands).values())
    assert len({errand.office for errand in errands}) == 300


def test_levels_choose_the_target_and_the_radius():
    errand = robot.generate(random.Random(1), "open", target="horse", radius=1.5)
    assert (errand.target, errand.radius) == ("white horse", 1.5)
    assert '"white horse" and stop within 1.5 m' in prompts.write_code(errand)


@pytest.mark.parametrize(
    ("change", "status"),
    [
        ({"furniture": (Furniture("partition", 4, 4.5, 0.2, 8.2),)}, "disconnected"),
        ({"furniture": (Furniture("partition", 4, 4.5, 0.2, 7),)}, "agree"),
        ({"furniture": (Furniture("table", 2, 4.5, 2, 2),)}, "disconnected"),
        ({"start": Pose(9.7, 4.5, 0)}, "contradictory"),
        ({"start": Pose(3.5, 4.5, 0)}, "contradictory"),
    ],
)
def test_audit_finds_errands_that_cannot_be_done(change, status):
    assert robot.audit(Item(replace(ERRAND, office=replace(OFFICE, **change)))).status == status


def test_the_prompt_states_the_real_limits():
    text = prompts.write_code(ERRAND)
    for fact in (
        f"+-{hardware.MAX_LINEAR}",
        f"+-{hardware.MAX_ANGULAR}",
        f"{hardware.LIDAR_RAYS} distances",
        f"{hardware.ROWS} rows from the top, {hardware.COLUMNS} columns",
        f"Lidar, {hardware.LIDAR_HEIGHT} m high",
        f"camera is {hardware.CAMERA_HEIGHT} m high",
        f"{hardware.FIELD_OF_VIEW} degrees across",
        ", ".join(hardware.MODULES),
    ):
        assert fact in text


def test_quick_makes_at_most_120_calls():
    chosen = [case for b in (robot, locate) for case in cases(b, Selection(), ["model"])]
    assert sum(call_range(case.function, None, case.options)[1] for case in chosen) <= 120


def test_problems_and_prompts_are_frozen():
    """A change here orphans every user's recordings."""
    errands = [e for layout in robot.levels["layout"] for e in generated(robot, 5, layout=layout)]
    surveys = [s for noise in locate.levels["noise"] for s in generated(locate, 5, noise=noise)]
    view = {(1, 2, 3): 0.25, (1, 2, 2): 0.75}
    asked = [
        (
            prompts.subtasks(e),
            prompts.question_subtasks(e, "plan"),
            prompts.write_code(e),
            prompts.write_code(e, "plan"),
            prompts.review_code(e, "code"),
        )
        for e in errands
    ]
    debated = [
        (
            debate.predict(s),
            debate.debate(s, "A", 0.9),
            debate.debate(s, "B", 0.72, [("A", "why")], view),
            debate.crit(s, view, "for", "against"),
        )
        for s in surveys
    ]
    assert list(map(digest, (errands, asked, surveys, debated))) == [
        "3df3ae61ed843329",
        "acf3b75ac159645a",
        "bd549bc7f6fa12e0",
        "5663207f4b0266b8",
    ]
