"""The paper's six conditions, and the hybrid that it proposes."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from pytest_spatial.benchmarks.prontoqa import prompts
from pytest_spatial.benchmarks.prontoqa.oracle import solve
from pytest_spatial.benchmarks.prontoqa.problems import Problem
from pytest_spatial.benchmarks.prontoqa.replies import parse
from pytest_spatial.benchmarks.prontoqa.theory import read_theory
from pytest_spatial.core.conversation.llm import LLM
from pytest_spatial.core.strategies import calls, traits

METHODS: dict[str, dict[str, Any]] = {  # each with its traits
    "normal": {},
    "cot": {},
    "one-shot-cot": {},
    "bottom-up": {"procedure": "bottom-up"},
    "top-down": {"procedure": "top-down", "states_goals": True},
    "magic-set": {"procedure": "magic-set"},
    "magic-asp": {"picks_premises": True},
}


def strategy(method: str) -> Callable[[Problem, LLM], str]:
    """Each is one call. They differ in the prompt, and `magic-asp` in how its reply is read."""

    picks_premises = METHODS[method].get("picks_premises", False)

    @traits(**METHODS[method])
    def ask(problem: Problem, llm: LLM) -> str:
        return parse(problem, llm(prompts.ask(method, problem)), picks_premises)

    return ask


@calls(0)
def shortcut(problem: Problem, llm: LLM) -> str:
    """A guess that follows no chain: of the rules that end in the query, trust the best connected.

    In the published theories, the class of the contrary rule occurs nowhere else.
    """
    theory = read_theory(problem)
    query = theory.query
    mentions = Counter(word for s in theory.given for word in (*s.classes, s.term))
    concluded = {s.term for s in theory.given if s.rule or s.subject == query.subject}
    rivals = [s for s in theory.given if s.term == query.term]
    best = max(rivals, key=lambda s: (s.subject in concluded, mentions[s.subject]), default=query)
    return str(best.denied == query.denied)


def right_reply(problem: Problem, traits: Mapping[str, Any]) -> str:
    if not traits.get("picks_premises"):
        return ""
    solution = solve(problem)
    given = solution.theory.given
    return "\n".join(solution.theory.say(step) for step in solution.proof if step in given)
