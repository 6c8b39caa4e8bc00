import random
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from pytest_spatial import prontoqa
from pytest_spatial.benchmarks.prontoqa import prompts
from pytest_spatial.benchmarks.prontoqa.oracle import solve
from pytest_spatial.benchmarks.prontoqa.problems import Problem, generate
from pytest_spatial.benchmarks.prontoqa.proof import coreference
from pytest_spatial.benchmarks.prontoqa.proof import metrics as reasoning
from pytest_spatial.benchmarks.prontoqa.strategies import METHODS
from tests.support.cases import run_case, says

PROBLEM = Problem(
    "Florps are zubs. Zubs are not sour. Zubs are red. Gleeps are sour. Mia is a florp. "
    "Leo is a gleep.",
    "Mia is sour.",
)
FORWARD = "Mia is a florp. Florps are zubs. Mia is a zub. Zubs are not sour. Mia is not sour."
BACKWARD = "Zubs are not sour. Is Mia a zub? Florps are zubs. Mia is a florp. Mia is not sour."


def run(text, strategy="bottom-up", **others):
    return run_case(prontoqa, strategy, says(text), problem=PROBLEM, **others)


def check(problem, text, strategy):
    return reasoning.check(problem, text, METHODS[strategy])


def errors(metrics):
    return [name for name in ("no_reasoning", "missing_steps", "wrong_method") if metrics[name]]


@pytest.mark.parametrize("method", ["one-shot-cot", "bottom-up", "top-down", "magic-set"])
@pytest.mark.parametrize("ontology", prontoqa.levels["ontology"])
def test_a_model_that_follows_the_example_is_faultless(method, ontology):
    for hops, distractors in [(1, "none"), (3, "paper"), (4, "mirrored"), (20, "mirrored")]:
        problem = generate(random.Random(hops), hops, ontology, distractors)
        case = run_case(prontoqa, method, says(prompts.worked(method, problem)), problem=problem)
        assert (case["outcome"], case["why"], errors(case["metrics"])) == ("correct", "", [])
        assert all(case["metrics"][name] == 1 for name in ("in_order", "proof_valid", "recall"))


def test_every_term_of_every_ontology_is_read():
    for seed in range(12):
        for hops, ontology in [(20, "false"), (20, "fictional"), (20, "true"), (5, "true")]:
            problem = generate(random.Random(seed), hops, ontology)
            metrics = check(problem, prompts.worked("bottom-up", problem), "bottom-up")
            assert metrics["proof_valid"], metrics["why"]


def test_magic_asp_is_measured_on_what_it_picks():
    case = run(prompts.worked("magic-asp", PROBLEM), "magic-asp")
    assert case["outcome"] == "correct"
    assert (case["metrics"]["recall"], case["metrics"]["precision"]) == (1, 3 / 4)
    case = run("Mia is a florp.\nZubs are not sour.", "magic-asp")
    assert case["outcome"] == "unparsed"
    assert "not picked: 'Florps are zubs.'" in case["why"]


@pytest.mark.parametrize(
    ("text", "strategy", "expected"),
    [
        (FORWARD, "bottom-up", []),
        (FORWARD, "top-down", ["wrong_method"]),
        (FORWARD, "magic-set", ["wrong_method"]),
        (BACKWARD, "top-down", []),
        (BACKWARD, "bottom-up", ["missing_steps"]),
        ("Mia is a zub. " + BACKWARD, "bottom-up", ["wrong_method"]),
        ("Mia is a zub. " + BACKWARD, "cot", []),
        ("Mia is a florp, so a zub, as florps are zubs. No zub is sour, so she is not sour.",
         "bottom-up", []),
        ("False. Mia is not sour.", "cot", ["no_reasoning"]),
    ],
)  # fmt: skip
def test_error_types(text, strategy, expected):
    assert errors(check(PROBLEM, text, strategy)) == expected


@pytest.mark.parametrize(
    ("text", "valid", "why"),
    [
        (FORWARD + " Zubs are red, so Mia is red.", True, ""),
        (FORWARD + " Mia is red.", False, ""),
        (FORWARD.replace("Mia is a zub. ", ""), False, ""),
        (FORWARD + " So florps are red, and no florp is sour.", False, ""),
        (FORWARD + " Gleeps are sour, so Mia is not a gleep. No sour thing is a zub.", False, ""),
        (FORWARD + " Leo is not red.", False, "follow from the theory: 'Leo is not red.'"),
        (FORWARD + " Mia is a dragon.", False, "follow from the theory: 'Mia is a dragon.'"),
        (FORWARD + " Zubs are florps.", False, "follow from the theory: 'Every zub is a florp.'"),
        (FORWARD.replace("Florps are zubs. ", ""), False, "not cited: 'Florps are zubs.'"),
        (FORWARD.replace("Mia is a florp. ", ""), False, "not cited: 'Mia is a florp.'"),
        ("Mia is a florp. She is not sour, as no florp is sour.", False, "'Florps are zubs.'"),
        ("Leo is a gleep. Gleeps are sour. Mia is sour.", False, "theory: 'Mia is sour.'"),
        (PROBLEM.context, False, "do not reach 'Mia is not sour.'"),
    ],
)
def test_a_right_answer_may_have_a_bad_proof(text, valid, why):
    case = run(f"{text}\nAnswer: False")
    assert case["outcome"] == "correct"
    assert (case["metrics"]["proof_sound"], case["metrics"]["proof_valid"]) == (not why, valid)
    assert case["why"].endswith(why)
    assert bool(case["why"]) == bool(why)


