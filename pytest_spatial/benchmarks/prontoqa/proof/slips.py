"""The first hop of the proof that a worked reply gets wrong."""

import bisect
import itertools
from collections.abc import Sequence

from pytest_spatial.benchmarks.prontoqa.oracle import Solution
from pytest_spatial.benchmarks.prontoqa.prover import about, closure, follows, proof
from pytest_spatial.benchmarks.prontoqa.theory import Statement
from pytest_spatial.benchmarks.shared.slips import Slip

_TRIED = 20  # claims; each takes a search of the theory


def first_slip(
    solution: Solution, steps: Sequence[Statement], said: Sequence[Statement], answer: str | None
) -> tuple[Slip, Statement | None] | None:
    """With the claim at fault, if there is one. None for working that cannot be followed.

    `steps` is the proof that the reply is held to, and `said` has its claims in order.
    """
    theory, name = solution.theory, solution.conclusion.subject
    rules = [step for step in steps if step.rule]
    # A reply may open with its answer, or repeat the query, so neither shows where it slipped.
    working = [s for s in about(name, said) if s not in (theory.query, theory.query.opposite())]
    if not rules or not working:
        return None
    if not (claim := _culprit(solution, working)):
        slip = _stopped(solution, rules, said) if answer is not None else None
        return (slip, None) if slip else None

    before = working[: working.index(claim)]
    cited = [s for s in said if s in theory.given]
    goal = solution.conclusion.opposite()
    astray = proof([*cited, claim], goal) or proof([*theory.given, claim], goal)
    done = _reached(rules, name, astray)
    if not claim.rule:
        done = max(done, _reached(rules, name, before))
    elif not astray:  # it leads nowhere, so only its own words can place it
        near = (n for n, rule in enumerate(rules) if _alike(rule, claim))
        if (done := next(near, -1)) < 0:
            return None
    kind = "rule" if claim.rule else "premise" if _half_met(solution, claim) else "inference"
    why = f"does not follow from the theory: {theory.say(claim)!r}"
    return Slip(min(done + 1, len(rules)), len(rules), kind, why), claim


def _culprit(solution: Solution, working: Sequence[Statement]) -> Statement | None:
    """The first claim with which the wrong answer follows, or else the first that is unfounded."""
    given, wrong = about(solution.conclusion.subject, solution.theory.given), solution.conclusion
    known = {*closure(given), *given}
    # "She is not a crow", said of a dead end, is no step of the proof.
    doubtful = [
        s for s in working if s not in known and (s.rule or not s.denied or s.opposite() in known)
    ]

    def misleads(last: int) -> bool:
        return wrong.opposite() in closure([*given, *doubtful[: last + 1]])

    first = bisect.bisect_left(range(len(doubtful)), True, key=misleads)
    if first < len(doubtful):
        return doubtful[first]
    return next((claim for claim in doubtful[:_TRIED] if not follows(given, claim)), None)


def _reached(rules: Sequence[Statement], name: str, facts: Sequence[Statement]) -> int:
    """The last hop whose result is among the facts."""
    stated = set(facts)
    return max((n for n, rule in enumerate(rules, 1) if rule.gives(name) in stated), default=0)


def _alike(rule: Statement, claim: Statement) -> bool:
    return rule.term == claim.term or set(claim.classes) <= set(rule.classes)


def _half_met(solution: Solution, claim: Statement) -> bool:
    """Whether a rule gives the claim, and the individual meets one of its two premises."""
    given, name = solution.theory.given, claim.subject
    known = closure(about(name, given))
    rules = (rule for rule in given if rule.also and rule.gives(name) == claim)
    derived = (fact for rule in rules for fact in rule.needs(name) if fact in known)
    return any(fact.term in solution.theory.nouns for fact in derived)


def _stopped(
    solution: Solution, rules: Sequence[Statement], said: Sequence[Statement]
) -> Slip | None:
    """For a reply whose only wrong claim, if any, is its answer."""
    say, conclusion, of = solution.theory.say, solution.conclusion, len(rules)
    stated = set(said)
    chosen = stated if sum(s.rule for s in said) <= 2 * of else set()  # else it copies the theory
    cited = sum(1 for _ in itertools.takewhile(chosen.__contains__, rules))
    done = max(cited, _reached(rules[:-1], conclusion.subject, said))
    if done >= of - 1:
        ready = cited == of or stated.intersection(rules[-1].needs(conclusion.subject))
        if ready and conclusion.opposite() in stated and conclusion not in stated:
            return Slip(of, of, "inference", f"the last rule gives {say(conclusion)!r}")
        if conclusion in stated or rules[-1] in chosen:
            return Slip(of, of, "conclusion", "the proof is right, but the answer is not its end")
    # With later rules and not the next, it works backwards or skips, and may have missed any one.
    if not done or conclusion in stated or stated.intersection(rules[done:]):
        return None
    return Slip(done + 1, of, "link", f"the steps do not go on by {say(rules[done])!r}")
