"""The paper's six conditions, and the hybrid that it proposes."""

from collections.abc import Callable

from pytest_spatial.benchmarks.prontoqa import prompts
from pytest_spatial.benchmarks.prontoqa.problems import Problem
from pytest_spatial.benchmarks.prontoqa.replies import parse
from pytest_spatial.core.llm import LLM

METHODS = ("normal", "cot", "one-shot-cot", "bottom-up", "top-down", "magic-set", "magic-asp")


def strategy(method: str) -> Callable[[Problem, LLM], str]:
    """Each is one call. They differ in the prompt, and `magic-asp` in how its reply is read."""

    def ask(problem: Problem, llm: LLM) -> str:
        return parse(problem, llm(prompts.ask(method, problem)), method)

    return ask
