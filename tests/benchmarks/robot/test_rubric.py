import subprocess
import sys
from dataclasses import replace

import pytest

from pytest_spatial import robot
from pytest_spatial.benchmarks.robot import problems
from pytest_spatial.benchmarks.robot.office import Furniture, Pose, Thing
from pytest_spatial.benchmarks.robot.simulation.episode import run_episode
from pytest_spatial.core.values import digest
from tests.benchmarks.robot.support import ERRAND, OFFICE, fenced, generated, run, seeker
from tests.conftest import ROOT
from tests.support.cases import run_case

SPIN = "Twist(angular=Vector3(z=0.1 * (-1) ** round(sensors.time * 10)))"
NUDGE = "def move_robot(s):\n    return Twist(Vector3(x=0.3 * (s.time < 1)))"
BLIND = "def move_robot(s):\n    return Twist(Vector3(x=-0.5 * (s.time < 5)))"


@pytest.mark.parametrize(
    ("code", "score", "why"),
    [
        (seeker(stop=1.6), 0.5, "stopped outside the radius: 1.5"),
        (seeker(then=SPIN), 0.5, "out of time: 0.9"),
        (seeker(stop=2.4), 0, "stopped outside the radius: 2.3"),
        (NUDGE, 0, "stopped outside the radius: 4.30 m from the green bottle, which it never saw"),
        (BLIND, 0, "stopped outside the radius: 1.50 m from the green bottle, which it never saw"),
        (seeker(label="unicorn"), 0, "out of time: 4.0"),
        (seeker(label="blue chair"), 0, "wrong object: stopped at the blue chair"),
        ("def move_robot(sensors):\n    return Twist()", 0, "never moved"),
        (seeker(then="1 / 0"), 0, "code error: line 5: ZeroDivisionError"),
        (seeker(then="None"), 0, "code error: TypeError: move_robot must return a Twist"),
        ("x = 1\ndef move_robot(sensors)\n    pass", 0, "code error: line 2: SyntaxError"),
        ("class A:\n    def move_robot(self): ...", 0, "code error: NameError: move_robot is not"),
        ("import numpy as np\n" + seeker(), 0, "module not available: line 1: ModuleNotFound"),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) and "def" not in value else "",
)
def test_each_way_to_miss_earns_its_score_and_cause(code, score, why, monkeypatch):
    if why.startswith("out of time"):
        monkeypatch.setattr(problems, "TIME_LIMIT", 13)
    case = run(fenced(code))
    assert (case["score"], case["outcome"]) == (score, "partial" if score else "wrong")
    assert case["why"].startswith(why)
    assert case["metrics"]["cause"] == why.partition(":")[0]


def test_a_reply_without_code():
    case = run("I would turn round and drive to the bottle.")
    assert (case["outcome"], case["metrics"]) == ("unparsed", {"cause": "no code"})
    assert "T" in case["picture"]["text"]


def test_a_stop_in_the_radius_scores_1_and_its_rest_is_not_timed():
    case = run(fenced(seeker()))
    assert (case["score"], case["why"], case["metrics"]["collisions"]) == (1, "", 0)
    assert 0.9 < case["metrics"]["final_distance"] < 1
    assert 8.5 < case["metrics"]["simulated_time"] < 9.5  # a turn of 2.6 s, and 3 m at 0.5 m/s


def test_a_proportional_approach_to_the_radius_is_a_stop_inside_it():
    case = run(fenced(seeker(stop=2, then="Twist(Vector3(x=0.4 * (seen.distance - 1)))")))
    assert case["score"] == 1
    assert 1 < case["metrics"]["final_distance"] < 1.05


def test_a_short_pause_does_not_end_the_run():
    pausing = seeker().replace(":\n", ":\n    if 4 < sensors.time < 6.5: return Twist()\n", 1)
    assert run(fenced(pausing))["score"] == 1


def test_an_object_beside_a_near_miss_is_not_the_wrong_object():
    office = replace(OFFICE, objects=(*OFFICE.objects, Thing("brown box", 3.5, 5.3)))
    assert run(fenced(seeker(stop=1.6)), replace(ERRAND, office=office))["score"] == 0.5


def test_collisions_are_counted_and_drawn():
    bench = Furniture("bench", 5, 4.5, 0.4, 2)
    errand = replace(ERRAND, office=replace(OFFICE, start=Pose(6, 4.5, 180), furniture=(bench,)))
    twice = (
        "def move_robot(s):\n    return Twist(Vector3(x=[0.5, -0.2, 0.5, 0, 0][int(s.time // 3)]))"
    )
    case = run(fenced(twice), errand)
    assert case["metrics"]["collisions"] == 2
    (bumps,) = (shape for shape in case["picture"]["shapes"] if shape["tone"] == "fault")
    assert [x for x, _ in bumps["points"]] == pytest.approx([5.47, 5.47], abs=0.02)


def test_the_reference_solves_generated_offices_without_collisions():
    """tests/perf/speed/robot.py runs 100. These two blocked offices are also the demo's."""
    errands = [e for layout in ("open", "hidden") for e in generated(robot, 1, layout=layout)]
    errands += [generated(robot, 1, trial, layout="blocked")[0] for trial in (0, 1)]
    cases = [run_case(robot, "reference", None, problem=errand) for errand in errands]
    assert [(case["score"], case["metrics"]["collisions"]) for case in cases] == [(1, 0)] * 4


def test_a_controller_that_only_aims_fails_behind_furniture(monkeypatch):
    monkeypatch.setattr(problems, "TIME_LIMIT", 30)  # enough for the longest straight way
    for layout, solved in (("open", True), ("blocked", False)):
        (errand,) = generated(robot, 1, layout=layout)
        assert (robot.oracle(errand, seeker(label=errand.target)).value == 1) == solved


def test_two_processes_give_the_same_trajectory():
    code = "import random\n" + seeker().replace("x=0.5", "x=random.random()")
    script = (
        "import sys; from pytest_spatial.core.values import digest\n"
        "from pytest_spatial.benchmarks.robot.office import *\n"
        "from pytest_spatial.benchmarks.robot.simulation.episode import run_episode\n"
        f"print(digest(run_episode({OFFICE}, sys.argv[1])))"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, code], cwd=ROOT, capture_output=True, text=True, check=True
    )
    episode = run_episode(OFFICE, code)
    assert len(episode.track) > 100
    assert done.stdout.strip() == digest(episode)
