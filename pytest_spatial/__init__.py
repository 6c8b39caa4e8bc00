"""Measure how well language models reason about space and logic, with pytest."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pytest_spatial.benchmarks.dice import dice as dice
    from pytest_spatial.benchmarks.explore import explore as explore
    from pytest_spatial.benchmarks.locate import locate as locate
    from pytest_spatial.benchmarks.maze import maze as maze
    from pytest_spatial.benchmarks.maze import maze_compositional as maze_compositional
    from pytest_spatial.benchmarks.maze import maze_sequential as maze_sequential
    from pytest_spatial.benchmarks.pathplan import pathplan as pathplan
    from pytest_spatial.benchmarks.prontoqa import prontoqa as prontoqa
    from pytest_spatial.benchmarks.robot import robot as robot
    from pytest_spatial.benchmarks.stepgame import stepgame as stepgame
    from pytest_spatial.benchmarks.topology import topology as topology
    from pytest_spatial.core.benchmark import Axis as Axis
    from pytest_spatial.core.benchmark import Benchmark as Benchmark
    from pytest_spatial.core.benchmark import Preset as Preset
    from pytest_spatial.core.benchmark import Score as Score
    from pytest_spatial.core.conversation.images import Image as Image
    from pytest_spatial.core.conversation.llm import LLM as LLM
    from pytest_spatial.core.conversation.llm import Message as Message
    from pytest_spatial.core.conversation.llm import Reply as Reply
    from pytest_spatial.core.conversation.llm import ToolCall as ToolCall
    from pytest_spatial.core.conversation.llm import together as together
    from pytest_spatial.core.conversation.tools import act as act
    from pytest_spatial.core.errors import NoAnswer as NoAnswer
    from pytest_spatial.core.figures import Picture as Picture
    from pytest_spatial.core.figures import Shape as Shape
    from pytest_spatial.core.figures import Table as Table
    from pytest_spatial.core.items import Finding as Finding
    from pytest_spatial.core.items import Item as Item
    from pytest_spatial.core.parameters import Between as Between
    from pytest_spatial.core.strategies import calls as calls
    from pytest_spatial.core.strategies import traits as traits
    from pytest_spatial.data.rows import read_rows as read_rows
    from pytest_spatial.engine.drivers.shrinking import problems as problems
    from pytest_spatial.engine.evaluate import evaluate as evaluate
    from pytest_spatial.engine.evaluation import load as load
    from pytest_spatial.engine.training.curriculum import Curriculum as Curriculum
    from pytest_spatial.engine.training.rewards import reward as reward
    from pytest_spatial.engine.training.rows import tasks as tasks
    from pytest_spatial.reading.choices import read_choice as read_choice
    from pytest_spatial.reading.grid_paths import read_path as read_path

# pytest imports this package in every project where it is installed, so names load on first use.
_HOMES = {
    "Axis": "core.benchmark",
    "Benchmark": "core.benchmark",
    "Between": "core.parameters",
    "Curriculum": "engine.training.curriculum",
    "Finding": "core.items",
    "Image": "core.conversation.images",
    "Item": "core.items",
    "LLM": "core.conversation.llm",
    "Message": "core.conversation.llm",
    "NoAnswer": "core.errors",
    "Picture": "core.figures",
    "Preset": "core.benchmark",
    "Reply": "core.conversation.llm",
    "Score": "core.benchmark",
    "Shape": "core.figures",
    "Table": "core.figures",
    "ToolCall": "core.conversation.llm",
    "act": "core.conversation.tools",
    "calls": "core.strategies",
    "dice": "benchmarks.dice",
    "evaluate": "engine.evaluate",
    "explore": "benchmarks.explore",
    "load": "engine.evaluation",
    "locate": "benchmarks.locate",
    "maze": "benchmarks.maze",
    "maze_compositional": "benchmarks.maze",
    "maze_sequential": "benchmarks.maze",
    "pathplan": "benchmarks.pathplan",
    "problems": "engine.drivers.shrinking",
    "prontoqa": "benchmarks.prontoqa",
    "read_choice": "reading.choices",
    "read_path": "reading.grid_paths",
    "read_rows": "data.rows",
    "reward": "engine.training.rewards",
    "robot": "benchmarks.robot",
    "stepgame": "benchmarks.stepgame",
    "tasks": "engine.training.rows",
    "together": "core.conversation.llm",
    "topology": "benchmarks.topology",
    "traits": "core.strategies",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
