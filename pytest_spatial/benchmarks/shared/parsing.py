"""A benchmark's `parse`, where the way to read a reply depends on what was asked."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from pytest_spatial.core.conversation.llm import Reply
from pytest_spatial.core.parameters import call_by_name
from pytest_spatial.core.strategies import Function, strategy_of

A = TypeVar("A")


def by_traits(
    read: Callable[..., A],
    strategies: Mapping[str, Function],
    perceived: Callable[[Any, Reply], A] | None = None,
) -> Callable[..., A]:
    """`read` names the traits that it needs. A strategy that is not known has none.

    `perceived` solves the problem as the reply to a perception check gives it.
    """

    def parse(problem: Any, reply: Reply, strategy: str = "") -> A:
        traits = strategy_of(strategies[strategy]).traits if strategy in strategies else {}
        if perceived and traits.get("perceives"):
            return perceived(problem, reply)
        return call_by_name(read, problem=problem, reply=reply, **traits)

    return parse
