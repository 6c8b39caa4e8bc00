"""A hidden building to explore, and a shortest route to give. See docs/benchmarks/explore.md."""

from pytest_spatial import Axis, Benchmark, Preset
from pytest_spatial.benchmarks.explore import drawing, oracle, problems, strategies
from pytest_spatial.benchmarks.explore.building import MAX_ROOMS, MIN_ROOMS

_STRATEGIES = ("tools", "text", "passive", "reference", "shortcut")
_SIZES = {"rooms": [40, 80, 160]}

explore = Benchmark(
    "explore",
    problems.generate,
    levels={"rooms": (6, 12, 25, 50)},
    strategies={name: getattr(strategies, name) for name in _STRATEGIES},
    oracle=oracle.oracle,
    parse=strategies.parse,
    audit=oracle.audit,
    metrics={"search": oracle.search},
    tables=oracle.tables,
    draw=drawing.draw,
    right_reply=lambda problem: f"Answer: {', '.join(problem.route_among(problem.doors))}",
    presets={
        "demo": Preset(["tools", "reference"], {"rooms": [MIN_ROOMS], "turns": [3]}, 1, 1),
        "quick": Preset(["passive", "tools", "reference"], {"rooms": [8]}, items=2),
        # One episode at each size may take nearly all of the 600 calls that this preset has.
        "frontier": [Preset(["tools"], _SIZES, 1, 1), Preset(["passive", "shortcut"], _SIZES, 2)],
        "paper": Preset(["passive", "tools", "reference", "shortcut"], {"rooms": [12, 25, 50]}, 5),
    },
    axis=Axis("rooms", MIN_ROOMS, MAX_ROOMS, unit="rooms", steps=lambda n: 1.5 * n),
)
