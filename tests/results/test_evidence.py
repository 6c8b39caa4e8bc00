"""What counts as evidence: prompts, the guess, strategies' pairs and the rules that scored."""

import random
from dataclasses import replace

import pytest

from pytest_spatial import Benchmark, Score, evaluate, load, stepgame
from pytest_spatial.results.file.evidence import prompt_id
from pytest_spatial.results.gate.judge import Rules, judge
from tests.results.runs import case, results
from tests.support.stepgame import right_answer, wrong_answer


def four_prompts(rng, model="m"):
    """Twenty offices. A reply is drawn for each prompt, and settles all of its cases."""
    scores = [int(rng.random() < 0.5) for _ in range(4)]
    return results([case(n, scores[n % 4], model=model, prompt_id=f"p{n % 4}") for n in range(20)])


def test_cases_with_one_prompt_are_one_piece_of_evidence():
    rng = random.Random(0)
    runs = [(four_prompts(rng), four_prompts(rng)) for _ in range(200)]
    verdicts = [judge(a, b, Rules())["verdict"] for a, b in runs]
    assert verdicts.count("regressed") <= 10
    intervals = [a["summary"][-1]["interval"] for a, _ in runs]
    assert sum(low <= 0.5 <= high for low, high in intervals) >= 170  # 7 in 8, with four coins
    assert runs[0][0]["summary"][-1]["effective_n"] == 4


def test_a_prompt_is_what_the_strategy_said_and_not_what_the_model_did():
    def talk(task, plan):
        first = {"messages": [{"content": task}], "reply": plan}
        return [first, {"messages": [{"content": f"{task}\n\n{plan}\n\nCode?"}], "reply": "x"}]

    assert prompt_id(talk("Fetch.", "Go.")) == prompt_id(talk("Fetch.", "Turn.\nGo."))
    assert prompt_id(talk("Fetch.", "Go.")) != prompt_id(talk("Find.", "Go."))
    assert prompt_id([{"messages": [], "reply": "scored elsewhere"}]) is None


def test_a_users_benchmark_is_clustered_and_its_guess_is_not_fitted_to_the_sample():
    def generate(rng, n=1):
        return {"side": rng.choices("abc", [2, 1, 1])[0], "noise": rng.random()}

    def oracle(problem, answer):
        return Score(answer == problem["side"], problem["side"])

    strategies = {"ask": lambda problem, llm: llm(f"Say {problem['side']}.").text}
    own = Benchmark("sides", generate, {"n": [1]}, strategies, oracle)
    row = evaluate(own, lambda prompt: "a", items=3).summary[-1]
    assert (row["n"], row["effective_n"] <= 3) == (9, True)
    assert row["guess"] == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize(
    ("k", "query", "guess"), [(1, "ends", 1 / 8), (5, "ends", 1 / 9), (3, "any", 17 / 144)]
)
def test_stepgames_guess_is_its_chance(k, query, guess):
    run = evaluate(stepgame, strategy="shortcut", set={"k": k, "query": query}, items=2)
    assert run.summary[-1]["guess"] == pytest.approx(guess)


def test_strategies_are_compared_on_the_same_problems():
    both = replace(
        stepgame, strategies={**stepgame.strategies, "mine": lambda p, llm: llm("?").text}
    )
    model = lambda prompt: "none" if prompt == "?" else right_answer(prompt)  # noqa: E731
    run = evaluate(both, model, strategy=["base", "cot", "mine"], set={"k": 2}, items=3)
    rows = {(r["before_strategy"], r["after_strategy"]): r for r in run.strategy_comparisons}
    assert {pair: (row["n"], row["difference"]) for pair, row in rows.items()} == {
        ("base", "cot"): (9, 0),
        ("base", "mine"): (9, -1),
        ("cot", "mine"): (9, -1),
    }
    assert "stepgame base, mine" in str(run)


def test_a_baseline_scored_by_other_rules_is_no_change_in_the_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = {"strategy": "base", "set": {"k": 3}, "items": 30}
    generous = replace(stepgame, oracle=lambda problem, answer: Score(1))
    for name, benchmark, model in (
        ("lax", generous, wrong_answer),
        ("old", stepgame, right_answer),
    ):
        evaluate(benchmark, model, **options, json=name)
        (tmp_path / name).write_text((tmp_path / name).read_text().replace('"scoring": 3,', ""))
        assert "scoring" not in load(name).run

    rescored = evaluate(stepgame, wrong_answer, **options, baseline="lax")
    said = " ".join(rescored.gate["reasons"])
    assert (rescored.gate["verdict"], rescored.gate["lost"]) == ("inconclusive", [])
    assert "90 scores moved with no change in the reply" in said
    assert "--spatial-record=none --spatial-json=lax" in said
    assert evaluate(stepgame, right_answer, **options, baseline="old").exit_code == 0
    assert evaluate(stepgame, wrong_answer, **options, baseline="old").exit_code == 10
    with pytest.raises(ValueError, match="scored with --spatial-reading any"):
        evaluate(stepgame, right_answer, **options, baseline="old", reading="explicit")
