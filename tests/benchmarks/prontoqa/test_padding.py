import json
import random
from statistics import fmean

import pytest

from pytest_spatial import prontoqa
from pytest_spatial.benchmarks.prontoqa.oracle import solve
from pytest_spatial.benchmarks.prontoqa.problems import MAX_PADDING, generate, labelled_problem
from pytest_spatial.benchmarks.prontoqa.prover import closure
from pytest_spatial.core.errors import BadInput
from tests.perf.shortcuts import problems

(AXIS,) = prontoqa.other_axes


def padded(padding, count):
    return problems(prontoqa, {**AXIS.settings, "padding": padding}, count)


@pytest.mark.parametrize(
    ("form", "distractors"),
    [("hard", "mirrored"), ("standard", "mirrored"), ("standard", "paper"), ("standard", "none")],
)
@pytest.mark.parametrize(("hops", "ontology"), [(1, "false"), (3, "fictional"), (9, "false")])
def test_padding_leaves_the_proof_and_contradicts_nothing(hops, ontology, form, distractors):
    for padding in (1, 150):
        rng = random.Random(padding)
        problem, label = labelled_problem(rng, hops, ontology, distractors, form, padding)
        solution = solve(problem)
        assert (solution.label, solution.hops) == (str(label), hops)
        assert len(solution.theory.given) > padding
        known = closure(solution.theory.given)
        assert not any(fact.opposite() in known for fact in known)


def test_the_largest_is_read_back_with_its_level(tmp_path):
    (problem,) = padded(MAX_PADDING, 1)
    path = tmp_path / "rows.jsonl"
    path.write_text(json.dumps(prontoqa.row(problem)))
    (item,) = prontoqa.read(path)
    assert (item.problem, item.level) == (problem, {"hops": 3, "padding": MAX_PADDING})


def test_every_second_premise_is_one_that_the_asked_individual_has_or_lacks():
    (problem,) = padded(300, 1)
    theory = solve(problem).theory
    own = {s.term for s in theory.given if s.subject == theory.query.subject}
    assert all(own & set(rule.classes) for rule in theory.given if rule.also)


def test_shortcut_scores_at_chance():
    guess = prontoqa.strategies["shortcut"]
    assert 0.4 < fmean(guess(p, None) == solve(p).label for p in padded(30, 600)) < 0.6


@pytest.mark.parametrize(
    ("level", "message"),
    [
        ({"hops": 2, "ontology": "true"}, "too few words for padding"),
        ({"hops": 1, "form": "hard"}, "a padding of up to 1498"),
    ],
)
def test_padding_that_the_words_do_not_allow(level, message):
    with pytest.raises(BadInput, match=message):
        generate(random.Random(0), padding=2000, **level)
