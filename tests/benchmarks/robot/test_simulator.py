import math
from array import array
from dataclasses import replace

import pytest

from pytest_spatial.benchmarks.robot.office import Furniture, Office, Pose, Thing
from pytest_spatial.benchmarks.robot.simulation.simulator import Simulator
from tests.benchmarks.robot.support import OFFICE


def metres(packed):
    return array("d", bytes.fromhex(packed))


def driven(linear, angular, seconds, office=None):
    robot = Simulator(office or Office(Pose(3, 3, 0), (), ()))
    touched = [robot.drive(linear, angular) for _ in range(seconds * 10)]
    return robot, any(touched)


def detections(*furniture, at=(6, 4.5, 180)):
    office = replace(OFFICE, start=Pose(*at), furniture=(*OFFICE.furniture, *furniture))
    return Simulator(office).sense()[3]


@pytest.mark.parametrize(
    ("command", "speeds"),
    [
        ((0.4, 0), (0.4, 0)),
        ((-0.3, 0), (-0.3, 0)),
        ((0.3, -0.6), (0.3, -0.6)),
        ((9, 9), (0.7, 1.5)),
    ],
)
def test_the_wheels_follow_a_twist_within_the_limits(command, speeds):
    robot, touched = driven(*command, 2)
    assert robot.sense()[0][3:] == pytest.approx(speeds, abs=0.03)
    assert not touched


def test_it_turns_on_the_spot_and_to_the_left():
    pose = driven(0, 1, 1)[0].pose
    assert pose.point == pytest.approx((3, 3), abs=0.01)
    assert pose.heading == pytest.approx(math.degrees(1), abs=6)


def test_a_wall_stops_it():
    robot, touched = driven(-0.7, 0, 10)
    assert touched
    assert robot.pose.x == pytest.approx(0.27, abs=0.02)


def test_lidar_runs_from_right_to_left():
    scan = metres(Simulator(Office(Pose(2, 3, 0), (), ())).sense()[1])
    assert (len(scan), scan[15], scan[60], scan[105]) == (121, 3, 10, 6)


def test_depth_is_along_the_tilted_axis_from_the_top_left():
    screen = Furniture("partition", 4.1, 4, 0.2, 1.9)  # 2 m ahead, on the left
    depth = metres(Simulator(Office(Pose(2, 3, 0), (screen,), ())).sense()[2])
    up, tilt = 11.5 * math.tan(math.radians(30)) / 16, math.radians(15)
    assert depth[0] == pytest.approx(2 / (math.cos(tilt) + up * math.sin(tilt)), abs=0.001)
    assert depth[31] > 4
    assert depth[-1] == pytest.approx(1.1 / (math.sin(tilt) + up * math.cos(tilt)), abs=0.001)


def test_a_table_passes_the_lidar_but_not_the_camera_or_the_body():
    office = Office(Pose(3, 3, 0), (Furniture("table", 5, 3, 1, 2),), ())
    _, scan, depth, _ = Simulator(office).sense()
    assert metres(scan)[60] == 9
    assert min(metres(depth)[12 * 32 + 16], metres(depth)[11 * 32 + 16]) < 2
    robot, touched = driven(0.5, 0, 6, office)
    assert touched
    assert robot.pose.x < 4.5


def test_detections_respect_the_field_of_view():
    assert detections(at=(6, 4.5, 155)) == [("green bottle", 4, round(math.radians(25), 4))]
    assert detections(at=(6, 4.5, 145)) == []
    assert detections(at=(6, 4.5, 0)) == [("blue chair", 4, 0)]


def test_a_partition_hides_the_bottle_and_a_bench_does_not():
    assert detections(Furniture("partition", 4, 4.5, 0.2, 1)) == []
    assert detections(Furniture("bench", 4, 4.5, 0.4, 1)) == [("green bottle", 4, 0)]


def test_one_object_hides_another():
    office = replace(OFFICE, start=Pose(8, 4.5, 180))
    office = replace(office, objects=(*office.objects, Thing("white horse", 5, 4.5)))
    assert [label for label, _, _ in Simulator(office).sense()[3]] == ["white horse"]
