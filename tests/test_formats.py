"""Files that a release wrote open in every later one. Never change the fixtures.

format-1/project is a user's folder as the first release left it, and second-project as the second
did. runs.json has the arguments of each run, and results/ has what that run wrote. The replies of
the hf/ model are real. All the others are scripted, whatever the model's name: the real SDKs
fetched them from a server on loopback.
"""

import json
import shutil
from pathlib import Path

import pytest

from pytest_spatial import load
from pytest_spatial.results.file.format import read_results, transcript

FORMAT_1 = Path(__file__).parent / "fixtures/format-1"
PROJECT = FORMAT_1 / "project"
RUNS = json.loads((PROJECT / "runs.json").read_text())
SECOND = FORMAT_1 / "second-project"
SECOND_RUNS = json.loads((SECOND / "runs.json").read_text())
# The release's exit codes. A model of `providers` has only an overflow, so nothing to pair.
GATE = dict.fromkeys(RUNS, 0) | {"providers": 11}
KEPT = ("key", "problem_id", "problem", "prompt_tokens", "completion_tokens", "outcome", "score")


def by_pixels(calls):
    """A picture is known by the digest of its pixels. The bytes of its file may vary."""
    return json.loads(json.dumps(calls), object_hook=lambda part: {**part, "png": None})


def kept(results):
    """What must not change in each case. Reasons, metrics and pictures may improve."""
    return {
        case["id"]: {
            "transcript": by_pixels(transcript(case)),
            **{field: case[field] for field in KEPT},
        }
        for case in results["cases"]
    }


def test_a_cassette_of_format_1_replays_to_its_results(spatial):
    (stored,) = read_results(FORMAT_1 / "results.json")["cases"]
    ran = spatial("-k", "cot-k1-t0-001", suite="stepgame", cassettes=FORMAT_1 / "cassettes")
    (replayed,) = read_results(Path("results.json"))["cases"]
    assert ran.ret == 0
    assert transcript(replayed) == transcript(stored)
    for field in ("key", "problem", "outcome", "answer", "prompt_tokens", "seconds"):
        assert replayed[field] == stored[field]


def test_a_results_file_of_format_1_opens_in_every_command(cli, tmp_path):
    path = FORMAT_1 / "results.json"
    assert cli("compare", path, path).ret == 11
    assert cli("merge", path, json=True).outcomes == ["wrong"]
    assert cli("report", path, "--html", tmp_path / "page.html").ret == 0


@pytest.mark.parametrize("run", RUNS)
def test_a_project_of_format_1_replays_to_its_results(spatial, cli, pytester, run):
    shutil.copytree(PROJECT, pytester.path, dirs_exist_ok=True)
    path = PROJECT / f"results/{run}.json"
    stored = read_results(path)
    ran = spatial(*RUNS[run], items=1, trials=1, record="none")
    assert ran.ret == 0, ran.out
    assert kept(read_results(Path("results.json"))) == kept(stored)
    assert ran.results["run"]["live_calls"] == 0
    # A declined prompt replays, but was not counted as a live call. The unmarked test's calls were.
    declined = sum(case["outcome"] in ("overflow", "refused") for case in stored["cases"])
    assert ran.results["run"]["replayed_calls"] == stored["run"]["live_calls"] + declined
    assert cli("compare", path, "results.json", "--allow-inconclusive").ret == GATE[run]


@pytest.mark.parametrize("run", RUNS)
def test_the_results_of_that_project_open_in_every_command(cli, tmp_path, run):
    path, page = PROJECT / f"results/{run}.json", tmp_path / "page.html"
    stored = read_results(path)
    assert cli("compare", path, path, "--allow-inconclusive").ret == GATE[run]
    assert cli("merge", path, "--json", tmp_path / "merged.json").ret == 0
    assert kept(read_results(tmp_path / "merged.json")) == kept(stored)
    assert cli("report", path, "--html", page).ret == 0
    assert all(case["model"] in page.read_text() for case in stored["cases"])


@pytest.mark.parametrize("run", SECOND_RUNS)
def test_searches_samples_pictures_and_wires_replay_whole(spatial, pytester, run):
    shutil.copytree(SECOND, pytester.path, dirs_exist_ok=True)
    stored = read_results(SECOND / f"results/{run}.json")
    ran = spatial(*SECOND_RUNS[run], record="none")
    assert ran.ret == 0, ran.out
    assert ran.results["complete"]
    for case in stored["cases"]:  # the hard form of a probe is now all or nothing
        if (case["benchmark"], case["outcome"]) == ("maze-sequential", "partial"):
            case.update(outcome="wrong", score=0)
    assert kept(read_results(Path("results.json"))) == kept(stored)
    assert ran.results["run"]["replayed_calls"] == stored["run"]["live_calls"]


@pytest.mark.parametrize("run", SECOND_RUNS)
def test_their_results_open_whole(cli, tmp_path, run):
    path, page = SECOND / f"results/{run}.json", tmp_path / "page.html"
    loaded = load(path)
    loaded.save(tmp_path / "saved.json")
    assert kept(read_results(tmp_path / "saved.json")) == kept(read_results(path))
    assert all(case["model"] in repr(loaded) for case in loaded.cases)
    assert cli("report", path, "--html", page).ret == 0
