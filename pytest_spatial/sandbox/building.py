"""Builds CPython and a program into a WebAssembly component, once for each user."""

import os
import platform
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from pytest_spatial.core.values import digest

if TYPE_CHECKING:
    from wasmtime import Engine
    from wasmtime.component import Component

# With --stub-wasi each system call is a trap, so the component imports nothing from its host.
_BUILD = "-q -d world.wit -w guest componentize --stub-wasi -p . -o built.wasm app"
_HASHING = "sandbox/hashing.wat"
_ENGINE = {"consume_fuel": True, "epoch_interruption": True}


class SandboxError(RuntimeError):
    """A fault of ours or of the machine. It is never scored."""


@dataclass(frozen=True)
class Program:
    """The sandbox is a snapshot of Python after it has imported `guest/runtime.py`."""

    exports: str  # in WIT; they are the methods of that module's class WitWorld
    sources: Mapping[str, str]  # by path; sandbox/system.py is always there
    stack: int = 2**19  # bytes, taken from the calling thread's, which may have only 2 MB

    @cached_property
    def files(self) -> dict[str, str]:
        return {
            "world.wit": f"package spatial:sandbox;\nworld guest {{{self.exports}}}",
            "app.py": "from guest.runtime import WitWorld\n",
            **copied("sandbox/system.py"),
            **copied(_HASHING),
            **self.sources,
        }

    @cached_property
    def version(self) -> str:
        tools = version("componentize-py"), version("wasmtime")
        return digest([self.files, _BUILD, _ENGINE, tools, sys.platform, platform.machine()])


def copied(path: str) -> dict[str, str]:
    """A file of this package, under the name that it has here."""
    return {f"pytest_spatial/{path}": (Path(__file__).parents[1] / path).read_text("utf-8")}


def new_engine(stack: int = Program.stack) -> "Engine":
    from wasmtime import Config, Engine

    config = Config()
    for name, value in {**_ENGINE, "max_wasm_stack": stack}.items():
        setattr(config, name, value)
    return Engine(config)


def load(engine: "Engine", program: Program) -> "Component":
    from filelock import FileLock
    from platformdirs import user_cache_path
    from wasmtime import WasmtimeError
    from wasmtime.component import Component

    path = user_cache_path("pytest-spatial") / f"sandbox-{program.version}.cwasm"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            try:
                return Component.deserialize_file(engine, str(path))
            except WasmtimeError:  # not built yet, cut short, or built for another processor
                _build(engine, program, path)
                return Component.deserialize_file(engine, str(path))
    except (OSError, WasmtimeError) as error:
        raise SandboxError(f"cannot build the sandbox in {path.parent}: {error}") from error


def _build(engine: "Engine", program: Program, path: Path) -> None:
    from wasmtime import wat2wasm
    from wasmtime.component import Component

    with tempfile.TemporaryDirectory(dir=path.parent) as name:
        folder = Path(name)
        for file, text in program.files.items():
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            (folder / file).write_text(text, encoding="utf-8")
        library = wat2wasm(program.files[f"pytest_spatial/{_HASHING}"])
        (folder / "hashing.abi3.so").write_bytes(library)  # any such file is linked in
        # An empty environment, so that no installed package can get into the snapshot.
        (folder / "empty/lib/site-packages").mkdir(parents=True)
        done = subprocess.run(
            [sys.executable, "-c", "import componentize_py as c; c.script()", *_BUILD.split()],
            cwd=folder,
            env={**os.environ, "VIRTUAL_ENV": str(folder / "empty")},
            capture_output=True,
            text=True,
            errors="replace",
        )
        if done.returncode:
            raise SandboxError(f"cannot build the sandbox: {done.stderr.strip()[-2000:]}")
        compiled = folder / "built.cwasm"
        compiled.write_bytes(Component.from_file(engine, folder / "built.wasm").serialize())
        os.replace(compiled, path)
