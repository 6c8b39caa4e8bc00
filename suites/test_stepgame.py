import pytest

from pytest_spatial import stepgame


@pytest.mark.spatial(stepgame)
def test_stepgame(problem, answer, oracle):
    oracle.check(problem, answer)
