"""A row's benchmark and problem as text, and the way back to a case."""

import ast
import contextlib
import dataclasses
import json
from functools import cache, lru_cache
from typing import Any

from pytest_spatial.core.benchmark import Benchmark
from pytest_spatial.core.case import Case
from pytest_spatial.core.errors import BadInput, describe
from pytest_spatial.core.selection import Selection, require_known
from pytest_spatial.core.strategies import strategy_of
from pytest_spatial.core.text import shorten
from pytest_spatial.core.values import plain
from pytest_spatial.engine.case.preview import first_cases, problem_of
from pytest_spatial.engine.selection.catalogue import find_benchmark, installed

Named = Benchmark[Any, Any] | str
TRAINING = -1  # the trial in a training problem's seed; a run counts its trials from 0
_CASE = "_case"  # in a row's problem: what draws it again, where its fields do not settle the case

# A row holds only text, so this is the one way back to a benchmark that is not installed.
# The references are strong, since the rows may outlive every other one.
_OWN: dict[tuple[str, str], Benchmark[Any, Any]] = {}


def store_benchmark(given: Named, benchmark: Benchmark[Any, Any], strategy: str) -> str:
    """The name by which `restore` finds it. Of two with one name and strategy, the later wins."""
    name = given if isinstance(given, str) and ":" in given else benchmark.name
    _OWN.pop((name, strategy), None)
    if name not in installed() or _named(name) is not benchmark:
        _OWN[name, strategy] = benchmark
    return name


def store_problem(case: Case, problem: Any, placed: bool = False) -> str:
    """With `placed`, the case's level and seed always come back with it."""
    fields = plain(problem)
    draws = "rng" in strategy_of(case.benchmark.strategies[case.strategy]).parameters
    with contextlib.suppress(Exception):  # such as a class that pydantic does not know
        settled = not (placed or draws or case.chosen_options)
        if settled and _state(_adapter(case.benchmark).validate_python(fields)) == _state(problem):
            return json.dumps(fields)
    place = {name: getattr(case, name) for name in ("options", "level", "trial", "index", "seed")}
    # As Python literals, since JSON would turn a tuple into a list.
    return json.dumps({**_as_fields(fields), _CASE: repr(place)})


def restore(named: Named, strategy: str, problem: str) -> tuple[Case, Any]:
    try:
        found = _OWN.get((named, strategy)) or _named(named) if isinstance(named, str) else named
        require_known("strategy", [strategy], list(found.strategies))
    except BadInput as error:
        hint = "For one of your own, call `tasks` in this process, or give it module:name"
        raise BadInput(f"{error}. {hint}") from None
    return _restore(found, strategy, problem)


_named = cache(find_benchmark)


@lru_cache(maxsize=4096)  # a trainer asks about each problem several times
def _restore(benchmark: Benchmark[Any, Any], strategy: str, text: str) -> tuple[Case, Any]:
    try:
        stored = json.loads(text)
        if not (isinstance(stored, dict) and _CASE in stored):
            case = Case(benchmark, "model", strategy, {}, {}, TRAINING, 0, "0")
            return case, _adapter(benchmark).validate_python(stored)
        case = Case(benchmark, "model", strategy, **ast.literal_eval(stored.pop(_CASE)))
    except (ValueError, TypeError, SyntaxError) as error:
        why = shorten(describe(error), 200)
        raise BadInput(f"{benchmark.name}: not a problem as `tasks` writes it ({why})") from None
    problem = problem_of(case)
    if _as_fields(plain(problem)) != stored:
        raise BadInput(f"{benchmark.name}: the generator has changed since this row was written")
    return case, problem


def _state(problem: Any) -> Any:
    """With the fields that equality and JSON leave out."""
    is_dataclass = dataclasses.is_dataclass(problem) and not isinstance(problem, type)
    return dataclasses.astuple(problem) if is_dataclass else problem


def _as_fields(stored: Any) -> dict[str, Any]:
    return stored if isinstance(stored, dict) else {"problem": stored}


@cache
def _adapter(benchmark: Benchmark[Any, Any]) -> Any:
    import pydantic

    return pydantic.TypeAdapter(type(problem_of(first_cases(benchmark, Selection())[0])))
