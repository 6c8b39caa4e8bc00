"""Builds CPython and the guest code into a WebAssembly component, once for each user."""

import json
import os
import platform
import subprocess
import sys
import tempfile
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from pytest_spatial.benchmarks.robot.simulation import hardware
from pytest_spatial.core.values import digest

if TYPE_CHECKING:
    from wasmtime import Engine
    from wasmtime.component import Component

OUTPUT_LIMIT = 20_000_000  # characters; enough to print all the sensors at every step

_WORLD = """package spatial:robot;
world controller {
  export load: func(source: string) -> tuple<f64, f64, string, string>;
  export step: func(readings: string) -> tuple<f64, f64, string, string>;
}
"""
# With --stub-wasi each system call is a trap, so the component imports nothing from its host.
_BUILD = "-q -d world.wit -w controller componentize --stub-wasi -p . -o built.wasm app"
_ENGINE = {"consume_fuel": True, "epoch_interruption": True}


class SandboxError(RuntimeError):
    """A fault of ours or of the machine. It is never scored."""


def guest_source(name: str) -> str:
    return (Path(__file__).parent / "guest" / f"{name}.py").read_text(encoding="utf-8")


def new_engine() -> "Engine":
    from wasmtime import Config, Engine

    config = Config()
    for name, value in _ENGINE.items():
        setattr(config, name, value)
    return Engine(config)


def load(engine: "Engine") -> "Component":
    from filelock import FileLock
    from platformdirs import user_cache_path
    from wasmtime import WasmtimeError
    from wasmtime.component import Component

    path = user_cache_path("pytest-spatial") / f"sandbox-{_version()}.cwasm"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            try:
                return Component.deserialize_file(engine, str(path))
            except WasmtimeError:  # not built yet, cut short, or built for another processor
                _build(engine, path)
                return Component.deserialize_file(engine, str(path))
    except (OSError, WasmtimeError) as error:
        raise SandboxError(f"cannot build the sandbox in {path.parent}: {error}") from error


def _files() -> dict[str, str]:
    scan = {
        "angle_min": -hardware.LIDAR_SWEEP / 2,
        "angle_max": hardware.LIDAR_SWEEP / 2,
        "angle_increment": hardware.LIDAR_SWEEP / (hardware.LIDAR_RAYS - 1),
        "range_min": 0.0,
        "range_max": hardware.RANGE,
    }
    settings = {
        "modules": hardware.MODULES,
        "output": OUTPUT_LIMIT,
        "rows": hardware.ROWS,
        "columns": hardware.COLUMNS,
        "scan": scan,
    }
    return {
        "world.wit": _WORLD,
        "app.py": "from guest.runtime import WitWorld\n",
        "guest/__init__.py": "",
        "guest/control.py": guest_source("control"),
        "guest/runtime.py": guest_source("runtime"),
        "guest/settings.json": json.dumps(settings),
    }


@cache
def _version() -> str:
    tools = version("componentize-py"), version("wasmtime")
    return digest([_files(), _BUILD, _ENGINE, tools, sys.platform, platform.machine()])


def _build(engine: "Engine", path: Path) -> None:
    from wasmtime.component import Component

    with tempfile.TemporaryDirectory(dir=path.parent) as name:
        folder = Path(name)
        (folder / "guest").mkdir()
        for file, text in _files().items():
            (folder / file).write_text(text, encoding="utf-8")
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
