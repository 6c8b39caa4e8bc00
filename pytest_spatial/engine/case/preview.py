"""Problems posed without a model: a strategy's first prompt, and the reply of the solver."""

import contextlib
import json
import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pytest_spatial.core import selection
from pytest_spatial.core.benchmark import Benchmark, as_score
from pytest_spatial.core.case import Case
from pytest_spatial.core.conversation.llm import Call, Message, Request
from pytest_spatial.core.errors import BadInput, CallError, describe
from pytest_spatial.core.parameters import call_by_name
from pytest_spatial.core.text import show_settings
from pytest_spatial.core.values import plain
from pytest_spatial.engine.case.attempt import Transcript
from pytest_spatial.engine.case.phases import solve
from pytest_spatial.engine.settings.checked import PRESETS


def check_preset(benchmark: Benchmark[Any, Any], name: str) -> None:
    selection.require_known("preset", [name], [*PRESETS, *benchmark.presets])
    if name not in ("quick", *benchmark.presets):
        logging.getLogger("pytest_spatial").warning(lacks_preset(benchmark, name))


def lacks_preset(benchmark: Benchmark[Any, Any], name: str) -> str:
    """A note and no error, since a user's benchmark need have no presets."""
    return f"{benchmark.name} has no preset {name}, so its default levels stand in for it."


def first_cases(benchmark: Benchmark[Any, Any], chosen: selection.Selection) -> list[Case]:
    """The first case of a run for each strategy, set of options and level."""
    check_preset(benchmark, chosen.preset)
    selection.check_names(chosen, [benchmark])
    return selection.cases(benchmark, replace(chosen, items=1, trials=1), ["model"])


def problem_of(case: Case) -> Any:
    try:
        return case.problem()
    except ValueError as error:  # how a generator refuses a level
        raise BadInput(f"cannot generate {show_settings(case.level)}: {error}") from None


def first_prompt(case: Case, problem: Any) -> Sequence[Message]:
    """Empty for a strategy that asks nothing."""
    asked: list[Request] = []

    def ask(request: Request) -> Call:
        asked.append(request)
        raise CallError("no model is asked")

    failure = solve(case, problem, Transcript(ask)).failure
    if failure and not asked:
        raise BadInput(f"the strategy {case.strategy} failed: {describe(failure)}") from failure
    return asked[0].messages if asked else ()


def right_reply(case: Case, problem: Any) -> str:
    """A shortest reply that scores 1. Empty where the benchmark does not give its answer away."""
    own = case.benchmark.right_reply
    if own and (reply := call_by_name(own, problem=problem, traits=case.traits)):
        return reply
    expected = None
    with contextlib.suppress(Exception):  # a user's oracle need not take None
        expected = as_score(case.benchmark.oracle(problem, None)).expected
    if isinstance(expected, list | tuple) and all(isinstance(x, tuple) for x in expected):
        return " -> ".join(map(str, expected))
    if isinstance(expected, str | int | float | tuple):
        return str(expected)
    return "" if expected is None else json.dumps(plain(expected))
