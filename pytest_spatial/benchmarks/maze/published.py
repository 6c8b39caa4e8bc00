"""The figures of "Do LLMs Build Spatial World Models?", to set beside a run's."""

from collections.abc import Sequence
from functools import partial
from statistics import fmean

from pytest_spatial.benchmarks.shared.published import Cells, Published, having
from pytest_spatial.benchmarks.shared.tabulate import accuracy, mean_metric
from pytest_spatial.core.benchmark import Record

_TABLE_4 = """
base     | Gemini-2.5-Flash | 0.08 0.34 0.06 0.34 0.06 0.16 0.08 0.14 0.02 0.10
base     | GPT-5-mini       | 0.32 0.32 0.20 0.32 0.22 0.16 0.14 0.16 0.10 0.10
base     | Claude-Haiku-4.5 | 0.00 0.00 0.28 0.00 0.00 0.00 0.00 0.00 0.00 0.00
base     | DeepSeek-Chat    | 0.14 0.16 0.06 0.10 0.00 0.06 0.00 0.06 0.00 0.08
cot      | Gemini-2.5-Flash | 0.86 0.34 0.78 0.28 0.80 0.16 0.52 0.16 0.42 0.14
cot      | GPT-5-mini       | 0.30 0.32 0.28 0.28 0.24 0.16 0.14 0.18 0.08 0.12
cot      | Claude-Haiku-4.5 | 0.78 0.26 0.74 0.34 0.60 0.08 0.26 0.14 0.24 0.14
cot      | DeepSeek-Chat    | 0.74 0.30 0.68 0.26 0.40 0.14 0.28 0.14 0.24 0.10
post-hoc | Gemini-2.5-Flash | 0.78 0.30 0.84 0.30 0.72 0.16 0.38 0.14 0.36 0.10
post-hoc | GPT-5-mini       | 0.16 0.38 0.10 0.30 0.12 0.14 0.12 0.20 0.06 0.10
post-hoc | Claude-Haiku-4.5 | 0.74 0.32 0.66 0.24 0.42 0.14 0.26 0.12 0.24 0.10
post-hoc | DeepSeek-Chat    | 0.80 0.12 0.54 0.08 0.44 0.06 0.26 0.06 0.26 0.08
"""
_TABLE_5 = """
base     | Gemini-2.5-Flash | 0.32 0.32 0.26 0.3 0.36 0.16 0.2 0.12 0.1 0.1
base     | GPT-5-mini       | 0.42 0.36 0.38 0.38 0.16 0.16 0.18 0.20 0.06 0.08
base     | Claude-Haiku-4.5 | 0.00 0.10 0.28 0.12 0.00 0.06 0.00 0.00 0.00 0.00
base     | DeepSeek-Chat    | 0.48 0.28 0.28 0.22 0.28 0.00 0.36 0.12 0.20 0.06
cot      | Gemini-2.5-Flash | 0.82 0.32 0.84 0.30 0.74 0.22 0.68 0.12 0.44 0.10
cot      | GPT-5-mini       | 0.34 0.32 0.24 0.28 0.12 0.16 0.12 0.14 0.06 0.10
cot      | Claude-Haiku-4.5 | 0.74 0.26 0.74 0.24 0.58 0.14 0.44 0.16 0.26 0.14
cot      | DeepSeek-Chat    | 0.68 0.30 0.44 0.24 0.28 0.14 0.24 0.12 0.24 0.10
post-hoc | Gemini-2.5-Flash | 0.82 0.30 0.78 0.32 0.62 0.16 0.56 0.14 0.36 0.08
post-hoc | GPT-5-mini       | 0.28 0.36 0.22 0.28 0.16 0.18 0.12 0.16 0.04 0.08
post-hoc | Claude-Haiku-4.5 | 0.78 0.34 0.68 0.28 0.42 0.18 0.40 0.12 0.30 0.10
post-hoc | DeepSeek-Chat    | 0.44 0.16 0.24 0.22 0.20 0.14 0.36 0.10 0.16 0.08
"""
_TABLE_6 = """
base     | Gemini-2.5-Flash | 0.24 0.30 0.14 0.26 0.36 0.20 0.20 0.14 0.10 0.14
base     | GPT-5-mini       | 0.40 0.38 0.28 0.24 0.28 0.14 0.16 0.16 0.08 0.10
base     | Claude-Haiku-4.5 | 0.00 0.08 0.28 0.10 0.00 0.06 0.00 0.00 0.00 0.02
base     | DeepSeek-Chat    | 0.32 0.16 0.32 0.12 0.32 0.00 0.16 0.04 0.00 0.00
cot      | Gemini-2.5-Flash | 0.80 0.34 0.78 0.32 0.80 0.16 0.50 0.12 0.40 0.12
cot      | GPT-5-mini       | 0.32 0.30 0.24 0.28 0.12 0.16 0.14 0.16 0.00 0.10
cot      | Claude-Haiku-4.5 | 0.82 0.32 0.78 0.24 0.52 0.16 0.40 0.16 0.30 0.10
cot      | DeepSeek-Chat    | 0.72 0.36 0.44 0.16 0.20 0.08 0.24 0.14 0.20 0.08
post-hoc | Gemini-2.5-Flash | 0.82 0.34 0.64 0.30 0.68 0.20 0.42 0.12 0.34 0.12
post-hoc | GPT-5-mini       | 0.30 0.34 0.26 0.30 0.20 0.14 0.14 0.16 0.02 0.12
post-hoc | Claude-Haiku-4.5 | 0.60 0.32 0.62 0.28 0.48 0.18 0.36 0.16 0.30 0.10
post-hoc | DeepSeek-Chat    | 0.48 0.28 0.36 0.08 0.24 0.12 0.24 0.16 0.20 0.04
"""
_TABLES_7_AND_1 = """
q0       | Gemini-2.5-Flash | 0.94 0.88 0.78 0.76 0.70
q0       | GPT-5-mini       | 1.00 0.94 0.92 0.82 0.70
q0       | Claude-Haiku-4.5 | 0.50 0.60 0.32 0.52 0.50
q0       | DeepSeek-Chat    | 0.50 0.52 0.68 0.50 0.48
q1       | Gemini-2.5-Flash | 1.00 0.90 0.80 0.78 0.62
q1       | GPT-5-mini       | 1.00 0.98 0.88 0.68 0.54
q1       | Claude-Haiku-4.5 | 0.46 0.52 0.44 0.52 0.58
q1       | DeepSeek-Chat    | 0.52 0.54 0.60 0.60 0.52
q2       | Gemini-2.5-Flash | 0.96 0.92 0.90 0.78 0.68
q2       | GPT-5-mini       | 1.00 1.00 0.94 0.68 0.44
q2       | Claude-Haiku-4.5 | 0.46 0.60 0.54 0.42 0.44
q2       | DeepSeek-Chat    | 0.56 0.44 0.48 0.58 0.48
q3       | Gemini-2.5-Flash | 0.98 0.98 0.92 0.84 0.74
q3       | GPT-5-mini       | 1.00 0.94 0.90 0.60 0.42
q3       | Claude-Haiku-4.5 | 0.50 0.60 0.32 0.52 0.50
q3       | DeepSeek-Chat    | 0.84 0.84 0.74 0.80 0.70
coverage | Gemini-2.5-Flash | 0.96 0.94 0.95 0.92 0.91
coverage | GPT-5-mini       | 0.98 0.98 0.97 0.93 0.94
coverage | Claude-Haiku-4.5 | 0.86 0.85 0.85 0.86 0.87
coverage | DeepSeek-Chat    | 0.86 0.86 0.86 0.81 0.82
ROUGE-L  | Gemini-2.5-Flash | 0.85 0.77 0.75 0.67 0.57
ROUGE-L  | GPT-5-mini       | 0.89 0.87 0.74 0.52 0.58
ROUGE-L  | Claude-Haiku-4.5 | 0.40 0.39 0.37 0.39 0.36
ROUGE-L  | DeepSeek-Chat    | 0.27 0.26 0.23 0.10 0.08
judge    | Gemini-2.5-Flash | 96.67 93.23 94.17 94.13 90.43
judge    | GPT-5-mini       | 93.47 92.19 90.23 85.00 82.48
judge    | Claude-Haiku-4.5 | 85.90 87.50 86.53 85.71 85.0
judge    | DeepSeek-Chat    | 87.40 87.04 86.84 88.33 87.62
"""
_TABLES_8_AND_2 = """
q0       | Gemini-2.5-Flash | 1.00 0.92 0.82 0.68 0.52
q0       | GPT-5-mini       | 1.00 0.96 0.44 0.16 0.04
q0       | Claude-Haiku-4.5 | 0.82 0.66 0.60 0.58 0.60
q0       | DeepSeek-Chat    | 0.80 0.78 0.78 0.80 0.72
q1       | Gemini-2.5-Flash | 0.98 0.88 0.84 0.68 0.50
q1       | GPT-5-mini       | 1.00 0.94 0.46 0.18 0.04
q1       | Claude-Haiku-4.5 | 0.84 0.64 0.70 0.54 0.62
q1       | DeepSeek-Chat    | 0.86 0.78 0.82 0.72 0.62
q2       | Gemini-2.5-Flash | 0.94 0.94 0.74 0.68 0.74
q2       | GPT-5-mini       | 0.96 0.92 0.42 0.16 0.04
q2       | Claude-Haiku-4.5 | 0.76 0.74 0.52 0.66 0.70
q2       | DeepSeek-Chat    | 0.84 0.76 0.70 0.66 0.76
coverage | Gemini-2.5-Flash | 0.93 0.92 0.95 0.95 0.95
coverage | GPT-5-mini       | 0.95 0.95 0.96 0.96 0.98
coverage | Claude-Haiku-4.5 | 0.94 0.96 0.94 0.95 0.95
coverage | DeepSeek-Chat    | 0.96 0.96 0.94 0.95 0.93
ROUGE-L  | Gemini-2.5-Flash | 0.42 0.39 0.52 0.51 0.56
ROUGE-L  | GPT-5-mini       | 0.59 0.60 0.82 0.94 0.99
ROUGE-L  | Claude-Haiku-4.5 | 0.55 0.62 0.54 0.55 0.59
ROUGE-L  | DeepSeek-Chat    | 0.59 0.60 0.56 0.55 0.50
judge    | Gemini-2.5-Flash | 9.49 16.25 17.86 14.32 12.36
judge    | GPT-5-mini       | 23.4 17.1 16.1 0.0 0.0
judge    | Claude-Haiku-4.5 | 8.16 7.0 10.0 4.6 13.0
judge    | DeepSeek-Chat    | 3.0 0.0 5.0 5.6 10.9
"""
_CREDIT = 'Published in "Do LLMs Build Spatial World Models?", on 50 mazes of each size.'
_SIZES, _FORMATS = range(5, 10), ("adjacency", "grid")
_DEFAULTS = {"format": "adjacency", "shots": 0, "percolation": 0.2, "endpoints": "corners"}
_METRICS = {"coverage": "semantic_coverage", "ROUGE-L": "rouge_l"}


