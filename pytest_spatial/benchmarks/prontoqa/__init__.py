"""PrOntoQA, with the prover strategies of McGinness and Baumgartner.

See docs/benchmarks/prontoqa.md.
"""

from typing import get_args

from pytest_spatial.benchmarks.prontoqa import data, tables
from pytest_spatial.benchmarks.prontoqa.ontologies import REAL_DEPTH
from pytest_spatial.benchmarks.prontoqa.oracle import audit, oracle
from pytest_spatial.benchmarks.prontoqa.problems import (
    MAX_HOPS,
    MAX_PADDING,
    Distractors,
    Ontology,
    generate,
)
from pytest_spatial.benchmarks.prontoqa.proof import drawing, metrics
from pytest_spatial.benchmarks.prontoqa.replies import parse
from pytest_spatial.benchmarks.prontoqa.strategies import METHODS, right_reply, shortcut, strategy
from pytest_spatial.benchmarks.shared.parsing import by_traits
from pytest_spatial.core.benchmark import Axis, Benchmark, Preset
from pytest_spatial.core.strategies import bundled

_STRATEGIES = bundled({method: strategy(method) for method in METHODS} | {"shortcut": shortcut})
_PAPER = [method for method in METHODS if method != "magic-asp"]
_PADDED = {"form": "hard", "hops": 3}

prontoqa = Benchmark(
    "prontoqa",
    generate,
    levels={
        "hops": range(1, REAL_DEPTH + 1),
        "ontology": get_args(Ontology),
        "distractors": get_args(Distractors),
    },
    strategies=_STRATEGIES,
    oracle=oracle,
    parse=by_traits(parse, _STRATEGIES),
    read=data.read,
    row=data.to_row,
    audit=audit,
    metrics={"reasoning": metrics.reasoning, "first_error": metrics.first_error},
    costly_metrics={"coref": metrics.coref},
    tables=tables.tables,
    draw=drawing.draw,
    right_reply=right_reply,
    presets={
        "demo": [
            Preset(_PAPER, {"hops": [1, 2]}, items=1),
            Preset(["magic-asp"], {"hops": [2]}, items=1),
        ],
        "quick": Preset(["normal", "bottom-up"], {"hops": [2, 5]}),
        "frontier": Preset(["cot", "shortcut"], {"hops": [10, 40, 160], "form": ["hard"]}),
        # The paper has 100 problems at each depth. These are 102, as 3 trials of all depths.
        "paper": Preset(_PAPER, {"hops": [1, 2, 3], "distractors": ["paper"]}, items=34),
    },
    axis=Axis("hops", 1, MAX_HOPS, chance=1 / 2, settings={"form": "hard"}, unit="hops"),
    other_axes=[Axis("padding", 10, MAX_PADDING, 1 / 2, _PADDED, "sentences", steps=lambda _: 3)],
    guess=lambda: 1 / 2,
)
