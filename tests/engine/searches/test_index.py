"""Searches that share a budget, their index, and the gate on their ratio."""

import math
from dataclasses import replace

import pytest

from pytest_spatial import Reply, calls, evaluate, load
from tests.support.ladder import axis, breaking_at, ladder
from tests.support.server import Raw, wire

SQUARE = replace(ladder, name="square", axis=replace(axis, steps=lambda size: size**2))


@calls(0)
def shortcut(problem, llm):
    return str(problem["word"]) if problem["rungs"] <= 12 else "?"


GUESSABLE = replace(
    ladder, name="guessable", strategies={**ladder.strategies, "shortcut": shortcut}
)


def costing(horizon):
    def model(prompt):
        rungs = int(prompt.split()[0])
        return Reply(breaking_at(horizon)(prompt), "stop", 50 + 10 * rungs, 30 * rungs)

    return model


def test_searches_share_their_budget_end_complete_and_replay_for_nothing(server):
    def respond(request):
        reply = costing(30)(request.prompt)
        usage = {"prompt_tokens": reply.prompt_tokens, "completion_tokens": reply.completion_tokens}
        return Raw(200, wire(request.path, reply.text) | {"usage": usage})

    server.respond = respond
    options = {"model": "openai/m price=10/30", "base_url": server.url}
    options["horizon_budget"] = {"dollars": 4}
    stopped = evaluate([ladder, SQUARE], **options, budget={"calls": 25})
    assert [entry["partial"] for entry in stopped.horizons] == [True, True]
    ran = evaluate([ladder, SQUARE], **options)
    assert (ran.exit_code, ran.complete, len(server.requests)) == (0, True, len(ran.cases))
    assert 3.2 <= sum(entry["dollars"] for entry in ran.horizons) <= 4
    (index,) = ran.index
    assert index["steps"] == pytest.approx(
        math.sqrt(math.prod(h["steps"] for h in ran.horizons)), abs=0.1
    )
    assert index["interval"][0] < 30**1.5 < index["interval"][1]
    for record in ("new", "none"):
        again = evaluate([ladder, SQUARE], **options, record=record)
        assert (again.horizons, again.run["live_calls"]) == (ran.horizons, 0)


def test_a_small_budget_leaves_no_search_with_nothing():
    ran = evaluate([ladder, SQUARE, GUESSABLE], costing(30), horizon_budget="calls=10")
    assert ran.complete
    assert min(entry["cases"] for entry in ran.horizons) >= 2
    assert 8 <= len(ran.cases) <= 10
    with pytest.raises(ValueError, match="too few calls"):
        evaluate([ladder, SQUARE], costing(30), horizon_budget="calls=1")
    with pytest.raises(ValueError, match=r"price of .* is unknown"):
        evaluate(ladder, costing(30), horizon_budget="dollars=1")


def test_sizes_that_a_guess_solves_do_not_raise_the_index():
    ran = evaluate([ladder, GUESSABLE], [costing(8), costing(64)], horizon=True, horizon_cases=60)
    weak, strong = (entry for entry in ran.horizons if entry["benchmark"] == "guessable")
    assert 12 <= weak["shortcut_horizon"] <= 13
    assert "A shallow guess has a horizon of" in weak["caveats"][0]
    assert not strong["caveats"]
    assert [row["steps"] for row in ran.index] == pytest.approx([8**0.5, 64], rel=0.25)
    (ratio,) = ran.index_ratios
    assert ratio["interval"][0] < 64 / 8**0.5 < ratio["interval"][1]


def test_the_shortcut_can_be_searched_with_no_model():
    (entry,) = evaluate(GUESSABLE, strategy="shortcut", horizon=True, horizon_cases=60).horizons
    assert entry["interval"][0] <= 12 <= entry["interval"][1] <= 15


def test_the_gate_on_a_ratio_adds_cases_until_it_can_decide(cli):
    evaluate(ladder, breaking_at(40), horizon=True, baseline="base.json", accept=True)
    same = evaluate(ladder, breaking_at(41), baseline="base.json", min_ratio=0.7)
    worse = evaluate(ladder, breaking_at(10), baseline="base.json", min_ratio=0.7, json="w.json")
    assert (same.exit_code, worse.exit_code, worse.complete) == (0, 10, True)
    assert len(worse.cases) < 70
    low, high = worse.gate["ratios"][0]["interval"]
    assert low < 0.25 < high < 0.7
    few = evaluate(ladder, breaking_at(35), baseline="base.json", min_ratio=0.7, horizon_cases=12)
    assert few.exit_code == 11
    stopped = evaluate(
        ladder, breaking_at(400), baseline="base.json", min_ratio=0.1, budget="calls=20"
    )
    assert stopped.gate["verdict"] == "inconclusive"
    assert cli("compare", "base.json", "w.json").ret == 10
    better = cli("compare", "w.json", "base.json", "--min-ratio", "2")
    assert better.ret == 0
    ratio = load("base.json").horizons[0]["horizon"] / worse.horizons[0]["horizon"]
    assert f"a ratio of {ratio:.2f}" in better.text


def test_several_searches_share_the_risk_of_a_false_regression():
    def interval(*benchmarks):
        options = {"horizon": True, "horizon_cases": 24, "baseline": f"{len(benchmarks)}.json"}
        evaluate(benchmarks, breaking_at(40), accept=True, **options)
        ratios = evaluate(benchmarks, breaking_at(40), min_ratio=0.99, **options).gate["ratios"]
        return next(row["interval"] for row in ratios if row["benchmark"] == ladder.name)

    alone, shared = interval(ladder), interval(ladder, SQUARE)
    assert shared[0] == alone[0] < 1 < alone[1] < shared[1]


@pytest.mark.parametrize("rule", [{}, {"min_ratio": 0.7}])
def test_a_model_that_never_breaks_holds_against_itself(rule):
    evaluate(ladder, breaking_at(1e9), horizon=True, baseline="base.json", accept=True)
    assert evaluate(ladder, breaking_at(1e9), baseline="base.json", **rule).exit_code == 0
    assert evaluate(ladder, breaking_at(60), baseline="base.json", **rule).exit_code == 10
