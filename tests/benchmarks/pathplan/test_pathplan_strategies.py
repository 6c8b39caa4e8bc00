import json
import random

import pytest

from pytest_spatial import Reply, pathplan
from pytest_spatial.benchmarks.pathplan.grid import Grid
from pytest_spatial.benchmarks.pathplan.learning.episodes import walk
from pytest_spatial.benchmarks.pathplan.learning.memory import Memory
from pytest_spatial.benchmarks.pathplan.problems import Maze, generate
from pytest_spatial.core.selection import Selection, cases
from pytest_spatial.core.strategies import call_range
from tests.benchmarks.pathplan.models import heeds_q_values, in_turn, knows_the_way, walks_straight
from tests.support.cases import run_case, says

# A # C D
# E # G H
# I J K L
MAZE = Maze("A 3 by 4 grid. Avoid (0,1) and (1,1). Go from (0,0) to (0,2).")
FIELDS = {"size": [3, 4], "start": [0, 0], "goal": [0, 2], "obstacles": [[1, 1], [0, 1]]}
LEARNERS = ["rememberer", "s2rcql"]
WITH_MODEL = ["naive", "cot", "tot", "react", *LEARNERS]


def play(strategy, model, problem=MAZE, **options):
    case = run_case(pathplan, strategy, model, problem=problem, options=options)
    assert case["calls"] <= call_range(pathplan.strategies[strategy], problem, options)[1]
    return case


def prompts(case):
    return [call["messages"][-1]["content"] for call in case["transcript"]]


@pytest.mark.parametrize("s2r", [False, True])
@pytest.mark.parametrize("strategy", WITH_MODEL)
def test_a_model_that_knows_the_way_is_always_optimal(strategy, s2r):
    options = {"llm_probability": 1, "episodes": 4} if strategy in LEARNERS else {}
    for seed, size in enumerate([5, 5, 7, 10]):
        case = play(
            strategy, knows_the_way, generate(random.Random(seed), size), s2r=s2r, **options
        )
        assert (case["score"], case["metrics"]["optimal"]) == (1, True)
        assert case["metrics"].get("extraction_correct") == (s2r or None)


@pytest.mark.parametrize("s2r", [False, True])
def test_walking_straight_at_the_goal_fails_every_detour(s2r):
    def scores(detour):
        mazes = [generate(random.Random(seed), 5 + seed % 3, detour) for seed in range(30)]
        return [play("naive", walks_straight, maze, s2r=s2r)["score"] for maze in mazes]

    assert sum(scores(True)) == 0 < sum(scores(False))


def test_q_values_worked_by_hand():
    """Three cells in a row, a to c. With alpha 0.5 and gamma 0.9:

    a>b    0 + 0.5 * (-1 + 0.9 * 0 - 0)          = -0.5
    b>a    0 + 0.5 * (-1 + 0.9 * -0.5 - 0)       = -0.725
    a>off  0 + 0.5 * (-1 + 0.9 * -0.5 - 0)       = -0.725   it stays at a
    a>b    -0.5 + 0.5 * (-1 + 0.9 * 0 + 0.5)     = -0.75    b>c is still 0
    b>c    0 + 0.5 * (30 - 0)                    = 15
    and in the next episode:
    a>b    -0.75 + 0.5 * (-1 + 0.9 * 15 + 0.75)  = 5.875
    b>c    15 + 0.5 * (30 - 15)                  = 22.5
    """
    a, b, c, off = (0, 0), (0, 1), (0, 2), (1, 0)
    memory = Memory(Grid(1, 3, a, c), alpha=0.5, gamma=0.9)

    def episode(*moves):
        route = walk(memory.grid, a, lambda cell, steps: moves[len(steps)], 9, memory.learn)
        return route, [memory.q(*move) for move in ((a, b), (b, a), (a, off), (b, c))]

    route, values = episode(b, a, off, b, c)
    assert values == pytest.approx([-0.75, -0.725, -0.725, 15])
    assert (route.path, route.illegal, route.steps) == ((a, b, a, b, c), 1, 5)
    assert episode(b, c)[1] == pytest.approx([5.875, -0.725, -0.725, 22.5])


