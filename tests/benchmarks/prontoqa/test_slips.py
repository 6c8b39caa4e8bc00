import random
from dataclasses import replace

import pytest

from pytest_spatial import Reply, prontoqa
from pytest_spatial.benchmarks.prontoqa.oracle import solve
from pytest_spatial.benchmarks.prontoqa.problems import Problem, generate
from pytest_spatial.benchmarks.prontoqa.prover import about, closure, proof
from tests.support.cases import run_case, says

STYLES = [
    "Rule: {rule} So {fact}",
    "{i}. {rule} Therefore, {fact}",
    '- **Step {i}:** "{rule}" \u2192 {fact}',
    "{fact}",
    "{bare}, because {lower}",
    "Since {lower_bare}, {pronoun}",
    "Step {i}\nWe know that {lower}\nHence {fact}\n",
    "{rule}",
]


def planted(rng, style):
    """A theory, a reply that takes a wrong class and goes on from it, and the step of that."""
    hops, form = rng.choice([1, 2, 3, 5, 8, 12]), rng.choice(["standard", "hard"])
    ontology, padding = rng.choice(["false", "fictional"]), rng.choice([0, 0, 30])
    problem = generate(rng, hops, ontology, form=form, padding=padding)
    solution, step = solve(problem), rng.randint(1, hops)
    theory, wrong = solution.theory, solution.conclusion.opposite()
    given, name = about(wrong.subject, theory.given), wrong.subject
    rules = [s for s in solution.proof if s.rule]
    # The other individual's proof, or for a switch that of the other twin, ends in the opposite.
    slipped, rest = wrong, []
    if step < hops:
        known = closure(given)
        strangers = {r.gives(name) for r in given if r.rule and r.term in theory.nouns} - {*known}
        for slipped in sorted(strangers, key=theory.say):
            rest = [s for s in proof([*given, slipped], wrong) if s.rule]
            if len(rest) == hops - step:
                break
    misquoted = style == "{rule}" or rng.randrange(2)
    rule = replace(rules[step - 1], term=slipped.term, denied=slipped.denied)
    moves = [(r, r.gives(name)) for r in rules[: step - 1]]
    moves += [(rule if misquoted else rules[step - 1], slipped)]
    moves += [(r, r.gives(name)) for r in rest]
    lines = [" ".join(theory.say(s) for s in given if not s.rule)]
    for i, move in enumerate(moves, 1):
        rule, fact = map(theory.say, move)
        lower, pronoun = rule.lower(), "she " + fact.partition(" ")[2]
        words = {"bare": fact[:-1], "lower": lower, "lower_bare": lower[:-1], "pronoun": pronoun}
        lines.append(style.format(i=i, rule=rule, fact=fact, **words))
    return problem, "\n".join([*lines, f"Answer: {solution.label == 'False'}"]), step


def first_error(problem, reply):
    return run_case(prontoqa, "cot", says(reply), problem=problem)["metrics"].get("first_error")


@pytest.mark.parametrize("style", STYLES)
def test_a_planted_slip_is_named(style):
    rng, missed = random.Random(style), []
    for _ in range(25):
        problem, reply, step = planted(rng, style)
        found = first_error(problem, reply)
        if not found or (found["step"], found["of"]) != (step, solve(problem).hops):
            missed.append((reply, step, found))
    assert not missed


THEORY = Problem(
    "Florps are zubs. Florps are tibs. Zubs that are brave are wugs. Zubs that are calm are daxes. "
    "Each wug is not sour. Each dax is sour. Mia is a florp. Mia is brave. Mia is not calm.",
    "Mia is sour.",
)


@pytest.mark.parametrize(
    ("working", "step", "kind"),
    [
        ("Florps are daxes. So Mia is a dax. So Mia is sour.", 1, "rule"),
        ("Mia is a zub. Zubs that are calm are daxes. So Mia is a dax.", 2, "premise"),
        ("Mia is sour. She is a tib. Tibs are blorps. She is a zub. Zubs are daxes.", 2, "rule"),
        ("Mia is not a gorp. Mia is a zub. Mia is a wug. Wugs are sour.", 3, "rule"),
        ("Mia is a zub. Mia is a wug. Each wug is not sour. So Mia is sour.", 3, "inference"),
        ("Mia is a zub. Mia is a wug. So Mia is not sour.", 3, "conclusion"),
        ("Florps are zubs. So Mia is a zub. Nothing more can be said.", 2, "link"),
    ],
)
def test_the_step_is_that_of_the_proof(working, step, kind):
    found = first_error(THEORY, f"Mia is a florp. {working}\nAnswer: True")
    assert found == {"step": step, "of": 3, "kind": kind}


@pytest.mark.parametrize(
    "reply",
    [
        "Answer: True",
        f"{THEORY.context} Florps are florps.\nAnswer: True",
        "Mia is sour, by the rules.\nAnswer: True",
        "Each dax is sour. Zubs that are calm are daxes.\nAnswer: True",
        "Florps are daxes.\nAnswer: False",
        Reply("Mia is a florp. Florps are zubs. So Mia is a zub. Then", "length"),
    ],
)
def test_no_step_is_guessed(reply):
    assert first_error(THEORY, reply) is None
