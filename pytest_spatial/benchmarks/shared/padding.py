"""The level `padding` in a file's row, where the text alone does not show it."""

import re

from pytest_spatial.core.text import shorten
from pytest_spatial.data.rows import Row


def stated_padding(row: Row) -> int:
    stated = str(row.get("padding") or "").strip() or "0"
    if not re.fullmatch(r"[0-9]{1,6}(\.0+)?", stated):
        raise row.error(f"padding must be a whole number from 0, not {shorten(stated)!r}")
    return int(float(stated))
