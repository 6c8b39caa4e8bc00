"""The truth of a story, derived from its text."""

from dataclasses import dataclass
from functools import lru_cache

from pytest_spatial.benchmarks.stepgame.problems import Story
from pytest_spatial.benchmarks.stepgame.replies import read_label
from pytest_spatial.benchmarks.stepgame.story.relations import Fact, relation_at
from pytest_spatial.benchmarks.stepgame.story.sentences import read_question, read_sentence
from pytest_spatial.benchmarks.stepgame.story.solver import Hop, walk
from pytest_spatial.core.benchmark import Score
from pytest_spatial.core.errors import Unreadable
from pytest_spatial.core.items import Finding, Item, against_label, auditor
from pytest_spatial.core.text import shorten


@dataclass(frozen=True)
class Solution:
    source: str
    target: str
    relation: str
    facts: tuple[Fact, ...]
    hops: tuple[Hop, ...]  # a shortest chain from the source, which is at (0, 0)


@lru_cache(maxsize=256)
def solve(problem: Story) -> Solution:
    facts = []
    try:
        part, text = "the question", problem.question
        source, target = read_question(text)
        for number, text in enumerate(problem.story, 1):
            part = f"sentence {number}"
            facts.append(read_sentence(text))
    except Unreadable as error:
        why = f"{part} cannot be read, as {error}: {shorten(text)!r}"
        raise Unreadable(why) from None
    hops = walk(facts, source, target)
    x, y = hops[-1].position if hops else (0, 0)
    return Solution(source, target, relation_at(-x, -y), tuple(facts), tuple(hops))


def oracle(problem: Story, answer: str | None) -> Score:
    solution = solve(problem)
    right = isinstance(answer, str) and solution.relation in (answer, read_label(answer))
    why = "" if right else f"answered {shorten(str(answer))}, expected {solution.relation}"
    return Score(float(right), solution.relation, why, {"hops": len(solution.hops)})


@auditor
def audit(item: Item[Story]) -> Finding:
    solution = solve(item.problem)
    used = ", ".join(str(hop.sentence) for hop in solution.hops)
    evidence = f"the story gives {solution.relation} (by sentence {used})"
    return against_label(item.label, solution.relation, evidence)
