"""Modus ponens, searched in three ways. Each procedure gives the moves that it makes."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from pytest_spatial.benchmarks.prontoqa.theory import Statement
from pytest_spatial.benchmarks.shared.asp import shown_atoms

Premises = Collection[Statement]


@dataclass(frozen=True)
class Move:
    kind: Literal["given", "rule", "derived", "goal", "dead end"]
    statement: Statement


def closure(
    premises: Premises, allowed: Callable[[Statement], bool] = lambda fact: True
) -> dict[Statement, Statement | None]:
    """Every fact that follows through `allowed` ones, breadth first, with the rule that gave it."""
    rules = _index(premises, lambda rule: rule.classes)
    known: dict[Statement, Statement | None] = {s: None for s in premises if not s.rule}
    queue, used = list(known), set()
    for fact in queue:
        used.add(fact)
        for rule in () if fact.denied else rules[fact.term]:
            if rule.also and not used.issuperset(rule.needs(fact.subject)):
                continue
            if (new := rule.gives(fact.subject)) not in known and allowed(new):
                known[new] = rule
                queue.append(new)
    return known


def about(name: str, premises: Iterable[Statement]) -> list[Statement]:
    """The rules, and the facts about one individual. No rule links two individuals."""
    return [s for s in premises if s.rule or s.subject == name]


def proof(premises: Premises, goal: Statement) -> list[Statement]:
    """A proof of least depth, in which a fact follows its rule, and a rule the facts that it needs.

    It is empty if there is none.
    """
    known = closure(about(goal.subject, premises))
    if goal not in known:
        return []
    rank = {fact: at for at, fact in enumerate(known)}
    steps: dict[Statement, None] = {}
    stack = [goal]
    while stack:
        rule = known[stack[-1]]
        if missing := [f for f in (rule.needs(goal.subject) if rule else ()) if f not in steps]:
            stack.append(max(missing, key=rank.__getitem__))
        else:
            steps |= dict.fromkeys(filter(None, [rule, stack.pop()]))
    return list(steps)


def follows(premises: Premises, claim: Statement) -> bool:
    """Whether the claim holds in every world that the premises allow.

    A rule is tried on a new individual. A denial holds if its opposite leads to a contradiction.
    """
    name = "" if claim.rule else claim.subject
    supposed = [*about(name, premises), *(claim.needs(name) if claim.rule else ())]
    known, fact = closure(supposed), claim.gives(name)
    if fact in known or not claim.denied:
        return fact in known
    after = closure([*supposed, fact.opposite()])
    return any(new.opposite() in after for new in after if new not in known)


def bottom_up(premises: Premises, query: Statement) -> Iterator[Move]:
    """Applies the rules to every known fact, until the query or its opposite is known."""
    for fact, rule in closure(premises).items():
        if rule:
            yield Move("rule", rule)
        yield Move("derived" if rule else "given", fact)
        if fact in (query, query.opposite()):
            return


def top_down(premises: Premises, query: Statement) -> Iterator[Move]:
    """Depth first from the query, and then from its opposite, down to given facts."""
    name, given = query.subject, set(premises)
    rules = _index(premises, lambda rule: [rule.term])
    known: set[Statement] = set()
    # Each goal that was met, with the rules that go on once it is proved.
    waiting: dict[Statement, list[Statement]] = {}
    for top in (query, query.opposite()):
        stack: list[tuple[Statement | None, bool]] = [(None, False)]  # a rule, and if it is new
        while stack:
            rule, new = stack.pop()
            needs = [f for f in (rule.needs(name) if rule else [top]) if f not in known]
            # A premise that no rule concludes is settled at once, so it goes first.
            goal = min(needs, key=lambda fact: bool(rules[fact.term]), default=None)
            if rule and new and goal not in waiting:
                yield Move("rule", rule)
            if goal in waiting:
                waiting[goal] += [rule] if rule else []
                continue
            if goal:
                waiting[goal] = [rule] if rule else []
                yield Move("goal", goal)
                if goal not in given:
                    ways = [way for way in rules[goal.term] if way.denied == goal.denied]
                    if not ways:
                        yield Move("dead end", goal)
                    stack += [(way, True) for way in ways[::-1]]
                    continue
            proved = goal or (rule.gives(name) if rule else top)
            if proved not in known:
                known.add(proved)
                yield Move("given" if goal else "derived", proved)
                stack += [(way, False) for way in waiting[proved][::-1]]
            if proved == top:
                return


def magic_set(premises: Premises, query: Statement) -> Iterator[Move]:
    """Collects the subgoals top-down, then works bottom-up on only what serves one of them."""
    rules = _index(premises, lambda rule: [rule.term])
    goals = [query, query.opposite()]
    yield from (Move("goal", goal) for goal in goals)
    met, kept = set(goals), []
    for goal in goals:
        for rule in rules[goal.term]:
            if rule.denied == goal.denied:
                kept.append(rule)
                yield Move("rule", rule)
                for subgoal in rule.needs(goal.subject):
                    if subgoal not in met:
                        met.add(subgoal)
                        goals.append(subgoal)
                        yield Move("goal", subgoal)
    given = set(premises)
    yield from bottom_up([*kept, *(goal for goal in goals if goal in given)], query)


PROCEDURES = {"bottom-up": bottom_up, "top-down": top_down, "magic-set": magic_set}


def _index(
    premises: Premises, keys: Callable[[Statement], Iterable[str]]
) -> dict[str, list[Statement]]:
    rules = defaultdict(list)
    for statement in premises:
        for key in keys(statement) if statement.rule else ():
            rules[key].append(statement)
    return rules


# Words enter the program as numbers, so no text from a file or a model becomes code. The last
# argument is 1 where the statement is a denial. A rule with one premise has it twice.
_RULES = """
holds(X, Term, Denied) :- rule(A, B, Term, Denied), holds(X, A, 0), holds(X, B, 0).
answer(1) :- query(X, Term, Denied), holds(X, Term, Denied).
answer(0) :- query(X, Term, Denied), holds(X, Term, 1 - Denied).
#show answer/1.
"""


def verdicts(premises: Iterable[Statement], query: Statement) -> set[bool]:
    """True if the query follows and False if its opposite does: one, both or neither."""
    numbers: dict[str, int] = defaultdict(lambda: len(numbers))

    def atom(name: str, s: Statement) -> str:
        words = [s.subject, s.classes[-1], s.term] if s.rule else [s.subject, s.term]
        return f"{name}({', '.join(str(numbers[word]) for word in words)}, {int(s.denied)})."

    atoms = [atom("query", query), *(atom("rule" if s.rule else "holds", s) for s in premises)]
    return {bool(answer) for (answer,) in shown_atoms(_RULES + "".join(atoms)) or ()}
