"""A horizon as a chart: accuracy against size, with the curve that was fitted to it."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy
from matplotlib.axes import Axes

from pytest_spatial.core.text import count, show_settings
from pytest_spatial.results.html.charts.accuracy import accuracy_axes
from pytest_spatial.results.html.charts.drawing import Chart, Panel, Spot, finish, log_scale
from pytest_spatial.results.html.charts.palette import GREY, MOST_LINES, Key
from pytest_spatial.results.html.charts.reach import (
    depth_and_length,
    length_chart,
    length_table,
    reach_panels,
)
from pytest_spatial.results.html.entries import Entry, models_of
from pytest_spatial.results.html.horizons import reach_of
from pytest_spatial.results.stats.horizons import Horizon
from pytest_spatial.results.text.horizons import describe

_NOTE = "A dot is the accuracy at one size, and grows with its cases. The band is the 95% interval."


def horizon_panels(keys: Mapping[Entry, Key]) -> Iterator[Panel]:
    """One chart for each search, after those that hold like searches together."""
    if pairs := depth_and_length(list(keys)):
        table = length_table(pairs)
        yield Panel(table.title, table.note, length_chart(pairs), vars(table))
    alike = defaultdict(list)
    for entry, key in keys.items():
        for horizon in entry.horizons:
            alike[horizon["level"], show_settings(horizon["settings"])].append(
                (entry, key, horizon)
            )
    for (level, settings), searches in alike.items():
        among = f" ({', '.join(filter(None, [f'along {level}', settings]))})" * (len(alike) > 1)
        if 1 < len(searches) <= MOST_LINES:  # more curves would share colours
            note = "Each curve is fitted to its own search. The bands are 95% intervals."
            yield Panel(f"Horizons{among}", note, _together(searches))
        lines = defaultdict(list)
        for entry, key, horizon in searches:
            lines[entry.strategy].append((key, reach_of(entry, horizon)))
        unit = searches[0][2].get("unit") or level
        yield from reach_panels(f"Horizon{among}", unit, lines, models_of(list(keys)))
        for entry, key, horizon in searches:
            found = f"{describe(horizon)}, from {count(horizon['cases'], 'case')}."
            note = " ".join([found[0].upper() + found[1:], *horizon["caveats"], _NOTE])
            yield Panel(f"Horizon of {key.label}{among}", note, _alone(entry, key, horizon))


def _alone(entry: Entry, key: Key, horizon: Horizon) -> Chart:
    axes, spots = _axes([horizon]), []
    _curve(axes, key, horizon)
    for point in horizon["points"]:
        size, accuracy, n = point["size"], point["accuracy"], point["n"]
        width = min(12, 3 * math.sqrt(n))
        axes.plot(size, accuracy, key.marker, color=key.colour, markersize=width, alpha=0.6, mew=0)
        link = entry.link({**horizon["settings"], horizon["level"]: size})
        title = f"{horizon['level']}={size}: {accuracy:.2f} of {count(n, 'case')}"
        spots.append(Spot(link, title, size, accuracy))
    legend = [key, replace(key, label="fitted curve", glyph="━", marker="", link="")]
    if not horizon["bound"]:
        axes.axvline(horizon["horizon"], color=key.colour, linewidth=0.8)
        legend.append(replace(key, label="horizon", glyph="│", marker="|", link=""))
    return finish(axes, [*legend, *_floors(axes, horizon)], spots)


def _together(searches: Sequence[tuple[Entry, Key, Horizon]]) -> Chart:
    axes = _axes([horizon for *_, horizon in searches])
    for _, key, horizon in searches:
        _curve(axes, key, horizon)
    legend = [replace(k, label=f"{k.label}: {describe(h)}", glyph="━") for _, k, h in searches]
    widest = max((horizon for *_, horizon in searches), key=lambda h: len(h.get("shortcut", ())))
    return finish(axes, [*legend, *_floors(axes, widest)])


def _axes(horizons: Sequence[Horizon]) -> Axes:
    level, unit = horizons[0]["level"], horizons[0].get("unit")
    axes = accuracy_axes(f"{level} ({unit})" if unit and unit != level else level)
    tried = [point["size"] for horizon in horizons for point in horizon["points"]]
    log_scale(axes, "x", tried or [horizons[0]["low"], horizons[0]["high"]], 1.15)
    return axes


def _curve(axes: Axes, key: Key, horizon: Horizon) -> None:
    """Only between the sizes that were tried: beyond them it is mostly the prior."""
    tried = [point["size"] for point in horizon["points"]]
    if tried and horizon["curve"]:
        along, *bands = zip(*horizon["curve"], strict=True)
        sizes = numpy.unique(numpy.clip(along, min(tried), max(tried)))
        low, middle, high = (numpy.interp(sizes, along, band) for band in bands)
        axes.fill_between(sizes, low, high, color=key.colour, alpha=0.18, linewidth=0)
        axes.plot(sizes, middle, color=key.colour, linewidth=1.5)


def _floors(axes: Axes, horizon: Horizon) -> list[Key]:
    """Draws what can be scored without reasoning, and gives its legend."""
    axes.axhline(horizon["chance"], color=GREY, linestyle="--", linewidth=1.2)
    legend = [Key(f"chance ({horizon['chance']:.2f})", GREY, "╍", "")]
    if horizon.get("shortcut"):
        sizes, scores = zip(*horizon["shortcut"], strict=True)
        axes.plot(sizes, scores, color=GREY, linestyle=":", linewidth=1.2, marker="x", ms=4)
        legend.append(Key("shortcut, a guess from shallow features", GREY, "✕", "x"))
    return legend
