import random
from dataclasses import replace

import pytest

from pytest_spatial import Axis, NoAnswer, Reply, Score, evaluate, load
from tests.perf.horizon import pairs
from tests.support.ladder import breaking_at, ladder
from tests.support.server import error

SUITE = """
import pytest
from tests.support.ladder import ladder

@pytest.mark.spatial(ladder)
def test_ladder(problem, answer, oracle):
    oracle.check(problem, answer)
"""


def served(server, horizon):
    model = breaking_at(horizon)
    server.respond = lambda request: model(request.prompt)
    return {"model": "gpt-5.5", "base_url": server.url}


def test_a_search_finds_each_models_horizon_and_their_ratio():
    results = evaluate(ladder, [breaking_at(20), breaking_at(80)], horizon=True)
    for entry, truth in zip(results.horizons, (20, 80), strict=True):
        low, high = entry["interval"]
        assert truth / 1.5 < low < truth < high < truth * 1.5
        assert (entry["bound"], entry["cases"], entry["level"]) == (None, 150, "rungs")
        assert f"ladder echo: {entry['horizon']:.0f} rungs ({low:.0f} to" in str(results)
    (ratio,) = results.horizon_ratios
    assert 2.5 < ratio["interval"][0] < 4 < ratio["interval"][1] < 6.5
    assert (results.complete, results.exit_code, len(results.cases)) == (True, 0, 300)


@pytest.mark.parametrize(("truth", "bound", "end"), [(1e9, "above", 500), (0.01, "below", 1)])
def test_a_horizon_off_the_axis_is_a_bound_and_costs_few_cases(truth, bound, end):
    (entry,) = evaluate(ladder, breaking_at(truth), horizon=True).horizons
    assert (entry["bound"], entry["horizon"]) == (bound, end)
    assert entry["cases"] < 60


def test_a_search_obeys_the_budget_resumes_extends_and_replays(server):
    options = {**served(server, 30), "horizon": True, "horizon_cases": 40}
    assert "total" in str(evaluate(ladder, **options, plan=True))
    stopped = evaluate(ladder, **options, budget={"calls": 15})
    assert (stopped.complete, len(server.requests)) == (False, 15)
    assert [(entry["partial"], entry["cases"]) for entry in stopped.horizons] == [(True, 15)]
    assert "the estimate of its 15 cases" in str(stopped)
    short = evaluate(ladder, **options)
    assert len(server.requests) == 40
    sizes = [int(request.prompt.split()[0]) for request in server.requests]
    assert max(sizes[:6]) <= 2
    longer = evaluate(ladder, **{**options, "horizon_cases": 70})
    assert len(server.requests) == 70
    assert {c["id"] for c in short.cases} < {c["id"] for c in longer.cases}
    assert evaluate(ladder, **options, record="none").horizons == short.horizons
    total = next(
        line for line in str(evaluate(ladder, **options, plan=True)).split("\n") if "total" in line
    )
    assert total.split()[1:4] == ["40", "40", "0"]


def test_a_token_limit_is_named_with_the_horizon():
    def model(prompt):
        rungs, word = prompt.split()
        return Reply(word) if int(rungs) < 25 else Reply("So far", "length")

    results = evaluate(ladder, model, horizon=True, horizon_cases=50)
    assert "the token limit may have set this horizon" in " ".join(str(results).split())


def test_a_context_that_ends_first_is_a_bound_and_says_so(server):
    def respond(request):
        rungs, word = request.prompt.split()
        return word if int(rungs) < 40 else error(400, "too long", "context_length_exceeded")

    server.respond = respond
    results = evaluate(ladder, "gpt-5.5", base_url=server.url, horizon=True)
    (entry,) = results.horizons
    assert (entry["bound"], results.complete) == ("above", True)
    assert 25 < entry["horizon"] < 40
    assert "context may have set this horizon" in entry["caveats"][0]


def test_the_gate_puts_a_candidate_to_the_baselines_own_problems():
    first = evaluate(ladder, breaking_at(40), horizon=True, seed="s", json="base.json")
    same = evaluate(ladder, breaking_at(40), baseline="base.json")
    worse = evaluate(ladder, breaking_at(20), baseline="base.json", horizon=True)
    assert [c["problem"] for c in worse.cases] == [c["problem"] for c in first.cases]
    assert (same.exit_code, worse.exit_code, worse.run["seed"]) == (0, 10, "s")
    assert worse.horizons[0]["interval"][0] < 20 < worse.horizons[0]["interval"][1]
    evaluate(ladder, breaking_at(40), json="plain.json")
    with pytest.raises(ValueError, match="the baseline is no search"):
        evaluate(ladder, breaking_at(40), baseline="plain.json", horizon=True)


def test_setting_the_level_narrows_the_axis_and_no_axis_is_refused():
    results = evaluate(ladder, breaking_at(400), horizon=True, set={"rungs": [4, 32]})
    assert {4 <= case["level"]["rungs"] <= 32 for case in results.cases} == {True}
    assert (results.horizons[0]["bound"], results.horizons[0]["horizon"]) == ("above", 32)
    with pytest.raises(ValueError, match="needs a size to turn"):
        evaluate(replace(ladder, axis=None), breaking_at(9), horizon=True)


