"""Two runs compared on the same problems. Problems with one prompt are one piece of evidence."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from operator import itemgetter
from statistics import fmean
from typing import Any, TypeVar

from pytest_spatial.core.benchmark import Planned, Record, score_of
from pytest_spatial.core.case import NO_MODEL
from pytest_spatial.core.clusters import clustered
from pytest_spatial.core.statistics import tango_bound
from pytest_spatial.core.text import show_settings
from pytest_spatial.core.values import digest

C = TypeVar("C", bound=Planned)
Pair = tuple[Record, Record]  # before, after
Identity = tuple[str, str, str, int]
Key = Callable[[C], tuple[str, str, str]]
RESAMPLES = 19_999
_SAME_CASE: Key[Planned] = itemgetter("benchmark", "strategy", "key")


@dataclass(frozen=True)
class Paired:
    """`difference` is after minus before. `lost` and `gained` count problems."""

    n: int
    effective_n: float  # fewer than `n` where problems share a prompt
    before: float
    after: float
    difference: float
    interval: tuple[float, float]
    drop_bound: float  # one-sided 95% upper bound on the drop
    p_drop: float  # one-sided
    p_value: float  # two-sided
    lost: int
    gained: int
    lost_share: float  # of the score, by which a fractional loss counts in part
    gained_share: float


def by_identity(cases: Iterable[C], by: Key[C] = _SAME_CASE) -> dict[Identity, C]:
    """A problem that a run holds twice pairs up in order."""
    seen: Counter[tuple[str, str, str]] = Counter()
    found = {}
    for case in cases:
        key = by(case)
        found[*key, seen[key]] = case
        seen[key] += 1
    return found


def pair(
    before: Iterable[Record], after: Iterable[Record], by: Key[Record] = _SAME_CASE
) -> list[Pair]:
    """The cases that both sides scored. Each side is one model's."""
    old, new = by_identity(before, by), by_identity(after, by)
    both = ((old[key], case) for key, case in new.items() if key in old)
    return [(a, b) for a, b in both if a["score"] is not None and b["score"] is not None]


def compare(pairs: Sequence[Pair]) -> Paired:
    """A problem put to several strategies counts once, with its mean scores."""
    grouped = defaultdict(list)
    for before, after in pairs:
        grouped[after["benchmark"], after["problem_id"]].append((before, after))
    problems = list(grouped.values())
    means = [[fmean(map(score_of, side)) for side in zip(*p, strict=True)] for p in problems]
    changes, n = [round(after - before, 12) for before, after in means], len(means)
    found = clustered(changes, map(itertools.chain.from_iterable, problems))
    p_drop, p_gain = _p_values([each for each in found.sums if each])
    return Paired(
        n=n,
        effective_n=round(found.size, 1),
        before=fmean(before for before, _ in means),
        after=fmean(after for _, after in means),
        difference=fmean(changes),
        interval=found.interval(),
        drop_bound=tango_bound(found.down, found.up, found.size),
        p_drop=p_drop,
        p_value=min(1.0, 2 * min(p_drop, p_gain)),
        lost=sum(change < 0 for change in changes),
        gained=sum(change > 0 for change in changes),
        lost_share=fmean(max(0, -change) for change in changes),
        gained_share=fmean(max(0, change) for change in changes),
    )


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted so that each can be held against the level of the whole family."""
    adjusted, highest = [1.0] * len(p_values), 0.0
    for rank, at in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, min(1.0, (len(p_values) - rank) * p_values[at]))
        adjusted[at] = highest
    return adjusted


def by_model(cases: Iterable[C]) -> dict[str, list[C]]:
    """Without the strategies that use no model."""
    models = defaultdict(list)
    for case in cases:
        if case["model"] != NO_MODEL:
            models[case["model"]].append(case)
    return dict(models)


def by_strategy(pairs: Iterable[Pair]) -> dict[str, list[Pair]]:
    groups = defaultdict(list)
    for before, after in pairs:
        groups[f"{after['benchmark']} {after['strategy']}"].append((before, after))
    return dict(sorted(groups.items()))


def pooled_options(pairs: Sequence[Pair]) -> list[str]:
    """The options that vary among one strategy's pairs, over which its figures are a mean."""
    if len({(after["benchmark"], after["strategy"]) for _, after in pairs}) > 1:
        return []
    chosen = [after["options"] for _, after in pairs]
    names = {name for options in chosen for name in options}
    return sorted(n for n in names if any(o.get(n) != chosen[0].get(n) for o in chosen))


