import json
import random
from collections import Counter
from statistics import fmean

import pytest

from pytest_spatial import stepgame
from pytest_spatial.benchmarks.stepgame.oracle import solve
from pytest_spatial.benchmarks.stepgame.problems import MAX_PADDING, labelled_story
from pytest_spatial.benchmarks.stepgame.story.relations import relation_at
from pytest_spatial.benchmarks.stepgame.story.solver import explore
from pytest_spatial.core.errors import BadInput
from tests.perf.shortcuts import problems
from tests.perf.shortcuts.stepgame import views

(AXIS,) = stepgame.other_axes


def padded(padding, count):
    return problems(stepgame, {**AXIS.settings, "padding": padding}, count)


@pytest.mark.parametrize("form", ["standard", "hard"])
@pytest.mark.parametrize("noise", ["none", "all"])
@pytest.mark.parametrize("k", [1, 2, 4, 30])
def test_padding_adds_its_sentences_and_leaves_the_chain(k, noise, form):
    sizes = set()
    for padding in (1, 2, 27, 200):
        story, label = labelled_story(random.Random(k), k, noise, "ends", form, padding)
        assert (solve(story).relation, len(solve(story).hops)) == (label, k)
        sizes.add(len(story.story) - padding)
    assert len(sizes) == 1


def test_the_largest_is_one_story_that_is_read_back_with_its_level(tmp_path):
    (story,) = padded(MAX_PADDING, 1)
    solution = solve(story)
    assert len(explore(solution.facts, solution.source)) == len(story.story) + 1
    path = tmp_path / "rows.jsonl"
    path.write_text(json.dumps(stepgame.row(story)))
    (item,) = stepgame.read(path)
    assert (item.problem, item.level) == (story, {**AXIS.settings, "padding": MAX_PADDING})
    path.write_text(json.dumps({**stepgame.row(story), "padding": "lots"}))
    with pytest.raises(BadInput, match="padding must be a whole number"):
        list(stepgame.read(path))


def test_other_agents_are_mentioned_as_often_as_the_asked_ones():
    for story in padded(240, 3):
        solution = solve(story)
        mentions = Counter(a for fact in solution.facts for a in (fact.subject, fact.reference))
        assert sum(count >= 4 for count in mentions.values()) >= 18


def test_shallow_guesses_score_at_chance():
    stories = padded(AXIS.low, 400)
    guesses = [
        {name: relation_at(*view) for name, view in views(story).items()}
        | {"shortcut": stepgame.strategies["shortcut"](story, None)}
        for story in stories
    ]
    labels = [solve(story).relation for story in stories]
    for name in guesses[0]:
        right = fmean(guess[name] == label for guess, label in zip(guesses, labels, strict=True))
        assert right < 1 / 9 + 0.05, name
