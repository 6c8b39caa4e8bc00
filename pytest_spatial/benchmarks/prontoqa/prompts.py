"""The prompts, with an example that the prover works out. A change here orphans recordings."""

import random
import re
from collections.abc import Iterable
from functools import cache

from pytest_spatial.benchmarks.prontoqa import ontologies
from pytest_spatial.benchmarks.prontoqa.oracle import solve
from pytest_spatial.benchmarks.prontoqa.problems import Problem, compose, hard_problem
from pytest_spatial.benchmarks.prontoqa.prover import PROCEDURES, Move, about, bottom_up
from pytest_spatial.benchmarks.prontoqa.theory import Theory, read_theory
from pytest_spatial.benchmarks.shared.prompting import few_shot
from pytest_spatial.core.conversation.llm import Message

_TASK = (
    "Decide whether the query is true or false. Go by the statements alone, even where they "
    "differ from the real world."
)
_TERMS = "A fact is about a named individual, and a rule is about a whole class."
_LAST_LINE = 'End with a line that has "Answer:" and then True or False.'
_METHODS = {
    "cot": f"{_TASK} Reason one step at a time, and write each step down. {_LAST_LINE}",
    "bottom-up": f"{_TASK} {_TERMS} Reason bottom-up. Start from the facts. Apply each rule whose "
    "class matches a known fact, and write down the rule and the new fact. Do the same with the "
    f"new facts, until you know the query or its opposite. {_LAST_LINE}",
    "top-down": f"{_TASK} {_TERMS} Reason top-down. Take the query as the goal. If a goal is not a "
    'given fact, find a rule that concludes exactly that goal, with any "not", and make being in '
    "the rule's class the new goal. At a dead end, go back and try another rule. A dead end "
    "proves nothing: if the query cannot be proved, take its opposite as the goal. Once a goal is "
    f"a given fact, state the goals that it proves. {_LAST_LINE}",
    "magic-set": f"{_TASK} {_TERMS} Use the magic set method. First work backwards: take the query "
    "and its opposite as goals, keep each rule that concludes a goal, and add being in that "
    "rule's class as a goal, until no new goal appears. Then work forwards from the facts that "
    "are goals, with only the kept rules, until you know the query or its opposite. "
    f"{_LAST_LINE}",
    "magic-asp": f"{_TERMS} A theorem prover will decide the query, and it will see only the "
    "statements that you pick. Work backwards from the query and its opposite: pick each rule "
    "that concludes one of them, then each rule that concludes the class of a picked rule, and so "
    "on. Then pick the facts that put the query's individual in one of those classes. Copy the "
    "picked statements, one on each line, and write nothing else.",
}
_METHODS["one-shot-cot"] = _METHODS["cot"]
_TWO_PREMISES = (
    'A rule may have two premises, as in "Every A that is B is a C". Treat each as you would a '
    "rule's class: the rule applies only to an individual of which both hold. "
)
_NOUNS = ["chib", "dax", "fep", "hox", "jeck", "lorp", "mib", "nurl", "quab", "yop"]
_ADJECTIVES = ["agile", "bald", "cosy", "faint", "merry", "round", "tall"]
_NAMES = ["Otto", "Wanda"]


def ask(method: str, problem: Problem) -> list[Message]:
    if method == "normal":
        return [Message(role="user", content=f"{problem.context} True or false: {problem.query}")]
    hard = read_theory(problem).has_two_premises
    task = _METHODS[method]
    if hard:
        task = re.sub("(?=End with|Copy the)", _TWO_PREMISES, task)
    shown = [] if method == "cot" else [(pose(example(hard)), worked(method, example(hard)))]
    return few_shot(task, shown, pose(problem))


def pose(problem: Problem) -> str:
    return f"Statements: {problem.context}\nQuery: {problem.query}"


@cache
def example(hard: bool = False) -> Problem:
    """Its words are in no generated problem, so a model cannot mistake its rules for theirs."""
    # This one is false, so that top-down has to back out of a dead end.
    rng = random.Random("prontoqa/example/2")
    if hard:
        return hard_problem(rng, 2, _NOUNS, _ADJECTIVES, _NAMES)[0]
    cast = ontologies.arbitrary(rng, 2, _NOUNS, _ADJECTIVES, _NAMES)
    return compose(rng, cast, "mirrored")[0]


def worked(method: str, problem: Problem) -> str:
    """The reply of a model that follows the method without a fault."""
    solution = solve(problem)
    theory = solution.theory
    if method == "magic-asp":
        moves = PROCEDURES["magic-set"](theory.given, theory.query)
        picks = dict.fromkeys(m.statement for m in moves if m.kind in ("given", "rule"))
        return "\n".join(map(theory.say, picks))
    if method in PROCEDURES:
        own = about(theory.query.subject, theory.given)  # the other individual doubles the work
        moves = PROCEDURES[method](own if theory.has_two_premises else theory.given, theory.query)
    else:
        moves = bottom_up([step for step in solution.proof if step in theory.given], theory.query)
    verdict = "the query" if solution.label == "True" else "the opposite of the query"
    return f"{_narrate(theory, moves)}\nThat is {verdict}.\nAnswer: {solution.label}"


def _narrate(theory: Theory, moves: Iterable[Move]) -> str:
    text, last = "", ""
    for move in moves:
        sentence = theory.say(move.statement)
        text += " " if last == "rule" and move.kind != "rule" else "\n"
        text += {
            "given": f"Fact: {sentence}",
            "rule": f"Rule: {sentence}",
            "derived": f"So {sentence}",
            "goal": f"Goal: {sentence}",
            "dead end": "No fact or rule gives that, so it is a dead end.",
        }[move.kind]
        last = move.kind
    return text.strip()
