"""The host's side of guest/runtime.py: a controller in the sandbox."""

import json
import math
from functools import cache
from pathlib import Path
from typing import Any

from pytest_spatial.benchmarks.robot.simulation import hardware
from pytest_spatial.core.text import shorten
from pytest_spatial.sandbox.building import Program
from pytest_spatial.sandbox.running import OutOfFuel, Sandbox, Trap

CALL_FUEL = 4 * 10**9
EPISODE_FUEL = 240 * 10**9
OUTPUT_LIMIT = 20_000_000  # characters; enough to print all the sensors at every step

_EXPORTS = """
export load: func(source: string) -> tuple<f64, f64, string, string>;
export step: func(readings: string, scan: string, depth: string, image: string)
    -> tuple<f64, f64, string, string>;
"""


class ControllerError(Exception):
    """The controller's own failure. `missing_module` tells a bad import from the rest."""

    def __init__(self, message: str, missing_module: bool = False) -> None:
        super().__init__(message)
        self.missing_module = missing_module


class Controller:
    def __init__(self, sandbox: Sandbox, code: str) -> None:
        self._sandbox = sandbox
        self._call("load", code)

    def step(self, readings: Any, scan: str, depth: str, image: str) -> tuple[float, float]:
        """The linear and angular speed that the controller asks for."""
        return self._call("step", readings, scan, depth, image)

    def _call(self, name: str, value: Any, *packed: str) -> tuple[float, float]:
        fuel = min(CALL_FUEL, EPISODE_FUEL - self._sandbox.fuel_used)
        try:
            linear, angular, kind, message = self._sandbox.call(
                name, json.dumps(value), *packed, fuel=fuel
            )
        except OutOfFuel:
            budget = "one call" if fuel == CALL_FUEL else "an episode"
            why = f"it computed past the limit for {budget}, as in an endless loop"
            raise ControllerError(why) from None
        except Trap as trap:
            raise ControllerError(str(trap)) from None
        if kind:
            raise ControllerError(shorten(message[:1000], 240), kind == "module")
        # The guest checks this too, but a controller can rewrite the guest.
        if not (math.isfinite(linear) and math.isfinite(angular)):
            raise ControllerError("the command is not finite")
        return linear, angular


def guest_source(name: str) -> str:
    return (Path(__file__).parents[1] / "guest" / f"{name}.py").read_text(encoding="utf-8")


@cache
def program() -> Program:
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
    sources = {f"{name}.py": guest_source(name) for name in ("control", "runtime")}
    return Program(_EXPORTS, {**sources, "settings.json": json.dumps(settings)})
