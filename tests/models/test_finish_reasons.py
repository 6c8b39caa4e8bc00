"""An outage is an error through every door, and a word that means nothing to us is not."""

import contextlib
import json

import pytest

from pytest_spatial import Benchmark, Reply, evaluate
from pytest_spatial.cli import main
from pytest_spatial.core.errors import CallError
from pytest_spatial.engine.case.attempt import Transcript

ECHO = Benchmark(
    "echo",
    generate=lambda rng: "left",
    levels={},
    oracle=lambda problem, answer: answer == problem,
    strategies={"direct": lambda problem, llm: llm(problem).text},
)


@pytest.mark.parametrize(
    ("reason", "outcome"), [("error", "error"), ("ABORTED", "error"), ("done", "correct")]
)
def test_a_functions_outage_is_an_error_and_is_not_recorded(tmp_path, reason, outcome):
    def model(prompt):
        return Reply("left", reason)

    run = evaluate(ECHO, model=model, items=1, trials=1, record="new", cassettes=tmp_path)
    assert [case["outcome"] for case in run.cases] == [outcome]
    assert any(tmp_path.rglob("direct*")) == (outcome == "correct")


def test_a_strategy_cannot_swallow_the_outage_of_a_users_llm():
    transcript = Transcript(None)
    with contextlib.suppress(CallError):
        transcript.observe(lambda prompt: Reply("", "error"))("Hi")
    assert ("finish reason error" in str(transcript.error), transcript.calls) == (True, [])


def test_score_reads_finish_reasons_as_a_run_does(tmp_path):
    rows, out = tmp_path / "rows.jsonl", tmp_path / "out.json"
    problem = {"story": ["A is to the left of B."], "label": "left", "response": ""}
    problem["question"] = "What is the relation of the agent A to the agent B?"
    reasons = {"error": "error", "model_length": "truncated", "recitation": "refused"}
    rows.write_text("".join(json.dumps(problem | {"finish_reason": r}) + "\n" for r in reasons))
    assert main(["score", "stepgame", str(rows), "--json", str(out)]) == 1
    assert [case["outcome"] for case in json.loads(out.read_text())["cases"]] == [*reasons.values()]
