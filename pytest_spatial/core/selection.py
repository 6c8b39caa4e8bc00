"""From a preset and the user's choices to the list of cases."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pytest_spatial.core.benchmark import Benchmark, Preset, level_parameters
from pytest_spatial.core.case import NO_MODEL, Case
from pytest_spatial.core.errors import BadInput
from pytest_spatial.core.items import Item
from pytest_spatial.core.parameters import Parameters, parse_value
from pytest_spatial.core.strategies import is_bundled, option_parameters, strategy_of, uses_model
from pytest_spatial.core.text import show_settings
from pytest_spatial.core.values import digest

MAX_CASES = 2_000_000
MAX_RANGE, MAX_VALUES = 10_000, 100_000
_RANGE = re.compile(r"(-?\d{1,18}) ?\.\. ?(-?\d{1,18})")
Settings = Mapping[str, Any]


class NoSuchValue(BadInput):
    """A benchmark has the level or option `name`, but not a value that was chosen for it."""

    name = ""


@dataclass(frozen=True)
class Selection:
    """What the user chose. What is empty or None comes from the preset."""

    preset: str = "quick"
    strategies: Sequence[str] = ()
    settings: Mapping[str, Sequence[Any]] = field(default_factory=dict)  # a text is yet to be read
    metrics: Sequence[str] = ()
    items: int | None = None
    trials: int | None = None
    seed: str = "0"
    samples: int = 1  # each counts as a case against the limit


def parse_settings(entries: Iterable[str | tuple[str, list[Any]]]) -> dict[str, list[Any]]:
    """Reads `KEY=V1,V2` entries, or takes a key and its values. A repeated key adds values."""
    settings: dict[str, list[Any]] = {}
    for entry in entries:
        if isinstance(entry, str):
            name, _, text = entry.partition("=")
            values = [value.strip() for value in text.split(",") if value.strip()]
        else:
            name, values = entry
        if not name.strip() or not values:
            raise BadInput(f"{entry!r} must have the form KEY=V1,V2, such as k=1,2,3")
        settings.setdefault(name.strip(), []).extend(values)
    return settings


def check_names(selection: Selection, benchmarks: Sequence[Benchmark[Any, Any]]) -> None:
    """Each chosen name must mean something to at least one of the benchmarks."""
    strategies = [(name, s) for b in benchmarks for name, s in b.strategies.items()]
    require_known("strategy", selection.strategies, [name for name, _ in strategies])
    metrics = [name for b in benchmarks for name in (*b.costly_metrics, *b.metrics)]
    require_known("metric", selection.metrics, metrics)
    chosen = [s for name, s in strategies if name in (selection.strategies or [name])]
    names = [name for b in benchmarks for name in level_names(b)]
    names += [name for strategy in chosen for name in option_parameters(strategy)]
    others = [n for n in selection.settings if not any(strategy_of(s).takes_too(n) for s in chosen)]
    require_known("level or option", others, names)


def require_known(kind: str, names: Iterable[str], known: Sequence[str]) -> None:
    for name in names:
        if name not in known:
            choices = ", ".join(dict.fromkeys(known)) or "none"
            raise BadInput(f"unknown {kind} {name!r}; known here: {choices}")


def level_names(benchmark: Benchmark[Any, Any]) -> list[str]:
    return list(dict.fromkeys([*benchmark.levels, *level_parameters(benchmark)]))


def grids(benchmark: Benchmark[Any, Any], selection: Selection) -> list[Preset]:
    """The preset's grids, with the user's strategies and sizes in place of its own."""
    preset = benchmark.presets.get(selection.preset, Preset(settings=benchmark.levels))
    given = [preset] if isinstance(preset, Preset) else list(preset)
    listed = [list(grid.strategies or benchmark.strategies) for grid in given]
    anywhere = {name for names in listed for name in names}
    wanted = [name for name in selection.strategies or anywhere if name in benchmark.strategies]
    if not wanted and not selection.strategies:  # a copy with strategies of the user's own
        wanted = list(benchmark.strategies)
    elif not selection.strategies:
        wanted += _added(benchmark)
    for name in (name for name in wanted if name not in anywhere):
        if strategy_of(benchmark.strategies[name]).traits.get("own_defaults"):
            # The preset's options were chosen for other strategies, so it takes only the levels.
            kept = {k: v for k, v in given[0].settings.items() if k in level_names(benchmark)}
            given.append(replace(given[0], settings=kept))
            listed.append([name])
        else:
            listed[0].append(name)
    return [
        replace(
            grid,
            strategies=[name for name in names if name in wanted],
            items=selection.items or grid.items,
            trials=selection.trials or grid.trials,
        )
        for grid, names in zip(given, listed, strict=True)
    ]


def own_strategies(benchmark: Benchmark[Any, Any]) -> list[str]:
    return [name for name, each in benchmark.strategies.items() if not is_bundled(name, each)]


def _added(benchmark: Benchmark[Any, Any]) -> list[str]:
    """A user's strategies beside bundled ones, which the bundled presets cannot know of."""
    own = own_strategies(benchmark)
    presets = [[p] if isinstance(p, Preset) else p for p in benchmark.presets.values()]
    named = {name for preset in presets for grid in preset for name in grid.strategies}
    return [name for name in own if name not in named and len(own) < len(benchmark.strategies)]


