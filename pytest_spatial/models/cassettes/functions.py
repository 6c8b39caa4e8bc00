"""Tells apart functions of one name, such as partials and closures, by the values they hold."""

import contextlib
import inspect
import random
import re
import sys
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from pytest_spatial.core.values import digest

_DEPTH, _ITEMS, _OBJECTS = 16, 10_000, 50_000  # how far a function is looked into
_ADDRESS = re.compile(r"0x[0-9a-f]{6,}", re.I)
_LIST = "list "

Values = dict[str, str]  # a digest for each place, such as `.self.weights`

# What a function changed as it ran, such as a log or a counter, makes it no other model. These
# give what a place held at first: by what it held after a run, or for a list whatever it holds.
_AT_FIRST: dict[tuple[str, str, str], str | None] = {}
_FIRST_SEEN: dict[CodeType, str] = {}
_MENDING: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()  # those that raised


@dataclass(eq=False)
class Function:
    """A model that was given as an object."""

    call: Callable[..., Any]
    values: str = ""  # a digest of what it holds
    is_named: bool = False  # by the user, so that the name alone finds its recordings
    failed: bool = field(default=False, init=False)


@contextlib.contextmanager
def watching(name: str, function: Function) -> Iterator[None]:
    """Held round a run. It gives the function its `values`."""
    call, before = function.call, _Reader().values(function.call)
    first = {at: _AT_FIRST.get(_key(name, at, value), value) for at, value in before.items()}
    values = digest({at: value for at, value in first.items() if value})
    if isinstance(call, FunctionType):
        # One that `python/module:name` finds too shares those recordings, until its globals change.
        is_plain = getattr(sys.modules.get(call.__module__), call.__name__, None) is call
        if is_plain and _FIRST_SEEN.setdefault(call.__code__, values) == values:
            values = ""
        values = _MENDING.pop(call, values)
    function.values = values
    try:
        yield
    finally:
        for at, value in _Reader().values(call).items():
            if value != before.get(at):
                _AT_FIRST[_key(name, at, value)] = first.get(at)
        if function.failed and isinstance(call, FunctionType):
            _MENDING[call] = values


def _key(name: str, at: str, value: str) -> tuple[str, str, str]:
    return name, at, "" if value.startswith(_LIST) else value


class _Reader:
    def __init__(self) -> None:
        self._seen: dict[int, object] = {}
        self._home: object = None  # the globals of the user's function; a library's are not read

    def values(self, value: Any, at: str = "", depth: int = 0) -> Values:
        if isinstance(value, str | bytes | int | float | None):
            return {at: digest(repr(value))}
        if id(value) in self._seen or depth > _DEPTH or len(self._seen) > _OBJECTS:
            return {}
        self._seen[id(value)] = value
        if isinstance(value, list | tuple | deque | set | frozenset):
            items = [digest(self.values(item, "", depth + 1)) for item in list(value)[:_ITEMS]]
            text = digest(sorted(items) if isinstance(value, set | frozenset) else items)
            return {at: text if isinstance(value, tuple | frozenset) else _LIST + text}
        parts = self._parts(value)
        found = {at: digest(type(value).__name__ if parts else _text(value))}
        for name, part in islice(parts.items(), _ITEMS):
            found |= self.values(part, f"{at}.{_ADDRESS.sub('', str(name))}", depth + 1)
        return found

    def _parts(self, value: Any) -> dict[Any, Any]:
        if isinstance(value, dict):
            return dict(value)
        if isinstance(value, partial):
            return {"function": value.func, "args": value.args, "keywords": value.keywords}
        if isinstance(value, MethodType):
            return {"function": value.__func__, "self": value.__self__}
        if isinstance(value, FunctionType):
            return self._of_function(value)
        if isinstance(value, CodeType):
            return {"name": value.co_name, "constants": value.co_consts, "names": value.co_names}
        own = dict(getattr(value, "__dict__", {}))
        if _is_standard(value):
            return {"wrapped": own["__wrapped__"]} if "__wrapped__" in own else {}
        return {} if isinstance(value, type | ModuleType) or "shape" in dir(type(value)) else own

    def _of_function(self, function: FunctionType) -> dict[str, Any]:
        code, names = function.__code__, function.__globals__
        self._home = names if self._home is None else self._home
        parts = {
            name: names[name] for name in code.co_names if name in names and names is self._home
        }
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with contextlib.suppress(ValueError):  # not yet set
                parts[name] = cell.cell_contents
        defaults = function.__defaults__, function.__kwdefaults__
        return {"<code>": code, "<defaults>": defaults[0], "<keywords>": defaults[1], **parts}


def _is_standard(value: object) -> bool:
    return type(value).__module__.partition(".")[0] in sys.stdlib_module_names


def _text(value: Any) -> str:
    """A path or an array has its text. A lock, a thread or a socket says nothing of the model."""
    if isinstance(value, type | ModuleType):
        return value.__name__
    if isinstance(value, random.Random) and not isinstance(value, random.SystemRandom):
        return repr(value.getstate())
    has_no_value = inspect.getattr_static(type(value), "__eq__") is vars(object)["__eq__"]
    if isinstance(value, dict) or (_is_standard(value) and has_no_value):
        return type(value).__name__
    with contextlib.suppress(Exception):
        return _ADDRESS.sub("", repr(value))
    return type(value).__name__
