"""The hard forms of the mazes, the probes and path planning."""

import itertools
import json
import random
import re
from collections import Counter
from statistics import fmean

import pytest

from pytest_spatial import (
    Reply,
    evaluate,
    maze,
    maze_compositional,
    maze_sequential,
    pathplan,
    reward,
    tasks,
)
from pytest_spatial.benchmarks.maze.oracle import survey
from pytest_spatial.benchmarks.maze.probes import twins
from pytest_spatial.benchmarks.maze.probes.oracle import measured
from pytest_spatial.benchmarks.maze.probes.twins import estimates
from pytest_spatial.benchmarks.pathplan.learning.episodes import Route
from pytest_spatial.benchmarks.pathplan.oracle import solve
from pytest_spatial.benchmarks.pathplan.problems import Maze
from pytest_spatial.benchmarks.pathplan.wording import ONLY_SHORTEST
from pytest_spatial.benchmarks.shared.grids import linked
from pytest_spatial.benchmarks.shared.raster import LARGEST
from pytest_spatial.core.cells import manhattan
from pytest_spatial.core.conversation.llm import text_of
from pytest_spatial.core.errors import BadInput
from pytest_spatial.core.selection import Selection, cases
from pytest_spatial.core.values import digest
from tests.benchmarks.pathplan.models import knows_the_way
from tests.support.cases import run_case, says

PATHS, PROBES = [maze, pathplan], [maze_sequential, maze_compositional]
every = pytest.mark.parametrize("benchmark", PATHS + PROBES, ids=lambda each: each.name)


def hard(benchmark, size, count):
    return [benchmark.generate(random.Random(seed), size, form="hard") for seed in range(count)]


def guessed(benchmark, problems):
    shortcut = benchmark.strategies["shortcut"]
    return fmean(benchmark.oracle(problem, shortcut(problem, None)).value for problem in problems)


@pytest.mark.parametrize("benchmark", PATHS, ids=lambda each: each.name)
def test_the_path_winds_and_a_walker_arrives_by_a_longer_one(benchmark):
    problems = hard(benchmark, 20, 10)
    paths = [benchmark.oracle(problem, None).expected for problem in problems]
    assert min(map(len, paths)) > 40
    assert sum(map(len, paths)) > 3 * sum(manhattan(path[0], path[-1]) for path in paths)
    for problem in problems:
        score = benchmark.oracle(problem, benchmark.strategies["shortcut"](problem, None))
        assert score.value == 0
        assert "and the shortest" in score.why


@every
def test_the_shortcut_does_well_on_the_standard_form(benchmark):
    assert guessed(benchmark, [benchmark.generate(random.Random(n), 5) for n in range(30)]) > 0.9


@pytest.mark.parametrize("ask", [twins.sequential, twins.compositional])
def test_twins_look_alike_and_have_opposite_answers(ask):
    rng, flawless = random.Random(0), 0
    while flawless < 2:
        pair = twins._twins(rng, 16)
        if not (rated := ask(rng, pair)):
            continue
        one, other = pair.mazes
        assert all(len(one[cell]) == len(other[cell]) for cell in one)
        assert {cell for cell in one if set(one[cell]) != set(other[cell])} == pair.turned
        for a, b, c in rated[1]:
            first, second = (steps[b] - steps[c] for steps in pair.steps(a))
            assert first * second < 0
            guesses = {estimates(m, a, b) < estimates(m, a, c) for m in pair.mazes}
            assert rated[0] or len(guesses) == 1
        flawless += not rated[0]


@pytest.mark.parametrize("benchmark", PROBES, ids=lambda each: each.name)
def test_the_shortcut_is_near_chance_on_a_hard_probe(benchmark):
    assert guessed(benchmark, hard(benchmark, 14, 15)) < benchmark.axis.chance + 0.3


@pytest.mark.parametrize("benchmark", PROBES, ids=lambda each: each.name)
def test_a_hard_probe_is_all_or_nothing_wherever_it_is_scored(benchmark, tmp_path):
    (problem,), path = hard(benchmark, 5, 1), tmp_path / "rows.jsonl"
    first, second, *rest = benchmark.oracle(problem, None).expected.values()

    def reply(*verdicts):
        return "\n".join(f"Question {n}: {verdict}." for n, verdict in enumerate(verdicts, 1))

    path.write_text(json.dumps(benchmark.row(problem)))
    for posed in (problem, next(benchmark.read(path)).problem):
        case = run_case(benchmark, "base", says(reply(first, not second, *rest)), problem=posed)
        assert (case["outcome"], case["score"]) == ("wrong", 0)
        assert case["metrics"]["share_right"] == (len(rest) + 1) / (len(rest) + 2)
    cut = Reply(f"{reply(first, second)}\nQuestion 3: I", "length")
    assert run_case(benchmark, "base", says(cut), problem=problem)["outcome"] == "truncated"

    (row,) = itertools.islice(tasks(benchmark, "cot", size=5, form="hard"), 1)
    wrong = re.sub("true|false", lambda m: str(m[0] == "false"), row["answer"].lower(), count=1)
    assert reward([row["answer"], wrong], benchmark.name, "cot", row["problem"]) == [1, 0]


