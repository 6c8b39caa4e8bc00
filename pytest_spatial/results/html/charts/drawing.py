"""What all charts share. matplotlib draws them as SVG; their legends and links are in the page."""

import base64
import contextlib
import io
import math
import operator
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, Literal

import matplotlib
import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

from pytest_spatial.core.text import printable, shorten
from pytest_spatial.results.html.charts.palette import GREY, Key

WIDTH, HEIGHT = 4.4, 2.9  # inches: at a phone's width the text is still about 11 pixels
MOST_TICKS = 12
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "",  # the same results give the same file
    "text.parse_math": False,  # a name may hold dollar signs
    "font.size": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.axisbelow": True,
    "grid.color": "#e5e7eb",
}


@dataclass(frozen=True)
class Spot:
    """A part of a chart that is a link: its centre and size, as shares from the upper left."""

    link: str
    title: str
    x: float
    y: float
    width: float = 0
    height: float = 0


@dataclass(frozen=True)
class Chart:
    image: str  # a data URI
    width: int
    height: int
    legend: Sequence[Key]
    figure: Figure  # `export` draws it again, at another size
    spots: Sequence[Spot] = ()


@dataclass(frozen=True)
class Panel:
    title: str
    note: str = ""
    chart: Chart | None = None
    table: Mapping[str, Any] | None = None


@contextlib.contextmanager
def style() -> Iterator[None]:
    """Charts are drawn inside this, whatever the user's own matplotlib settings are."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        # The browser sets the text, so a glyph that matplotlib's font lacks does no harm.
        warnings.simplefilter("ignore", UserWarning)
        yield


def label_ticks(axes: Axes, ticks: Mapping[float, str]) -> None:
    shown = sorted(ticks)[:: 1 + (len(ticks) - 1) // MOST_TICKS]
    labels = told_apart([ticks[x] for x in shown], max(6, 64 // len(shown)))
    axes.set_xticks(shown, labels, fontsize=9.5 if sum(map(len, labels)) < 36 else 7.5)


def fitted(value: object, limit: int) -> str:
    return shorten(printable(str(value)), limit)


def told_apart(values: Sequence[object], limit: int) -> list[str]:
    """Fitted, but labels that would be cut to the same end in the words that differ."""
    texts = [fitted(value, 1000) for value in values]
    labels = {text: shorten(text, limit) for text in texts}
    alike = defaultdict(list)
    for text, label in labels.items():
        alike[label].append(text)
    for twins in (twins for twins in alike.values() if len(twins) > 1):
        words = [Counter(re.findall(r"[^\W_]+", twin)) for twin in twins]
        common = reduce(operator.and_, words)
        ends = [" ".join(each - common) for each in words]
        if len(set(ends)) < len(ends) or max(map(len, ends)) >= limit * 2 // 3:
            ends = [f"#{at + 1}" for at in range(len(twins))]
        for twin, end in zip(twins, ends, strict=True):
            labels[twin] = f"{twin[: limit - len(end) - 3]}...{end}"
    return [labels[text] for text in texts]


def log_scale(axes: Axes, side: Literal["x", "y"], values: Sequence[float], margin: float) -> None:
    positive = [value for value in values if value > 0] or [1]
    least, most = min(positive) / margin, max(positive) * margin
    axes.set(**{f"{side}scale": "log", f"{side}lim": (least, most)})
    decades, axis = math.log10(most / least), axes.xaxis if side == "x" else axes.yaxis
    steps = (1,) if decades > 2.8 else (1, 2, 5) if decades > 1 else (1, 1.5, 2, 3, 5, 7)
    axis.set_major_locator(LogLocator(subs=steps, numticks=20))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(lambda value, _: f"{value:,.10f}".rstrip("0").rstrip("."))


def finish(axes: Axes, legend: Sequence[Key] = (), spots: Sequence[Spot] = ()) -> Chart:
    """As an image and not as markup, so that nothing in a chart can reach the page.

    `spots` are in the units of the axes.
    """
    svg, figure = io.BytesIO(), axes.figure
    nothing = dict.fromkeys(["Date", "Creator", "Format", "Type"])
    assert isinstance(figure, Figure)
    figure.savefig(svg, format="svg", metadata=nothing, transparent=True)
    width, height = (round(96 * inches) for inches in figure.get_size_inches())
    image = "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
    return Chart(image, width, height, legend, figure, [_placed(axes, spot) for spot in spots])


def _placed(axes: Axes, spot: Spot) -> Spot:
    to_shares = axes.transData + axes.figure.transFigure.inverted()
    corner = spot.x + spot.width / 2, spot.y + spot.height / 2
    (x, y), (far_x, far_y) = to_shares.transform([(spot.x, spot.y), corner])
    return replace(spot, x=x, y=1 - y, width=2 * abs(far_x - x), height=2 * abs(far_y - y))
