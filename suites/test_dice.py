import pytest

from pytest_spatial import dice


@pytest.mark.spatial(dice)
def test_dice(problem, answer, oracle):
    oracle.check(problem, answer)