def levels(benchmark: Benchmark[Any, Any], grid: Preset, selection: Selection) -> list[Settings]:
    parameters = level_parameters(benchmark)
    values = _values(benchmark, level_names(benchmark), parameters, grid, selection)
    for name, parameter in parameters.items():
        if parameter.default is parameter.empty and name not in values:
            if name not in benchmark.levels:
                raise BadInput(f"{benchmark.name}: the generator needs a value for {name!r}")
            values[name] = benchmark.levels[name]
    return _combinations(values)


def file_levels(
    benchmark: Benchmark[Any, Any], selection: Selection
) -> Mapping[str, Sequence[Any]]:
    """The levels that the user set, which pick rows when problems come from a file."""
    return _values(
        benchmark, level_names(benchmark), level_parameters(benchmark), Preset(), selection
    )


def cases(
    benchmark: Benchmark[Any, Any],
    selection: Selection,
    models: Sequence[str],
    items: Sequence[Item[Any]] | None = None,
) -> list[Case]:
    """Every chosen case, from `items` if given and else from the generator."""
    found: dict[str, Case] = {}  # grids may overlap
    for grid in grids(benchmark, selection):
        if not grid.strategies:
            continue
        rows = [
            (model, strategy, options)
            for strategy in grid.strategies
            for model in (models if uses_model(benchmark.strategies[strategy]) else [NO_MODEL])
            for options in _options(benchmark, strategy, grid, selection)
        ]
        chosen = levels(benchmark, grid, selection) if items is None else []
        problems = len(chosen) * grid.trials * grid.items if items is None else len(items)
        if (len(found) + len(rows) * problems) * selection.samples > MAX_CASES:
            raise BadInput(f"{benchmark.name}: a run holds at most {MAX_CASES:,} cases and samples")
        if items is None:
            places: list[tuple[Settings, int, int, Item[Any] | None, int]] = [
                (level, trial, index, None, 0)
                for level in chosen
                for trial in range(grid.trials)
                for index in range(grid.items)
            ]
        else:
            places = list(_deal(items, grid.trials))
        for (model, strategy, options), (level, trial, index, item, copy) in itertools.product(
            rows, places
        ):
            case = Case(
                benchmark, model, strategy, options, level, trial, index, selection.seed, item, copy
            )
            found.setdefault(f"{model} {strategy} {options} {level} {trial} {index}", case)
    return list(found.values())


def _deal(
    items: Sequence[Item[Any]], trials: int
) -> Iterator[tuple[Settings, int, int, Item[Any] | None, int]]:
    dealt: Counter[str] = Counter()
    copies: Counter[str] = Counter()
    for item in items:
        level, problem = show_settings(item.level), digest(item.problem)
        index, trial = divmod(dealt[level], trials)
        yield item.level, trial, index, item, copies[problem]
        dealt[level] += 1
        copies[problem] += 1


def _options(
    benchmark: Benchmark[Any, Any], strategy: str, grid: Preset, selection: Selection
) -> list[Settings]:
    function = benchmark.strategies[strategy]
    parameters = option_parameters(function)
    others = [n for n in (*grid.settings, *selection.settings) if n not in level_names(benchmark)]
    names = [*parameters, *filter(strategy_of(function).takes_too, others)]
    return _combinations(_values(benchmark, names, parameters, grid, selection))


def _values(
    benchmark: Benchmark[Any, Any],
    names: Sequence[str],
    parameters: Parameters,
    grid: Preset,
    selection: Selection,
) -> dict[str, Sequence[Any]]:
    values = {name: grid.settings[name] for name in names if name in grid.settings}
    for name in names:
        if name in selection.settings:
            known = benchmark.levels.get(name, [None])
            try:
                spelt = (_spelt_out(name, given, known) for given in selection.settings[name])
                values[name] = [
                    parse_value(name, v, parameters.get(name), known[0])
                    if isinstance(v, str)
                    else v
                    for v in at_most(name, itertools.chain.from_iterable(spelt))
                ]
            except BadInput as error:
                lack = NoSuchValue(f"{benchmark.name}: {error}")
                lack.name = name
                raise lack from None
    return values


def at_most(name: str, values: Iterable[Any]) -> list[Any]:
    """Refuses a huge range or an endless iterator before it fills the memory."""
    if len(listed := list(itertools.islice(values, MAX_VALUES + 1))) > MAX_VALUES:
        raise BadInput(f"{name} takes at most {MAX_VALUES:,} values")
    return listed


def _spelt_out(name: str, value: Any, known: Sequence[Any]) -> Iterable[Any]:
    """`1..10` stands for the whole numbers from 1 to 10, unless it is itself a level's value."""
    ends = _RANGE.fullmatch(value) if isinstance(value, str) and value not in known else None
    if not ends:
        return [value]
    low, high = map(int, ends.groups())
    if not 0 <= high - low < MAX_RANGE:
        raise BadInput(f"{name}={value} must run upwards, over at most {MAX_RANGE:,} values")
    return map(str, range(low, high + 1))


def _combinations(values: Mapping[str, Sequence[Any]]) -> list[Settings]:
    names = sorted(values)
    if math.prod(map(len, values.values())) > MAX_CASES:
        raise BadInput(f"the values of {', '.join(names)} make over {MAX_CASES:,} combinations")
    rows = itertools.product(*(values[name] for name in names))
    return list({repr(row): dict(zip(names, row, strict=True)) for row in rows}.values())
