"""StepGame, as corrected and studied by Li, Hogg and Cohn (AAAI 2024).

See docs/benchmarks/stepgame.md.
"""

from typing import get_args

from pytest_spatial.benchmarks.stepgame import data, drawing, metrics, strategies, tables
from pytest_spatial.benchmarks.stepgame.oracle import audit, oracle
from pytest_spatial.benchmarks.stepgame.problems import (
    MAX_K,
    MAX_PADDING,
    Noise,
    best_guess,
    generate,
)
from pytest_spatial.benchmarks.stepgame.replies import parse
from pytest_spatial.core.benchmark import Axis, Benchmark, Preset
from pytest_spatial.core.strategies import bundled

_PAPER_K = range(1, 11)
_PADDED = {"form": "hard", "k": 4}

stepgame = Benchmark(
    "stepgame",
    generate,
    levels={"k": _PAPER_K, "noise": get_args(Noise)},
    strategies=bundled(
        {
            "base": strategies.base,
            "cot": strategies.cot,
            "link-cot": strategies.link_cot,
            "tot": strategies.tot,
            "llm-asp": strategies.llm_asp,
            "map-asp": strategies.map_asp,
            "shortcut": strategies.shortcut,
        }
    ),
    oracle=oracle,
    parse=parse,
    read=data.read,
    row=data.to_row,
    audit=audit,
    metrics={"first_fault": metrics.first_fault, "extraction": metrics.extraction},
    tables=tables.tables,
    draw=drawing.draw,
    roles=["linker"],
    presets={
        "demo": Preset(["base", "cot", "map-asp"], {"k": [1, 3]}, items=3),
        "quick": Preset(["base", "cot", "map-asp"], {"k": [2, 5]}),
        "frontier": Preset(["cot", "shortcut"], {"k": [20, 100, 500], "form": ["hard"]}),
        # The paper tests 100 stories at each k, and 20 with the tree search.
        "paper": [
            Preset(["base", "llm-asp", "map-asp"], {"k": _PAPER_K, "query": ["any"]}, 25, 4),
            Preset(["cot"], {"k": _PAPER_K[1:], "query": ["any"]}, 25, 4),
            Preset(["tot"], {"k": _PAPER_K[2:], "query": ["any"]}, 5, 4),
            Preset(
                ["base"], {"k": _PAPER_K, "query": ["any"], "shots": ["5shot", "10shot"]}, 25, 4
            ),
        ],
    },
    axis=Axis("k", 1, MAX_K, chance=1 / 9, settings={"form": "hard"}, unit="hops"),
    other_axes=[Axis("padding", 10, MAX_PADDING, 1 / 9, _PADDED, "sentences", steps=lambda _: 4)],
    guess=best_guess,
)