def test_the_prompts_show_those_values():
    maze = Maze("A 1 by 3 grid. Go from (0,0) to (0,2).")
    moves = ["(0,1)", "(0,0)", "(1,0)", "(0,1)", "(0,2)", "(0,1)", "(0,2)"]
    options = {"s2r": False, "curriculum": "none", "llm_probability": 1}
    options |= {"episodes": 2, "max_steps": 9}
    asked = prompts(play("s2rcql", in_turn(*moves), maze, **options))
    assert "You could not move to (1, 0), which is off the grid." in asked[3]
    assert (
        "From (0, 1) to (0, 2): reward 30, Q-value 15.0\n"
        "From (0, 1) to (0, 0): reward -1, Q-value -0.7\n"
        "From (0, 0) to (0, 1): reward -1, Q-value 5.9\n"
        "From (0, 0) to (1, 0): illegal, reward -1, Q-value -0.7\n"
    ) in asked[-1]
    assert (
        "At (0, 1). Encouraged: (0, 2) (Q-value 15.0). Discouraged: (0, 0) (Q-value -0.7)."
        in prompts(play("rememberer", in_turn(*moves), maze, **options))[-1]
    )


def test_equation_1_asks_the_model_as_often_as_told():
    def share(llm_probability):
        options = {"s2r": False, "curriculum": "none", "llm_probability": llm_probability}
        case = play("s2rcql", knows_the_way, max_steps=100, **options)
        return case["calls"] / sum(case["metrics"]["curve"])

    assert (share(0), share(1)) == (0, 1)
    assert 0.2 < share(0.3) < 0.4


def test_q_learning_finds_a_shortest_path_with_no_model():
    case = play("q-learning", None, episodes=100)
    assert (case["calls"], case["metrics"]["optimal"]) == (0, True)
    assert len(case["metrics"]["curve"]) == 100


def test_a_learner_repeats_exactly():
    first, second = (play("s2rcql", heeds_q_values, curriculum="random-walk") for _ in range(2))
    assert first == second


def test_stages_end_at_success_and_share_the_episodes():
    options = {"curriculum": "hand", "llm_probability": 1, "episodes": 9}
    metrics = play("s2rcql", knows_the_way, **options)["metrics"]
    assert metrics["waypoints"] == [[2, 2], [2, 0]]
    assert metrics["curve"] == [None, None, *[6] * 7]
    stopped = play("s2rcql", knows_the_way, stop_at_success=True, **options)
    assert stopped["metrics"]["curve"] == [None, None, 6]

    stuck = play("s2rcql", says("Answer: (9, 9)"), s2r=False, max_steps=1, **options)
    places = [prompt.partition("You are at ")[2][:6] for prompt in prompts(stuck)]
    assert places == ["(2, 2)"] * 3 + ["(2, 0)"] * 3 + ["(0, 0)"] * 3


@pytest.mark.parametrize("episodes", [1, 2, 3])
@pytest.mark.parametrize("curriculum", ["llm", "hand", "random-walk", "none"])
def test_the_last_episode_is_from_the_true_start(curriculum, episodes):
    case = play("s2rcql", knows_the_way, curriculum=curriculum, episodes=episodes)
    assert case["answer"]["path"][0] == [0, 0]
    assert len(case["metrics"]["curve"]) == episodes
    assert bool(case["metrics"]["waypoints"]) == (curriculum != "none")


def test_a_files_waypoints_are_practised_nearest_the_goal_first():
    maze = Maze(MAZE.description, waypoints=((1, 0), (2, 1), (1, 3)))
    metrics = play("q-learning", None, maze, curriculum="hand")["metrics"]
    assert metrics["waypoints"] == [[1, 3], [2, 1], [1, 0]]


@pytest.mark.parametrize(
    ("reply", "kept"), [("Answer: B, K", [[2, 2]]), ("Answer: Z, C", []), ("Any will do.", [])]
)
def test_a_bad_waypoint_is_dropped(reply, kept):
    case = play("s2rcql", in_turn(json.dumps(FIELDS), reply), llm_probability=0)
    assert case["metrics"]["waypoints"] == kept


def test_a_wasted_step_is_reported_and_costs_optimality():
    moves = ["B", "ZZ", "K", "Hmm.", "E", "I", "J", "K", "G", "C"]
    case = play("react", in_turn(json.dumps(FIELDS), *moves), s2r=True)
    assert (case["score"], case["metrics"]["optimal"]) == (1, False)
    assert (case["metrics"]["illegal_moves"], case["metrics"]["steps"]) == (3, 10)
    assert prompts(case)[3:6] == [
        "Observation: You could not move to ZZ, which is not a neighbour. You are at A.",
        "Observation: You could not move to K, which is not a neighbour. You are at A.",
        "Observation: Your last reply gave no single move. You are at A.",
    ]


