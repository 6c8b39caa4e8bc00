"""Each kind of command that a page prints, run in a project whose `testpaths` lie elsewhere."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

from pytest_spatial import evaluate
from pytest_spatial.results.file.format import read_results, write_results
from pytest_spatial.results.gate.judge import Rules, judge
from pytest_spatial.results.html import Source, write_page
from tests.conftest import ROOT
from tests.support.stepgame import right_answer, story_in, wrong_answer

SUITE = "suites/test_stepgame.py"
SMALL = {"strategy": "base", "set": "k=2", "items": 2, "trials": 1}
SEARCH = {"strategy": "base", "horizon": True, "horizon_cases": 4, "seed": 5}


@pytest.fixture
def run(spatial, server, pytester):
    pytester.makeini("[pytest]\ntestpaths = tests")
    pytester.makepyfile(**{"tests/test_other": "def test_other(): assert False"})
    pytester.mkdir("suites")
    shutil.copy(ROOT / SUITE, SUITE)
    server.respond = lambda request: wrong_answer(request.prompt)
    return lambda **options: spatial(SUITE, **{"model": "openai/m", **options}, base_url=server.url)


def page(results=None):
    write_page([Source("", results or read_results(Path("results.json")))], Path("r.html"))
    return Path("r.html").read_text()


def commands():
    (block,) = re.findall(r'id="block-0">(.*)</script>', page())
    return [shlex.split(case["rerun"]) for case in json.loads(block)["cases"]]


def assert_runs_alone(spatial, command, cases):
    ran = spatial(*command[1:])
    assert (command[0], ran.ret, ran.results["run"]["live_calls"]) == ("pytest", 0, 0), ran.out
    (case,) = ran.cases
    same = ("model", "options", "problem", "answer", "calls")
    assert [case[name] for name in same] in [[each[name] for name in same] for each in cases]


@pytest.mark.parametrize(
    "options",
    [SMALL, {**SMALL, "samples": 2}, SEARCH, {**SEARCH, "horizon": None, "axis": "padding"}],
    ids=["a grid", "samples", "a search", "another axis"],
)
def test_a_case(run, spatial, options):
    cases = run(**options).cases
    assert_runs_alone(spatial, commands()[-1], cases)


def test_a_case_of_a_gate_on_a_search(run, spatial):
    run(**SEARCH)
    shutil.copy("results.json", "baseline.json")
    gated = run(model="openai/new", baseline="baseline.json")
    assert re.search(r"stepgame base: .* hops? .*against .* hops?.*, a ratio of", page())
    assert_runs_alone(spatial, commands()[-1], gated.cases)


def test_a_hunts_find(run, spatial, server):
    def respond(request):
        is_long = len(story_in(request.prompt).story) > 1
        return (wrong_answer if is_long else right_answer)(request.prompt)

    server.respond = respond
    ran = run(model=["openai/m", "openai/m2"], strategy="base", hunt=True, hunt_calls=3)
    said = "The calls ran out, so more --spatial-hunt-calls may find a smaller one. This is the "
    assert f"{said}smallest so far that openai/m2 fails" in ran.text
    assert f"{said}smallest so far that openai/m2 fails" in page()
    command = commands()[0]
    assert (command[1], command.count("-k")) == (SUITE, 1)
    assert_runs_alone(spatial, command, [ran.results["hunts"][0]["case"]])


def test_a_case_from_python_runs_under_the_projects_own_tests(run, spatial, server):
    shutil.copy(SUITE, "tests")
    options = {**SMALL, "set": {"k": [2]}, "base_url": server.url, "json": "results.json"}
    cases = evaluate("stepgame", "openai/m", **options).cases
    assert_runs_alone(spatial, commands()[-1], cases)


def test_the_command_that_scores_a_baseline_anew(run, spatial):
    first = run(**SMALL)
    now = read_results(Path("results.json"))
    old = {**now, "name": "baseline.json", "run": {**now["run"], "scoring": 1}}
    write_results(old, Path("baseline.json"))
    text = page({**now, "gate": judge(old, now, Rules())})
    (command,) = re.findall(r"pytest (suites/\S+ [^<]*--spatial-json=baseline\.json)", text)
    assert spatial(*shlex.split(command), json=None).ret == 0
    anew = read_results(Path("baseline.json"))
    assert (anew["run"]["scoring"], len(anew["cases"])) == (now["run"]["scoring"], len(first.cases))
