import dataclasses
import itertools
import json
import pickle
import random

import pytest

from pytest_spatial import Curriculum, evaluate, reward, tasks
from tests.support.ladder import breaking_at, ladder

COLUMNS = ("benchmark", "strategy", "problem")
coin = dataclasses.replace(ladder, name="coin", axis=dataclasses.replace(ladder.axis, chance=0.5))


def take(rows, n):
    return list(itertools.islice(rows, n))


def answered(score, rows, solves, group=1):
    rows = [row for row in rows for _ in range(group)]
    texts = [str(json.loads(row["problem"])["word"]) if solves(row) else "?" for row in rows]
    return score(completions=texts, **{name: [row[name] for row in rows] for name in COLUMNS})


def train(course, rows, solves, batch=16):
    steps = range(rows // batch)
    return [s for _ in steps for s in answered(course.reward, take(course, batch), solves)]


def learner(skill, rng, chance=0):
    """It slips on 3% of the easiest rows."""
    return lambda row: (
        rng.random() < 0.97 / (1 + (row["size"] / skill) ** 4) or rng.random() < chance
    )


@pytest.mark.parametrize("batch", [1, 16, 50])
def test_the_sizes_follow_a_learner_up_and_down(batch):
    course, rng = Curriculum(ladder, "echo", seed=1), random.Random(0)
    for skill in (5, 50, 20):
        scores = train(course, 400, learner(skill, rng), batch)
        assert skill / 1.5 < course.sizes["ladder"] < skill * 1.5
        assert 0.35 < sum(scores) / len(scores) < 0.65


def test_guessing_does_not_raise_the_size():
    course, rng = Curriculum(coin, "echo", start={"coin": 20}), random.Random(0)
    train(course, 400, lambda row: rng.random() < 0.5)
    assert course.sizes["coin"] < 3
    train(course, 800, learner(20, rng, chance=0.5))
    assert 20 / 1.5 < course.sizes["coin"] < 20 * 1.5


def test_each_benchmark_has_its_own_size_within_the_ends_given():
    course = Curriculum([ladder, coin], "echo", rungs=[3, 40])
    train(course, 320, lambda row: row["benchmark"] == "coin")
    assert course.sizes == {"ladder": pytest.approx(3, 0.1), "coin": pytest.approx(40, 0.1)}
    assert all(3 <= row["size"] <= 40 for row in take(course, 40))


def test_a_size_that_returns_brings_new_problems():
    course, rows = Curriculum(ladder, "echo"), []
    for skill in (2, 30, 2):
        for _ in range(8):
            rows += (batch := take(course, 16))
            answered(course.reward, batch, lambda row, skill=skill: row["size"] <= skill)
    assert len({row["prompt"][0]["content"] for row in rows}) == len(rows)


def test_the_completions_of_a_problem_count_once_and_other_rows_not_at_all():
    one, many = Curriculum(ladder, "echo"), Curriculum(ladder, "echo")
    answered(one.reward, take(one, 8), bool)
    answered(many.reward, take(many, 8), bool, group=16)
    assert answered(many.reward, take(tasks(ladder, "echo"), 8), bool) == [1] * 8
    assert many.reward(["4"], [None], [None], ["2 + 2"]) == [None]
    assert one.state_dict() == many.state_dict()


def test_a_restored_course_goes_on_as_the_first_does():
    first, second = Curriculum(ladder, "echo", seed=1), Curriculum(ladder, "echo")
    train(first, 64, lambda row: row["size"] < 9)
    second.load_state_dict(json.loads(json.dumps(first.state_dict())))
    for course in (first, second):
        train(course, 32, bool)
    assert take(first, 8) == take(second, 8)
    with pytest.raises(ValueError, match="not the state of a course with these"):
        Curriculum(coin, "echo").load_state_dict(first.state_dict())


def test_processes_that_gather_draw_the_same_rows():
    shares = [[], []]

    def gather(rank):
        return lambda seen: (shares.__setitem__(rank, seen), shares[0] + shares[1])[1]

    def halves():
        courses = [Curriculum(ladder, "echo", gather=gather(rank)) for rank in (0, 1)]
        for rank, course in enumerate(courses):
            answered(course.reward, take(course, 32)[rank::2], lambda row, rank=rank: rank)
        return courses

    halves()  # stands for the wait, until each has given its share
    one, other = halves()
    assert take(one, 16) == take(other, 16)


def test_it_starts_from_the_horizons_of_a_results_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = evaluate(ladder, breaking_at(40), horizon=True, horizon_cases=24, json="found.json")
    expected = {"ladder": pytest.approx(results.horizons[0]["horizon"], 0.05), "coin": 1}
    for start in (results, "found.json"):
        sizes = Curriculum([ladder, coin], "echo", start=start).sizes
        assert {**sizes, "coin": round(sizes["coin"])} == expected
    with pytest.raises(ValueError, match="start has no horizon of coin"):
        Curriculum(coin, "echo", start=results)


def test_bundled_benchmarks_come_in_the_hard_form():
    course = Curriculum(["stepgame", "prontoqa"], "cot", seed=1, start={"stepgame": 20})
    rows = take(course, 4)
    assert [row["benchmark"] for row in rows] == ["stepgame", "prontoqa"] * 2
    assert all(json.loads(row["level"])["form"] == "hard" for row in rows)
    assert 10 < rows[0]["size"] == json.loads(rows[0]["problem"])["k"] < 40
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    assert course.reward(columns["answer"], **columns) == [1] * 4
    assert reward(columns["answer"], **columns) == [1] * 4
    assert take(pickle.loads(pickle.dumps(course)), 2) == take(course, 2)
    with pytest.raises(ValueError, match="has no axis"):
        Curriculum(dataclasses.replace(ladder, axis=None), "echo")
