"""Runs inside the sandbox, where it stands in for the system. The host reads it only as text.

Nothing here holds code in: the component has no way out. This only makes ordinary code work.
"""

import contextlib
import gc
import importlib
import io
import os
import sys
import time
import traceback
from collections.abc import Callable, Iterable
from typing import Any, NoReturn

now = 0.0  # what every clock reads
tick = 0.0  # what each reading adds


class NoModules:
    """The last word on an import, since a search of the path would touch files and trap."""

    @staticmethod
    def find_spec(name: str, *_: object) -> NoReturn:
        raise ModuleNotFoundError(f"No module named {name!r}", name=name)


def prepare(modules: Iterable[str]) -> None:
    """Before the snapshot, which is the last chance to import."""
    assert hash("a") == 0xE40C292C - 2**32, "hashing.wat was not linked in"
    _use_own_clock()
    _fix_chance()
    for name in modules:
        importlib.import_module(name)
    # What those import on first use, and what code imports out of habit.
    for name in ("__future__", "annotationlib", "encodings.ascii", "pprint", "unicodedata"):
        with contextlib.suppress(ModuleNotFoundError):  # they vary with Python's version
            importlib.import_module(name)
    gc.freeze()


def stand_in(output: io.TextIOBase, who: str) -> None:
    """Stands in for the system calls that ordinary code makes. Any other one traps."""

    def refuse(*_: object, **__: object) -> NoReturn:
        raise PermissionError(f"{who} has no files")

    sys.stdin, sys.stdout, sys.stderr = io.StringIO(), output, output
    sys.meta_path[:] = [NoModules]
    vars(os).update(stat=refuse, environ={})
    # Python itself opens the source to quote a SyntaxError, and only a hook can stop that.
    sys.addaudithook(lambda event, _: refuse() if event == "open" else None)


def describe(error: BaseException, file: str) -> str:
    """With its last line in `file`, and no frame of a library."""
    frames = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in frames if frame.f_code.co_filename == file]
    text = str(error)[:300]
    if isinstance(error, SyntaxError) and error.filename == file:
        lines, text = [error.lineno or 1], error.msg
    text = (f"line {lines[-1]}: " if lines else "") + f"{type(error).__name__}: {text}"
    return text.removesuffix(": ").encode(errors="replace").decode()


def _use_own_clock() -> None:
    gmtime, strftime = time.gmtime, time.strftime

    def read() -> float:
        global now
        now += tick
        return now

    def calendar(seconds: float | None = None) -> time.struct_time:
        return gmtime(now if seconds is None else seconds)

    functions: dict[str, Callable[..., Any]] = {
        "sleep": lambda seconds: None,
        "gmtime": calendar,
        "localtime": calendar,
        "strftime": lambda form, moment=None: strftime(form, moment or calendar()),
    }
    for name in ("time", "monotonic", "perf_counter", "process_time"):
        functions |= {name: read, f"{name}_ns": lambda: round(read() * 1e9)}
    # Like the built-in ones, they must not become methods when a class holds them.
    vars(time).update({name: staticmethod(function) for name, function in functions.items()})
    # The datetime that is written in Python asks `time`; the one in C asks the system.
    sys.modules["datetime"] = importlib.import_module("_pydatetime")


def _fix_chance() -> None:
    import random

    seed = random.Random.seed
    type.__setattr__(
        random.Random, "seed", lambda self, a=None, version=2: seed(self, a or 0, version)
    )
    vars(random)["seed"] = lambda a=None, version=2: vars(random)["_inst"].seed(a, version)
    random.seed()
