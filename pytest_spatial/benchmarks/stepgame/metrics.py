"""Where a worked reply first goes wrong, and how well sentences were turned into facts."""

from collections.abc import Mapping, Sequence
from typing import Any

from pytest_spatial.benchmarks.stepgame.oracle import solve
from pytest_spatial.benchmarks.stepgame.problems import Story
from pytest_spatial.benchmarks.stepgame.slips import first_slip
from pytest_spatial.benchmarks.stepgame.strategies import read_fact
from pytest_spatial.core.conversation.llm import Call

AXES = ("left/right", "above/below", "lower-left/upper-right", "lower-right/upper-left")


def first_fault(
    problem: Story, answer: str | None, transcript: Sequence[Call], traits: Mapping[str, Any]
) -> dict[str, Any]:
    found = first_slip(problem, answer, transcript, traits)
    return {"first_fault": found[0].kind, **found[0].metrics()} if found else {}


def extraction(
    problem: Story, transcript: Sequence[Call], traits: Mapping[str, Any]
) -> dict[str, Any]:
    """For each pair of opposite relations: how many sentences there were, and how many misread."""
    if not traits.get("extracts_facts") or len(transcript) != len(problem.story):
        return {}
    counts = {axis: [0, 0] for axis in AXES}
    faults = []
    for number, (fact, call) in enumerate(zip(solve(problem).facts, transcript, strict=True), 1):
        given = read_fact(call.reply)
        wrong = given not in (fact, fact.reversed())
        if axis := next((axis for axis in AXES if fact.relation in axis.split("/")), None):
            counts[axis][0] += 1
            counts[axis][1] += wrong
        if wrong:
            faults.append(f"sentence {number} says {fact}, but was read as: {given or 'no fact'}")
    accuracy = 1 - len(faults) / len(transcript)
    return {"extraction_accuracy": accuracy, "extraction": counts, "why": next(iter(faults), "")}
