"""The truth of a probe's questions, which are named q0, q1, ... as in the paper."""

from collections.abc import Mapping

from pytest_spatial.benchmarks.maze.formats import show_cell
from pytest_spatial.benchmarks.maze.oracle import survey
from pytest_spatial.benchmarks.maze.probes.questions import Probe
from pytest_spatial.benchmarks.shared.grids import distances
from pytest_spatial.core.benchmark import Score
from pytest_spatial.core.errors import Unsolvable
from pytest_spatial.core.items import Finding, Item, auditor

Verdicts = Mapping[str, bool | None]  # None for a question that was not answered


def measured(problem: Probe) -> dict[str, tuple[int, int]]:
    """For each question, the steps to its second cell and to its third."""
    passages, found = survey(problem.maze).graph, {}
    for number, (cell, one, other) in enumerate(problem.questions):
        steps = distances(passages, cell)
        if lost := {one, other} - steps.keys():
            why = f"no path leads from {show_cell(cell)} to {show_cell(min(lost))}"
            raise Unsolvable("disconnected", why)
        found[f"q{number}"] = steps[one], steps[other]
    if not found:
        raise Unsolvable("disconnected", "too few cells are connected to ask about")
    return found


def truths(problem: Probe) -> dict[str, bool]:
    return {name: one < other for name, (one, other) in measured(problem).items()}


def oracle(problem: Probe, answer: Verdicts | None) -> Score:
    steps, given = measured(problem), answer or {}
    expected = {name: one < other for name, (one, other) in steps.items()}
    right = {name: given.get(name) == truth for name, truth in expected.items()}
    why = "; ".join(
        f"Question {number} has no answer"
        if given.get(name) is None
        else f"Question {number} is {expected[name]} ({one} steps against {other})"
        for number, (name, (one, other)) in enumerate(steps.items(), 1)
        if not right[name]
    )
    share = sum(right.values()) / len(right)
    metrics: dict[str, float | None] = {
        **right,
        "share_right": share,
        "unanswered": sum(given.get(name) is None for name in steps),
    }
    first, *_, last = steps
    if problem.questions[0] == problem.questions[-1]:
        pair = given.get(first), given.get(last)
        metrics["consistent"] = None if None in pair else pair[0] == pair[1]
    else:
        metrics["delta"] = right[last] - (right["q0"] + right["q1"]) / 2
    return Score(float(share == 1) if problem.hard else share, expected, why, metrics)


@auditor
def audit(item: Item[Probe]) -> Finding:
    solved = truths(item.problem)
    if item.label is None:
        return Finding("mismatch", "there is no label", solved)
    why = oracle(item.problem, item.label).why
    return Finding("mismatch" if why else "agree", why and f"against the label, {why}", solved)