def group_name(group: str, pooled: Sequence[str]) -> str:
    return f"{group} (mean over {', '.join(pooled)})" if pooled else group


def model_comparisons(cases: Sequence[Record]) -> list[dict[str, Any]]:
    """Each two models of one run, overall and by benchmark and strategy."""
    rows = []
    for (first, a), (second, b) in itertools.combinations(sorted(by_model(cases).items()), 2):
        if pairs := pair(a, b):
            groups = by_strategy(pairs)
            parts = {"overall": pairs, **groups} if len(groups) > 1 else groups
            names = {"before_model": first, "after_model": second}
            rows += [
                {**names, "group": name, "pooled": pooled_options(p), **vars(compare(p))}
                for name, p in parts.items()
            ]
    return _adjusted(rows)


def strategy_comparisons(cases: Sequence[Record]) -> list[dict[str, Any]]:
    """Each two strategies of one model and benchmark, under the same options where both vary."""
    variants: dict[tuple[str, str], dict[tuple[str, str], list[Record]]] = {}
    for case in cases:
        if case["model"] != NO_MODEL:
            own = variants.setdefault((case["model"], case["benchmark"]), {})
            own.setdefault((case["strategy"], show_settings(case["options"])), []).append(case)
    rows = []
    for (model, benchmark), own in sorted(variants.items()):
        forms = Counter(strategy for strategy, _ in own)
        for a, b in itertools.combinations(sorted(own), 2):
            alike = a[1] == b[1] or 1 in (forms[a[0]], forms[b[0]])
            if a[0] != b[0] and alike and (pairs := pair(own[a], own[b], _same_problem)):
                told = [f"{s} {options}".strip() if forms[s] > 1 else s for s, options in (a, b)]
                names = {"before_strategy": told[0], "after_strategy": told[1]}
                group = f"{benchmark} {told[0]}, {told[1]}"
                names |= {"model": model, "benchmark": benchmark, "group": group}
                rows.append({**names, **vars(compare(pairs))})
    return _adjusted(rows)


def _same_problem(case: Record) -> tuple[str, str, str]:
    return case["benchmark"], show_settings(case["level"]), case["problem_id"]


def _adjusted(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    p_values = holm([row["p_value"] for row in rows])
    return [{**row, "p_adjusted": p} for row, p in zip(rows, p_values, strict=True)]


def with_identity(case: Record, index: int) -> Record:
    """Adds what pairing needs to a case that has only the fields which the format fixes."""
    if case.keys() >= {"key", "problem_id", "index"}:
        return case
    key = digest([case["options"], case["level"], case["problem"]])
    return {"key": key, "problem_id": digest(case["problem"]), "index": index, **case}


def _p_values(changes: Sequence[float]) -> tuple[float, float]:
    """Of a drop and of a gain, were each change as likely to have gone the other way."""
    if not changes:
        return 1.0, 1.0
    if len({abs(change) for change in changes}) == 1:  # exact McNemar
        from scipy.special import bdtr  # far quicker to import than scipy.stats

        n, lost = len(changes), sum(change < 0 for change in changes)
        return float(bdtr(n - lost, n, 0.5)), float(bdtr(lost, n, 0.5))
    import numpy
    from scipy import stats

    # The permutation test. Flipping the signs of equal changes is one quick binomial draw.
    sizes, kinds = numpy.unique(numpy.abs(changes), return_inverse=True)
    counts = numpy.bincount(kinds)
    rng = numpy.random.default_rng(0)  # so that a verdict can be repeated
    drop, gain = (
        stats.monte_carlo_test(
            [numpy.bincount(kinds, numpy.sign(changes))],
            [lambda size: 2 * rng.binomial(counts, 0.5, size) - counts],
            lambda net, axis: numpy.round((net * sizes).sum(axis), 9),
            vectorized=True,
            n_resamples=RESAMPLES,
            batch=1 + 1_000_000 // len(sizes),
            alternative=alternative,
        )
        for alternative in ("less", "greater")
    )
    return float(drop.pvalue), float(gain.pvalue)
