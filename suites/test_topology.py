import pytest

from pytest_spatial import topology


@pytest.mark.spatial(topology)
def test_topology(problem, answer, oracle):
    oracle.check(problem, answer)