def test_pytest_searches_as_evaluate_does_on_workers_and_in_shards(spatial, pytester, server, cli):
    pytester.makepyfile(test_ladder=SUITE)
    options = {**served(server, 30), "horizon": True, "horizon_cases": 30}
    options["model"] = ["gpt-5.5", "gpt-5.4"]
    ran = spatial("-n2", **options)
    assert (ran.ret, ran.counts, len(server.requests)) == (0, {"passed": 2}, 60)
    assert evaluate(ladder, **options, record="none").horizons == ran.results["horizons"]
    for shard in (1, 2):
        evaluate(ladder, **options, shard=f"{shard}/2", json=f"{shard}.json")
    assert (
        cli("merge", "1.json", "2.json", json=True).results["horizons"]
        == load("results.json").horizons
    )
    assert spatial(**options).results["cases"] == ran.cases
    assert len(server.requests) == 60


@pytest.mark.parametrize("cell", ["clean cliff", "top 0.8 at chance 0.5", "dip", "gpt-3.5 base"])
def test_the_interval_covers_the_truth_whatever_the_shape(cell):
    assert sum(row["covered"] for row in pairs(cell, 10)) >= 9


def untidy(accuracy, miss="?"):
    def model(prompt):
        rungs, word = prompt.split()
        return word if random.Random(prompt).random() < accuracy(int(rungs)) else miss

    return model


def test_a_dip_at_the_smallest_sizes_is_passed_and_named():
    model = untidy(lambda n: 0.2 if n < 3 else 0.97 if n <= 200 else 0)
    (entry,) = evaluate(ladder, model, horizon=True).horizons
    assert entry["interval"][0] <= 200 <= entry["interval"][1] < 300
    assert any("No falling curve fits" in caveat for caveat in entry["caveats"])


def test_the_ceiling_and_the_size_at_80_percent_are_measured():
    (low,) = evaluate(ladder, untidy(lambda n: 0.7 / (1 + (n / 60) ** 4)), horizon=True).horizons
    assert (low["ceiling"], low["horizon80"]) == (pytest.approx(0.7, abs=0.1), None)
    (high,) = evaluate(ladder, breaking_at(40, slope=2), horizon=True).horizons
    assert high["horizon80"] == pytest.approx(20, rel=0.3)
    assert high["open"] == [False, False]


def test_unread_replies_are_named_with_the_horizon_of_the_others():
    def echo(problem, llm):
        if not (text := ladder.strategies["echo"](problem, llm)):
            raise NoAnswer
        return text

    model = untidy(lambda n: 1 / (1 + (n / 6) ** 2), miss="")
    (entry,) = evaluate(replace(ladder, strategies={"echo": echo}), model, horizon=True).horizons
    assert "On the answered cases alone, the horizon is above" in entry["caveats"][0]


def test_no_horizon_lies_past_the_sizes_that_were_tried():
    evaluate(ladder, breaking_at(3, slope=200), horizon=True, horizon_cases=30, json="base.json")
    ran = evaluate(ladder, breaking_at(400), baseline="base.json")
    (entry,) = ran.horizons
    assert (entry["bound"], entry["open"][1]) == ("above", True)
    assert entry["horizon"] == max(case["level"]["rungs"] for case in ran.cases)


def test_one_rejected_prompt_leaves_the_estimate_so_far(server):
    options, model = served(server, 30), breaking_at(30)
    server.respond = lambda r: error(400, "no") if r.number == 60 else model(r.prompt)
    ran = evaluate(ladder, **options, horizon=True)
    (entry,) = ran.horizons
    assert (ran.complete, entry["partial"]) == (False, True)
    assert entry["interval"][0] < 30 < entry["interval"][1]


def test_a_search_whose_scores_have_changed_replays_with_the_cases_that_it_had():
    options = {"model": breaking_at(30), "horizon": True, "horizon_cases": 50}
    first = evaluate(ladder, **options, record="new")
    harsher = replace(ladder, oracle=lambda problem, answer: Score(problem["rungs"] < 9))
    again = evaluate(harsher, **options, record="none")
    assert again.complete
    assert [case["id"] for case in again.cases] == [case["id"] for case in first.cases]


def test_another_axis_is_searched_by_name():
    axis = Axis("rungs", 1, 50)
    two = replace(ladder, axis=Axis("word", 1, 9), other_axes=[axis])
    (entry,) = evaluate(two, breaking_at(9), axis="rungs", horizon_cases=12).horizons
    assert (entry["level"], entry["high"], entry["other_axis"]) == ("rungs", 50, True)
    with pytest.raises(ValueError, match="unknown axis 'width'"):
        evaluate(two, breaking_at(9), axis="width")


def test_the_command_fits_grids_in_the_order_of_its_files(cli):
    for name, truth in (("z", 40), ("a", 10)):
        model = f"python/tests.support.ladder:at_{truth} label={name}"
        evaluate(ladder, model, set={"rungs": [2, 8, 16, 32, 128]}, items=8, json=f"{name}.json")
    ran = cli("horizon", "z.json", "a.json", "z.json", json=True)
    (ratio,) = ran.results["horizon_ratios"]
    assert (ratio["before_model"], len(ran.cases)) == ("z", 240)
    assert ratio["interval"][0] < 0.25 < ratio["interval"][1] < 0.5
    evaluate(ladder, breaking_at(9), items=1, json="one.json")
    assert "at two sizes" in cli("horizon", "one.json").out
