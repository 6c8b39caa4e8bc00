"""Horizons or indexes against each other: by tokens, by dollars, in order, and along two axes."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pytest_spatial.core.figures import Table
from pytest_spatial.results.html.charts.drawing import (
    HEIGHT,
    WIDTH,
    Chart,
    Panel,
    Spot,
    finish,
    fitted,
    label_ticks,
    log_scale,
    told_apart,
)
from pytest_spatial.results.html.charts.palette import GREY, Key, column_keys
from pytest_spatial.results.html.entries import Entry
from pytest_spatial.results.html.horizons import Measure, Reach
from pytest_spatial.results.stats.horizons import Horizon
from pytest_spatial.results.text.horizons import describe

Mark = tuple[Key, Reach]
_BARS = "Bars are 95% intervals, and a hollow mark is only a bound."
_COSTS = {
    "tokens": ("tokens a case near the horizon", "Tokens are those of prompt and reply."),
    "dollars": ("dollars a case", "Dollars are the mean over all the cases searched."),
}
_FEWEST_IN_ORDER = 3  # models


def index_panels(shown: Sequence[Measure]) -> Iterator[Panel]:
    for index in (measure for measure in shown if measure.is_index):
        keys = column_keys([reach.model for reach in index.reaches], {})
        note = "Each index is over the benchmarks that its model has."
        marks = list(zip(keys, index.reaches, strict=True))
        for panel in reach_panels("Index", "steps", {"": marks}):
            yield replace(panel, note=f"{panel.note} {note}")


def reach_panels(
    title: str, unit: str, lines: Mapping[str, Sequence[Mark]], models: Sequence[str] = ()
) -> Iterator[Panel]:
    """`lines` has each strategy's marks, and `models` is their order."""
    marks = [mark for line in lines.values() for mark in line]
    for cost, (xlabel, note) in _COSTS.items():
        known = [(key, reach, x) for key, reach in marks if (x := getattr(reach, cost))]
        if len(known) > 1:
            axes = _axes(unit, marks)
            axes.set_xlabel(xlabel)
            log_scale(axes, "x", [x for *_, x in known], 1.4)
            spots = [_mark(axes, *each) for each in known]
            legend = [replace(key, label=f"{key.label}: {reach.words}") for key, reach, _ in known]
            yield Panel(f"{title} against {cost}", f"{note} {_BARS}", finish(axes, legend, spots))
    own = dict.fromkeys(reach.model for _, reach in marks)
    order = [model for model in models or own if model in own]
    if len(order) >= _FEWEST_IN_ORDER:
        note = f"The models, such as checkpoints, are in the order that they were given. {_BARS}"
        yield Panel(f"{title} from model to model", note, _in_order(unit, lines, order))


def _in_order(unit: str, lines: Mapping[str, Sequence[Mark]], models: Sequence[str]) -> Chart:
    axes, spots = _axes(unit, [mark for line in lines.values() for mark in line]), []
    keys = column_keys(list(lines), {})
    for at, (key, line) in enumerate(zip(keys, lines.values(), strict=True)):
        shift = (at - (len(lines) - 1) / 2) * min(0.08, 0.5 / len(lines))
        points = [(models.index(reach.model) + shift, reach) for _, reach in line]
        axes.plot([x for x, _ in points], [r.value for _, r in points], color=key.colour, lw=1.2)
        spots += [_mark(axes, replace(key, label=r.model), r, x) for x, r in points]
    shared, own = _split(models)
    axes.set(xlim=(-0.5, len(models) - 0.5), xlabel=fitted(shared, 50))
    label_ticks(axes, dict(enumerate(own)))
    return finish(axes, keys if len(keys) > 1 else (), spots)


