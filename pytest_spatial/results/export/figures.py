"""The report's charts as files, at the width of a paper's column."""

import io
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

import matplotlib
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text

from pytest_spatial.core.system.files import write_output
from pytest_spatial.core.text import printable, slug
from pytest_spatial.results.html.charts.drawing import style
from pytest_spatial.results.html.charts.palette import Key
from pytest_spatial.results.html.charts.reach import index_panels
from pytest_spatial.results.html.entries import Source, split
from pytest_spatial.results.html.horizons import measures
from pytest_spatial.results.html.sections import sections

# With no date, the same results give the same files.
_FORMATS: dict[str, dict[str, Any]] = {
    "pdf": {"CreationDate": None},
    "svg": {"Date": None},
    "png": {},
}
_DPI = 300
_LINES: dict[str, Literal["--", "-"]] = {"╍": "--", "━": "-"}
_TRUE_TYPE: dict[Any, Any] = {"pdf.fonttype": 42}  # publishers refuse the default, Type 3


def write_figures(sources: Sequence[Source], folder: Path, width: float) -> Iterator[str]:
    """Gives each figure's file name and what its caption should say. `width` is in inches."""
    taken: Counter[str] = Counter()
    entries = split(sources)
    with style():
        panels = [("", panel) for panel in index_panels(measures(entries))]
    for section in sections(sources, entries):
        panels += [(section.benchmark, panel) for panel in (*section.charts, *section.tables)]
    for benchmark, panel in panels:
        if not panel.chart:
            continue
        stem = slug(f"{benchmark} {panel.title}", 100).replace(".", "_")
        taken[stem] += 1
        stem += f"-{taken[stem]}" if taken[stem] > 1 else ""
        with style(), matplotlib.rc_context(_TRUE_TYPE):
            figure = _fitted(panel.chart.figure, panel.chart.legend, width)
            for ending, metadata in _FORMATS.items():
                file = io.BytesIO()
                figure.savefig(file, format=ending, dpi=_DPI, metadata=metadata)
                write_output(folder / f"{stem}.{ending}", file.getvalue())
        yield f"{stem}: {panel.title}. {panel.note}".strip()


def _fitted(figure: Figure, legend: Sequence[Key], width: float) -> Figure:
    """The page writes a legend as text, so a file needs one drawn in, under the chart."""
    figure.set_layout_engine("none")
    old_width, old_height = figure.get_size_inches()
    scale = min(1, width / old_width)
    for text in figure.findobj(Text):
        text.set_fontsize(float(text.get_fontsize()) * scale)
    for line in figure.findobj(Line2D):
        line.set(markersize=line.get_markersize() * scale, linewidth=line.get_linewidth() * scale)
    for axes in figure.axes:
        axes.tick_params(pad=3.2 * scale, length=3.2 * scale)
        axes.xaxis.labelpad = axes.yaxis.labelpad = 4 * scale
    height = old_height * scale
    figure.set_size_inches(width, height)
    below = _add_legend(figure, legend, 9 * scale) if legend else 0
    figure.set_size_inches(width, height + below)
    share = height / (height + below)
    for axes in figure.axes:
        x, y, across, up = axes.get_position(original=True).bounds
        axes.set_position((x, 1 - share + y * share, across, up * share))
    return figure


def _add_legend(figure: Figure, keys: Sequence[Key], points: float) -> float:
    """In as many columns as fit. Gives its height in inches."""
    handles = [
        Line2D([], [], color=key.colour, linestyle=_LINES[key.glyph], linewidth=1)
        if key.glyph in _LINES
        else Line2D([], [], color=key.colour, linestyle="", marker=key.marker, markersize=4)
        for key in keys
    ]
    letters = int(figure.get_figwidth() * 72 / points / 0.6) - 6  # the result is at a label's end
    labels = [textwrap.fill(printable(key.label), letters) for key in keys]
    spacing: dict[str, Any] = {"columnspacing": 1, "handletextpad": 0.4, "borderaxespad": 0.1}
    for columns in range(min(len(keys), 4), 0, -1):
        legend = figure.legend(
            handles,
            labels,
            loc="lower center",
            ncols=columns,
            fontsize=points,
            frameon=False,
            **spacing,
        )
        box = legend.get_window_extent()
        if columns == 1 or box.width <= figure.bbox.width:
            break
        legend.remove()
    return float(box.height / figure.dpi) + 0.03
