"""The learners with `sound=true`, under which a faultless model makes a faultless score."""

import random

import pytest

from pytest_spatial import pathplan
from pytest_spatial.benchmarks.pathplan import prompts
from pytest_spatial.benchmarks.pathplan.grid import Grid
from pytest_spatial.benchmarks.pathplan.learning.episodes import walk
from pytest_spatial.benchmarks.pathplan.learning.memory import Memory
from pytest_spatial.benchmarks.pathplan.problems import generate
from pytest_spatial.benchmarks.pathplan.views import View
from pytest_spatial.core.strategies import call_range
from tests.benchmarks.pathplan.models import knows_but_obeys, knows_the_way
from tests.support.cases import run_case

MAZES = [generate(random.Random(seed), 7) for seed in range(8)]


def play(strategy, model, maze, **options):
    case = run_case(pathplan, strategy, model, problem=maze, options=options)
    assert case["calls"] <= call_range(pathplan.strategies[strategy], maze, options)[1]
    return case


@pytest.mark.parametrize(
    ("strategy", "model", "options"),
    [
        ("rememberer", knows_but_obeys, {}),
        ("rememberer", knows_but_obeys, {"s2r": True}),
        ("s2rcql", knows_the_way, {"llm_probability": 0.6}),
        ("s2rcql", knows_the_way, {"llm_probability": 0.6, "stop_at_success": True}),
    ],
)
def test_only_the_sound_form_leaves_a_faultless_model_optimal(strategy, model, options):
    def optimal(sound):
        cases = (play(strategy, model, m, episodes=5, sound=sound, **options) for m in MAZES)
        return all(case["metrics"]["optimal"] for case in cases)

    assert optimal(sound=True)
    assert not optimal(sound=False)


def test_the_model_makes_every_move_of_the_scored_episode():
    options = {"llm_probability": 0, "s2r": False, "curriculum": "none", "sound": True}
    case = play("s2rcql", knows_the_way, MAZES[0], **options)
    assert case["calls"] == case["metrics"]["steps"] == case["metrics"]["shortest"]
    assert call_range(pathplan.strategies["s2rcql"], MAZES[0], options)[0] == case["calls"]


def test_advice_rests_on_where_a_move_has_led():
    # A B C   From A to C
    # D E F
    view = View(Grid(2, 3, (0, 0), (0, 2)), "", s2r=True)
    memory = Memory(view.grid, alpha=0.5, gamma=0.9)

    def advice_after(*targets):
        moves = iter(targets)
        walk(view.grid, (0, 0), lambda *_: next(moves), len(targets), memory.learn)
        prompt = prompts.sound_rememberer(view, (0, 0), [], memory, 1)
        return next(line for line in prompt.splitlines() if line.startswith("At A."))

    assert advice_after((0, 1)) == "At A. Encouraged: none. Discouraged: none. Undecided: B."
    assert advice_after((1, 0), (1, 1), (1, 2), (0, 2)) == (
        "At A. Encouraged: D (Q-value 19.2). Discouraged: none. Undecided: B."
    )
    assert advice_after((0, -1), (0, 1), (0, 2)) == (
        "At A. Encouraged: B (Q-value 26.0). Discouraged: D (Q-value 19.2), (0, -1) (illegal). "
        "Undecided: none."
    )