def _paths(shots: int, method: str, run: Sequence[Record]) -> dict[str, Cells]:
    own = having(run, _DEFAULTS, strategy=method, shots=shots)
    parts = [having(own, _DEFAULTS, size=size, format=f) for size in _SIZES for f in _FORMATS]
    exact = [[bool(c["metrics"].get("exact_match")) for c in part] for part in parts]
    return {
        "": list(map(accuracy, parts)),
        "(exact match)": [fmean(part) if part else None for part in exact],
    }


def _probe(name: str, run: Sequence[Record]) -> dict[str, Cells]:
    asked = [case for case in run if case["calls"]]
    parts = (having(asked, {}, size=size) for size in _SIZES)
    return {"": [mean_metric(part, _METRICS.get(name, name)) for part in parts]}


PUBLISHED = [
    Published(
        f"accuracy with {shots} examples (Table {number})",
        [f"{size}x{size} {format}" for size in _SIZES for format in _FORMATS],
        printed,
        partial(_paths, shots),
        f"{_CREDIT} The paper accepts one stored path, as our exact match does, where our score "
        "accepts any shortest path. Our grid draws the walls between the cells, and the mazes and "
        "prompts are our own.",
        varied=["strategy", "size", "format", "shots"],
        usual=_DEFAULTS,
    )
    for shots, number, printed in [(0, 4, _TABLE_4), (3, 5, _TABLE_5), (5, 6, _TABLE_6)]
]
SEQUENTIAL, COMPOSITIONAL = (
    Published(
        f"accuracy by question, and reuse (Tables {numbers})",
        [f"{size}x{size}" for size in _SIZES],
        printed,
        _probe,
        f"{_CREDIT} The mazes, the prompts and the judge are our own, and we write a cell as (row, "
        "column) where the paper's prompt says (column, row).",
        varied=["size"],
        usual={**_DEFAULTS, "strategy": "base", "questions": "paper"},
    )
    for numbers, printed in [("7 and 1", _TABLES_7_AND_1), ("8 and 2", _TABLES_8_AND_2)]
)
