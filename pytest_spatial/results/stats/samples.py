"""`--spatial-samples`: a case's samples as one case, with its majority vote and pass@k."""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any

from pytest_spatial.core.benchmark import Record, score_of

_SUFFIX = re.compile(r"(-t\d+-\d+)-s\d+")


def join_samples(records: Iterable[Record]) -> list[Record]:
    """Records that are not samples stay as they are."""
    cases, sampled = [], defaultdict(list)
    for record in records:
        if "sample" in record:
            sampled[_SUFFIX.sub(r"\1", record["id"])].append(record)
        else:
            cases.append(record)
    return cases + [_joined(id, samples) for id, samples in sampled.items()]


def pass_at(k: int, right: int, n: int) -> float:
    """The unbiased estimate of Chen et al. (2021): that k of the n hold a right one."""
    return 1 - math.comb(n - right, k) / math.comb(n, k)


def majority(samples: Sequence[Record]) -> float:
    """Samples with no answer do not vote, and a tie scores what drawing lots would."""
    votes = defaultdict(list)
    for sample in samples:
        if sample["answer"] is not None:
            votes[json.dumps(sample["answer"], sort_keys=True)].append(score_of(sample))
    most = max(map(len, votes.values()), default=0)
    return fmean(fmean(scores) for scores in votes.values() if len(scores) == most) if most else 0.0


def _brief(sample: Record) -> dict[str, Any]:
    """With its own slip, since the chance of one cannot be had from the worst samples alone."""
    slip = {name: value for name, value in sample["metrics"].items() if name == "first_error"}
    return {
        "outcome": sample["outcome"],
        "score": sample["score"],
        "answer": sample["answer"],
        **slip,
    }


def _joined(id: str, samples: list[Record]) -> Record:
    samples.sort(key=lambda sample: sample["sample"])
    # The answer, reason and picture are those of the worst sample, which `sample` names.
    shown = min(
        samples, key=lambda s: (s["outcome"] != "error", s["score"] is not None, s["score"])
    )
    case: Record = {
        **shown,
        "id": id,
        "calls": sum(sample["calls"] for sample in samples),
        "prompt_tokens": sum(sample["prompt_tokens"] for sample in samples),
        "completion_tokens": sum(sample["completion_tokens"] for sample in samples),
        "seconds": round(sum(sample["seconds"] for sample in samples), 3),
        "samples": list(map(_brief, samples)),
        "transcript": [{**c, "sample": s["sample"]} for s in samples for c in s["transcript"]],
    }
    case.pop("dollars", None)
    if all("dollars" in sample for sample in samples):
        case["dollars"] = round(sum(sample["dollars"] for sample in samples), 9)
    if thoughts := [s["reasoning_tokens"] for s in samples if "reasoning_tokens" in s]:
        case["reasoning_tokens"] = sum(thoughts)
    if shown["score"] is None:
        return case
    score, n = fmean(map(score_of, samples)), len(samples)
    right = sum(sample["score"] == 1 for sample in samples)
    values = defaultdict(list)
    for name, value in (item for sample in samples for item in sample["metrics"].items()):
        if isinstance(value, int | float):
            values[name].append(value)
    metrics = {**shown["metrics"], **{name: fmean(each) for name, each in values.items()}}
    metrics["majority"] = majority(samples)
    metrics |= {f"pass@{k}": pass_at(k, right, n) for k in range(1, n + 1)}
    commonest = Counter(sample["outcome"] for sample in samples).most_common(1)[0][0]
    outcome = "partial" if 0 < score < 1 else commonest
    return {**case, "outcome": outcome, "score": score, "metrics": metrics}
