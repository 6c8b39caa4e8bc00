"""Cases that no preset lists: where a search starts, an earlier search's own, and samples."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from pytest_spatial.core import selection
from pytest_spatial.core.benchmark import Axis, Benchmark, Preset
from pytest_spatial.core.case import Case
from pytest_spatial.core.errors import BadInput
from pytest_spatial.core.strategies import uses_model
from pytest_spatial.engine.settings.checked import Settings
from pytest_spatial.results.stats.horizons import searches_for


def along(benchmark: Benchmark[Any, Any], level: str | None) -> Benchmark[Any, Any]:
    """With the axis that turns `level`, or with none if it has no such axis."""
    if not level:
        return benchmark
    axes = filter(None, (benchmark.axis, *benchmark.other_axes))
    return replace(benchmark, axis=next((a for a in axes if a.level == level), None))


def search_starts(
    benchmark: Benchmark[Any, Any], chosen: selection.Selection, models: Sequence[str]
) -> list[Case]:
    """A case at the axis's start for each model and strategy. To set its level narrows the axis."""
    axis = benchmark.axis
    assert axis
    selection.require_known("level", [axis.level], selection.level_names(benchmark))
    if sizes := selection.file_levels(benchmark, chosen).get(axis.level):
        if not 1 <= min(sizes) < max(sizes):
            raise BadInput(f"the horizon turns {axis.level}; to limit it, give its two ends")
        axis = replace(axis, low=min(sizes), high=max(sizes))
    frontier = selection.grids(benchmark, selection.Selection("frontier"))[0].strategies
    strategies = [name for name in frontier if uses_model(benchmark.strategies[name])]
    values = {name: [value] for name, value in {**axis.settings, axis.level: axis.low}.items()}
    preset = Preset(strategies[:1] if "frontier" in benchmark.presets else strategies, values, 1, 1)
    settings = {name: v for name, v in chosen.settings.items() if name != axis.level}
    chosen = replace(chosen, preset="frontier", settings=settings, items=1, trials=1)
    turned = replace(benchmark, axis=axis, presets={**benchmark.presets, "frontier": preset})
    return [_within_limits(case, axis) for case in selection.cases(turned, chosen, models)]


def _within_limits(start: Case, axis: Axis) -> Case:
    """A strategy may take less than the whole axis, as one that draws the problem does."""
    limit = start.limits.get(axis.level)
    if not limit or not axis.low < limit < axis.high:
        return start
    return replace(start, benchmark=replace(start.benchmark, axis=replace(axis, high=limit)))


def searched_before(
    benchmark: Benchmark[Any, Any],
    chosen: selection.Selection,
    models: Sequence[str],
    earlier: Mapping[str, Any],
) -> list[Case]:
    """The cases of a baseline's searches: a model's own there, or else those of its only model."""
    known = {case["model"] for case in earlier["cases"]}
    fields = ("strategy", "options", "level", "trial", "index")
    return [
        Case(benchmark, model, **{name: case[name] for name in fields}, seed=earlier["seed"])
        for model in models
        for case in earlier["cases"]
        if case["benchmark"] == benchmark.name and case["strategy"] in benchmark.strategies
        if case["strategy"] in (chosen.strategies or benchmark.strategies)
        if case["model"] == model or (model not in known and len(known) == 1)
    ]


def starts_as_before(
    benchmark: Benchmark[Any, Any], models: Sequence[str], earlier: Mapping[str, Any]
) -> Iterator[Case]:
    """The starts of a baseline's searches, for each model to make its own."""
    for model in models:
        for entry in searches_for(model, earlier["horizons"]):
            axis = along(benchmark, entry["level"]).axis
            if (
                axis
                and entry["benchmark"] == benchmark.name
                and entry["strategy"] in benchmark.strategies
            ):
                ends = max(axis.low, entry["low"]), min(axis.high, entry["high"])
                turned = replace(benchmark, axis=replace(axis, low=ends[0], high=ends[1]))
                level = dict(sorted({**entry["settings"], axis.level: ends[0]}.items()))
                yield Case(
                    turned, model, entry["strategy"], entry["options"], level, 0, 0, earlier["seed"]
                )


def sampled(cases: Sequence[Case], settings: Settings) -> list[Case]:
    """Each sample runs as a case of its own, and the results join them."""
    if not settings.samples:
        return list(cases)
    return [replace(case, sample=n) for case in cases for n in range(settings.samples)]
