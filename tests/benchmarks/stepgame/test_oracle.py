import json
import random
from collections import Counter
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_spatial import stepgame
from pytest_spatial.benchmarks.stepgame.oracle import solve
from pytest_spatial.benchmarks.stepgame.problems import Noise, Query, Story, labelled_story
from pytest_spatial.benchmarks.stepgame.story.relations import Fact
from pytest_spatial.benchmarks.stepgame.story.sentences import read_sentence
from pytest_spatial.core.case import Case
from pytest_spatial.core.errors import Unreadable
from pytest_spatial.core.items import Item
from pytest_spatial.core.values import digest
from tests.support.cases import run_case


@settings(max_examples=150)
@given(
    st.randoms(use_true_random=False),
    st.integers(1, 12) | st.just(100),
    st.sampled_from(get_args(Noise)),
    st.sampled_from(get_args(Query)),
)
def test_generator_reader_and_oracle_agree(rng, k, noise, query):
    story, label = labelled_story(rng, k, noise, query)
    solution = solve(story)
    assert solution.relation == label
    assert len(solution.hops) == k if query == "ends" else len(solution.hops) <= k
    assert (len(story.story) == k) == (noise == "none")


def problems(seed, level, n):
    return [Case(stepgame, "", "", {}, level, 0, index, seed).problem() for index in range(n)]


def test_the_problems_of_seed_0_are_pinned():
    levels = [
        {"k": k, "noise": n, "query": q}
        for k in (1, 4, 100)
        for n in get_args(Noise)
        for q in get_args(Query)
    ]
    assert digest([problems("0", level, 3) for level in levels]) == "0154300814800763"


def test_labels_are_balanced_and_seeds_share_no_story():
    labels = Counter(labelled_story(random.Random(n), 2, "none", "ends")[1] for n in range(9000))
    assert len(labels) == 9
    assert max(labels.values()) <= 0.125 * 9000
    assert not set(problems("0", {"k": 5}, 500)) & set(problems("1", {"k": 5}, 500))


@pytest.mark.parametrize(
    ("sentence", "relation"),
    [
        ("To the left of Q is P.", "left"),
        ("P is to Q's right.", "right"),
        ("P floats right above Q.", "above"),
        ("Q is northwest of P.", "lower-right"),
        ("With Q at the centre of a dial, P is at eight o\u2019clock.", "lower-left"),
        ("If Q is the middle of a clock, P is between 11 and 12.", "upper-left"),
        ("P is higher than Q and further east.", "upper-right"),
        ("Go one step south from Q to get to P.", "below"),
        ("A small gap separates P and Q, with Q on top.", "below"),
        ("p is beneath q.", "below"),
        ("P IS AT A 45 DEGREE ANGLE TO Q, UP AND LEFT.", "upper-left"),
        ("P is in the same place as Q.", "overlap"),
    ],
)
def test_wording_that_no_template_has_is_read_by_its_meaning(sentence, relation):
    assert read_sentence(sentence).about("P") == Fact("P", relation, "Q")


@pytest.mark.parametrize(
    "sentence",
    [
        "P is not above Q.",
        "P is left or right of Q.",
        "P is two steps above Q.",
        "P is near Q.",
        "P is above Q and R.",
        "P is above and below Q.",
        "P is on top and Q is on the left.",
        "P is above.",
    ],
)
def test_what_is_not_certain_is_not_guessed(sentence):
    with pytest.raises(Unreadable):
        read_sentence(sentence)


@pytest.mark.parametrize(
    ("story", "status", "why"),
    [
        (["P sits above Q."], "mismatch", "the label is left, but the story gives above"),
        (["P sits above R."], "disconnected", "no chain of sentences joins P and Q"),
        (
            ["P sits above Q.", "R sits above S.", "Q sits above P."],
            "contradictory",
            "sentences 1, 3",
        ),
        (["P sits above Q.", "Q sits above Q."], "contradictory", "sentence 2 relates Q to itself"),
        (["P sits above Q.", '"). #script (python) #end.'], "unreadable", "sentence 2"),
    ],
)
def test_audit_names_the_fault(story, status, why):
    finding = stepgame.audit(Item(Story(tuple(story), "Where is P relative to Q?", 1), "left"))
    assert finding.status == status
    assert why in finding.why


def test_every_published_template_is_read_literally(reference):
    for line in (reference / "stepgame/templates.jsonl").read_text().splitlines():
        row = json.loads(line)
        for a, b in ("XY", "AI", "IA") if row["literal_relation"] else ():
            fact = read_sentence(row["template"].replace("{1}", a).replace("{2}", b))
            assert fact.about(a) == Fact(a, row["literal_relation"], b)


@pytest.mark.parametrize(
    "level", [{"k": 4, "noise": "all", "query": "any"}, {"k": 30, "form": "hard"}]
)
def test_the_oracles_walk_agrees_with_the_asp_program(level):
    for index in range(200):
        assert run_case(stepgame, "map-asp", None, level=level, index=index)["outcome"] == "correct"
