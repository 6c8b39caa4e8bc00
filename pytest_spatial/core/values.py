"""Values as plain JSON data, and the digest that identifies them."""

import dataclasses
import enum
import hashlib
import json
import math
from collections.abc import Mapping, Set
from typing import Any

_CANONICAL = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode
_ATOMS = {str, bool, int, type(None)}
_SEQUENCES = (list, tuple, range)


def plain(value: Any, opaque: list[object] | None = None) -> Any:
    """The value as JSON data. Dataclass fields with `repr=False` are working state and stay out.

    What has no such form is given as its text, and added to `opaque`.
    """
    if type(value) in _ATOMS:
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, _SEQUENCES):
        return [item if type(item) in _ATOMS else plain(item, opaque) for item in value]
    if isinstance(value, dict):
        return {str(k): v if type(v) in _ATOMS else plain(v, opaque) for k, v in value.items()}
    if isinstance(value, enum.Enum):
        return plain(value.value, opaque)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        fields = dataclasses.fields(value)
        return {f.name: plain(getattr(value, f.name), opaque) for f in fields if f.repr}
    if isinstance(value, Mapping):
        return plain(dict(value), opaque)
    if isinstance(value, Set):
        return sorted((plain(item, opaque) for item in value), key=json.dumps)
    if hasattr(value, "tolist"):  # numpy's arrays and scalars
        return plain(value.tolist(), opaque)
    if opaque is not None:
        opaque.append(value)
    return str(value)


def digest(value: Any) -> str:
    return hashlib.sha256(_CANONICAL(plain(value)).encode()).hexdigest()[:16]
