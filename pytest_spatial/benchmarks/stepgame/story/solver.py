"""Two solvers of a story's facts: a walk along its sentences, and the paper's ASP program."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from pytest_spatial.benchmarks.shared.asp import shown_atoms
from pytest_spatial.benchmarks.stepgame.story.relations import (
    OFFSETS,
    Fact,
    Step,
    moved,
    relation_at,
)
from pytest_spatial.core.errors import Unsolvable

# Agents enter the program as numbers, so no text from a file or a model becomes code.
_RULES = """
at({target}, 0, 0).
at(A, X + DX, Y + DY) :- at(B, X, Y), step(A, B, DX, DY).
answer(X, Y) :- at({source}, X, Y).
#show answer/2.
"""


@dataclass(frozen=True)
class Hop:
    sentence: int  # counted from 1
    fact: Fact  # its subject is the agent that this hop reaches
    position: Step


def deduce(facts: Sequence[Fact], source: str, target: str) -> str:
    """Where `source` is relative to `target`, by clingo."""
    walk(facts, source, target)  # a loop that does not close would be grounded without end
    numbers: dict[str, int] = defaultdict(lambda: len(numbers))
    program = [_RULES.format(source=numbers[source], target=numbers[target])]
    for fact in facts:
        a, b = numbers[fact.subject], numbers[fact.reference]
        x, y = OFFSETS[fact.relation]
        program.append(f"step({a},{b},{x},{y}). step({b},{a},{-x},{-y}).")
    shown = shown_atoms("".join(program))
    assert shown
    return relation_at(*shown[0])


def walk(facts: Sequence[Fact], source: str, target: str) -> list[Hop]:
    """A shortest chain from `source`, at (0, 0), to `target`, in a story that holds together."""
    reached = explore(facts, source)
    if target not in reached or _conflict(facts, reached):
        if conflict := _conflict(facts, explore(facts, target)):
            raise Unsolvable("contradictory", conflict)
        raise Unsolvable("disconnected", f"no chain of sentences joins {source} and {target}")
    return chain(reached, target)


def explore(facts: Sequence[Fact], start: str) -> dict[str, Hop]:
    """Breadth first: how each agent is reached from `start`, which is at (0, 0)."""
    leaving = defaultdict(list)
    for number, fact in enumerate(facts, 1):
        leaving[fact.reference].append((number, fact))
        leaving[fact.subject].append((number, fact.reversed()))
    reached = {start: Hop(0, Fact(start, "overlap", start), (0, 0))}
    queue = [start]
    for agent in queue:
        for number, fact in leaving[agent]:
            if fact.subject not in reached:
                reached[fact.subject] = Hop(
                    number, fact, moved(reached[agent].position, fact.relation)
                )
                queue.append(fact.subject)
    return reached


def chain(reached: dict[str, Hop], end: str) -> list[Hop]:
    hops = []
    while reached[end].sentence:
        hops.append(reached[end])
        end = reached[end].fact.reference
    return hops[::-1]


def _conflict(facts: Sequence[Fact], reached: dict[str, Hop]) -> str | None:
    """Names the sentences of one loop that does not close, if there is one."""
    for number, fact in enumerate(facts, 1):
        if fact.reference not in reached:
            continue
        if moved(reached[fact.reference].position, fact.relation) != reached[fact.subject].position:
            if fact.subject == fact.reference:
                return f"sentence {number} relates {fact.subject} to itself"
            a, b = (
                {h.sentence for h in chain(reached, end)} for end in (fact.subject, fact.reference)
            )
            return f"sentences {', '.join(map(str, sorted(a ^ b | {number})))} cannot all hold"
    return None
