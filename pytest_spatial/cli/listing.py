"""Name the benchmarks, or the strategies, levels, options and presets of one."""

import argparse
import inspect
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, Literal, get_args, get_origin

from pytest_spatial.core import selection
from pytest_spatial.core.benchmark import Benchmark, level_parameters
from pytest_spatial.core.parameters import Between
from pytest_spatial.core.strategies import Function, option_parameters, strategy_of
from pytest_spatial.core.text import count, printable, show
from pytest_spatial.engine.selection.catalogue import find_benchmark, installed
from pytest_spatial.results.text.layout import WIDTH


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("benchmark", nargs="?", help="a name, or module:name")


def run(options: argparse.Namespace) -> int:
    lines = _describe(find_benchmark(options.benchmark)) if options.benchmark else _overview()
    print(printable("\n".join(lines)))
    return 0


def _overview() -> Iterator[str]:
    for name in sorted(installed()):
        benchmark = find_benchmark(name)
        parts = {
            "strategies": benchmark.strategies,
            "levels": selection.level_names(benchmark),
            "presets": benchmark.presets,
        }
        yield from _section(name, {part: ", ".join(names) for part, names in parts.items()})
    yield "`pytest-spatial list BENCHMARK` gives the values, and `show BENCHMARK` a prompt."


def _describe(benchmark: Benchmark[Any, Any]) -> Iterator[str]:
    strategies, parameters = benchmark.strategies, level_parameters(benchmark)
    yield from _section(
        f"Strategies of {benchmark.name} (--spatial-strategy)",
        {name: _strategy(function) for name, function in strategies.items()},
    )
    yield from _section(
        "Levels (--spatial-set)",
        {
            name: _accepted(parameters.get(name), benchmark.levels.get(name, ()))
            for name in selection.level_names(benchmark)
        },
    )
    takers: dict[str, dict[str, list[str]]] = {}  # by option, then by what it accepts there
    for name, function in strategies.items():
        for option, parameter in option_parameters(function).items():
            takers.setdefault(option, {}).setdefault(_accepted(parameter), []).append(name)
    yield from _section(
        "Options (--spatial-set)",
        {
            option: "\n".join(f"{text}; for {', '.join(names)}" for text, names in kinds.items())
            for option, kinds in takers.items()
        },
    )
    presets = {name: _preset(benchmark, name) for name in benchmark.presets}
    yield from _section("Presets (--spatial-preset)", presets)
    others = {
        "--spatial-metric": ", ".join(benchmark.costly_metrics),
        "--spatial-role": ", ".join(benchmark.roles),
        "--spatial-horizon": (a := benchmark.axis) and f"turns {a.level} from {a.low} to {a.high}",
        "--spatial-axis": ", ".join(
            f"{a.level} ({a.low} to {a.high})" for a in benchmark.other_axes
        ),
    }
    yield from _section("Also", {option: text for option, text in others.items() if text})


def _strategy(function: Function) -> str:
    calls = strategy_of(function).calls
    cost = "calls vary" if callable(calls) else count(calls, "call") if calls else "no model"
    summary = inspect.getdoc(function) if inspect.isfunction(function) else ""
    return f"({cost}) " + " ".join((summary or "").partition("\n\n")[0].split())


def _accepted(parameter: inspect.Parameter | None, usual: Sequence[Any] = ()) -> str:
    kind: Any = parameter and parameter.annotation
    text = _values(usual)
    if get_origin(kind) is Literal:
        text = ", ".join(map(show, get_args(kind)))
    elif kind is bool:
        text = "true, false"
    elif get_origin(kind) is Annotated:
        bounds = (f"{n.low:g} to {n.high:g}" for n in get_args(kind) if isinstance(n, Between))
        text = next(bounds, text)
    if parameter and parameter.default is not parameter.empty:
        return f"{text} (default {show(parameter.default)})".strip()
    return text


def _preset(benchmark: Benchmark[Any, Any], name: str) -> str:
    chosen = selection.Selection(name)
    lines = [count(len(selection.cases(benchmark, chosen, ["model"])), "case") + " for one model"]
    for grid in selection.grids(benchmark, chosen):
        settings = " ".join(f"{key}={_values(values)}" for key, values in grid.settings.items())
        size = f"{count(grid.items, 'item')} x {count(grid.trials, 'trial')}"
        lines.append(f"{', '.join(grid.strategies)}: {settings} ({size})")
    return "\n".join(lines)


def _values(values: Sequence[Any]) -> str:
    """As --spatial-set takes them."""
    whole = len(values) > 2 and all(type(value) is int for value in values)
    if whole and list(values) == list(range(values[0], values[0] + len(values))):
        return f"{values[0]}..{values[-1]}"
    return ",".join(map(show, values))


def _section(title: str, rows: Mapping[str, str]) -> Iterator[str]:
    if not rows:
        return
    yield title
    margin = max(map(len, rows)) + 4
    for name, text in rows.items():
        room = max(WIDTH - margin, 40)
        lines = [
            line
            for part in text.split("\n")
            for line in textwrap.wrap(part, room, subsequent_indent="  ", break_on_hyphens=False)
        ]
        for at, line in enumerate(lines or ["none"]):
            yield ("" if at else f"  {name}").ljust(margin) + line
    yield ""
