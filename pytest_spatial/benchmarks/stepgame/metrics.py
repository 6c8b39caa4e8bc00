"""Where a worked reply first goes wrong, and how well sentences were turned into facts."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from pytest_spatial.benchmarks.stepgame.oracle import Solution, solve
from pytest_spatial.benchmarks.stepgame.problems import Story
from pytest_spatial.benchmarks.stepgame.replies import agents_of, read_claims, relations
from pytest_spatial.benchmarks.stepgame.story.relations import AGENT, Fact, Step, moved, opposite
from pytest_spatial.benchmarks.stepgame.strategies import read_fact
from pytest_spatial.core.llm import Call
from pytest_spatial.reading.marks import answer_text, sentences

AXES = ("left/right", "above/below", "lower-left/upper-right", "lower-right/upper-left")

_CHECKED = 300  # characters for each hop; a worked step takes a third of that
_CITED = re.compile(r"(?:sentence|according to|statement) (\d{1,4})\b", re.I)
_POINT = r"\( ?(-?\d{1,6}) ?, ?(-?\d{1,6}) ?\)"
_PLACED = re.compile(
    rf"\b({AGENT}) ?(?:(?:is )?at |=(?:[^=.\n]{{1,60}}=){{0,3}} ?)?{_POINT}(?! ?[+-] ?[(o])"
)


def first_fault(
    problem: Story, answer: str | None, transcript: Sequence[Call], traits: Mapping[str, Any]
) -> dict[str, Any]:
    last = transcript[-1] if transcript and not traits.get("extracts_facts") else None
    if not last or last.role != "subject":
        return {}
    worked = len(last.reply.said.split()) > 3
    if not worked or answer == (solution := solve(problem)).relation:
        return {}
    text = answer_text(last.reply, "Story:")[: _CHECKED * max(100, len(solution.hops))]
    found = _check(text, solution, agents_of(problem), answer)
    return {"first_fault": found[0], "why": found[1]} if found else {}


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


def _check(
    text: str, solution: Solution, agents: set[str], answer: str | None
) -> tuple[str, str] | None:
    placed: dict[str, Step] = {}
    step, cited, last = 0, None, None
    joining: dict[frozenset[str], dict[int, Fact]] = defaultdict(dict)
    for number, told in enumerate(solution.facts, 1):
        joining[frozenset((told.subject, told.reference))][number] = told
    # A quoted sentence of the story is not the model's reading of it.
    for part in sentences(re.sub(r'"[^"\n]*"', ". ", text)):
        if citation := _CITED.search(part):
            cited = int(citation[1])
        for fact in _facts(part, agents):
            pair = {fact.subject, fact.reference}
            stated = joining[frozenset(pair)]
            if not stated and cited is None:
                continue  # a conclusion drawn from several sentences
            if not last or pair != {last.subject, last.reference}:
                step += 1
            if not stated or (cited and cited not in stated):
                why = f"sentence {cited} does not join {' and '.join(sorted(pair))}"
                return "link", f"step {step} (link): {why}"
            number, true = next(iter(stated.items()))
            if fact != true.about(fact.subject):
                why = f"sentence {number} says {true.about(fact.subject)}, not {fact.relation}"
                return "mapping", f"step {step} (mapping): {why}"
            last, cited = fact, None
        for agent, x, y in _PLACED.findall(part):
            position = int(x), int(y)
            if (due := _due(agent, last, placed)) and position != due:
                why = f"{agent} is at {due}, not {position}"
                return "arithmetic", f"step {step} (arithmetic): {why}"
            placed.setdefault(agent, position)
    return _check_end(solution, placed, step, answer) if step and answer is not None else None


def _due(agent: str, last: Fact | None, placed: Mapping[str, Step]) -> Step | None:
    """Where the last fact puts an agent that has no place yet."""
    if not last or agent in placed or agent not in (last.subject, last.reference):
        return None
    move = last.about(agent)
    return moved(placed[move.reference], move.relation) if move.reference in placed else None


def _check_end(
    solution: Solution, placed: Mapping[str, Step], step: int, answer: str
) -> tuple[str, str] | None:
    if solution.source in placed and solution.target in placed:
        (ax, ay), (bx, by) = placed[solution.source], placed[solution.target]
        if (bx - ax, by - ay) == solution.hops[-1].position:
            turned = " (it is the other way round)" if answer == opposite(solution.relation) else ""
            return (
                "conclusion",
                f"the coordinates are right, but the relation read from them is not{turned}",
            )
    if placed:
        return "link", f"step {step + 1} (link): the steps do not lead on to {solution.target}"
    return None


def _facts(sentence: str, agents: set[str]) -> list[Fact]:
    return [
        Fact(claim.subject, relation, claim.reference)
        for claim in read_claims(sentence, agents)
        if claim.subject and claim.reference and not claim.denied
        for relation in list(relations(claim))[-1:]
    ]
