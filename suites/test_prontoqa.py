import pytest

from pytest_spatial import prontoqa


@pytest.mark.spatial(prontoqa)
def test_prontoqa(problem, answer, oracle):
    oracle.check(problem, answer)
