"""`--spatial-horizon-budget`: which searches go on, with the share of the budget that is left."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean

from pytest_spatial.core.benchmark import Record
from pytest_spatial.engine.drivers.search import Searcher
from pytest_spatial.engine.settings.checked import HORIZON_CASES

_USED = 0.03  # what may be left over: a round may take a day, and the last ones would be tiny
_GROWTH = 1.5  # of a case's cost with its size, as a power, past the sizes that were seen
_LEAST = 8  # cases that each search gets before any gets more
_WORTH = 1 / 8  # of the best search's worth, for another to have a part in a round


def cost(record: Record, budget: Mapping[str, float]) -> float:
    """As a share of the budget. A replayed case counts at what it cost."""
    tokens = record["prompt_tokens"] + record["completion_tokens"]
    spent = {"calls": record["calls"], "tokens": tokens, "dollars": record.get("dollars", 0)}
    return max((spent[unit] / cap for unit, cap in budget.items()), default=0)


def shared(searchers: Sequence[Searcher], whole: float) -> dict[Searcher, list[int]]:
    """The sizes of the next round. It spends half of what is left at most, as costs surprise."""
    wanted = {s: sizes for s in searchers if (sizes := s.next_sizes(_round(s)))}
    free = {s: sizes for s, sizes in wanted.items() if not s.costs}
    # Nothing is known of costs before each search has had a case.
    chosen = {s: sizes for s, sizes in free.items() if len(s.cases) < HORIZON_CASES}
    left = whole - sum(share for s in searchers for _, share in s.costs)
    worths = {s: _worth(s, sizes) for s, sizes in wanted.items() if s not in free}
    room, best = left / 2 if left > _USED * whole else 0, 0.0
    for searcher in sorted(worths, key=lambda s: (min(len(s.cases), _LEAST), -worths[s])):
        is_due = len(searcher.cases) < _LEAST or worths[searcher] >= best * _WORTH
        sizes = wanted[searcher] if is_due else []
        while sizes and _expected(searcher, sizes) > room:
            sizes = searcher.next_sizes(len(sizes) * 2 // 3) if len(sizes) > 1 else []
        if sizes:
            chosen[searcher], best = sizes, best or worths[searcher]
            room -= _expected(searcher, sizes)
    return chosen


def _round(searcher: Searcher) -> int:
    return min(searcher.fit.round, max(1, len(searcher.cases)))


def _worth(searcher: Searcher, sizes: Sequence[int]) -> float:
    """How fast spending on it lowers the variance of its log horizon, and so that of the index."""
    (low, high), n = searcher.fit.interval, len(searcher.cases)
    variance = max(math.log(high / low) ** 2, 1 / n)
    return variance / (n + len(sizes)) / (_expected(searcher, sizes) / len(sizes))


def _expected(searcher: Searcher, sizes: Sequence[int]) -> float:
    doublings: dict[int, list[tuple[int, float]]] = {}
    for size, share in searcher.costs:
        doublings.setdefault(size.bit_length(), []).append((size, share))
    known = [[*map(fmean, zip(*group, strict=True))] for group in doublings.values()]
    total = 0.0
    for size in sizes:
        near, share = min(known, key=lambda mean: abs(math.log(mean[0] / size)))
        total += share * max(1, size / near) ** (_GROWTH * searcher.costs_grow)
    return total
