import pytest

from pytest_spatial import maze, maze_compositional, maze_sequential


@pytest.mark.spatial(maze)
def test_maze(problem, answer, oracle):
    oracle.check(problem, answer)


@pytest.mark.spatial(maze_sequential)
def test_maze_sequential(problem, answer, oracle):
    oracle.check(problem, answer)


@pytest.mark.spatial(maze_compositional)
def test_maze_compositional(problem, answer, oracle):
    oracle.check(problem, answer)
