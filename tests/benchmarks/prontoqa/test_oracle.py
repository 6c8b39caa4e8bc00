import itertools
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_spatial import prontoqa
from pytest_spatial.benchmarks.prontoqa.oracle import solve
from pytest_spatial.benchmarks.prontoqa.problems import Problem, generate
from pytest_spatial.benchmarks.prontoqa.prover import PROCEDURES, follows, proof, verdicts
from pytest_spatial.benchmarks.prontoqa.theory import Statement, rule_of
from pytest_spatial.core.items import Item

TERMS, NAMES = st.sampled_from("abcde"), st.sampled_from(["mia", "leo"])
DENIED = st.sampled_from([False, False, True])
FACTS = st.builds(Statement, NAMES, TERMS, DENIED)
RULES = st.builds(rule_of, st.lists(TERMS, min_size=1, max_size=2), TERMS, DENIED)


def audit(context, query, label="True"):
    return prontoqa.audit(Item(Problem(context, query), label))


@settings(max_examples=200)
@given(st.lists(FACTS, min_size=1, max_size=3), st.lists(RULES, min_size=3, max_size=10), FACTS)
def test_every_procedure_agrees_with_clingo(facts, rules, query):
    """On any theory: with two premises, cycles, several proofs, none, or contradictions."""
    premises = dict.fromkeys(facts + rules)
    answers = {query: True, query.opposite(): False}
    truth = verdicts(premises, query)
    assert {answers[goal] for goal in answers if proof(premises, goal)} == truth
    for procedure in PROCEDURES.values():
        moves = list(procedure(premises, query))
        known = [move.statement for move in moves if move.kind in ("given", "derived")]
        assert all(True in verdicts(premises, fact) for fact in known)
        reached = {answers[fact] for fact in known if fact in answers}
        assert reached <= truth
        assert bool(reached) == bool(truth)


@settings(max_examples=200)
@given(st.lists(FACTS, max_size=3), st.lists(RULES, max_size=6), FACTS | RULES)
def test_a_claim_follows_if_it_holds_in_every_world(facts, rules, claim):
    def holds(statement, world):
        applies = not statement.rule or all(world[term] for term in statement.classes)
        return not applies or world[statement.term] != statement.denied

    own = rules + [fact for fact in facts if not claim.rule and fact.subject == claim.subject]
    worlds = [dict(zip("abcde", w, strict=True)) for w in itertools.product([0, 1], repeat=5)]
    possible = [world for world in worlds if all(holds(premise, world) for premise in own)]
    if any(not claim.rule or all(map(world.get, claim.classes)) for world in possible):
        assert follows(facts + rules, claim) == all(holds(claim, world) for world in possible)


def test_generated_problems_agree_with_clingo():
    for hops in prontoqa.levels["hops"]:
        solution = solve(generate(random.Random(hops), hops))
        assert verdicts(solution.theory.given, solution.theory.query) == {solution.label == "True"}


def test_the_three_traces():
    theory = solve(
        Problem(
            "Ants are red. Ants are bees. Bees are not big. Cows are big. Al is an ant.",
            "Al is big.",
        )
    ).theory
    traces = {
        name: "; ".join(
            f"{move.kind} {theory.say(move.statement)[:-1]}"
            for move in procedure(theory.given, theory.query)
        )
        for name, procedure in PROCEDURES.items()
    }
    assert traces == {
        "bottom-up": "given Al is an ant; rule Ants are red; derived Al is red; "
        "rule Ants are bees; derived Al is a bee; rule Bees are not big; derived Al is not big",
        "top-down": "goal Al is big; rule Cows are big; goal Al is a cow; dead end Al is a cow; "
        "goal Al is not big; rule Bees are not big; goal Al is a bee; rule Ants are bees; "
        "goal Al is an ant; given Al is an ant; derived Al is a bee; derived Al is not big",
        "magic-set": "goal Al is big; goal Al is not big; rule Cows are big; goal Al is a cow; "
        "rule Bees are not big; goal Al is a bee; rule Ants are bees; goal Al is an ant; "
        "given Al is an ant; rule Ants are bees; derived Al is a bee; rule Bees are not big; "
        "derived Al is not big",
    }


@pytest.mark.parametrize(
    "context",
    [
        "Mice are wolves. Each wolf is a sheep. Sheep are famous. Al is a mouse.",
        "All horses are cacti. A cactus is a goose. Geese are famous. Al is a horse.",
        "Tabbies are octopuses. Octopuses are famous. Al is a tabby.",
        "Movies are buses. Every bus is famous. Al is a movie.",
        "AL IS A REAL NUMBER. real numbers are famous",
        "1. Al is a cat. 2. Everything that is a cat is famous.",
        "Al is a cat. Al is old. Everything that is old and a cat is famous.",
        "Al is a cat. Al is a pet. Anything that is both a cat and a pet is famous.",
        "Al is a wolf. Al is a pet. Wolves which are pets are famous.",
        "Al is a cat. Al is old. EACH CAT THAT IS OLD IS FAMOUS. No cat that is wet is famous.",
    ],
)
def test_spellings(context):
    assert audit(context, "Al is famous.").status == "agree"


@pytest.mark.parametrize(
    ("context", "status", "why"),
    [
        ("No cat is big. Al is a cat.", "mismatch", "Al is a cat. No cat is big. Al is not big."),
        ("Cats aren't big. Al is a cat. Al is big.", "contradictory", "Cats aren't big."),
        ("Cats are big. Al is not a cat.", "disconnected", "nor its opposite follows"),
        ("Cats are big. Bo is a cat.", "disconnected", "nor its opposite follows"),
        ("Al is a cat. Some cats are big.", "unreadable", "sentence 2"),
        ("Al is a cat. Not all cats are big.", "unreadable", "sentence 2"),
        ("Al is a cat. Cats are usually big.", "unreadable", "sentence 2"),
        ("Al is a cat. Cats that are old are big.", "disconnected", "nor its opposite follows"),
        ("Al is a cat. Cats that are not old are big.", "unreadable", "sentence 2"),
        ("Al is a cat. Some cats that are old are big.", "unreadable", "sentence 2"),
        ("Al who is a cat is big.", "unreadable", "sentence 1"),
        ("Everything that is old, wet and a cat is big.", "unreadable", "AndIntro"),
        ("Al purrs.", "unreadable", "sentence 1"),
        ("Al is a cat and a pet. Cats are big.", "unreadable", "unsupported: needs conjunction"),
        ("Everything that is big is loud. Al is not loud.", "unreadable", "modus tollens"),
    ],
)
def test_audit_names_the_trouble(context, status, why):
    finding = audit(context, "Al is big.")
    assert finding.status == status
    assert why in finding.why


@pytest.mark.parametrize(
    ("query", "answer", "value", "default_false"),
    [
        ("Al is big.", "True", 1, 1),
        ("Al is big.", True, 1, 1),
        ("Al is big.", False, 0, 0),
        ("Al is big.", None, 0, 0),
        ("Al is not big.", None, 0, 1),
        ("Al is not big.", "True", 0, 0),
    ],
)
def test_scores(query, answer, value, default_false):
    score = prontoqa.oracle(Problem("Cats are big. Al is a cat.", query), answer)
    assert (score.value, score.metrics["default_false"]) == (value, default_false)
