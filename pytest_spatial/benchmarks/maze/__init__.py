"""Grid mazes: navigation, and two probes of a model's map of them. See docs/benchmarks/maze.md."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from pytest_spatial.benchmarks.maze import (
    data,
    drawing,
    oracle,
    perception,
    problems,
    replies,
    strategies,
    tables,
)
from pytest_spatial.benchmarks.maze.formats import MAX_SIZE
from pytest_spatial.benchmarks.maze.probes import oracle as probe_oracle
from pytest_spatial.benchmarks.maze.probes import questions, reuse
from pytest_spatial.benchmarks.maze.strategies import right_reply
from pytest_spatial.benchmarks.shared.parsing import by_traits
from pytest_spatial.core.benchmark import Axis, Benchmark, Preset
from pytest_spatial.core.items import Item
from pytest_spatial.core.strategies import bundled

_SIZES = range(3, 10)
_PAPER_SIZES = range(5, 10)
_FORMATS = ("adjacency", "grid")
_FRONTIER = Preset(["cot", "shortcut"], {"size": [14, 20, 30], "form": ["hard"]}, items=8)
_PROBES_FRONTIER = replace(_FRONTIER, settings={"size": [20, 25, 30], "form": ["hard"]})
_AXIS = Axis("size", 4, MAX_SIZE, settings={"form": "hard"}, unit="cells a side")
_STRATEGIES = bundled(
    {
        "base": strategies.base,
        "cot": strategies.cot,
        "post-hoc": strategies.post_hoc,
        "perceive": strategies.perceive,
        "bfs": strategies.bfs,
        "shortcut": strategies.shortcut,
    }
)
_PROBE_STRATEGIES = bundled(
    {
        "base": strategies.probe_base,
        "cot": strategies.probe_cot,
        "perceive": strategies.probe_perceive,
        "bfs": strategies.probe_bfs,
        "shortcut": strategies.probe_shortcut,
    }
)
_SPELLINGS = dict.fromkeys(["post_hoc", "posthoc"], strategies.post_hoc)  # in files of replies

maze = Benchmark(
    "maze",
    problems.generate,
    levels={"size": _SIZES, "percolation": (0.2, 0.0), "endpoints": ("corners", "random")},
    strategies=_STRATEGIES,
    oracle=oracle.oracle,
    parse=by_traits(replies.parse, _STRATEGIES | _SPELLINGS, perception.path_through),
    read=data.read,
    row=data.to_row,
    audit=oracle.audit,
    metrics={"perception": perception.perception, "first_error": oracle.first_error},
    tables=tables.tables,
    draw=drawing.draw,
    right_reply=right_reply,
    presets={
        "demo": Preset(["base", "bfs"], {"size": [3], "format": _FORMATS, "shots": [3]}, items=3),
        "quick": Preset(["cot", "bfs"], {"size": [5], "format": _FORMATS}),
        "frontier": _FRONTIER,
        # The paper tests 50 mazes at each size.
        "paper": Preset(
            ["base", "cot", "post-hoc", "bfs"],
            {"size": _PAPER_SIZES, "format": _FORMATS, "shots": [0, 3, 5]},
            10,
            5,
        ),
    },
    axis=replace(_AXIS, steps=lambda size: 1 + 0.26 * size**2),
)


def _guess(questions: str = "balanced", form: str = "standard") -> float | None:
    """The hard form's is the chance of its axis."""
    return 1 / 2 if (questions, form) == ("balanced", "standard") else None


def _probe(
    name: str,
    generate: Callable[..., questions.Probe],
    read: Callable[[Path], Iterable[Item[questions.Probe]]],
    axis: Axis,
) -> Benchmark[questions.Probe, probe_oracle.Verdicts]:
    return Benchmark(
        name,
        generate,
        levels={"size": _SIZES, "percolation": (0.2, 0.0)},
        strategies=_PROBE_STRATEGIES,
        oracle=probe_oracle.oracle,
        parse=by_traits(replies.parse_probe, _PROBE_STRATEGIES, perception.verdicts_on),
        read=read,
        row=data.probe_row,
        audit=probe_oracle.audit,
        metrics={
            "rouge_l": reuse.rouge,
            "cut_off": reuse.cut_off,
            "perception": perception.perception,
        },
        costly_metrics={"semantic_coverage": reuse.semantic_coverage, "judge": reuse.judge},
        tables=tables.probe_tables,
        draw=drawing.draw_probe,
        right_reply=right_reply,
        roles=["judge"],
        guess=_guess,
        presets={
            "demo": Preset(["base", "bfs"], {"size": [4]}, items=2),
            "quick": Preset(["base", "bfs"], {"size": [5]}),
            "frontier": _PROBES_FRONTIER,
            "paper": Preset(["base", "bfs"], {"size": _PAPER_SIZES, "questions": ["paper"]}, 10, 5),
        },
        axis=axis,
    )


# The steps are those of every distance that the questions need: six here, and four below.
maze_sequential = _probe(
    "maze-sequential",
    questions.generate_sequential,
    data.read_sequential,
    replace(_AXIS, chance=1 / 8, steps=lambda size: 9 * size),  # the fourth question is a repeat
)
# The questions share distances, so the last answer gives the other two about half the time.
maze_compositional = _probe(
    "maze-compositional",
    questions.generate_compositional,
    data.read_compositional,
    replace(_AXIS, chance=1 / 4, steps=lambda size: 6 * size),
)
