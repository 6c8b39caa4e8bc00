"""Files that a release wrote open in every later one. Never change the fixtures."""

from pathlib import Path

from pytest_spatial.results.file import read_results, transcript

FORMAT_1 = Path(__file__).parent / "fixtures/format-1"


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
