"""A horizon as a chart: accuracy against size, with the curve that was fitted to it."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullLocator, StrMethodFormatter

from pytest_spatial.core.text import count, show_settings
from pytest_spatial.results.html.charts.accuracy import accuracy_axes
from pytest_spatial.results.html.charts.drawing import Chart, Panel, Spot, finish
from pytest_spatial.results.html.charts.palette import GREY, Key
from pytest_spatial.results.html.entries import Entry
from pytest_spatial.results.stats.horizons import Horizon
from pytest_spatial.results.text.horizons import describe

_NOTE = "A dot is the accuracy at one size, and grows with its cases. The band is the 95% interval."


def horizon_panels(keys: Mapping[Entry, Key]) -> Iterator[Panel]:
    """One chart for each search, after one that holds the curves of like searches together."""
    alike = defaultdict(list)
    for entry, key in keys.items():
        for horizon in entry.horizons:
            alike[horizon["level"], show_settings(horizon["settings"])].append(
                (entry, key, horizon)
            )
    for (_, settings), searches in alike.items():
        among = f" ({settings})" if len(alike) > 1 else ""
        if len(searches) > 1:
            note = "Each curve is fitted to its own search. The bands are 95% intervals."
            yield Panel(f"Horizons{among}", note, _together(searches))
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
        _curve(axes, key, horizon, marker=key.marker, markevery=10, markersize=5)
    legend = [replace(key, label=f"{key.label}: {describe(h)}") for _, key, h in searches]
    widest = max((horizon for *_, horizon in searches), key=lambda h: len(h.get("shortcut", ())))
    return finish(axes, [*legend, *_floors(axes, widest)])


def _axes(horizons: Sequence[Horizon]) -> Axes:
    level, unit = horizons[0]["level"], horizons[0].get("unit")
    axes = accuracy_axes(f"{level} ({unit})" if unit and unit != level else level)
    sizes = [size for horizon in horizons for size, *_ in horizon["curve"]]
    sizes = sizes or [horizon[end] for horizon in horizons for end in ("low", "high")]
    decades = math.log10(max(sizes) / min(sizes))
    axes.set(xscale="log", xlim=(min(sizes) / 1.1, max(sizes) * 1.1))
    steps = (1,) if decades > 3.1 else (1, 2, 5) if decades > 1 else (1, 2, 3, 5, 7)
    axes.xaxis.set_major_locator(LogLocator(subs=steps, numticks=20))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
    return axes


def _curve(axes: Axes, key: Key, horizon: Horizon, **marks: Any) -> None:
    if horizon["points"] and horizon["curve"]:  # without points, the curve is only the prior
        sizes, low, middle, high = zip(*horizon["curve"], strict=True)
        axes.fill_between(sizes, low, high, color=key.colour, alpha=0.18, linewidth=0)
        axes.plot(sizes, middle, color=key.colour, linewidth=1.5, **marks)


def _floors(axes: Axes, horizon: Horizon) -> list[Key]:
    """Draws what can be scored without reasoning, and gives its legend."""
    axes.axhline(horizon["chance"], color=GREY, linestyle="--", linewidth=1.2)
    legend = [Key(f"chance ({horizon['chance']:.2f})", GREY, "╍", "")]
    if horizon.get("shortcut"):
        sizes, scores = zip(*horizon["shortcut"], strict=True)
        axes.plot(sizes, scores, color=GREY, linestyle=":", linewidth=1.2, marker="x", ms=4)
        legend.append(Key("shortcut, a guess from shallow features", GREY, "✕", "x"))
    return legend
