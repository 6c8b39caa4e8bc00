"""A robot's object search, after the SocraCoT case study. See docs/benchmarks/robot.md."""

from typing import get_args

from pytest_spatial.benchmarks.robot import data, drawing, problems, replies, strategies, tables
from pytest_spatial.benchmarks.robot.oracle import oracle
from pytest_spatial.benchmarks.robot.strategies import right_reply
from pytest_spatial.core.benchmark import Benchmark, Preset
from pytest_spatial.core.strategies import bundled

_TARGETS = ["bottle", "horse", "cat", "chair"]
_CONTROLLERS = ["direct", "cot", "socracot", "reference"]

robot = Benchmark(
    "robot",
    problems.generate,
    levels={"layout": get_args(problems.Layout)},
    strategies=bundled(
        {
            "direct": strategies.direct,
            "cot": strategies.cot,
            "socracot": strategies.socracot,
            "reference": strategies.reference,
            "shortcut": strategies.shortcut,
        }
    ),
    oracle=oracle,
    parse=replies.parse,
    read=data.read_errands,
    audit=data.audit,
    tables=tables.tables,
    draw=drawing.draw,
    right_reply=right_reply,
    roles=["critic"],
    presets={
        "demo": Preset(_CONTROLLERS, {"layout": ["blocked"]}, items=1, trials=2),
        "quick": Preset(_CONTROLLERS, {"layout": ["mixed"]}, items=5),
        "frontier": Preset(
            ["direct", "shortcut"],
            {"layout": ["mixed"], "form": ["hard"], "doors": [5, 8, 11]},
            items=3,
        ),
        # The paper makes five runs for each object.
        "paper": Preset(_CONTROLLERS, {"layout": ["mixed"], "target": _TARGETS}, items=1, trials=5),
    },
)
