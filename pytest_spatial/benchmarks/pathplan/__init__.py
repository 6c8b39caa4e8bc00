"""Path planning with S2RCQL and its baselines. See docs/benchmarks/pathplan.md."""

from collections.abc import Callable, Sequence
from typing import Any

from pytest_spatial.benchmarks.pathplan import data, drawing, strategies, tables
from pytest_spatial.benchmarks.pathplan.grid import MAX_SIDE
from pytest_spatial.benchmarks.pathplan.learning import metrics
from pytest_spatial.benchmarks.pathplan.oracle import audit, first_error, oracle
from pytest_spatial.benchmarks.pathplan.problems import generate
from pytest_spatial.benchmarks.pathplan.replies import parse
from pytest_spatial.benchmarks.pathplan.strategies import right_reply
from pytest_spatial.benchmarks.shared.parsing import by_traits
from pytest_spatial.core.benchmark import Axis, Benchmark, Preset
from pytest_spatial.core.strategies import bundled

_SMALL: dict[str, Sequence[Any]] = {"size": [5]}
_BRIEF = {**_SMALL, "episodes": [2], "max_steps": [12]}
_PAPER_MAZES = {5: 30, 7: 20, 10: 10}
_PAPER_RUNS: list[tuple[list[str], dict[str, Sequence[Any]]]] = [
    (["s2rcql", "q-learning"], {}),
    (["naive", "cot", "tot", "react", "rememberer"], {"s2r": [False, True]}),
    (["s2rcql"], {"s2r": [False]}),
    (["s2rcql"], {"curriculum": ["hand", "none"]}),
]
_STRATEGIES: dict[str, Callable[..., Any]] = bundled(
    {
        "naive": strategies.naive,
        "cot": strategies.cot,
        "perceive": strategies.perceive,
        "tot": strategies.tot,
        "react": strategies.react,
        "rememberer": strategies.rememberer,
        "s2rcql": strategies.s2rcql,
        "q-learning": strategies.q_learning,
        "shortcut": strategies.shortcut,
    }
)

pathplan = Benchmark(
    "pathplan",
    generate,
    levels={"size": range(3, 11), "detour": [False, True]},
    strategies=_STRATEGIES,
    oracle=oracle,
    parse=by_traits(parse, _STRATEGIES, strategies.route_through),
    read=data.read,
    row=data.to_row,
    audit=audit,
    metrics={
        "extraction": metrics.extraction,
        "learning": metrics.learning,
        "first_error": first_error,
    },
    tables=tables.tables,
    draw=drawing.draw,
    right_reply=right_reply,
    presets={
        "demo": [
            Preset(["naive", "cot", "q-learning"], _SMALL, items=1),
            Preset(["naive"], {**_SMALL, "s2r": [True]}, items=1),
            Preset(["s2rcql"], _BRIEF, items=1, trials=1),
            Preset(["s2rcql"], {**_BRIEF, "s2r": [False]}, items=1, trials=1),
        ],
        "quick": [
            Preset(["naive", "cot", "q-learning"], _SMALL),
            Preset(["naive"], {**_SMALL, "s2r": [True]}),
        ],
        "frontier": Preset(["cot", "shortcut"], {"size": [20, 25, 30], "form": ["hard"]}, items=8),
        "paper": [
            Preset(names, {"size": [size], **options}, items=mazes // 5, trials=5)
            for size, mazes in _PAPER_MAZES.items()
            for names, options in _PAPER_RUNS
        ],
    },
    axis=Axis(
        "size",
        4,
        MAX_SIDE,
        settings={"form": "hard"},
        unit="cells a side",
        steps=lambda size: 3 + 0.16 * size**2,
    ),
)
