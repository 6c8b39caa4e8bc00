import asyncio
import json
import subprocess
import sys
from pathlib import Path

import openai
import pandas
import pytest

from pytest_spatial import evaluate, load, stepgame
from pytest_spatial.engine.selection.catalogue import installed
from tests.support.stepgame import right_answer, wrong_answer

SUITES = Path(__file__).parents[2] / "suites"
SMALL = {"strategy": "base", "set": {"k": [2]}, "items": 8}


def test_pytest_and_evaluate_give_equal_cases_that_compare_pairs(spatial, cli):
    spatial(SUITES)
    ours = evaluate(list(installed()), json="ours.json")
    theirs = load("results.json")
    assert {case["benchmark"] for case in ours.cases} == set(installed())
    assert ours.run["replayed_calls"] > 0
    assert [{**c, "id": 0} for c in ours.cases] == [{**c, "id": 0} for c in theirs.cases]
    assert (ours.summary, ours.tables) == (theirs.summary, theirs.tables)
    assert ours.run["replayed_calls"] == theirs.run["replayed_calls"]
    paired = cli("compare", "results.json", "ours.json", "--allow-inconclusive")
    assert (paired.ret, "unscored" in paired.text, "lost:" in paired.text) == (0, False, False)


def test_a_budget_stops_it_and_a_second_call_resumes(server):
    server.respond = lambda request: right_answer(request.prompt)
    options = {**SMALL, "model": "gpt-4", "base_url": server.url, "param": {"max_tokens": 9}}
    assert "Plan: no call was made" in str(evaluate(stepgame, **options, plan=True))
    first = evaluate(stepgame, **options, budget={"calls": 10})
    assert (first.complete, first.exit_code, len(server.requests)) == (False, 1, 10)
    assert "budget of 10 calls is spent" in str(first)
    second = evaluate("stepgame", **options)
    assert (second.complete, second.exit_code, len(server.requests)) == (True, 0, 24)
    assert second.summary[-1]["accuracy"] == 1
    assert second.cases[0]["transcript"][0]["reply"].startswith("Answer: ")
    assert pandas.DataFrame(second.cases).score.sum() == 24
    second.save("r.json")
    assert (load("r.json").cases, str(load("r.json"))) == (second.cases, str(second))


def test_functions_are_models_and_the_gate_judges_them():
    evaluate(stepgame, right_answer, **SMALL, json="base.json")
    assert evaluate(stepgame, wrong_answer, **SMALL, baseline="base.json").exit_code == 10
    both = evaluate(stepgame, [lambda p: right_answer(p), lambda p: wrong_answer(p)], **SMALL)
    assert both.comparisons[0]["difference"] == -1
    (hunt,) = evaluate(stepgame, wrong_answer, strategy="base", hunt=True).hunts
    assert len(json.loads(Path(hunt["file"]).read_text())["story"]) == 1


def test_an_async_model_keeps_one_loop_also_inside_a_running_one(server):
    server.respond = lambda request: right_answer(request.prompt)
    client, limit = openai.AsyncOpenAI(base_url=server.url, api_key="x"), asyncio.Semaphore(2)

    async def model(messages):
        async with limit:
            reply = await client.chat.completions.create(model="m", messages=messages)
        return reply.choices[0].message.content

    async def notebook():
        return [evaluate(stepgame, model, **SMALL) for _ in range(2)]

    for results in asyncio.run(notebook()):
        assert [case["outcome"] for case in results.cases] == ["correct"] * 24


@pytest.mark.parametrize(
    ("options", "raised", "message"),
    [
        ({"itmes": 3}, TypeError, "no keyword 'itmes'"),
        ({"items": "3"}, ValueError, "items takes a whole number"),
        ({"set": {"k": 0}}, ValueError, "k=0 must be from 1"),
        ({"strategy": ["cott"]}, ValueError, "unknown strategy 'cott'"),
    ],
)
def test_a_bad_keyword_is_refused(options, raised, message):
    with pytest.raises(raised, match=message):
        evaluate(stepgame, right_answer, **options)


def test_it_imports_no_pytest():
    code = (
        "import sys, pytest_spatial as s; r = s.evaluate('stepgame', lambda p: 'left', items=1);"
        "assert r.complete and not {'pytest', '_pytest', 'xdist'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_only_a_whole_run_is_accepted_as_the_baseline(server):
    accept = {**SMALL, "baseline": "base.json", "accept": True}
    assert evaluate(stepgame, right_answer, **accept).exit_code == 0
    broken = evaluate(stepgame, "gpt-5.5", base_url=server.url, budget={"calls": 2}, **accept)
    assert (broken.exit_code, load("base.json").summary[-1]["accuracy"]) == (1, 1)
    assert evaluate(stepgame, wrong_answer, **accept).gate is None
    assert load("base.json").summary[-1]["accuracy"] == 0
