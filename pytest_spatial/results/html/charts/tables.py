"""The chart that a benchmark's table asks for."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from pytest_spatial.results.html.charts.drawing import (
    HEIGHT,
    MOST_TICKS,
    WIDTH,
    Chart,
    finish,
    fitted,
    label_ticks,
    told_apart,
)
from pytest_spatial.results.html.charts.palette import Key, column_keys

_TALLEST = 12  # inches
_MOST_ANNOTATED = 150  # cells of a heatmap


def of_table(table: Mapping[str, Any], known: Mapping[str, Key]) -> Chart | None:
    """None for a table that asks for no chart, or has no number to plot."""
    names = [str(name) for name in table["columns"][1:]]
    labels = [row[0] for row in table["rows"] if row]
    grid = [
        [_number(row[at]) if at < len(row) else math.nan for at in range(1, len(names) + 1)]
        for row in table["rows"]
        if row
    ]
    if not table.get("chart") or all(math.isnan(value) for row in grid for value in row):
        return None
    if table.get("slips") == "hazard" and len(names) == 3:
        return _hazard(labels, grid)
    if table.get("slips") == "kinds":
        return _stacked(str(table["columns"][0]), labels, column_keys(names, known), grid)
    if table["chart"] == "heatmap":
        return _heatmap(names, labels, grid)
    series = [
        (key, values)
        for key, values in zip(column_keys(names, known), zip(*grid, strict=True), strict=True)
        if not all(map(math.isnan, values))
    ]
    if table["chart"] == "bar":
        series = [(replace(key, glyph="■", marker="s"), values) for key, values in series]
    axes = (_bars if table["chart"] == "bar" else _lines)(str(table["columns"][0]), labels, series)
    return finish(axes, [key for key, _ in series])


def _lines(name: str, labels: Sequence[Any], series: Sequence[tuple[Key, Sequence[float]]]) -> Axes:
    axes = Figure((WIDTH, HEIGHT), layout="constrained").add_subplot(xlabel=fitted(name, 50))
    numeric = not any(math.isnan(_number(label)) for label in labels)
    xs = list(labels) if numeric else list(range(len(labels)))
    for key, values in series:
        known = [(x, y) for x, y in zip(xs, values, strict=True) if not math.isnan(y)]
        marks = {"marker": key.marker, "markersize": 4.5, "markevery": 1 + len(known) // 15}
        axes.plot(*zip(*known, strict=True), color=key.colour, linewidth=1.4, **marks)  # type: ignore[arg-type]
    if numeric and len(xs) > MOST_TICKS:
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    else:
        label_ticks(axes, dict(zip(xs, map(str, labels), strict=True)))
    axes.update_datalim([(xs[0], 0)])
    axes.grid(axis="y")
    return axes


def _bars(name: str, labels: Sequence[Any], series: Sequence[tuple[Key, Sequence[float]]]) -> Axes:
    """Lying down, which leaves room for long labels."""
    height = min(_TALLEST, 0.6 + len(labels) * (0.1 + 0.13 * len(series)))
    axes = Figure((WIDTH, height), layout="constrained").add_subplot(ylabel=fitted(name, 30))
    thickness = 0.8 / len(series)
    for at, (key, values) in enumerate(series):
        places = [row - 0.4 + (at + 0.5) * thickness for row in range(len(labels))]
        bars = axes.barh(places, values, thickness, color=key.colour)
        if height < _TALLEST:  # which tells a zero from a gap
            axes.bar_label(bars, fmt=lambda v: f"{round(v, 2):g}", size=7.5, padding=2)
    axes.margins(x=0.12)
    axes.set_yticks(range(len(labels)), told_apart(labels, 28))
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.grid(axis="x")
    return axes


def _hazard(steps: Sequence[Any], grid: Sequence[Sequence[float]]) -> Chart:
    axes = Figure((WIDTH, HEIGHT)).add_axes((0.17, 0.17, 0.8, 0.8))
    (key,), (chance, low, high) = column_keys([""], {}), zip(*grid, strict=True)
    axes.fill_between(range(len(steps)), low, high, color=key.colour, alpha=0.18, linewidth=0)
    axes.plot(chance, color=key.colour, marker=key.marker, markersize=4.5, linewidth=1.4)
    label_ticks(axes, dict(enumerate(map(str, steps))))
    axes.set(xlabel="step", ylabel="chance of a slip (95% band)", ylim=(0, None))
    axes.grid(axis="y")
    return finish(axes)


def _stacked(
    name: str, labels: Sequence[Any], keys: Sequence[Key], grid: Sequence[Sequence[float]]
) -> Chart:
    height = min(_TALLEST, 0.7 + 0.24 * len(labels))
    axes = Figure((WIDTH, height), layout="constrained").add_subplot(ylabel=fitted(name, 30))
    starts = [0.0] * len(labels)
    for key, shares in zip(keys, zip(*grid, strict=True), strict=True):
        axes.barh(range(len(labels)), shares, 0.75, starts, color=key.colour)
        starts = [start + share for start, share in zip(starts, shares, strict=True)]
    axes.set_yticks(range(len(labels)), told_apart(labels, 28))
    axes.set(xlim=(0, 1), ylim=(len(labels) - 0.5, -0.5), xlabel="share of replies")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return finish(axes, [replace(key, glyph="■", marker="s") for key in keys])


def _heatmap(names: Sequence[str], labels: Sequence[Any], grid: Sequence[Sequence[float]]) -> Chart:
    height = min(_TALLEST, 1.3 + 0.3 * len(labels))
    axes = Figure((WIDTH, height), layout="constrained").add_subplot()
    known = [value for row in grid for value in row if not math.isnan(value)]
    most, signed = max(1, *map(abs, known)), min(known) < 0
    colours, least = ("RdBu", -most) if signed else ("Blues", 0)
    mesh = axes.pcolormesh(grid, cmap=colours, vmin=least, vmax=most, edgecolors="white", lw=0.5)
    axes.set_xticks([at + 0.5 for at in range(len(names))], told_apart(names, 22))
    axes.set_yticks([at + 0.5 for at in range(len(labels))], told_apart(labels, 22))
    if sum(map(len, names)) > 24:
        axes.tick_params("x", labelrotation=40)
        for text in axes.get_xticklabels():
            text.set(ha="right", rotation_mode="anchor")
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)
    if len(names) > 10 or len(names) * len(labels) > _MOST_ANNOTATED:
        axes.figure.colorbar(mesh)
        return finish(axes)
    for y, row in enumerate(grid):
        for x, value in enumerate(row):
            cell = "-" if math.isnan(value) else f"{value:.{2 if most < 10 else 0}f}"
            colour = "white" if abs(value) > 0.6 * most else "black"
            axes.text(x + 0.5, y + 0.5, cell, ha="center", va="center", size=8, color=colour)
    return finish(axes)


def _number(cell: object) -> float:
    return float(cell) if isinstance(cell, int | float) else math.nan
