import dataclasses
import json
import shutil
import zlib

import pytest

from pytest_spatial import Reply, evaluate, stepgame
from pytest_spatial.results.file.portable import portable

MINE = """
import dataclasses, pytest
from pytest_spatial import stepgame

def mine(problem, llm):
    return llm(problem.question).text

@pytest.mark.spatial(dataclasses.replace(stepgame, strategies={"mine": mine}))
def test_mine(problem, answer, oracle):
    oracle.check(problem, answer)
"""


@pytest.fixture
def home(tmp_path, monkeypatch):
    (tmp_path / "ann").mkdir()
    monkeypatch.chdir(tmp_path / "ann")
    return tmp_path


def handed_over(home, monkeypatch, cassettes="ann/cassettes"):
    """A colleague has the file and the recordings, and nothing else."""
    shutil.move(home / cassettes, home / "bob" / "cassettes")
    shutil.move(home / "ann" / "run.json", home / "bob")
    shutil.rmtree(home / "ann")
    monkeypatch.chdir(home / "bob")
    return home / "bob" / "run.json"


def test_models_with_their_own_settings_and_samples(cli, server, home, monkeypatch):
    answers = iter(["left", "above", "right"] * 99)
    server.respond = lambda request: next(answers)
    (home / "system.txt").write_text("@all: it's a test.")
    models = [
        f"openai/a base_url={server.url} system=@{home / 'system.txt'} label=first",
        f"openai/a base_url={server.url} temperature=0.3 stop='[\"x y\"]'",
    ]
    small = {"strategy": "base", "set": {"k": "1..2"}, "items": 1, "trials": 2, "seed": "fresh"}
    evaluate("stepgame", models, samples=3, cassettes=home / "paid", json="run.json", **small)
    file = handed_over(home, monkeypatch, "paid")
    (home / "system.txt").unlink()
    assert str(home) not in file.read_text()
    assert "../" not in file.read_text()
    assert "openai" in json.loads(file.read_text())["run"]["versions"]
    assert "give their place as --cassettes" in cli("rerun", file).out

    ran = cli("rerun", file, "--cassettes", "cassettes", json=True)
    assert (ran.ret, ran.results["run"]["live_calls"]) == (0, 0), ran.out
    assert "all 8 cases" in ran.out
    assert ran.results["summary"] == json.loads(file.read_text())["summary"]

    next((home / "bob" / "cassettes").rglob("*.json")).unlink()
    ran = cli("rerun", file, "--cassettes", "cassettes")
    assert (ran.ret, "NOT reproduced" in ran.out) == (1, True)


@pytest.mark.parametrize(
    "options",
    [
        {"strategy": "cot", "items": 3, "shard": "2/3"},
        {"horizon": True, "horizon_cases": 12, "set": {"k": [1, 8]}},
    ],
)
def test_a_function_as_the_model_is_not_needed(cli, home, monkeypatch, options):
    def model(prompt):
        return ["left", "above"][zlib.crc32(prompt.encode()) % 2]

    first = evaluate("stepgame", model, record="new", json="run.json", **options)
    ran = cli("rerun", file := handed_over(home, monkeypatch), json=True)
    assert ran.ret == 0, ran.out
    assert [case["id"] for case in ran.cases] == [case["id"] for case in first.cases]
    assert ran.results.get("horizons") == json.loads(file.read_text()).get("horizons")


def test_a_gate_on_a_horizon_needs_no_baseline(cli, home, monkeypatch):
    options = {"model": lambda prompt: "left", "record": "new"}
    evaluate("stepgame", horizon=True, horizon_cases=6, json="baseline.json", **options)
    evaluate("stepgame", baseline="baseline.json", json="run.json", **options)
    ran = cli("rerun", handed_over(home, monkeypatch))
    assert ran.ret == 0, ran.out


def test_a_changed_score_is_named(cli, home):
    evaluate("stepgame", strategy="map-asp", items=1, trials=1, json="run.json")
    results = json.loads((home / "ann" / "run.json").read_text())
    results["cases"][0] |= {"outcome": "wrong", "score": 0}
    (home / "ann" / "run.json").write_text(json.dumps(results))
    ran = cli("rerun", "run.json")
    assert ran.ret == 1
    assert f"{results['cases'][0]['id']}: it was wrong" in ran.out


def test_a_users_strategy_is_asked_for(cli, home):
    own = dataclasses.replace(stepgame, strategies={"mine": lambda problem, llm: llm("?").text})
    evaluate(own, lambda prompt: "left", items=1, trials=1, record="new", json="run.json")
    assert "--benchmark MODULE:NAME" in cli("rerun", "run.json").out


def test_tests_chosen_by_path_and_keyword(cli, spatial, server, pytester):
    server.respond = lambda request: "left"
    pytester.makepyfile(test_mine=MINE, test_unchosen=MINE)
    chosen = (pytester.path / "test_mine.py", "-k", "k2 and not t1")
    options = {"model": "openai/a", "base_url": server.url, "items": 1, "set": "k=1..3"}
    first = spatial(*chosen, suite="stepgame", **options)
    arguments = first.results["run"]["arguments"]
    assert arguments[:3] == ["test_stepgame.py", "test_mine.py", "-k=k2 and not t1"]
    ran = cli("rerun", "results.json", json=True)
    assert ran.ret == 0, ran.out
    assert [case["id"] for case in ran.cases] == [case["id"] for case in first.cases]
    assert len(ran.cases) == 8


def test_only_paths_that_leave_the_project_are_cut():
    inside = ["suites/a.py::t[a/b]", "--spatial-data=data/a.csv", "--spatial-system=/x"]
    assert portable(inside) == inside
    assert portable(
        ["../ann/a.py::t", r"--spatial-data=C:\ann\a.csv", "--spatial-role=judge=m system=@~/s.txt"]
    ) == ["a.py::t", "--spatial-data=a.csv", "--spatial-role=judge=m system=@s.txt"]


@pytest.mark.parametrize(
    "options",
    [
        {"horizon_budget": {"dollars": 0.012}},
        {"axis": "padding", "horizon_cases": 6},
        {"min_ratio": 0.7, "baseline": "baseline.json", "horizon_cases": 8},
    ],
)
def test_the_options_of_a_search_are_passed_on(cli, home, monkeypatch, options):
    model = {"model": f"python/{__name__}:counted price=1/0", "record": "new"}
    evaluate("stepgame", horizon=True, horizon_cases=6, json="baseline.json", **model)
    first = evaluate("stepgame", json="run.json", **model, **options)
    ran = cli("rerun", handed_over(home, monkeypatch), json=True)
    assert ran.ret == 0, ran.out
    assert [(c["id"], c["dollars"]) for c in ran.cases] == [(c["id"], 0.001) for c in first.cases]


def counted(prompt):
    return Reply(["left", "above"][zlib.crc32(prompt.encode()) % 2], prompt_tokens=1000)
