"""The figures of McGinness and Baumgartner (2024), to set beside a run's."""

from collections.abc import Sequence
from statistics import fmean

from pytest_spatial.benchmarks.shared.published import Cells, Published, having
from pytest_spatial.benchmarks.shared.tabulate import grouped, mean_metric
from pytest_spatial.core.benchmark import Record, score_of

_TABLE_2 = """
normal       | GPT-3.5 Turbo | 0.47 0.06 19.7
normal       | GPT-4         | 0.83 0.12 1.8
normal       | Gemini-Pro    | 0.48 0.03 3.0
cot          | GPT-3.5 Turbo | 0.65 0.1 461.5
cot          | GPT-4         | 0.75 0.09 122.5
cot          | Gemini-Pro    | 0.62 0.09 287.7
one-shot-cot | GPT-3.5 Turbo | 0.66 0.15 443.4
one-shot-cot | GPT-4         | 0.94 0.04 92.3
one-shot-cot | Gemini-Pro    | 0.74 0.12 110.4
bottom-up    | GPT-3.5 Turbo | 0.69 0.02 542.3
bottom-up    | GPT-4         | 0.950 0.015 311.2
bottom-up    | Gemini-Pro    | 0.72 0.03 488.2
top-down     | GPT-3.5 Turbo | 0.56 0.05 581.2
top-down     | GPT-4         | 0.987 0.005 250.31
top-down     | Gemini-Pro    | 0.56 0.06 350.3
magic-set    | GPT-3.5 Turbo | 0.64 0.07 366.4
magic-set    | GPT-4         | 0.943 0.015 371.4
magic-set    | Gemini-Pro    | 0.77 0.02 402.2
"""
_TABLE_3 = """
cot          | GPT-3.5 Turbo | 0.02 0.10 0.08 0.50
cot          | GPT-4         | 0.78 0.71 0.67 0.59
cot          | Gemini-Pro    | 0.41 0.52 0.29 0.47
one-shot-cot | GPT-3.5 Turbo | 0.76 0.51 0.64 0.45
one-shot-cot | GPT-4         | 0.90 0.71 0.67 0.57
one-shot-cot | Gemini-Pro    | 0.75 0.63 0.39 0.33
bottom-up    | GPT-3.5 Turbo | 0.80 0.41 0.66 0.33
bottom-up    | GPT-4         | 0.98 0.43 0.97 0.33
bottom-up    | Gemini-Pro    | 0.75 0.45 0.62 0.38
top-down     | GPT-3.5 Turbo | 0.66 0.51 0.61 0.43
top-down     | GPT-4         | 0.93 0.62 0.81 0.40
top-down     | Gemini-Pro    | 0.69 0.48 0.61 0.42
magic-set    | GPT-3.5 Turbo | 0.87 0.50 0.75 0.38
magic-set    | GPT-4         | 0.95 0.55 0.98 0.43
magic-set    | Gemini-Pro    | 0.82 0.60 0.58 0.36
"""
_CREDIT = "Published by McGinness and Baumgartner (2024), for models of December 2023."
_VARIED, _USUAL = ["strategy", "hops"], {"ontology": "false", "distractors": "paper"}


def _accuracy(method: str, run: Sequence[Record]) -> dict[str, Cells]:
    own = having(run, {}, strategy=method)
    depths = grouped(own, lambda case: case["metrics"]["hops"]).values()

    def cells(scores: list[list[float]]) -> Cells:
        means = list(map(fmean, scores))
        return [
            fmean(score for depth in scores for score in depth),
            (max(means) - min(means)) / 2 if len(means) > 1 else None,
            fmean(case["completion_tokens"] for case in own) or None,  # 0 means not reported
        ]

    ours = [[score_of(case) for case in depth] for depth in depths]
    lenient = [[c["metrics"].get("default_false", score_of(c)) for c in depth] for depth in depths]
    counted = {"": ours} | ({"(no answer as False)": lenient} if lenient != ours else {})
    return {name: cells(scores) for name, scores in counted.items() if own}


def _recall(method: str, run: Sequence[Record]) -> dict[str, Cells]:
    parts = grouped(having(run, {}, strategy=method), lambda case: case["score"] == 1)
    metrics = ("fact_recall", "fact_precision")
    return {"": [mean_metric(parts.get(right, []), m) for right in (True, False) for m in metrics]}


PUBLISHED = [
    Published(
        "accuracy (Table 2)",
        ["accuracy", "± across hops", "completion tokens"],
        _TABLE_2,
        _accuracy,
        f"{_CREDIT} The paper counts a reply with no answer as False; where that changes our "
        "figure, a second row gives it so. The problems and the prompts are our own, and our "
        "three prover prompts have the worked example that the paper's lack.",
        _VARIED,
        _USUAL,
    ),
    Published(
        "recall and precision of facts (Table 3)",
        ["right: recall", "right: precision", "wrong: recall", "wrong: precision"],
        _TABLE_3,
        _recall,
        f"{_CREDIT} Means over the right and the wrong answers. We read the facts of a reply with "
        "another reader, which also follows conjunctions.",
        _VARIED,
        _USUAL,
    ),
]
