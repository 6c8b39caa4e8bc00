"""What a turn of a conversation shares with an earlier one, so that it is held only once."""

from bisect import bisect
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")
RECENT = 8  # turns among which one is looked for, since a strategy may hold several conversations
WHOLE = 16  # calls of a case that a file spells out, since only long episodes need the room


def shared_start(one: Sequence[Any], other: Sequence[Any]) -> int:
    """Its length. Slices are compared, which is far quicker than a loop over the items."""
    most = min(len(one), len(other))
    if one[:most] == other[:most]:
        return most
    return bisect(range(1, most), False, key=lambda n: one[:n] != other[:n])


def closest(earlier: Sequence[Sequence[Any]], item: Sequence[Any]) -> tuple[int, int]:
    """Which of the recent ones starts most like `item`, and for how long."""
    if earlier and item[: len(earlier[-1])] == earlier[-1]:  # as in most episodes
        return len(earlier) - 1, len(earlier[-1])
    recent = range(len(earlier))[-RECENT:]
    length, at = max(((shared_start(earlier[at], item), at) for at in recent), default=(0, 0))
    return at, length


def map_turns(change: Callable[[T], R], prompts: Iterable[Sequence[T]]) -> list[list[R]]:
    """Changes each message of each prompt. One that an earlier prompt had is the same object."""
    seen: list[Sequence[T]] = []
    changed: list[list[R]] = []
    for prompt in prompts:
        at, length = closest(seen, prompt)
        changed.append([*(changed[at][:length] if length else ()), *map(change, prompt[length:])])
        seen.append(prompt)
    return changed
