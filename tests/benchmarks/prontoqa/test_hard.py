import itertools
import random
from statistics import fmean

import pytest

from pytest_spatial import prontoqa
from pytest_spatial.benchmarks.prontoqa import ontologies, prompts
from pytest_spatial.benchmarks.prontoqa.oracle import solve
from pytest_spatial.benchmarks.prontoqa.problems import Problem, generate, labelled_problem
from pytest_spatial.benchmarks.prontoqa.proof.claims import read_claims
from pytest_spatial.benchmarks.prontoqa.prover import about, closure, proof, verdicts
from pytest_spatial.benchmarks.prontoqa.strategies import METHODS
from pytest_spatial.core.errors import BadInput
from pytest_spatial.core.values import digest
from tests.perf.shortcuts import problems
from tests.perf.shortcuts.prontoqa import distances, leanings
from tests.support.cases import run_case, says


def hard(hops, count):
    return problems(prontoqa, {"hops": hops, "form": "hard"}, count)


@pytest.mark.parametrize("form", ["standard", "hard"])
@pytest.mark.parametrize("ontology", ["false", "fictional"])
def test_the_text_proves_the_label_and_contradicts_nothing(ontology, form):
    for hops in [1, 2, 3, 4, 11, 12, 13, 14, 21, 22, 23, 200]:  # the lists of words run out here
        problem, label = labelled_problem(random.Random(hops), hops, ontology, "mirrored", form)
        solution = solve(problem)
        assert (solution.label, solution.hops) == (str(label), hops)
        assert verdicts(solution.theory.given, solution.theory.query) == {label}
        known = closure(solution.theory.given)
        assert not any(fact.opposite() in known for fact in known)


@pytest.mark.parametrize(
    ("level", "message"),
    [
        ({"hops": 21, "ontology": "true"}, "up to 20 hops; choose ontology=false"),
        ({"hops": 2, "ontology": "true", "form": "hard"}, "only for form=standard"),
        ({"hops": 2, "distractors": "none", "form": "hard"}, "leave out distractors=none"),
    ],
)
def test_levels_that_do_not_go_together(level, message):
    with pytest.raises(BadInput, match=message):
        generate(random.Random(0), **level)


def test_dead_ends_are_as_deep_as_the_proof_in_both_directions():
    for problem in hard(12, 10):
        solution = solve(problem)
        theory, name = solution.theory, solution.conclusion.subject
        assert any(step.also for step in solution.proof)
        reached = closure(about(name, theory.given))
        idle = [f for f in reached if f.term not in theory.nouns and f != solution.conclusion]
        assert max(sum(s.rule for s in proof(theory.given, fact)) for fact in idle) == 12
        back = [(s.term, noun) for s in theory.given if s.rule for noun in s.classes]
        behind = distances(back, [theory.query.term])
        nouns = [word for word in behind if word in theory.nouns and behind[word] == 12]
        assert set(nouns) - {fact.term for fact in closure(theory.given)}


@pytest.mark.parametrize("hops", [2, 5])
def test_searches_that_prove_nothing_score_at_chance(hops):
    right = [
        {name: str(lean > 0) == solve(problem).label for name, lean in leanings(problem).items()}
        for problem in hard(hops, 300)
    ]
    scores = {name: fmean(row[name] for row in right) for name in right[0]}
    assert all(0.4 < score < 0.6 for score in scores.values()), scores


def test_shortcut_beats_the_published_form_but_not_the_hard_one():
    def score(**level):
        guess = prontoqa.strategies["shortcut"]
        sample = problems(prontoqa, {"hops": 3, **level}, 300)
        return fmean(guess(problem, None) == solve(problem).label for problem in sample)

    assert score(distractors="paper") == score(distractors="none") == 1
    assert 0.4 < score(form="hard") < 0.6


@pytest.mark.parametrize("method", [m for m in METHODS if m not in ("normal", "cot")])
def test_a_model_that_follows_the_example_is_faultless(method):
    names = ["all_steps", "recall"]
    names += ["proof_sound", "proof_valid", "in_order"] * (method != "magic-asp")
    for problem in [*hard(1, 3), *hard(4, 5), *hard(30, 2), prompts.example(hard=True)]:
        case = run_case(prontoqa, method, says(prompts.worked(method, problem)), problem=problem)
        assert (case["outcome"], case["why"]) == ("correct", "")
        assert [name for name in names if case["metrics"][name] != 1] == []


TWO = Problem(
    "Florps that are brave are zubs. Florps that are calm are wugs. Each zub that is old is not "
    "sour. Wugs are sour. Mia is a florp. Mia is brave. Mia is old. Mia is not calm.",
    "Mia is sour.",
)


@pytest.mark.parametrize(
    "text",
    [
        "Every florp that is brave is a zub.",
        "Florps which are brave are zubs.",
        "Brave florps are zubs.",
        "Anything that is both a florp and brave is a zub.",
        "If something is brave and a florp, then it is a zub.",
        "florp + brave -> zub",
        r"$Florp(x) \land Brave(x) \to Zub(x)$",
    ],
)
def test_a_rule_of_two_premises_is_read_in_any_wording(text):
    theory = solve(TWO).theory
    assert read_claims(text, theory) == [(next(iter(theory.given)),)]


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("Mia is a florp, brave and old. florp + brave -> zub + old -> not sour.", ""),
        ("Mia is a florp and brave. florp + brave -> zub + old -> not sour.", "'Mia is old.'"),
        ("Mia is a florp, brave and old. Florps are zubs.", "theory: 'Every florp is a zub.'"),
        ("Brave florps are wugs.", "'Everything that is brave and a florp is a wug.'"),
    ],
)
def test_a_proof_needs_both_premises(text, why):
    case = run_case(prontoqa, "cot", says(f"{text} Mia is not sour.\nAnswer: False"), problem=TWO)
    assert case["metrics"]["proof_sound"] == (not why)
    assert case["why"].endswith(why)


def test_the_example_shares_no_word_with_a_problem():
    words = {*ontologies.nouns("false", 1000), *ontologies.nouns("fictional", 1000)}
    words |= {*ontologies.ANIMALS, *ontologies.INVENTED, *ontologies.ADJECTIVES}
    assert not words & {*solve(prompts.example(hard=True)).theory.terms}


def test_the_largest_rows_are_read_back(cli, tmp_path):
    path = tmp_path / "rows.jsonl"
    level = ["--set", "hops=200", "--set", "form=hard", "--items", "1"]
    path.write_text(cli("generate", "prontoqa", *level).out)
    (item,) = prontoqa.read(path)
    assert (item.problem, prontoqa.audit(item).status) == (hard(200, 1)[0], "agree")


def test_problems_and_prompts_are_frozen():
    """Users' cassettes are keyed on these."""
    made = [
        problems(prontoqa, {"hops": hops, "ontology": ontology, "form": form}, 2)
        for hops, ontology, form in itertools.product(
            [1, 10, 40], ["false", "fictional"], ["hard", "standard"]
        )
    ]
    assert (
        digest([made, [prompts.ask(method, made[0][0]) for method in METHODS]])
        == "ed059a3813a160a9"
    )
