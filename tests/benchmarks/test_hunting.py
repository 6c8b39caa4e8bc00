import pytest

from pytest_spatial import stepgame
from pytest_spatial.engine.drivers.shrinking import smallest_failure


def hunt(condition, seed):
    """The size of the smallest failing story that 150 calls find."""
    seen = {}

    def fails(drawn):
        if drawn.problem not in seen and len(seen) < 150:
            seen[drawn.problem] = condition(drawn.problem)
        return seen.get(drawn.problem, False)

    found = smallest_failure(stepgame, stepgame.levels, fails, str(seed), 150)
    return found and len(found.problem.story)


@pytest.mark.parametrize(
    ("condition", "size"),
    [(lambda p: "o'clock" in " ".join(p.story), 1), (lambda p: p.k >= 4, 4)],
    ids=["clock", "four hops"],
)
def test_the_smallest_failure_is_found_in_9_of_10_seeds(condition, size):
    assert [hunt(condition, seed) for seed in range(10)].count(size) >= 9
