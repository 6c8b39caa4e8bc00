"""`evaluate`'s keywords, as the options that the command line would give."""

import json
import shlex
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from pytest_spatial.core.errors import BadInput
from pytest_spatial.core.selection import at_most
from pytest_spatial.core.text import show, slug
from pytest_spatial.core.values import digest
from pytest_spatial.engine.settings.options import OPTIONS
from pytest_spatial.models.cassettes.functions import Function

Functions = dict[str, Function]
_TYPES: dict[str, Any] = {"int": int, "float": int | float, "flag": bool}


def as_options(keywords: Mapping[str, Any]) -> tuple[dict[str, Any], Functions]:
    """The options by name, and the functions that were given as models, by their new names."""
    given: dict[str, Any] = {}
    functions: Functions = {}
    for keyword, value in keywords.items():
        name = keyword.replace("_", "-")
        if name not in OPTIONS:
            known = ", ".join(OPTIONS).replace("-", "_")
            raise TypeError(f"evaluate() has no keyword {keyword!r}; it takes {known}")
        kind = OPTIONS[name][0]
        if value is None or (value is False and kind == "flag"):
            continue
        if kind in _TYPES:
            value = value.item() if hasattr(value, "item") else value  # numpy's numbers
            if not isinstance(value, _TYPES[kind]):
                raise BadInput(f"{keyword} takes {_KINDS[kind]}, not {value!r}")
            given[name] = value
        elif kind == "list":
            given[name] = _entries(name, value, functions)
        else:
            given[name] = Path(value).expanduser().absolute() if kind == "path" else str(value)
    return given, functions


_KINDS = {"int": "a whole number", "float": "a number", "flag": "True or False"}


def _entries(name: str, value: Any, functions: Functions) -> list[Any]:
    def text(item: Any) -> str:
        return _named(item, functions) if callable(item) else str(item)

    if not isinstance(value, Mapping):
        return list(map(text, _listed(name, value)))
    if name == "model":
        return [_labelled(str(label), each, functions) for label, each in value.items()]
    if name == "set":  # a value may be a tuple or hold a comma, so it is not made text
        return [(key, [*map(_setting, _listed(key, values))]) for key, values in value.items()]
    return [f"{k}={json.dumps(v) if name == 'param' else text(v)}" for k, v in value.items()]


def _listed(name: str, value: Any) -> list[Any]:
    is_one = isinstance(value, str) or not isinstance(value, Iterable)
    return [value] if is_one else at_most(name, value)


def _setting(value: Any) -> Any:
    """As text where it can be, so that it is checked as on the command line."""
    value = value.item() if getattr(value, "ndim", None) == 0 else value
    return show(value) if isinstance(value, int | float | str) else value


def _labelled(label: str, function: object, functions: Functions) -> str:
    if not callable(function):
        raise BadInput(f"a dict of models names functions; write '{function} label={label}'")
    name = f"python/{label if slug(label) == label else f'{slug(label)}-{digest(label)[:6]}'}"
    functions[name] = Function(function, digest(label), is_named=True)
    return shlex.join([name, f"label={label}"])


def _named(function: Callable[..., Any], functions: Functions) -> str:
    home = function if hasattr(function, "__name__") else type(function)
    stem = f"python/{home.__module__}:{home.__name__.strip('<>')}"
    name, number = stem, 1
    while functions.setdefault(name, Function(function)).call != function:
        number += 1
        name = f"{stem}-{number}"
    return name
