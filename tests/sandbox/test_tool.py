"""What the Python tool gives back. Each of these texts may stand in a user's recordings."""

import socket

import pytest

from pytest_spatial.sandbox import building, tool
from pytest_spatial.sandbox.tool import run

CRASH = "Stopped: the code crashed Python or made a system call. Its output is lost."
DEEP = "import functools, sys\nsys.setrecursionlimit(10**5)\n"


@pytest.mark.parametrize(
    ("code", "result"),
    [
        ("print(prompt[::-1])\nlen(prompt)", "é ih\n4\n"),
        ("x = 1", "The code printed nothing."),
        ("if __name__ == '__main__':\n    print(1)\n    exit()\n    print(2)", "1\n"),
        ("print(1, end='')\nundefined", "1\nline 2: NameError: name 'undefined' is not defined"),
        ("x = 1\ndef f(:", "line 2: SyntaxError: invalid syntax"),
        ("import numpy", "line 1: ModuleNotFoundError: No module named 'numpy'"),
        ("print('\\ud800')", "?\n"),
        ("bytearray(10**9)", "line 1: MemoryError"),
        ("from fractions import Fraction\nFraction('1/3') * 6", "Fraction(2, 1)\n"),
        (DEEP + "@functools.cache\ndef f(n): return n and 1 + f(n - 1)\nf(5000)", "5000\n"),
        (DEEP + "def f(n): return n and 1 + max(f(n - 1) for _ in 'a')\nf(700)", "700\n"),
        (DEEP + "def f(n): return max(f(n) for _ in 'a')\nf(0)", CRASH),
        # What differs between two ordinary runs of Python, or two of its versions.
        ("''.join(set('abcdefgh'))", "'ebgacdhf'\n"),
        ("import random\nrandom.random()", "0.8444218515250481\n"),
        ("import time\ntime.sleep(99)\nwhile time.time() < 1: pass\nround(time.time())", "1\n"),
        ("object(), id([]), id([])", "(<object object at 0x...>, 1, 2)\n"),
        ("class A: pass\nl = [A(), A(), A()]\n[*map(l.index, set(l))]", "[0, 1, 2]\n"),
        ("class A: pass\nclass B(A, tuple): pass\nB([1]) in {(1,)}", "True\n"),
        ("'\\d'", "'\\\\d'\n"),
        (
            "import re, traceback\ntry: re.sub('a', 'b', 'a', 0, 0, 0)\n"
            "except TypeError as error: traceback.print_tb(error.__traceback__)",
            "  line 2, in <module>\n",
        ),
    ],
    ids=range(20),
)
def test_results(code, result):
    assert run(code, "hi é") == result


def test_output_and_fuel_are_limited(monkeypatch):
    shown, _, end = run("while True: print('x' * 999)").rpartition("\n")
    assert (len(shown), end) == (30_000, "Stopped: the output is over 30,000 characters.")
    monkeypatch.setattr(tool, "FUEL", 10**8)
    assert "computed past its limit" in run("while True: pass")


def test_calls_share_nothing():
    run("import math; math.mark = 1")
    assert run("import math; hasattr(math, 'mark')") == "False\n"


def test_no_file_variable_or_listener_is_in_reach(tmp_path, monkeypatch):
    (file := tmp_path / "scratch.txt").write_text("dummy text")
    monkeypatch.setenv("SPATIAL_DUMMY", "dummy value")
    assert run(f"open({str(file)!r}).read()") == "line 1: PermissionError: the code has no files"
    assert run(f"import os; os.remove({str(file)!r})") == CRASH
    assert file.read_text() == "dummy text"
    assert run("import os; os.environ, os.getenv('SPATIAL_DUMMY')") == "({}, None)\n"
    with socket.create_server(("127.0.0.1", 0)) as listener:
        code = f"import socket; socket.create_connection({listener.getsockname()})"
        assert "No module named 'socket'" in run(code)
    engine = building.new_engine()
    assert not building.load(engine, tool.program()).type.imports(engine)
