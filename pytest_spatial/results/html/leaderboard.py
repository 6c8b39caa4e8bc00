"""The entries of one benchmark in order, each held against the highest on the same problems."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pytest_spatial.core.benchmark import Record
from pytest_spatial.core.plain import count
from pytest_spatial.results.gate import ALPHA
from pytest_spatial.results.html.entries import Entry
from pytest_spatial.results.pairing import Pair, Paired, compare, holm, pair


@dataclass(frozen=True)
class Standing:
    entry: Entry
    rank: str = ""  # "1" for a significant lead over every other row, "=1" for a shared one
    verdict: str = ""
    evidence: str = ""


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
    results = [compare(pairs) for pairs in rivals.values()]
    # The top row was chosen by its score, so the family is every pair that might have been tested.
    untested = [1.0] * math.comb(len(results), 2)
    adjusted = holm([result.p_value for result in results] + untested)[: len(results)]
    signs = [
        0 if p > ALPHA else math.copysign(1, result.difference)
        for result, p in zip(results, adjusted, strict=True)
    ]
    ranks = alone and bool(signs) and 1 not in signs
    if signs and set(signs) == {-1}:
        rank, verdict = "1", "significantly ahead"
    else:
        rank, verdict = "=1", "no significant lead" if signs else ""
    others = "" if alone else "on other problems than some rows, and not compared with those"
    yield Standing(top, rank if ranks else "", verdict, others)
    for entry, result, p, sign in zip(rivals, results, adjusted, signs, strict=True):
        verdict = ("significantly behind", "not significant", "significantly ahead")[int(sign) + 1]
        same = len(rivals[entry]) == len(top.scored) == len(entry.scored)
        evidence = _evidence(result, p, same) + ("" if alone else f", against {top.label}")
        yield Standing(entry, "=1" if ranks and not sign else "", verdict, evidence)


def _evidence(result: Paired, p: float, same_problems: bool) -> str:
    low, high = result.interval
    return (
        f"{result.difference:+.2f} ({low:+.2f} to {high:+.2f}), "
        + ("p<0.001" if p < 0.001 else f"p={p:.3f}")
        + ("" if same_problems else f", on {count(result.n, 'problem')} in common")
    )
