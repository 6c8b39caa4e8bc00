import pytest

from pytest_spatial import explore


@pytest.mark.spatial(explore)
def test_explore(problem, answer, oracle):
    oracle.check(problem, answer)
