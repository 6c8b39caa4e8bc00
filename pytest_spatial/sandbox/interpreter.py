"""Runs inside the sandbox: one call of the Python tool. The host reads it only as text."""

import ast
import builtins
import functools
import importlib
import io
import json
import sys
import traceback
import warnings
from types import ModuleType
from typing import Any

from pytest_spatial.sandbox import system

FILE = "<code>"
MODULES = """abc array ast base64 bisect cmath collections contextlib copy csv dataclasses datetime
decimal difflib enum fractions functools graphlib heapq itertools json logging math numbers operator
queue random re statistics string struct textwrap types typing encodings.unicode_escape"""

_numbered: dict[int, tuple[int, object]] = {}  # the object is kept, or its address would be reused


def number(thing: object, address: Any = id) -> int:
    """Stands in for `id`, since addresses differ between builds."""
    return _numbered.setdefault(address(thing), (len(_numbered) + 1, thing))[0]


class Plain:
    """The base of the code's own classes, so that a set of their instances has one order."""

    __slots__ = ()

    def __hash__(self) -> int:
        return number(self) if type(self).__eq__ is object.__eq__ else super().__hash__()


class Output(io.StringIO):
    limit = 0

    def write(self, text: str) -> int:
        super().write(text[: max(0, self.limit + 1 - self.tell())])
        if self.tell() > self.limit:
            raise SystemExit
        return len(text)

    def close(self) -> None:
        pass


class WitWorld:
    def run(self, arguments: str) -> str:
        code, prompt, Output.limit = json.loads(arguments)
        system.stand_in(output := Output(), "the code")
        failure = ""
        try:
            _run(code, prompt)
        except SystemExit as end:
            failure = end.code if isinstance(end.code, str) else ""
        except BaseException as error:
            failure = system.describe(error, FILE)
        printed = output.getvalue()
        gap = "\n" if failure and printed[-1:] not in "\n" else ""
        return (printed + gap + failure)[: Output.limit + 1].encode(errors="replace").decode()


def _run(code: str, prompt: str) -> None:
    """As in a notebook, the value of a last expression is shown."""
    sys.modules["__main__"] = main = ModuleType("__main__")  # dataclasses look their module up
    vars(main).update(prompt=prompt, __builtins__=vars(builtins) | _OWN)
    body = ast.parse(code, FILE).body
    last = [body.pop()] if body and isinstance(body[-1], ast.Expr) else []
    exec(compile(ast.Module(body, []), FILE, "exec"), vars(main))
    exec(compile(ast.Interactive(last), FILE, "single"), vars(main))


def _build_class(body: Any, name: str, *bases: Any, **keywords: Any) -> Any:
    bases = (Plain,) if bases in ((), (object,)) else bases
    return builtins.__build_class__(body, name, *bases, **keywords)


def _frame(self: object, frame: traceback.FrameSummary, **_: object) -> str | None:
    """A library's paths and lines change with its version."""
    return f"  line {frame.lineno}, in {frame.name}\n" if frame.filename == FILE else None


_OWN = {"id": number, "__build_class__": _build_class}
type.__setattr__(traceback.StackSummary, "format_frame_summary", _frame)
warnings.simplefilter("ignore")  # and so does their wording
# A cache that is written in C uses the small native stack, which ends deep recursion.
sys.modules["_functools"] = None  # type: ignore[assignment]
importlib.reload(functools)
system.tick = 0.001  # or a search that is given five seconds would never end
system.prepare([*MODULES.split(), "_strptime"])
