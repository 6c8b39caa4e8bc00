"""Modus ponens, searched in three ways. Each procedure gives the moves that it makes."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from pytest_spatial.benchmarks.prontoqa.theory import Statement

Premises = Collection[Statement]
Support = tuple[Statement, Statement]  # a fact and the rule that is applied to it


@dataclass(frozen=True)
class Move:
    kind: Literal["given", "rule", "derived", "goal", "dead end"]
    statement: Statement


def closure(
    premises: Premises, allowed: Callable[[Statement], bool] = lambda fact: True
) -> dict[Statement, Support | None]:
    """Every fact that follows through `allowed` ones, breadth first, with its shortest support."""
    rules = _index(premises, lambda rule: rule.subject)
    known: dict[Statement, Support | None] = {s: None for s in premises if not s.rule}
    queue = list(known)
    for fact in queue:
        for rule in () if fact.denied else rules[fact.term]:
            new = Statement(fact.subject, rule.term, rule.denied)
            if new not in known and allowed(new):
                known[new] = fact, rule
                queue.append(new)
    return known


def about(name: str, premises: Iterable[Statement]) -> list[Statement]:
    """The rules, and the facts about one individual. No rule links two individuals."""
    return [s for s in premises if s.rule or s.subject == name]


def proof(premises: Premises, goal: Statement) -> list[Statement]:
    """A shortest proof, as fact, rule, fact and so on up to the goal. Empty if there is none."""
    known = closure(about(goal.subject, premises))
    if goal not in known:
        return []
    steps = [goal]
    while support := known[steps[-1]]:
        steps += reversed(support)
    return steps[::-1]


def bottom_up(premises: Premises, query: Statement) -> Iterator[Move]:
    """Applies the rules to every known fact, until the query or its opposite is known."""
    for fact, support in closure(premises).items():
        if support:
            yield Move("rule", support[1])
        yield Move("derived" if support else "given", fact)
        if fact in (query, query.opposite()):
            return


def top_down(premises: Premises, query: Statement) -> Iterator[Move]:
    """Depth first from the query, and then from its opposite, down to a given fact."""
    rules = _index(premises, lambda rule: rule.term)
    seen: set[Statement] = set()
    stack: list[tuple[Statement | None, tuple[Statement, ...]]]
    stack = [(None, (query.opposite(),)), (None, (query,))]
    while stack:
        rule, (goal, *above) = stack.pop()
        if goal in seen:
            continue
        seen.add(goal)
        if rule:
            yield Move("rule", rule)
        yield Move("goal", goal)
        if goal in premises:
            yield Move("given", goal)
            yield from (Move("derived", fact) for fact in above)
            return
        ways = [rule for rule in rules[goal.term] if rule.denied == goal.denied]
        if not ways:
            yield Move("dead end", goal)
        stack += [(way, (Statement(goal.subject, way.subject), goal, *above)) for way in ways[::-1]]


def magic_set(premises: Premises, query: Statement) -> Iterator[Move]:
    """Collects the subgoals top-down, then works bottom-up on only what serves one of them."""
    rules = _index(premises, lambda rule: rule.term)
    goals = [query, query.opposite()]
    yield from (Move("goal", goal) for goal in goals)
    kept = []
    for goal in goals:
        for rule in rules[goal.term]:
            if rule.denied == goal.denied:
                kept.append(rule)
                yield Move("rule", rule)
                if (subgoal := Statement(goal.subject, rule.subject)) not in goals:
                    goals.append(subgoal)
                    yield Move("goal", subgoal)
    yield from bottom_up([*kept, *(goal for goal in goals if goal in premises)], query)


PROCEDURES = {"bottom-up": bottom_up, "top-down": top_down, "magic-set": magic_set}


def _index(premises: Premises, key: Callable[[Statement], str]) -> dict[str, list[Statement]]:
    rules = defaultdict(list)
    for statement in premises:
        if statement.rule:
            rules[key(statement)].append(statement)
    return rules
