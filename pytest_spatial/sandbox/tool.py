"""The tool that `tools=python` offers. Its results enter recorded prompts, so they never vary."""

import json
import re
from collections.abc import Callable
from functools import cache, lru_cache
from importlib.util import find_spec

from pytest_spatial.sandbox.building import Program, copied
from pytest_spatial.sandbox.running import OutOfFuel, Trap, started

FUEL = 40 * 10**9
OUTPUT_LIMIT = 30_000  # characters

_ADDRESS = re.compile(r"(?<= at )0x[0-9a-f]+\b")


def installed() -> bool:
    return all(map(find_spec, ("componentize_py", "platformdirs", "wasmtime")))


def python_tool(prompt: str) -> Callable[[str], str]:
    # The docstring goes into every request, so a change to it orphans recordings.
    def python(code: str) -> str:
        """Run Python code, and get what it prints and the value of its last expression.

        The variable `prompt` holds the text of the task's messages, so you need not copy it out.
        Each call starts afresh, with no variables from earlier calls. The standard library's
        modules for text, numbers and algorithms are there, but no numpy, files or network. A call
        may run about ten million simple lines, use 200 MB and print 30,000 characters.
        """
        return run(code, prompt)

    return python


@lru_cache(maxsize=256)  # a plan, and each round of a batch, go over the same turns
def run(code: str, prompt: str = "") -> str:
    with started(program()) as sandbox:
        try:
            text = sandbox.call("run", json.dumps([code, prompt, OUTPUT_LIMIT]), fuel=FUEL)
        except OutOfFuel:
            return "Stopped: the code computed past its limit. Its output is lost."
        except Trap:  # whose words are wasmtime's
            return "Stopped: the code crashed Python or made a system call. Its output is lost."
    shown = _ADDRESS.sub("0x...", text[:OUTPUT_LIMIT])
    if len(text) > OUTPUT_LIMIT:
        return f"{shown}\nStopped: the output is over {OUTPUT_LIMIT:,} characters."
    return shown if shown.strip() else "The code printed nothing."


@cache
def program() -> Program:
    runtime = {"guest/runtime.py": "from pytest_spatial.sandbox.interpreter import WitWorld\n"}
    exports = "export run: func(arguments: string) -> string;"
    return Program(exports, runtime | copied("sandbox/interpreter.py"), stack=1_400_000)
