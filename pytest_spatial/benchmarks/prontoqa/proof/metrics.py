"""Whether the reasoning was right, whatever the answer."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from pytest_spatial.benchmarks.prontoqa.oracle import Solution, solve
from pytest_spatial.benchmarks.prontoqa.problems import Problem
from pytest_spatial.benchmarks.prontoqa.proof.claims import Claims, read_claims
from pytest_spatial.benchmarks.prontoqa.proof.coreference import resolve_pronouns
from pytest_spatial.benchmarks.prontoqa.proof.slips import first_slip
from pytest_spatial.benchmarks.prontoqa.prover import PROCEDURES, closure, follows, proof
from pytest_spatial.benchmarks.prontoqa.replies import own_part
from pytest_spatial.benchmarks.prontoqa.theory import Statement, Theory
from pytest_spatial.core.conversation.llm import Call

Traits = Mapping[str, Any]

_BARE_ANSWER_WORDS = 20


def reasoning(problem: Problem, transcript: Sequence[Call], traits: Traits) -> dict[str, Any]:
    if not transcript:
        return {}
    return {**check(problem, reply_text(transcript), traits), "resolver": "rules"}


def coref(problem: Problem, transcript: Sequence[Call], traits: Traits) -> dict[str, Any]:
    """The same metrics, which these replace, with the pronouns resolved by coreferee."""
    if not transcript:
        return {}
    text = resolve_pronouns(reply_text(transcript))
    return {**check(problem, text, traits), "resolver": "coreferee"}


def first_error(
    problem: Problem, answer: str | None, transcript: Sequence[Call], traits: Traits
) -> dict[str, Any]:
    solution = solve(problem)
    if not transcript or str(answer) == solution.label or traits.get("picks_premises"):
        return {}
    claims = read_claims(reply_text(transcript), solution.theory)
    said = list(dict.fromkeys(statement for sentence in claims for statement in sentence))
    found = first_slip(solution, needed_proof(solution, said), said, answer)
    return found[0].metrics() if found else {}


def reply_text(transcript: Sequence[Call]) -> str:
    return own_part(transcript[-1].reply.text) if transcript else ""


def check(problem: Problem, text: str, traits: Traits) -> dict[str, Any]:
    solution = solve(problem)
    theory = solution.theory
    claims = read_claims(text, theory)
    said = dict.fromkeys(statement for sentence in claims for statement in sentence)
    steps = needed_proof(solution, said)
    if traits.get("picks_premises"):  # the model's part is to pick, and the solver's to prove
        steps = [step for step in steps if step in theory.given]
        missing = next((step for step in steps if step not in said), None)
        why = f"not picked: {theory.say(missing)!r}" if missing else ""
        return {"all_steps": not missing, **_overlap(steps, said), "why": why}

    order = trace(traits, steps, theory)
    beyond_answer = said.keys() - {theory.query, theory.query.opposite()}
    present = bool(beyond_answer) or len(text.split()) > _BARE_ANSWER_WORDS
    complete = all(step in said for step in (*order, *filter(theory.given.__contains__, steps)))
    ordered = complete and _in_order(order, claims)
    fault = _fault(solution, list(said))
    metrics = {
        "proof_sound": not fault,
        "reasoning_present": present,
        "all_steps": complete,
        "in_order": ordered,
        "no_reasoning": not present,
        "missing_steps": present and not complete,
        "wrong_method": complete and not ordered if "procedure" in traits else None,
        "proof_valid": _valid(solution, list(said), traits),
    }
    return {**metrics, **_overlap(steps, said), "why": fault if present else ""}


def needed_proof(solution: Solution, said: Iterable[Statement]) -> list[Statement]:
    """Where a theory has several proofs, a reply is held to the one that it cites."""
    cited = [statement for statement in said if statement in solution.theory.given]
    return proof(cited, solution.conclusion) or list(solution.proof)


def trace(traits: Traits, steps: Sequence[Statement], theory: Theory) -> list[Statement]:
    """What the strategy's procedure states, in order, when it has only the proof's premises."""
    premises = [step for step in steps if step in theory.given]
    moves = PROCEDURES[traits.get("procedure", "bottom-up")](premises, theory.query)
    # Top-down meets the facts between the ends as goals, and need not assert them afterwards.
    kinds = ("given", "rule") if traits.get("states_goals") else ("given", "rule", "derived")
    # A second premise that is given may be stated at any time.
    aside = {step for step in premises[1:] if not step.rule}
    stated = [m.statement for m in moves if m.kind in kinds and m.statement not in aside]
    return list(dict.fromkeys([*stated, steps[-1]]))


def unfounded(theory: Theory, said: Iterable[Statement]) -> Iterator[Statement]:
    """The claims that do not follow from the theory."""
    known = closure(theory.given)
    doubtful = (claim for claim in said if claim not in known and claim not in theory.given)
    return (claim for claim in doubtful if not follows(theory.given, claim))


def _fault(solution: Solution, said: Sequence[Statement]) -> str:
    """Why the proof is not sound. It may chain rules, and leave out the facts between them."""
    theory = solution.theory
    if claim := next(unfounded(theory, said), None):
        return f"does not follow from the theory: {theory.say(claim)!r}"
    stated = set(said)
    if missing := [
        s for s in needed_proof(solution, said) if s in theory.given and s not in stated
    ]:
        return f"a premise is not cited: {theory.say(missing[0])!r}"
    if solution.conclusion not in stated:
        return f"the steps do not reach {theory.say(solution.conclusion)!r}"
    return ""


def _valid(solution: Solution, said: Sequence[Statement], traits: Traits) -> bool:
    """The authors' measure: each claim is given, or one step from claims that are supported."""
    given, stated = solution.theory.given, set(said)
    cited = [statement for statement in said if statement in given]
    supported = closure(cited, lambda fact: traits.get("states_goals") or fact in stated)
    return solution.conclusion in stated and all(s in given or s in supported for s in said)


def _in_order(order: Sequence[Statement], claims: Claims) -> bool:
    """A subsequence match. Within a sentence order is free, as "because" reverses it."""
    at = 0
    for sentence in claims:
        while at < len(order) and order[at] in sentence:
            at += 1
    return at == len(order)


def _overlap(steps: Sequence[Statement], said: Iterable[Statement]) -> dict[str, float | None]:
    """Undefined where nothing was extracted, as in the paper."""
    metrics = {}
    for prefix, with_rules in (("", True), ("fact_", False)):
        truth, found = ({s for s in part if with_rules or not s.rule} for part in (steps, said))
        shared = len(truth & found)
        metrics[f"{prefix}recall"] = shared / len(truth) if found else None
        metrics[f"{prefix}precision"] = shared / len(found) if found else None
    return metrics
