import pytest

from pytest_spatial import pathplan


@pytest.mark.spatial(pathplan)
def test_pathplan(problem, answer, oracle):
    oracle.check(problem, answer)
