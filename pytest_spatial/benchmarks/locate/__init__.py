"""Locating an object by debate: EVINCE-LoC, SocraCoT's Algorithm 1.

See docs/benchmarks/robot.md.
"""

from typing import get_args

from pytest_spatial.benchmarks.locate import (
    data,
    drawing,
    oracle,
    problems,
    replies,
    strategies,
    tables,
)
from pytest_spatial.core.benchmark import Axis, Benchmark, Preset
from pytest_spatial.core.strategies import bundled

_TARGETS = ["bottle", "horse", "cat", "chair"]
_LOCATORS = ["single", "evince", "geometric"]

locate = Benchmark(
    "locate",
    problems.generate,
    levels={"noise": get_args(problems.Noise)},
    strategies=bundled(
        {
            "single": strategies.single,
            "evince": strategies.evince,
            "geometric": strategies.geometric,
            "shortcut": strategies.shortcut,
        }
    ),
    oracle=oracle.oracle,
    parse=replies.parse,
    read=data.read_surveys,
    row=data.survey_row,
    audit=oracle.audit,
    metrics={"debate": strategies.debate_metrics},
    tables=tables.tables,
    draw=drawing.draw,
    roles=["rival", "judge"],
    presets={
        "demo": Preset(
            _LOCATORS, {"noise": ["low"], "sightings": [3], "rounds": [1]}, items=1, trials=2
        ),
        "quick": Preset(["single", "geometric"], {"noise": ["medium"]}, items=5),
        "frontier": Preset(
            ["single", "shortcut"],
            {"noise": ["medium"], "form": ["hard"], "legs": [20, 100, 500]},
            items=5,
        ),
        # The paper never ran this, so the sizes are those of its robot runs.
        "paper": Preset(_LOCATORS, {"noise": ["medium"], "target": _TARGETS}, items=1, trials=5),
    },
    axis=Axis(
        "legs",
        1,
        problems.MAX_LEGS,
        chance=0.21,  # what `shortcut` scores, at any size
        settings={"form": "hard", "noise": "medium"},
        unit="legs",
        steps=lambda legs: legs + 12,  # two legs lead to each of six further sightings
    ),
)
