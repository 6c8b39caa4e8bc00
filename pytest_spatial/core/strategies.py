"""What a strategy says about itself: its options, its calls and its traits."""

import dis
import inspect
from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, TypeVar

from pytest_spatial.core.parameters import Parameters, call_by_name, keywords, takes_any_keyword

Function = Callable[..., Any]
F = TypeVar("F", bound=Function)
Bounds = int | Callable[..., tuple[int, int]]


@dataclass(frozen=True)
class Strategy:
    parameters: Parameters  # those after `problem` and `llm`, with `rng`
    calls: Bounds
    traits: Mapping[str, Any]
    open_to: Set[str] | None  # the further options that it takes by `**`; None is any

    def takes_too(self, option: str) -> bool:
        return self.open_to is None or option in self.open_to


def calls(bounds: Bounds) -> Callable[[F], F]:
    """Declares how many calls a strategy makes, where that is not one. 0 means it needs no model.

    A function gives the least and the most, from `problem` and the options that it names.
    """
    return traits(calls=bounds)


def traits(**facts: Any) -> Callable[[F], F]:
    """Declares what metrics and pictures need to know of a strategy, whatever it is named.

    The engine reads `pure`: the strategy does nothing but call `llm`, so it may be run unasked.
    """

    def declare(strategy: F) -> F:
        strategy.spatial_traits = {**_declared(strategy), **facts}  # type: ignore[attr-defined]
        return strategy

    return declare


def bundled(strategies: Mapping[str, F]) -> dict[str, F]:
    """They are pure, and the demo holds their recordings."""
    return {n: traits(pure=True, demo=True, bundled_as=n)(each) for n, each in strategies.items()}


def is_bundled(name: str, function: Function) -> bool:
    """By its name too: under a new one, a bundled function or its wrapper is the user's."""
    ours = inspect.isfunction(function) and str(function.__module__).startswith("pytest_spatial.")
    own_name = function.__name__ if ours else None
    return bool(strategy_of(function).traits.get("bundled_as", own_name) == name)


@cache
def strategy_of(function: Function) -> Strategy:
    """A wrapper has what it does not declare from the strategy that it passes its options to."""
    parameters, facts = dict(keywords(function, skip=2)), _declared(function)
    open_to: Set[str] | None = None if takes_any_keyword(function) else set()
    if isinstance(function, partial):
        facts = {**strategy_of(function.func).traits, "pure": False, "demo": False, **facts}
    elif open_to is None and (wrapped := _wrapped(function)):
        inner, named = strategy_of(wrapped), _literals(function)
        parameters = {n: p for n, p in inner.parameters.items() if n not in named} | parameters
        facts = {**inner.traits, "pure": False, "demo": False, **facts}
        if inner.calls == 0 and "calls" not in _declared(function) and _uses_llm(function):
            facts["calls"] = 1
        open_to = None if inner.open_to is None else inner.open_to | named
    return Strategy(parameters, facts.get("calls", 1), facts, open_to)


def option_parameters(function: Function) -> Parameters:
    return {name: p for name, p in strategy_of(function).parameters.items() if name != "rng"}


def uses_model(function: Function) -> bool:
    return strategy_of(function).calls != 0


def call_range(
    function: Function, problem: Any, options: Mapping[str, Any], trait: str = "calls"
) -> tuple[int, int]:
    """Or of `rounds`, the batches that it needs, which are as many unless it declares fewer."""
    strategy = strategy_of(function)
    bounds: Bounds = strategy.traits.get(trait, strategy.calls)
    if isinstance(bounds, int):
        return bounds, bounds
    inner = function
    while wrapped := _wrapped(inner):
        inner = wrapped
    defaults = {n: p.default for f in (inner, function) for n, p in option_parameters(f).items()}
    return call_by_name(bounds, problem=problem, **{**defaults, **options})


def _declared(function: Function) -> dict[str, Any]:
    return getattr(function, "spatial_traits", {})


def _wrapped(function: Function) -> Function | None:
    """The one strategy that a function which passes on `**options` refers to.

    Only for a wrapper without `functools.wraps`, which the docs of a release allowed. Nothing but
    its code tells it from a strategy that takes any option and asks another for a hint.
    """
    if not inspect.isfunction(function) or hasattr(function, "__wrapped__"):
        return None
    if all(step.opname != "DICT_MERGE" for step in dis.get_instructions(function)):
        return None
    known = inspect.getclosurevars(function)
    values = [*known.nonlocals.values(), *known.globals.values(), *(function.__defaults__ or ())]
    names = _literals(function) | {value for value in values if isinstance(value, str)}
    for table in [getattr(value, "strategies", value) for value in values]:
        values += [table[name] for name in names if isinstance(table, dict) and name in table]
    found = {
        value
        for value in values
        if (inspect.isfunction(value) or isinstance(value, partial)) and value is not function
        if _declared(value) or "llm" in list(keywords(value))[1:2] or _is_relay(value)
    }
    return found.pop() if len(found) == 1 else None


def _is_relay(function: Function) -> bool:
    """Such as a decorator's `wrapper(*args, **options)` round another strategy."""
    return not keywords(function) and takes_any_keyword(function) and bool(_wrapped(function))


def _literals(function: Function) -> set[str]:
    """The texts in its code, among them the options that it sets itself."""
    code = function.__code__
    values = [part for c in code.co_consts for part in (c if isinstance(c, tuple) else [c])]
    return {value for value in values if isinstance(value, str)}


def _uses_llm(function: Function) -> bool:
    """Whether it does more with `llm` than pass it on."""
    llm = list(keywords(function))[1:2]
    loads = [step.argval for step in dis.get_instructions(function) if "LOAD_" in step.opname]
    names = [name for load in loads for name in (load if isinstance(load, tuple) else [load])]
    return bool(llm) and names.count(llm[0]) > 1
