import json
import random
from collections import Counter
from statistics import fmean
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_spatial import stepgame
from pytest_spatial.benchmarks.stepgame import prompts
from pytest_spatial.benchmarks.stepgame.oracle import solve
from pytest_spatial.benchmarks.stepgame.problems import Noise, Query, labelled_story
from pytest_spatial.benchmarks.stepgame.story.relations import relation_at
from pytest_spatial.core.values import digest
from tests.perf.shortcuts import problems
from tests.perf.shortcuts.stepgame import neighbours, views
from tests.support.cases import run_case, says
from tests.support.stepgame import right_answer, story_in


def hard(k, count):
    return problems(stepgame, {"k": k, "form": "hard"}, count)


@settings(max_examples=80)
@given(
    st.randoms(use_true_random=False),
    st.integers(1, 24),
    st.sampled_from(get_args(Noise)),
    st.sampled_from(get_args(Query)),
)
def test_the_chain_ends_two_steps_away_in_the_labels_direction(rng, k, noise, query):
    story, label = labelled_story(rng, k, noise, query, "hard")
    solution = solve(story)
    assert solution.relation == label
    assert len(solution.hops) == k if query == "ends" else len(solution.hops) <= k
    assert len(solution.hops) == 1 or set(solution.hops[-1].position) <= {-2, 0, 2}


@pytest.mark.parametrize("form", ["standard", "hard"])
@pytest.mark.parametrize("k", [101, 1000])
def test_long_stories(k, form):
    story, label = labelled_story(random.Random(k), k, "all", "ends", form)
    assert (solve(story).relation, len(solve(story).hops)) == (label, k)


def test_the_ends_do_not_show_the_true_way():
    for story in hard(5, 30):
        solution = solve(story)
        near = neighbours(solution)
        for end in (solution.source, solution.target):
            steps = set(near[end].values())
            assert sum({(-y, x), (-x, -y), (y, -x)} <= steps for x, y in steps) == 4
            assert sum(len(near[agent]) > 1 for agent in near[end]) >= 4


def test_shallow_guesses_score_at_chance_on_the_hard_form_alone():
    def scores(stories):
        right = Counter()
        for story in stories:
            guesses = {name: relation_at(*view) for name, view in views(story).items()}
            guesses["shortcut"] = stepgame.strategies["shortcut"](story, None)
            right.update({n: guess == solve(story).relation for n, guess in guesses.items()})
        return {name: count / len(stories) for name, count in right.items()}

    assert max(scores(hard(20, 500)).values()) < 1 / 9 + 0.05
    assert scores(problems(stepgame, {"k": 5}, 200))["shortcut"] > 0.5


def prompt(level, **options):
    case = run_case(stepgame, "cot", says("left"), level=level, options=options)
    return [message["content"] for message in case["transcript"][0]["messages"]]


@pytest.mark.parametrize(
    ("level", "options", "stated"),
    [({}, {}, False), ({}, {"signs": True}, True), ({"form": "hard"}, {}, True)],
)
def test_the_prompt_says_that_only_direction_counts(level, options, stated):
    assert (
        "4 steps right of another and 1 step above" in prompt({"k": 3, **level}, **options)[0]
    ) == stated


def test_matched_examples_follow_the_storys_noise_query_and_form():
    def examples(level, **options):
        turns = prompt({"k": 6, **level}, **options)[:-1]
        for question, answer in zip(turns[::2], turns[1::2], strict=True):
            assert answer.endswith(right_answer(question))
        solutions = [solve(story_in(question)) for question in turns[::2]]
        return fmean(len(s.facts) for s in solutions) > 6, fmean(len(s.hops) for s in solutions) < 6

    assert examples({"noise": "all", "query": "any"}) == (False, False)
    assert examples({"noise": "all"}, examples="matched") == (True, False)
    assert examples({"query": "any"}, examples="matched") == (False, True)
    assert examples({"form": "hard"}) == (True, False)


def test_the_largest_row_is_read_back_with_its_prompt(tmp_path):
    (story,) = hard(1000, 1)
    path = tmp_path / "rows.jsonl"
    path.write_text(json.dumps(stepgame.row(story)))
    (item,) = stepgame.read(path)
    style = prompts.Style("5shot-separate", True)
    assert (item.level, stepgame.audit(item).status) == ({"k": 1000, "form": "hard"}, "agree")
    assert prompts.ask("cot", item.problem, style) == prompts.ask("cot", story, style)


def test_a_long_story_is_drawn_as_its_chain():
    (story,) = hard(1000, 1)
    solution, picture = solve(story), stepgame.draw(story, "left")
    names = ",".join(shape.text for shape in picture.shapes if shape.kind == "label")
    assert names.split(",") == [solution.source, solution.target]
    assert "*" in picture.text
    assert len(picture.text) < 30_000


def test_problems_and_prompts_are_frozen():
    """Users' cassettes are keyed on these."""
    made = [hard(k, 2) for k in (1, 2, 20, 150)] + [problems(stepgame, {"k": 150}, 2)]
    sound = prompt({"k": 3, "noise": "all", "query": "any"}, signs=True, examples="matched")
    assert digest([made, prompt({"k": 20, "form": "hard"}), sound]) == "19c99a00461eef8a"


def test_table_4_keeps_the_forms_apart():
    cases = [
        run_case(stepgame, "map-asp", None, level={"k": k, "form": form})
        for form in ("standard", "hard")
        for k in (1, 2, 3)
    ]
    (table,) = stepgame.tables(cases)
    assert [row[0] for row in table.rows] == ["map-asp form=standard", "map-asp form=hard"]
