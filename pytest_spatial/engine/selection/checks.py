"""Faults in a benchmark that would waste calls or spoil scores, found before the first call."""

import dataclasses
import inspect
import itertools
import json
import pickle
import re
import time
from collections.abc import Iterator, Sequence
from typing import Any

from pytest_spatial.core.benchmark import level_parameters
from pytest_spatial.core.case import Case
from pytest_spatial.core.errors import BadInput
from pytest_spatial.core.parameters import parse_value
from pytest_spatial.core.selection import level_names, require_known
from pytest_spatial.core.strategies import option_parameters
from pytest_spatial.core.text import shorten, show, show_settings
from pytest_spatial.core.values import plain

_ADDRESS = re.compile(r"<[^<>]*(<\w+>[^<>]*)* at 0x[0-9a-f]+>", re.I)
_SAMPLE = 40  # problems
_REPEATS, _REPEAT_SECONDS = 30, 0.01  # where problems are few, two draws may agree by chance


def check_cases(cases: Sequence[Case]) -> None:
    for case in {(case.benchmark, case.strategy): case for case in cases}.values():
        b = case.benchmark
        parts = {f"the strategy {case.strategy}": case.function, "the oracle": b.oracle}
        for name, function in {**parts, "the generator": b.generate}.items():
            if inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):
                raise BadInput(
                    f"{b.name}: {name} is async. Write it with a plain def and call llm without "
                    "await; cases run on threads, so their calls overlap all the same"
                )
    for case in {(c.strategy, id(c.options), id(c.level)): c for c in cases}.values():
        _check_limits(case)
    levels = {(c.benchmark, None if c.item else id(c.level)): c for c in cases}.values()
    for case in levels:
        try:
            _check_digest(case, _sample(case, cases))
        except BadInput:
            raise
        except ValueError as error:  # how a generator refuses a level
            level = show_settings(case.level)
            raise BadInput(f"{case.benchmark.name} cannot generate {level}: {error}") from None
    for case in {case.benchmark: case for case in levels if not case.item}.values():
        _check_seed(case)


def from_a_baseline(cases: Sequence[Case]) -> list[Case]:
    """A baseline may be a stranger's, so its settings are held to the limits of typed ones."""
    for case in {(c.strategy, repr(c.options), repr(c.level)): c for c in cases}.values():
        b, level = case.benchmark, dict(case.level)
        for axis in filter(None, (b.axis, *b.other_axes)):
            if level.get(axis.level) in range(axis.low, axis.high + 1):
                del level[axis.level]
        try:
            require_known("level", level, level_names(b))
            parameters = {**level_parameters(b), **option_parameters(b.strategies[case.strategy])}
            for name, value in {**level, **case.options}.items():
                if name in parameters and isinstance(value, int | float | str):
                    parse_value(name, show(value), parameters[name])
        except BadInput as error:
            raise BadInput(f"the baseline has a case that {b.name} cannot run: {error}") from None
    return list(cases)


def _check_limits(case: Case) -> None:
    for name, limit in case.limits.items():
        if not case.item and case.level.get(name, limit) > limit:
            method = f"{case.strategy} {show_settings(case.options)}".strip()
            raise BadInput(
                f"{case.benchmark.name}: {method} takes a {name} of at most {limit:,}, "
                f"not {case.level[name]:,}"
            )


def _sample(case: Case, cases: Sequence[Case]) -> Iterator[Any]:
    if case.item:
        return (c.problem() for c in cases if c.benchmark is case.benchmark)
    return (dataclasses.replace(case, index=case.index + n).problem() for n in itertools.count())


def _check_digest(case: Case, problems: Iterator[Any]) -> None:
    """A value that is not JSON data is known by its text, which must tell it from any other."""
    for name, value in _fields(next(problems)).items():
        opaque: list[object] = []
        text = json.dumps(plain(value, opaque))
        fault = "holds an address, which differs in every run" if _ADDRESS.search(text) else ""
        if opaque and not fault:
            problems = iter(sample := list(itertools.islice(problems, _SAMPLE)))
            values = [_fields(problem).get(name) for problem in sample]
            if len({*map(_state, values)}) > 2 * len({json.dumps(plain(v)) for v in values}):
                fault = "is the same for different values"
        if fault:
            raise BadInput(
                f"{case.benchmark.name}: {name} cannot identify a problem, since its text "
                f"{shorten(text)} {fault}. Hold it as plain data, such as a tuple of edges, or "
                "leave it out with field(repr=False) if the other fields settle it"
            )


def _fields(problem: Any) -> dict[str, Any]:
    if dataclasses.is_dataclass(problem):
        problem = {f.name: getattr(problem, f.name) for f in dataclasses.fields(problem) if f.repr}
    if isinstance(problem, dict):
        return {f"the field {name!r}": value for name, value in problem.items()}
    return {f"a {type(problem).__name__}": problem}


def _state(value: Any) -> bytes:
    try:
        return pickle.dumps(value)
    except Exception:  # such as an instance of a local class
        return repr(getattr(value, "__dict__", None)).encode()


def _check_seed(case: Case) -> None:
    first, deadline = plain(case.problem()), time.monotonic() + _REPEAT_SECONDS
    for _ in range(_REPEATS):
        if plain(case.problem()) != first:
            raise BadInput(
                f"{case.benchmark.name}: the generator gives different problems for one seed, so "
                "every run would pay again. Draw only from its rng, not from the global random"
            )
        if time.monotonic() > deadline:
            return
