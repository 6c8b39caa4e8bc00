import re
import shlex
import shutil
from xml.etree import ElementTree

import pytest

from tests.support.stepgame import right_answer, wrong_answer

RUN = {"suite": "stepgame", "strategy": "base", "set": "k=3", "items": 27}
FILES = ("baseline.json", "results.json")


@pytest.fixture
def gated(spatial, server):
    def respond(request):
        worse = request.body["model"] == "worse" and len(request.prompt) % 3 == 0
        return (wrong_answer if worse else right_answer)(request.prompt)

    server.respond = respond
    spatial(**RUN, model="good", base_url=server.url)
    shutil.copy("results.json", "baseline.json")
    options = {**RUN, "baseline": "baseline.json", "base_url": server.url}
    return lambda *others, **more: spatial(*others, **{**options, **more})


def test_a_regression_under_xdist(gated, spatial, cli, pytester, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary.md")
    ran = gated("-n2", "--junitxml=junit.xml", model="worse")
    assert (ran.ret, ran.results["gate"]["verdict"]) == (10, "regressed")
    assert (pytester.path / "summary.md").read_text().count("## pytest-spatial: regressed") == 1
    junit = {p.get("name"): p.get("value") for p in ElementTree.parse("junit.xml").iter("property")}
    assert junit["spatial_verdict"] == "regressed"
    assert float(junit["spatial_accuracy[openai/worse stepgame base]"]) < 0.9

    assert "\n  pytest-spatial rerun results.json --lost\n" in ran.out
    lost = ran.outcomes.count("wrong")
    assert "rerun results.json --lost baseline.json" in cli("compare", *FILES).out
    for baseline in ([], ["baseline.json"]):
        again = cli("rerun", "results.json", "--lost", *baseline)
        assert (again.ret, again.out.count("\nrerun: pytest 'test_stepgame.py::")) == (0, lost)
    assert "name its baseline" in cli("rerun", "baseline.json", "--lost").out
    (command,) = re.findall("^    pytest (.*)", (pytester.path / "summary.md").read_text(), re.M)[
        :1
    ]
    assert spatial(*shlex.split(command)).counts["xfailed"] == lost
    assert len(ran.out.partition("= spatial =")[2].splitlines()) <= 30


def test_held_partial_and_floor(gated):
    same = gated(model="good")
    assert (same.ret, same.results["gate"]["verdict"]) == (0, "held")
    assert "Every call was replayed" in same.out
    assert gated("-k", "not t0-000", model="good").ret == 11
    assert gated("-k", "not t0-000", model="good", common=True).ret == 0
    assert gated("-k", "nothing", model="good", allow_inconclusive=True).ret == 5
    both = gated(model=["good", "worse"], baseline=None, min_accuracy=0.95)
    assert both.ret == 10
    assert "openai/good (before) against openai/worse (after)" in both.out


@pytest.mark.parametrize("workers", [0, 2])
def test_a_baseline_of_other_problems_is_refused_before_any_call(gated, server, workers):
    paid = len(server.requests)
    ran = gated(f"-n{workers}", model="worse", seed=7)
    assert (ran.ret, len(server.requests)) == (4, paid)
    assert "it has seed 0 where this run has 7" in ran.out
