import pytest

from pytest_spatial import locate, robot
from pytest_spatial.benchmarks.robot import extra

pytestmark = pytest.mark.skipif(not extra.installed(), reason=extra.INSTALL)


@pytest.mark.spatial(robot)
def test_robot(problem, answer, oracle):
    oracle.check(problem, answer)


@pytest.mark.spatial(locate)
def test_locate(problem, answer, oracle):
    oracle.check(problem, answer)