@pytest.mark.parametrize("strategy", WITH_MODEL)
@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        (Reply("Nice maze!"), "unparsed"),
        (Reply("Let me see", "length"), "truncated"),
        (Reply("", "refused"), "refused"),
    ],
)
def test_a_model_that_never_answers(strategy, reply, outcome):
    options = {"llm_probability": 1, "episodes": 2} if strategy in LEARNERS else {}
    assert play(strategy, says(reply), s2r=False, **options)["outcome"] == outcome
    case = play(strategy, says(reply), s2r=True)
    assert (case["outcome"], case["calls"]) == (outcome, 1)
    assert case["metrics"]["extraction_correct"] is False


@pytest.mark.parametrize("strategy", WITH_MODEL)
@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"obstacles": [[1, 1]]}, "is an obstacle; the extracted maze lacks the obstacle (0, 1)"),
        ({"start": [2, 0]}, "not (0, 0); the extracted maze starts at (2, 0), not (0, 0)"),
        ({"goal": [1, 2]}, "not (0, 2); the extracted maze ends at (1, 2), not (0, 2)"),
    ],
)
def test_a_wrong_extraction_is_scored_against_the_true_maze(strategy, change, why):
    def model(messages, role):
        extracting = "JSON" in messages[0]["content"]
        return json.dumps({**FIELDS, **change}) if extracting else knows_the_way(messages)

    options = {"llm_probability": 1, "episodes": 3} if strategy in LEARNERS else {}
    case = play(strategy, model, s2r=True, **options)
    assert case["outcome"] == "wrong"
    assert case["why"].endswith(why)
    assert not any(case["metrics"].get("curve", []))


def test_the_tree_search_leaves_the_judging_to_the_model():
    def model(judge, mover):
        first = iter(["(0, 1)", "(1, 0)"])

        def reply(messages, role):
            rating = "sure, likely" in messages[-1]["content"]
            return judge(messages, role) if rating else next(first, None) or mover(messages, role)

        return reply

    assert play("tot", model(knows_the_way, knows_the_way))["metrics"]["optimal"]
    assert "is an obstacle" in play("tot", model(says("sure"), says("(0, 2)")))["why"]


def test_a_miss_is_drawn():
    picture = play("naive", says("(0,0) -> (1,0) -> (1,1) -> (1,2)"))["picture"]
    assert picture["text"].splitlines()[:-1] == ["S # G .", "o X . .", ". . . ."]
    lines = {s["tone"]: s["points"] for s in picture["shapes"]}
    assert lines["fault"] == [[0.5, 1.5], [1.5, 1.5]]
    assert picture["answer"] == "(0, 0), (1, 0), (1, 1), (1, 2)"
    assert len(lines["truth"]) == 7


def test_optimality_is_over_successes_and_undefined_without_any():
    replies = ["down 2, right 2, up 2", "down 2, right 3, up 2, left", "right right", "No idea."]
    records = [play("naive", says(reply)) for reply in replies] + [play("cot", says("right"))]
    (table,) = pathplan.tables(records)
    assert table.rows == [("naive", 0.5, 0.5, 1 / 3, 1), ("cot", 0, None, 1, 1)]


def test_the_learning_curve():
    options = {"curriculum": "hand", "llm_probability": 1, "episodes": 4, "stop_at_success": True}
    models = [knows_the_way, walks_straight, says("?")]
    _, success, optimality = pathplan.tables([play("s2rcql", m, **options) for m in models])
    assert success.rows == [(1, 0), (2, 0), (3, 1 / 3), (4, 1 / 3)]
    assert optimality.rows == [(1, None), (2, None), (3, 1), (4, 1)]


def test_the_presets():
    def planned(preset):
        return cases(pathplan, Selection(preset), ["m"])

    quick = [call_range(c.function, c.problem(), c.options)[1] for c in planned("quick")]
    assert sum(quick) == 120
    sizes = [c.level["size"] for c in planned("paper") if c.strategy == "s2rcql" and not c.options]
    assert [sizes.count(size) for size in (5, 7, 10)] == [30, 20, 10]
