"""The figures of Li, Hogg and Cohn (AAAI 2024), to set beside a run's."""

from collections.abc import Sequence

from pytest_spatial.benchmarks.shared.published import Cells, Published, having
from pytest_spatial.benchmarks.shared.tabulate import accuracy
from pytest_spatial.core.benchmark import Record

_K = range(1, 11)
_TABLE_4 = """
base    | Turbo         | 62 43 30 35 29 25 29 31 16 20
base    | Davinci       | 77 42 21 26 25 30 23 23 22 22
base    | GPT-4         | 100 70 55 45 40 25 40 35 35 25
cot     | Turbo         | - 34 40 36 28 28 26 31 25 24
cot     | Davinci       | - 48 53 46 46 48 40 45 41 32
cot     | GPT-4         | - 80 75 95 85 85 90 80 60 65
tot     | Turbo         | - - 35 35 25 45 15 40 40 35
tot     | Davinci       | - - 65 50 45 60 50 50 55 50
tot     | GPT-4         | - - 85 85 90 90 85 90 100 95
llm-asp | Curie         | 46 43 42 59 67 67 57 56 58 61
llm-asp | Davinci       | 100 100 99 100 100 99 100 100 100 100
map-asp | the templates | 100 100 100 100 100 100 100 100 100 100
"""


def _by_k(method: str, run: Sequence[Record]) -> dict[str, Cells]:
    return {"": [accuracy(having(run, {}, strategy=method, k=k)) for k in _K]}


PUBLISHED = [
    Published(
        "accuracy by k (Table 4)",
        [f"k={k}" for k in _K],
        _TABLE_4,
        _by_k,
        "Published by Li, Hogg and Cohn (2024), on 100 corrected StepGame stories for each k, or "
        "20 for GPT-4 and for tot, whose chain GPT-4 always linked. Ours are fresh stories in "
        "other sentences and prompts, which also say that each step is one unit long.",
        varied=["strategy", "k"],
        usual={"query": "any", "noise": "none", "form": "standard", "shots": "5shot-separate"},
        scale=100,
    )
]
