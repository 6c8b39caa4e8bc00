import json

import pytest

from pytest_spatial.results.file.format import write_results
from tests.results.html.support import results_of, scored


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_results(results_of(scored("a", [1, 0])), tmp_path / "run.json")
    write_results(results_of(scored("a", [1, 0], 50), seed="7"), tmp_path / "other.json")
    (tmp_path / "notes.json").write_text('{"cases": 3}')


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.json"], "cannot read absent.json"),
        (["run.json", "notes.json"], "notes.json is not a results file"),
        (["run.json", "--baseline", "other.json"], "run.json: the baseline is of other problems"),
        (["run.json", "--html", "run.json"], "run.json is named twice"),
        (["run.json", "--baseline", "other.json", "--html", "other.json"], "is named twice"),
        (["run.json", "--html", "."], "is a folder"),
    ],
)
def test_bad_input_is_a_usage_error_and_writes_nothing(cli, tmp_path, arguments, message):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    ran = cli("report", "--html", "out.html", *arguments)
    assert ran.ret == 4
    assert message in ran.out
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_file_named_twice_counts_once(cli):
    ran = cli("report", "run.json", "./run.json", "--html", "new/out.html")
    assert (ran.ret, ran.out) == (0, "Wrote new/out.html: 2 cases.\n")


def test_a_file_with_only_the_formats_fixed_fields_is_enough(cli, tmp_path):
    extra = ("index", "key", "problem_id", "transcript")
    cases = [{k: v for k, v in case.items() if k not in extra} for case in scored("a", [1, 0])]
    run = {"seed": "0", "roles": {}, "params": {}, "live_calls": 2, "replayed_calls": 0}
    results = {"format": 1, "complete": True, "run": run, "cases": cases, "summary": []}
    (tmp_path / "bare.json").write_text(json.dumps(results))
    assert cli("report", "bare.json", "--html", "out.html").ret == 0
    assert "0.500" in (tmp_path / "out.html").read_text()