@every
@pytest.mark.parametrize("size", [6, 20])
def test_the_steps_of_the_axis_are_those_of_a_shortest_solution(benchmark, size):
    def steps(problem):
        if benchmark in PATHS:
            return len(benchmark.oracle(problem, None).expected) - 1
        asked = zip(problem.questions, measured(problem).values(), strict=True)
        ways = {
            frozenset((cell, end)): far
            for (cell, *ends), both in asked
            for end, far in zip(ends, both, strict=True)
        }
        return sum(ways.values())

    usual = fmean(map(steps, hard(benchmark, size, 6)))
    assert benchmark.axis.steps(size) == pytest.approx(usual, rel=0.2)


def test_the_last_compositional_question_compares_what_the_others_need():
    for problem in hard(maze_compositional, 6, 5):
        first, second, (cell, b, c) = problem.questions
        assert (first[0], second[0]) == (b, c)
        assert cell in first[1:]
        assert cell in second[1:]


@every
@pytest.mark.parametrize("size", [3, 4, 7])
def test_small_ones_are_whole_and_survive_a_file(benchmark, size, tmp_path):
    problems, path = hard(benchmark, size, 4), tmp_path / "rows.jsonl"
    path.write_text("\n".join(json.dumps(benchmark.row(problem)) for problem in problems))
    items = list(benchmark.read(path))
    assert [digest(item.problem) for item in items] == list(map(digest, problems))
    assert {benchmark.audit(item).status for item in items} == {"agree"}
    for problem in problems if benchmark in PROBES else ():
        assert len(linked(survey(problem.maze).layout.passages)) == size**2
        assert all(one != other for one, other in measured(problem).values())


@pytest.mark.parametrize(
    ("benchmark", "level", "expected"),
    [
        (maze, {"size": 9, "form": "hard"}, "95ad19594c60492c"),
        (maze_sequential, {"size": 12, "form": "hard"}, "77c6e85b67f2c13a"),
        (maze_compositional, {"size": 12, "form": "hard"}, "2e9241e39a5b5771"),
        (pathplan, {"size": 12, "form": "hard"}, "d93fcd3ccc0018f2"),
        # These are as the first release made them.
        (pathplan, {"size": 30}, "920b7eceef7e6204"),
        (pathplan, {"size": 12, "density": 0.5}, "94e4d87b0904ab79"),
        (pathplan, {"size": 12, "density": 0.5, "detour": False}, "e0b6cf09ba0d1406"),
    ],
)
def test_a_seed_keeps_its_problems(benchmark, level, expected):
    assert digest([benchmark.generate(random.Random(n), **level) for n in range(3)]) == expected


@pytest.mark.parametrize(
    ("benchmark", "level"),
    [
        (maze, {"percolation": 0.0}),
        (maze, {"endpoints": "random"}),
        (maze_sequential, {"questions": "paper"}),
        (maze_compositional, {"percolation": 0.5}),
        (pathplan, {"detour": False}),
        (pathplan, {"density": 0.4}),
    ],
)
def test_a_level_of_the_standard_form_is_refused(benchmark, level):
    with pytest.raises(BadInput, match=f"{next(iter(level))} does not apply to form=hard"):
        benchmark.generate(random.Random(0), 5, form="hard", **level)


@every
def test_the_frontier_makes_72_calls_and_fits_a_picture(benchmark):
    found = cases(benchmark, Selection("frontier"), ["m"])
    assert Counter(case.strategy for case in found) == {"cot": 72, "shortcut": 72}
    assert {case.level["form"] for case in found} == {"hard"}
    sizes = {case.level["size"] for case in found}
    assert (len(sizes), max(sizes)) == (3, LARGEST)


def test_a_longer_path_scores_unless_the_description_forbids_it():
    told = "A 2 by 3 grid. There are no obstacles. Go from (0,0) to (0,2)."
    strict, way = Maze(f"{told} {ONLY_SHORTEST.upper()}"), ((0, 0), (0, 1), (0, 2))
    longer = [(0, 0), (1, 0), (1, 1), (0, 1), (0, 2)]
    assert pathplan.oracle(Maze(told), longer).value == pathplan.oracle(strict, way).value == 1
    score = pathplan.oracle(strict, longer)
    assert (score.value, score.why) == (0, "the path takes 4 steps, and the shortest 2")
    assert pathplan.oracle(strict, Route(way, illegal=1)).value == 0


@pytest.mark.parametrize(
    ("strategy", "options"),
    [
        ("cot", {}),
        ("naive", {"s2r": True}),
        ("naive", {"format": "image"}),
        ("naive", {"format": "image+text"}),
        ("react", {}),
        ("rememberer", {"episodes": 1, "s2r": True}),
    ],
)
def test_every_prompt_says_that_only_a_shortest_path_counts(strategy, options):
    (problem,), asked = hard(pathplan, 6, 1), []

    def model(messages, role):
        asked.append(" ".join(text_of(message["content"]) for message in messages))
        if "format" in options:
            return f"Answer: {' -> '.join(map(str, solve(problem).path))}"
        return knows_the_way(messages, role)

    assert run_case(pathplan, strategy, model, problem=problem, options=options)["score"] == 1
    assert [prompt.count(ONLY_SHORTEST) for prompt in asked] == [1] * len(asked)


@pytest.mark.parametrize("benchmark", [*PATHS, maze_sequential], ids=lambda each: each.name)
def test_the_horizon_takes_pictures(benchmark):
    asked = []

    def model(messages):
        asked.append(messages)
        return "I cannot tell."

    settings = {"format": "image"}
    results = evaluate(benchmark, model=model, set=settings, horizon=True, horizon_cases=12)
    assert [horizon["bound"] for horizon in results.horizons] == ["below"]
    assert not any(isinstance(messages[-1]["content"], str) for messages in asked)