def _split(names: Sequence[str]) -> tuple[str, list[str]]:
    """What all the names say, and what each adds: `run/step-…`, and `100`, `200`."""
    words = [re.findall(r"\d+(?:\.\d+)*|[^\W\d_]+|.", name, re.S) for name in names]
    head = _shared(words)
    tail = _shared([each[head:][::-1] for each in words])
    own, first = ["".join(each[head : len(each) - tail]) for each in words], words[0]
    if not all(own) or not (head or tail):
        return "model", list(names)
    shared = "".join([*first[:head], "…", *first[len(first) - tail :]])
    return shared if len(shared) <= 40 else f"…{shared[-39:]}", own


def _shared(words: Sequence[Sequence[str]]) -> int:
    """How many they all start with."""
    columns = map(set, zip(*words, strict=False))
    return sum(1 for _ in itertools.takewhile(lambda column: len(column) == 1, columns))


def _axes(unit: str, marks: Sequence[Mark]) -> Axes:
    axes = Figure((WIDTH, HEIGHT)).add_axes((0.17, 0.17, 0.8, 0.8), ylabel=fitted(unit, 30))
    log_scale(axes, "y", [size for _, reach in marks for size in reach.ends], 1.25)
    axes.grid(axis="y")
    return axes


def _mark(axes: Axes, key: Key, reach: Reach, x: float) -> Spot:
    axes.plot([x, x], reach.ends, color=key.colour, linewidth=0.8)
    face = "white" if reach.bound else key.colour
    axes.plot(x, reach.value, key.marker, color=key.colour, markerfacecolor=face, markersize=6)
    return Spot(reach.link, f"{key.label}: {reach.words}", x, reach.value)


def depth_and_length(entries: Sequence[Entry]) -> list[tuple[Entry, Horizon, Horizon]]:
    """Each search along another axis, with the same model's along the main one."""
    found = [(entry, search) for entry in entries for search in entry.horizons]
    return [
        (entry, main, other)
        for entry, main in found
        if not main.get("other_axis")
        for twin, other in found
        if other.get("other_axis") and twin.label == entry.label
    ]


def length_table(pairs: Sequence[tuple[Entry, Horizon, Horizon]]) -> Table:
    def cells(search: Horizon) -> list[str | None]:
        return [describe(search), f"{n:,}" if (n := search.get("prompt_tokens")) else None]

    rows = [[entry.label, *cells(main), *cells(other)] for entry, main, other in pairs]
    note = (
        "Where a model follows a shallow problem through a far longer prompt than a deep one, it "
        "is depth that breaks it."
    )
    columns = ["", "depth", "prompt tokens there", "length", "prompt tokens there"]
    return Table("Depth against length", columns, rows, note)


def length_chart(pairs: Sequence[tuple[Entry, Horizon, Horizon]]) -> Chart | None:
    """In prompt tokens, the one unit that the two axes share."""
    pairs = [pair for pair in pairs if all(search.get("prompt_tokens") for search in pair[1:])]
    if not pairs:
        return None
    height = 0.7 + 0.5 * len(pairs)
    axes = Figure((WIDTH, height)).add_axes((0.04, 0.5 / height, 0.91, 1 - 0.5 / height))
    keys = column_keys([f"along {search['level']}" for search in pairs[0][1:]], {})
    labels, spots = told_apart([entry.label for entry, *_ in pairs], 56), []
    for at, (entry, *searches) in enumerate(pairs):
        axes.text(0, at - 0.25, labels[at], fontsize=9, transform=axes.get_yaxis_transform())
        axes.plot([s["prompt_tokens"] for s in searches], [at, at], color=GREY, linewidth=1)
        for key, search in zip(keys, searches, strict=True):
            x, face = search["prompt_tokens"], "white" if search["bound"] else key.colour
            axes.plot(x, at, key.marker, color=key.colour, markerfacecolor=face, markersize=7)
            spots.append(Spot(entry.link(search["settings"]), describe(search), x, at))
    log_scale(axes, "x", [spot.x for spot in spots], 1.5)
    axes.set(xlabel="prompt tokens at the horizon (hollow: only a bound)", yticks=[])
    axes.set_ylim(len(pairs) - 0.6, -0.7)
    axes.spines["left"].set_visible(False)
    return finish(axes, keys, spots)
