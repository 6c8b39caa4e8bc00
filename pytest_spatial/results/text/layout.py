"""Plain text in 100 columns."""

import itertools
import textwrap
from collections.abc import Sequence

from pytest_spatial.core.text import printable

WIDTH = 100


def wrap(text: str, width: int = WIDTH) -> list[str]:
    return textwrap.wrap(one_line(text), width, break_long_words=False, break_on_hyphens=False)


def one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n")


def cell(value: str | float | None) -> str:
    if isinstance(value, float):
        return f"{value:.3f}" if abs(value) < 10 else f"{value:.1f}"
    return "-" if value is None else one_line(str(value))


def align(rows: Sequence[Sequence[str]], left: int = 1) -> list[str]:
    """Pads the columns; the first `left` hold text. A row of one cell is a heading."""
    full = [row for row in rows if len(row) > 1]
    widths = [max(map(len, column)) for column in itertools.zip_longest(*full, fillvalue="")]
    return [
        "  ".join(
            text.ljust(width) if at < left else text.rjust(width)
            for at, (text, width) in enumerate(zip(row, widths or [0], strict=False))
        ).rstrip()
        for row in rows
    ]
