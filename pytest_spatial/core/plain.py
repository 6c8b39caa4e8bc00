"""Values as plain JSON data, and text made safe for terminals and file names."""

import dataclasses
import enum
import hashlib
import json
import math
import re
from collections.abc import Mapping, Set
from functools import lru_cache
from typing import Any

# Control codes, bidirectional overrides, and what XML or UTF-8 cannot hold.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_CANONICAL = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode
_ATOMS = {str, bool, int, type(None)}
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)")


def plain(value: Any) -> Any:
    """The value as JSON data. Dataclass fields with `repr=False` are working state and stay out."""
    if type(value) in _ATOMS:
        return value
    if isinstance(value, list | tuple | range):
        return [item if type(item) in _ATOMS else plain(item) for item in value]
    if isinstance(value, dict):
        return {str(k): v if type(v) in _ATOMS else plain(v) for k, v in value.items()}
    if isinstance(value, enum.Enum):
        return plain(value.value)
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {f.name: plain(getattr(value, f.name)) for f in dataclasses.fields(value) if f.repr}
    if isinstance(value, Mapping):
        return plain(dict(value))
    if isinstance(value, Set):
        return sorted(map(plain, value), key=json.dumps)
    if hasattr(value, "tolist"):  # numpy's arrays and scalars
        return plain(value.tolist())
    return str(value)


def digest(value: Any) -> str:
    return hashlib.sha256(_CANONICAL(plain(value)).encode()).hexdigest()[:16]


def printable(text: str) -> str:
    """Shows control codes as escapes, so that a model's text cannot drive a terminal."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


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


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}" + ("" if n == 1 else "s")
