"""The entries of one benchmark in order, each held against the highest on the same problems."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from pytest_spatial.core.benchmark import Record, score_of
from pytest_spatial.core.clusters import clustered
from pytest_spatial.core.text import count
from pytest_spatial.results.gate.judge import ALPHA
from pytest_spatial.results.html.entries import Entry
from pytest_spatial.results.stats.pairing import Pair, pair

_AHEAD, _BEHIND, _UNSETTLED = "significantly ahead", "significantly behind", "not significant"
TOO_FEW = "too few cases to rank"
_WIDEST = 0.2  # of an interval of a difference: with a wider one, a tie says nothing


@dataclass(frozen=True)
class Standing:
    entry: Entry
    rank: str = ""  # "1" for a significant lead over every other row, "=1" for a shared one
    verdict: str = ""
    evidence: str = ""
    rival: str = ""  # the top row's model, where it has this row's strategy


@dataclass(frozen=True)
class _Gap:
    verdict: str
    evidence: str
    width: float


def standings(entries: Sequence[Entry]) -> list[Standing]:
    ranked = [entry for entry in entries if entry.uses_model and entry.scored]
    ranked.sort(key=lambda entry: -entry.overall["accuracy"])
    problems = {entry: list(map(_by_problem, entry.scored)) for entry in ranked}
    rows: list[Standing] = []
    while ranked:  # runs on other problems, as under another seed, form a group of their own
        top = ranked.pop(0)
        rivals = {e: pairs for e in ranked if (pairs := pair(problems[top], problems[e]))}
        ranked = [entry for entry in ranked if entry not in rivals]
        rows += _group(top, rivals, alone=not rows and not ranked)
    return rows + [
        Standing(entry, verdict="for reference" if entry.scored else "nothing was scored")
        for entry in entries
        if entry not in problems
    ]


def _by_problem(case: Record) -> Record:
    """Pairs with the same problem under any strategy."""
    return {**case, "strategy": "", "key": case["problem_id"]}


def _group(top: Entry, rivals: dict[Entry, list[Pair]], alone: bool) -> Iterator[Standing]:
    # The top row was chosen by its score, so the family is every pair that might have been tested.
    confidence = 1 - ALPHA / max(1, math.comb(len(rivals) + 1, 2))
    found = {entry: _against(top, entry, pairs, confidence) for entry, pairs in rivals.items()}
    verdicts = {gap.verdict for gap in found.values()}
    too_few = verdicts == {_UNSETTLED} and max(gap.width for gap in found.values()) > _WIDEST
    ranks = alone and bool(found) and _AHEAD not in verdicts and not too_few
    if verdicts == {_BEHIND}:
        rank, verdict = "1", _AHEAD
    else:
        rank, verdict = "=1", TOO_FEW if too_few else "no significant lead" if found else ""
    others = "" if alone else "on other problems than some rows, and not compared with those"
    yield Standing(top, rank if ranks else "", verdict, others)
    for entry, gap in found.items():
        yield Standing(
            entry,
            "=1" if ranks and gap.verdict == _UNSETTLED else "",
            gap.verdict,
            gap.evidence + ("" if alone else f", against {top.label}"),
            top.model if entry.strategy == top.strategy else "",
        )


def _against(top: Entry, entry: Entry, pairs: Sequence[Pair], confidence: float) -> _Gap:
    """By the interval and not by a p-value, so that the verdict and what is shown agree."""
    problems = defaultdict(list)  # one that was drawn twice is no more evidence
    for before, after in pairs:
        problems[after["problem_id"]].append((before, after))
    changes = [fmean(score_of(b) - score_of(a) for a, b in each) for each in problems.values()]
    behind = map(itertools.chain.from_iterable, problems.values())
    low, high = clustered(changes, behind).interval(confidence)
    evidence = f"{fmean(changes):+.3f} ({low:+.3f} to {high:+.3f})"
    if not len(pairs) == len(top.scored) == len(entry.scored):
        evidence += f", on {count(len(changes), 'problem')} in common"
    return _Gap(_BEHIND if high < 0 else _AHEAD if low > 0 else _UNSETTLED, evidence, high - low)
