"""An office small enough to reason about, and controllers for it."""

import textwrap
from functools import cache

from pytest_spatial import robot
from pytest_spatial.benchmarks.robot.office import Furniture, Office, Pose, Thing
from pytest_spatial.benchmarks.robot.problems import Errand
from pytest_spatial.core.case import Case
from tests.support.cases import run_case, says

# The robot faces the blue chair, and the bottle is 4 m behind it.
OFFICE = Office(
    Pose(6.0, 4.5, 0.0),
    (Furniture("table", 2.0, 4.5, 0.7, 1.0),),
    (Thing("green bottle", 2.0, 4.5), Thing("blue chair", 10.0, 4.5)),
)
ERRAND = Errand("green bottle", 1.0, OFFICE)


def seeker(stop=1.0, label="green bottle", then="Twist()"):
    return textwrap.dedent(f"""
        def move_robot(sensors):
            for seen in sensors.detections:
                if seen.label == {label!r}:
                    if seen.distance < {stop}:
                        return {then}
                    return Twist(Vector3(x=0.5), Vector3(z=2 * seen.bearing))
            return Twist(angular=Vector3(z=1.0))
    """).lstrip()


def fenced(code):
    return f"```python\n{code}\n```"


def run(reply, problem=ERRAND):
    return run_case(robot, "direct", says(reply), problem=problem)


@cache
def generated(benchmark, n, trial=0, **level):
    """The problems of a run's trial at seed 0."""
    return [Case(benchmark, "", "", {}, level, trial, index, "0").problem() for index in range(n)]
