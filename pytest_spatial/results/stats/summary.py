"""The summary rows: one per level, and one over all levels."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any

from pytest_spatial.core.benchmark import OUTCOMES, Record, score_of
from pytest_spatial.core.clusters import cluster_sizes, effective_size
from pytest_spatial.core.statistics import best_guess, spread, spread_method, wilson


def case_order(case: Record) -> tuple[Any, ...]:
    """Depends on the case alone, so workers, shards and `--ff` all give the same file."""
    return (*_group(case), settings_order(case["level"]), case["trial"], case["index"], case["id"])


def summarise(cases: Iterable[Record]) -> list[dict[str, Any]]:
    rows = []
    for _, members in itertools.groupby(sorted(cases, key=case_order), key=_group):
        group = list(members)
        for _, same_level in itertools.groupby(
            group, key=lambda case: settings_order(case["level"])
        ):
            level = list(same_level)
            rows.append(_row(level, level[0]["level"]))
        rows.append(_row(group, None))
    return rows


def _group(case: Record) -> tuple[Any, ...]:
    return case["benchmark"], case["model"], case["strategy"], settings_order(case["options"])


def settings_order(settings: Mapping[str, Any]) -> list[tuple[str, float, str]]:
    return [
        (name, value, "") if isinstance(value, int | float) else (name, 0, str(value))
        for name, value in sorted(settings.items())
    ]


def _row(cases: Sequence[Record], level: Mapping[str, Any] | None) -> dict[str, Any]:
    scored = [case for case in cases if case["score"] is not None]
    by_trial = defaultdict(list)
    for case in scored:
        by_trial[case["trial"]].append(score_of(case))
    trials = [fmean(by_trial[trial]) for trial in sorted(by_trial)]
    accuracy = fmean(map(score_of, scored)) if scored else None
    evidence = effective_size(cluster_sizes(scored)) if scored else 0
    outcomes = Counter(case["outcome"] for case in cases)
    return {
        **{name: cases[0][name] for name in ("model", "benchmark", "strategy")},
        "level": level,
        "options": cases[0]["options"],
        "n": len(scored),
        "effective_n": round(evidence, 1),
        "accuracy": accuracy,
        "trials": trials,
        "half_range": (max(trials) - min(trials)) / 2 if len(trials) > 1 else None,
        "spread": spread(trials),
        "spread_method": spread_method(len(trials)),
        "interval": None if accuracy is None else list(wilson(accuracy, evidence)),
        "guess": guess_of(scored),
        "outcomes": {outcome: outcomes[outcome] for outcome in OUTCOMES},
        "inferred": sum(case.get("read") == "inferred" for case in cases),
        "metrics": _mean_metrics(scored),
        **{
            name: sum(case[name] for case in cases)
            for name in ("calls", "prompt_tokens", "completion_tokens")
        },
    }


def guess_of(cases: Sequence[Record]) -> float | None:
    """A generator's is known beforehand. A file's problems are all that there are."""
    if cases and all("guess" in case for case in cases):
        return round(fmean(case["guess"] for case in cases), 12)
    return best_guess([case["expected"] for case in cases])


def _mean_metrics(cases: Sequence[Record]) -> dict[str, float]:
    """Over the cases that have a number: a missing metric is not zero."""
    values = defaultdict(list)
    for case in cases:
        for name, value in case["metrics"].items():
            if isinstance(value, int | float):
                values[name].append(value)
    return {name: fmean(values[name]) for name in sorted(values)}
