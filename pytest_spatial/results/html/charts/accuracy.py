"""The charts that every benchmark has. Each mark leads to its cases."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator, NullLocator, PercentFormatter

from pytest_spatial.results.html.charts.drawing import (
    HEIGHT,
    WIDTH,
    Chart,
    Spot,
    finish,
    fitted,
    label_ticks,
    told_apart,
)
from pytest_spatial.results.html.charts.palette import GREY, OUTCOME_COLOURS, Key


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    low: float
    high: float
    link: str = ""


def by_level(
    name: str,
    ticks: Mapping[float, str],
    series: Sequence[tuple[Key, Sequence[Point]]],
    guesses: Mapping[float, float],
    joined: bool,
) -> Chart:
    axes = accuracy_axes(name)
    xs = sorted(ticks)
    span = xs[-1] - xs[0]
    step = min(0.12, 0.7 / len(series))
    if joined:
        step = min(span / 50, span / (len(xs) - 1) / 2 / len(series))
    spots = []
    for at, (key, points) in enumerate(series):
        # Side by side, so that no error bar hides another.
        spots += _error_bars(axes, key, points, (at - (len(series) - 1) / 2) * step, joined)
    legend = [key for key, _ in series]
    if guesses:
        legend.append(Key("best constant guess", GREY, "╍"))
        line = {"color": GREY, "linestyle": "--", "linewidth": 1.2}
        if joined and len(guesses) > 1:
            axes.plot(list(guesses), list(guesses.values()), **line)  # type: ignore[arg-type]
        else:
            for x, guess in guesses.items():
                axes.plot([x - 0.35, x + 0.35], [guess, guess], **line)  # type: ignore[arg-type]
    if not joined:
        axes.set_xlim(xs[0] - 0.5, xs[-1] + 0.5)
    label_ticks(axes, ticks)
    return finish(axes, legend, spots)


def by_tokens(series: Sequence[tuple[Key, Point]]) -> Chart:
    axes = accuracy_axes("tokens a case, prompt and reply")
    spots = [spot for key, point in series for spot in _error_bars(axes, key, [point], 0, False)]
    least, most = (f(point.x for _, point in series) for f in (min, max))
    if most > 30 * least:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(numticks=6))
        axes.xaxis.set_minor_locator(NullLocator())
    else:
        axes.set_xlim(0, 1.1 * most)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    return finish(axes, [key for key, _ in series], spots)


def outcomes(rows: Sequence[tuple[str, Mapping[str, int], Callable[..., str]]]) -> Chart:
    """A row is a label, the count of each outcome, and a function that links to one."""
    height = 0.35 + 0.42 * len(rows)
    axes = Figure((WIDTH, height)).add_axes((0.03, 0.3 / height, 0.91, 1 - 0.3 / height))
    spots, labels = [], told_apart([label for label, *_ in rows], 56)
    for at, (_, counts, link) in enumerate(rows):
        axes.text(0, at - 0.3, labels[at], fontsize=9)
        start = 0.0
        for outcome in filter(counts.get, OUTCOME_COLOURS):
            share, title = counts[outcome] / sum(counts.values()), f"{counts[outcome]:,} {outcome}"
            axes.barh(at, share, 0.4, start, color=OUTCOME_COLOURS[outcome])
            spots.append(Spot(link(outcome=outcome), title, start + share / 2, at, share, 0.4))
            start += share
    legend = [Key(o, c) for o, c in OUTCOME_COLOURS.items() if any(row[1].get(o) for row in rows)]
    axes.set(xlim=(0, 1), ylim=(len(rows) - 0.6, -0.7), yticks=[])
    axes.spines["left"].set_visible(False)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return finish(axes, legend, spots)


def accuracy_axes(xlabel: str) -> Axes:
    # Fixed margins: working them out would double the time that a chart takes.
    axes = Figure((WIDTH, HEIGHT)).add_axes((0.15, 0.17, 0.82, 0.8))
    axes.set(xlabel=fitted(xlabel, 50), ylabel="accuracy", ylim=(-0.03, 1.03))
    axes.set_yticks([0, 0.25, 0.5, 0.75, 1])
    axes.grid(axis="y")
    return axes


def _error_bars(
    axes: Axes, key: Key, points: Sequence[Point], shift: float, joined: bool
) -> list[Spot]:
    axes.errorbar(
        [point.x + shift for point in points],
        [point.y for point in points],
        [[max(0, p.y - p.low) for p in points], [max(0, p.high - p.y) for p in points]],
        color=key.colour,
        marker=key.marker,
        markersize=5,
        linestyle="-" if joined else "",
        linewidth=1.5,
        elinewidth=0.8,
    )
    return [Spot(p.link, f"{key.label}: {p.y:.3f}", p.x + shift, p.y) for p in points if p.link]
