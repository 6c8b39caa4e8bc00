"""Text made safe for terminals and file names, and plain enough to read."""

import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from pytest_spatial.core.system.secret import blank
from pytest_spatial.core.values import digest

# Control codes, bidirectional overrides, and what XML or UTF-8 cannot hold.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
# GitHub obeys `::error::` at the start of a line, where wrapping may put any word. It obeys
# `##[error]` anywhere, as Azure does `##vso[` and TeamCity `##teamcity[`.
_COMMAND = re.compile(
    r"(?<![^\s\ufeff\u200b])(?=::[A-Za-z])|(?:(?<=##)|(?<=##vso)|(?<=##teamcity))(?=\[)"
)
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)")
_TYPOGRAPHY = str.maketrans(
    "\u2018\u2019\u02bc\u201c\u201d\u2010\u2011\u2013\u2212", "'''\"\"----", "\u200b\ufeff\xad"
)


def printable(text: str) -> str:
    """Shows control codes as escapes, so that a model's text cannot drive a terminal."""
    return for_a_log(
        _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))
    )


def for_a_log(text: str) -> str:
    """All that is shown passes through here: it loses its secrets and a CI runner's commands."""
    text = blank(text)
    return _COMMAND.sub(r"\\", text) if "::" in text or "##" in text else text


def shorten(text: str, limit: int = 80) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else line[: limit - 3] + "..."


@lru_cache(maxsize=1024)
def slug(text: str, limit: int = 60) -> str:
    """One path component that is valid on Linux, macOS and Windows."""
    name = re.sub(r"[^a-z0-9._-]+|\.{2,}", "-", text.lower()).strip(".-") or "-"
    if len(name) > limit:
        name = f"{name[: limit - 9]}-{digest(text)[:8]}"
    return f"_{name}" if _WINDOWS_DEVICE.match(name) else name


def show(value: object) -> str:
    """A level or an option as it is typed on the command line."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def show_settings(settings: Mapping[str, Any], separator: str = " ") -> str:
    return separator.join(f"{name}={show(value)}" for name, value in sorted(settings.items()))


def count(n: int, noun: str, plural: str = "") -> str:
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def tidy(text: str) -> str:
    """One line, with plain quotes, hyphens and spaces."""
    return " ".join(plain_typography(text).split())


def plain_typography(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
