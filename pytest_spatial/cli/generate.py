"""Write generated problems as JSON Lines."""

import argparse
import json
from collections.abc import Iterator
from dataclasses import is_dataclass, replace
from pathlib import Path
from typing import Any

from pytest_spatial.cli.show import NO_PICTURE, write_picture
from pytest_spatial.core import selection
from pytest_spatial.core.benchmark import Benchmark
from pytest_spatial.core.case import NO_MODEL, Case
from pytest_spatial.core.conversation.images import Image
from pytest_spatial.core.conversation.llm import images_in
from pytest_spatial.core.errors import BadInput
from pytest_spatial.core.strategies import option_parameters
from pytest_spatial.core.system.files import check_writable, write_output
from pytest_spatial.core.text import show_settings
from pytest_spatial.data.problems import to_row
from pytest_spatial.engine.case.preview import check_preset, first_prompt, problem_of
from pytest_spatial.engine.selection.catalogue import find_benchmark
from pytest_spatial.engine.training.rows import (
    shows_pictures,
    single_prompt_cases,
    size_and_level,
    task,
)
from pytest_spatial.engine.training.stored import TRAINING


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("benchmark", help="a name, or module:name")
    add("--preset", type=str.lower, metavar="NAME", help="take its levels (default quick)")
    add("--set", action="append", default=[], metavar="KEY=V1,V2", help="values of a level")
    add("--strategy", metavar="S", help="add its prompt, and the columns that `reward` takes")
    add(
        "--split",
        choices=["test", "train"],
        help="a run's problems, or ones from seeds that no run uses (the default with --strategy)",
    )
    add("--items", type=int, default=10, help="problems per level (default 10)")
    add("--seed", default="0", help="default 0")
    add("--images", type=Path, metavar="DIR", help="write each row's pictures there")
    add("--to", type=Path, metavar="OUT", help="write the rows to this file, as UTF-8")


def run(options: argparse.Namespace) -> int:
    if options.to:
        check_writable(path := options.to.expanduser())
        write_output(path, (f"{line}\n" for line in _lines(options)))
    else:
        for line in _lines(options):
            print(line)
    return 0


def _lines(options: argparse.Namespace) -> Iterator[str]:
    benchmark = find_benchmark(options.benchmark)
    if options.items < 1:
        raise BadInput(f"--items must be above 0, not {options.items}")
    settings = selection.parse_settings(options.set)
    chosen = selection.Selection(options.preset or "quick", settings=settings, seed=options.seed)
    if options.strategy:
        firsts = single_prompt_cases(benchmark, replace(chosen, strategies=[options.strategy]))
    else:
        firsts = _first_problems(benchmark, chosen, every_grid=bool(options.preset))
    trains = options.split == "train" if options.split else bool(options.strategy)
    name = options.benchmark if ":" in options.benchmark else benchmark.name
    parts = bool(options.strategy) and shows_pictures(firsts)
    for first in firsts:
        for index in range(options.items):
            case = replace(first, trial=TRAINING if trains else 0, index=index)
            problem = problem_of(case)
            row = to_row(benchmark, problem)
            own = {field: row[field] for field in ("size", "level") if field in row}
            if options.strategy:
                row |= task(name, case, problem, parts) | own
            elif _has_room(benchmark, problem):
                row |= size_and_level(case) | own
            if options.images:
                row["images"] = [write_picture(i, options.images) for i in _pictures(case, problem)]
            yield json.dumps(row, default=lambda picture: Image.from_pixels(picture).base64)


def _has_room(benchmark: Benchmark[Any, Any], problem: Any) -> bool:
    """A user's reader may take no further field, and a dict would take it for one of its own."""
    if benchmark.read:
        return getattr(benchmark.read, "__module__", "").startswith("pytest_spatial.")
    return is_dataclass(problem)


def _pictures(case: Case, problem: Any) -> list[Image]:
    """Those of the strategy's prompt. Without a strategy, the problem's own."""
    if case.strategy:
        if images := images_in(first_prompt(case, problem)):
            return images
        raise BadInput(NO_PICTURE)
    for name, strategy in case.benchmark.strategies.items():
        if "format" in option_parameters(strategy):
            posed = replace(case, strategy=name, options={"format": "image"})
            if images := images_in(first_prompt(posed, problem)):
                return images[-1:]  # any others are of examples
    raise BadInput(f"--images: {case.benchmark.name} has no strategy with format=image")


def _first_problems(
    benchmark: Benchmark[Any, Any], chosen: selection.Selection, every_grid: bool
) -> list[Case]:
    check_preset(benchmark, chosen.preset)
    selection.require_known("level", chosen.settings, selection.level_names(benchmark))
    levels = {
        show_settings(level): level
        for grid in selection.grids(benchmark, chosen)[: None if every_grid else 1]
        for level in selection.levels(benchmark, grid, chosen)
    }
    return [Case(benchmark, NO_MODEL, "", {}, lv, 0, 0, chosen.seed) for lv in levels.values()]
