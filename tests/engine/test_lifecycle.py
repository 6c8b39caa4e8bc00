import gc
import subprocess
import sys
from dataclasses import replace

import pytest

from pytest_spatial import Benchmark, Score, evaluate
from tests.support.ladder import breaking_at, ladder

SHOUTED = """
import pytest
from pytest_spatial import Benchmark, Score

def judged(problem, llm):
    return llm("Rate it.").text

words = Benchmark(
    "words",
    lambda rng, n=1: {"n": rng.random()},
    {"n": [1]},
    {"ask": lambda problem, llm: llm(f"Say {problem}").text},
    lambda problem, answer: Score(answer == "LEFT"),
    metrics={"seen": lambda answer: answer, "judged": judged},
)

@pytest.mark.spatial(words)
def test_words(problem, answer, oracle):
    oracle.check(problem, answer.upper())
"""


def test_metrics_describe_the_answer_that_was_scored_and_pay_once(spatial, pytester, server):
    server.respond = lambda request: "left"
    pytester.makepyfile(SHOUTED)
    ran = spatial(model="openai/m", base_url=server.url, items=2, trials=1)
    assert [case["metrics"] for case in ran.cases] == [{"seen": "LEFT", "judged": "left"}] * 2
    assert len(server.requests) == 4


def test_a_fault_in_making_the_record_is_that_cases_error():
    def guess(rungs):
        return 1 / (rungs - 1)

    broken = replace(ladder, guess=guess, oracle=lambda problem, answer: Score(1, "word"))
    ran = evaluate(broken, breaking_at(9), set={"rungs": [1, 3]}, items=1, trials=1)
    assert [case["outcome"] for case in ran.cases] == ["error", "correct"]
    assert "ZeroDivisionError" in ran.cases[0]["why"]
    assert len(ran.cases[0]["transcript"]) == 1


def test_the_guess_is_exact_for_even_answers_and_spares_the_oracle():
    asked = []

    def oracle(problem, answer):
        asked.append(problem)
        return Score(answer == problem["side"], problem["side"])

    def generate(rng, n=1):
        return {"side": rng.choice("abcd")}

    even = Benchmark("even", generate, {"n": [1]}, {"ask": lambda p, llm: llm("?").text}, oracle)
    assert evaluate(even, lambda prompt: "a", items=1).summary[-1]["guess"] == 0.25
    assert len(asked) == 3 + 400


def test_evaluate_leaves_the_limit_on_open_files_as_it_was():
    resource = pytest.importorskip("resource")
    kind, threshold = resource.RLIMIT_NOFILE, gc.get_threshold()
    before = resource.getrlimit(kind)
    resource.setrlimit(kind, (900, before[1]))
    try:
        evaluate(ladder, breaking_at(9), concurrency=512, items=1)
        assert (resource.getrlimit(kind)[0], gc.get_threshold()) == (900, threshold)
    finally:
        resource.setrlimit(kind, before)


def test_a_file_left_open_after_a_large_run_is_written_at_exit(tmp_path, pytestconfig):
    code = (
        "import sys\nfrom pytest_spatial import evaluate\nfrom tests.support.ladder import *\n"
        "def keep(): pass\nout = open(sys.argv[1], 'w')\n"
        "out.write(str(len(evaluate(ladder, breaking_at(9), items=170).cases)))"
    )
    command = [sys.executable, "-c", code, tmp_path / "out.txt"]
    subprocess.run(command, cwd=pytestconfig.rootpath, check=True)
    assert (tmp_path / "out.txt").read_text() == "510"