def test_steps_that_only_support_each_other_prove_nothing():
    problem = Problem("Cats are pets. Pets are cats. Pets are big. Al is a cat.", "Al is big.")
    text = "Cats are pets. Pets are big. Pets are cats. Al is a pet. Al is big."
    assert not check(problem, text, "cot")["proof_valid"]


def test_a_longer_proof_is_as_good_as_the_shortest():
    problem = Problem("Cats are big. Cats are pets. Pets are big. Al is a cat.", "Al is big.")
    metrics = check(
        problem, "Al is a cat. Cats are pets. Al is a pet. Pets are big. Al is big.", "cot"
    )
    assert metrics["all_steps"] == metrics["proof_valid"] == metrics["precision"] == 1


def test_recall_and_precision():
    names = ("recall", "precision", "fact_recall", "fact_precision")
    metrics = check(
        PROBLEM, "Mia is a florp. Leo is a gleep. Florps are zubs. Mia is a florp.", "cot"
    )
    assert [metrics[name] for name in names] == [2 / 5, 2 / 3, 1 / 3, 1 / 2]
    assert [check(PROBLEM, "Florps are zubs.", "cot")[n] for n in names] == [1 / 5, 1, None, None]


def test_a_made_up_next_problem_is_not_reasoning():
    case = run(f"{FORWARD}\nAnswer: False\n\nStatements: Mia is a gleep.\nQuery: Mia is red.")
    assert case["metrics"]["proof_valid"]


def test_the_picture_marks_stated_missing_and_unsupported_steps():
    picture = run("Mia is a florp. Florps are sour. Answer: True")["picture"]
    assert picture["text"].splitlines()[:-1] == [
        "+ Mia is a florp.",
        "- Florps are zubs.",
        "- Mia is a zub.",
        "- Zubs are not sour.",
        "- Mia is not sour.",
        "! Every florp is sour.",
    ]
    legends = [shape["legend"] for shape in picture["shapes"] if "legend" in shape]
    assert legends == ["stated", *["left out"] * 4, "the first wrong claim", "where it went wrong"]


def test_the_picture_folds_a_long_proof_but_shows_what_was_left_out():
    problem = generate(random.Random(0), 200, form="hard")
    rule = [step for step in solve(problem).proof if step.rule][100]
    sentence = solve(problem).theory.say(rule)
    text = prompts.worked("one-shot-cot", problem).replace(sentence, "")
    wrong = f"{text}\nAnswer: {solve(problem).label == 'False'}"
    case = run_case(prontoqa, "cot", says(wrong), problem=problem)
    lines = case["picture"]["text"].splitlines()
    assert (len(lines), lines[6]) == (14, f"- {sentence}")


def test_threads_get_what_one_thread_gets():
    problems = [generate(random.Random(seed), 3, "fictional") for seed in range(100)]

    def measure(problem):
        return check(problem, prompts.worked("magic-set", problem), "magic-set")

    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(measure, problems)) == list(map(measure, problems))


@pytest.fixture
def fresh_resolver():
    coreference._load.cache_clear()
    yield
    coreference._load.cache_clear()


class FakeCorefereeError(Exception):
    pass


@pytest.mark.usefixtures("fresh_resolver")
@pytest.mark.parametrize("missing", ["is not installed", "needs spaCy's model", "no English model"])
def test_a_missing_resolver_gives_the_install_command(monkeypatch, missing):
    def add_pipe(name):
        raise FakeCorefereeError

    def load(name):
        if missing == "needs spaCy's model":
            raise OSError
        return SimpleNamespace(add_pipe=add_pipe)

    errors = None if "installed" in missing else SimpleNamespace(CorefereeError=FakeCorefereeError)
    monkeypatch.setitem(sys.modules, "coreferee.errors", errors)
    monkeypatch.setattr("spacy.load", load)
    with pytest.raises(coreference.ResolverMissing, match=f"{missing}.*coreferee install en"):
        coreference.resolve_pronouns("She is sour.")


def test_the_resolver_replaces_the_rules_and_is_named(monkeypatch):
    """The chains are scripted, in the shape of coreferee's own."""
    import spacy
    from spacy.tokens import Doc

    def pipeline(text):
        doc = spacy.blank("en")(text)
        doc._.coref_chains = SimpleNamespace(resolve=lambda token: [doc[0]])
        return doc

    Doc.set_extension("coref_chains", default=None, force=True)
    monkeypatch.setattr(coreference, "_load", lambda: pipeline)
    text = FORWARD.replace("Mia is a zub", "Leo is a gleep. She is a zub") + " Answer: False"
    by_rules, by_chains = run(text), run(text, metrics=["coref"])
    assert by_rules["metrics"]["resolver"] == "rules"
    assert by_rules["why"] == "does not follow from the theory: 'Leo is a zub.'"
    assert (by_chains["metrics"]["resolver"], by_chains["why"]) == ("coreferee", "")
    assert by_chains["metrics"]["proof_valid"]
