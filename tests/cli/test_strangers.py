"""A file from someone else is data: it imports, reads, writes and calls nothing."""

import json
import shlex
import sys
from pathlib import Path

import pytest

from pytest_spatial import evaluate, load
from pytest_spatial.results.text.commands import rerun_command
from tests.cli.test_rerun import MINE

MARKER = "open('imported', 'w').close()\ndef f(prompt): return 'left'\n"
ONE = {"strategy": "base", "set": {"k": 1}, "items": 1, "trials": 1, "record": "new"}


def left(prompt):
    return "left"


@pytest.fixture
def theirs(tmp_path, monkeypatch):
    """theirs(change) saves a changed results file, in a folder that has something to lose."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    Path("marker.py").write_text(MARKER)
    for name in ("private.txt", ".env"):
        Path(name).write_text("k,swordfish\nswordfish,swordfish\n")

    def theirs(change, **options):
        evaluate("stepgame", left, json="run.json", **ONE | options)
        results = json.loads(Path("run.json").read_text())
        change(results)
        Path("run.json").write_text(json.dumps(results))
        return "run.json"

    yield theirs
    assert not Path("imported").exists()
    assert "marker" not in sys.modules


def model(**facts):
    return lambda results: next(iter(results["run"]["models"].values())).update(facts)


def arguments(*added):
    def change(results):
        del results["run"]["models"]
        results["run"]["arguments"] += added

    return change


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (model(name="Python/marker:f"), 1),
        (model(name=" python/marker:f"), 1),
        (model(name="openai/a,python/marker:f"), 4),
        (model(system="@private.txt"), 1),
        (model(params={"system=@private.txt label": 1}), 4),
        (model(params={"key_env": 1}), 4),
        (arguments("--spatial-model=python/marker:f"), 0),
        (arguments("--spatial-role=judge= PYTHON/marker:f"), 0),
        (arguments("--spatial-system=@private.txt"), 4),
        (arguments("--spatial-model=openai/a top_p=1 sys'tem'=@private.txt"), 4),
        (arguments("--spatial-role=judge=openai/a system=@private.txt"), 4),
        (arguments("--spatial-model=openai/a key_env=HOME"), 4),
        (arguments("--spatial-data=private.txt"), 4),
        (arguments("--spatial-data=.env"), 4),
        (arguments("--spatial-json=imported", "--spatial-record=all", "--spatial-stale=prune"), 0),
        (lambda results: results["run"]["roles"].update(judge="nobody"), 4),
    ],
)
def test_rerun_imports_and_reads_nothing_that_the_file_names(theirs, cli, change, code):
    ran = cli("rerun", theirs(change), json=True)
    assert ran.ret == code, ran.out
    assert "swordfish" not in ran.out + json.dumps(ran.results)


def test_a_local_model_s_folder_is_not_read(theirs, cli, monkeypatch):
    file = theirs(model(name="hf/weights"))
    (cassette,) = Path("cassettes").rglob("*.json")
    text = cassette.read_text().replace("python://", "hf://").replace(f"{__name__}:left", "weights")
    cassette.write_text(text)
    cassette.parents[1].rename("cassettes/hf-weights")
    monkeypatch.setattr("pytest_spatial.models.cassettes.provenance.endpoint_at_hand", pytest.fail)
    assert cli("rerun", file).ret == 0


def of_a_test(path, *added):
    def change(results):
        results["cases"][0] |= {"id": f"{path}::test_mine[x]", "strategy": "mine"}
        arguments("marker.py", "-m=spatial) or (not spatial", *added)(results)

    return change


@pytest.mark.parametrize("path", ["marker.py", "test_other.py", "../test_mine.py", "-pmarker"])
def test_pytest_is_given_only_files_of_our_tests(theirs, cli, path):
    Path("test_other.py").write_text(MARKER)
    ran = cli("rerun", theirs(of_a_test(path)))
    assert (ran.ret, "--tests PATH" in ran.out) == (4, True)


def test_pytest_runs_no_other_test_and_imports_no_model(theirs, cli):
    Path("test_mine.py").write_text(f"{MINE}\ndef test_other():\n    import marker\n")
    Path("pytest.ini").write_text("[pytest]\nspatial_html = imported\n")
    file = theirs(of_a_test("test_mine.py", "--spatial-model=Python/marker:f"))
    ran = cli("rerun", file, json=True)
    assert (ran.ret, "python/marker:f" in {case["model"] for case in ran.cases}) == (1, True)


def test_a_printed_command_holds_only_what_we_would_have_written(theirs, cli):
    def change(results):
        results["cases"][0]["id"] = "--basetemp=/::test[x]"
        results["run"]["arguments"] = [
            *("-pmarker", "@private.txt", "--pyargs", "marker", "--basetemp=/", "--spatial-seed=7"),
            *("--spatial-json=private.txt", "--spatial-record=all", "--spatial-base-url=http://x"),
            "--spatial-model=openai/a base_'url'=http://x",
            "--spatial-model='Pyt''hon/os:system' system=ls",
            "--spatial-model=python/mine:os.system system=ls",
            "--spatial-data=data/../../private.txt",
        ]

    results = load(theirs(change))
    assert shlex.split(rerun_command(results.cases[0], results.run["arguments"])) == [
        *("pytest", "./--basetemp=/::test[x]", "--spatial-seed=7", "--spatial-data=private.txt")
    ]

    def older(results):
        change(results)
        results |= {"name": "private.txt"}
        results["run"]["scoring"] = 1

    evaluate("stepgame", left, json="ours.json", **ONE)
    told = " ".join(cli("compare", "ours.json", theirs(older)).out.split())
    assert (
        "pytest marker --spatial-seed=7 --spatial-data=private.txt --spatial-record=none "
        "--spatial-json=results.json"
    ) in told


SEARCH = {"horizon": True, "horizon_cases": 6, "set": {}, "items": None, "trials": None}


@pytest.mark.parametrize("level", [{"k": 10**9}, {"nonesuch": 1}])
def test_a_baseline_s_levels_are_held_to_the_limits(theirs, level):
    file = theirs(lambda results: results["cases"][0]["level"].update(level), **SEARCH)
    with pytest.raises(ValueError, match="the baseline has a case that stepgame cannot run"):
        evaluate("stepgame", left, baseline=file, strategy="base")


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"points": []}, 0),
        ({"curve": []}, 0),
        ({"points": [], "curve": []}, 0),
        ({"points": [{"size": 1}]}, 4),
        ({"curve": [[0, 1, 1, 1]]}, 4),
        ({"shortcut": [[]]}, 4),
    ],
)
def test_a_horizon_with_no_points_is_drawn_and_a_broken_one_named(theirs, cli, fields, code):
    file = theirs(lambda results: results["horizons"][0].update(fields), **SEARCH)
    assert cli("report", file, "--html", "page.html").ret == code


@pytest.mark.parametrize("fields", [{"model": "python/marker:f"}, {"token": "../../run"}])
def test_a_batch_names_no_code_and_no_other_file(theirs, cli, fields):
    batch = {"format": 1, "token": "a", "model": "openai/a", "endpoint": None, "key_env": None}
    Path("cassettes/_batches").mkdir(parents=True)
    batch |= {"learnt": [], "created": 0, "items": []} | fields
    Path("cassettes/_batches/a.json").write_text(json.dumps(batch))
    assert "a.json cannot be read" in cli("batches", "--cancel").out


@pytest.mark.parametrize(
    ("count", "tokens"), [(1200.0, 1200), ("1200", 1200), (" 1,200", 1200), ("", 0), ("1.5", None)]
)
def test_score_takes_token_counts_as_tables_hold_them(theirs, cli, count, tokens):
    row = {
        "story": ["A is left of B."],
        "question": "What is the relation of the agent A to the agent B?",
    }
    row |= {"response": "left", "prompt_tokens": count}
    Path("rows.jsonl").write_text(json.dumps(row))
    ran = cli("score", "stepgame", "rows.jsonl", json=True)
    assert (ran.results and ran.cases[0]["prompt_tokens"]) == tokens, ran.out
