"""The host's side of guest/runtime.py: a controller in the sandbox."""

import json
import math
from functools import cache
from pathlib import Path
from typing import Any

from pytest_spatial.core.text import shorten
from pytest_spatial.sandbox.building import Program, copied
from pytest_spatial.sandbox.running import OutOfFuel, Sandbox, Trap

CALL_FUEL = 4 * 10**9
EPISODE_FUEL = 240 * 10**9

_EXPORTS = """
export load: func(source: string) -> tuple<f64, f64, string, string>;
export step: func(readings: string, scan: string, depth: string, image: string)
    -> tuple<f64, f64, string, string>;
"""


class ControllerError(Exception):
    """The controller's own failure: its kind, which is "module" for a bad import, and why."""


def command(sandbox: Sandbox, export: str, value: Any, *packed: str) -> tuple[float, float]:
    """The linear and angular speed that the controller asks for."""
    fuel = min(CALL_FUEL, EPISODE_FUEL - sandbox.fuel_used)
    try:
        linear, angular, kind, why = sandbox.call(export, json.dumps(value), *packed, fuel=fuel)
    except OutOfFuel:
        budget = "one call" if fuel == CALL_FUEL else "an episode"
        kind, why = "error", f"it computed past the limit for {budget}, as in an endless loop"
    except Trap as trap:
        kind, why = "error", str(trap)
    if kind:
        raise ControllerError(kind, shorten(why[:1000], 240))
    # The guest checks this too, but a controller can rewrite the guest.
    if not (math.isfinite(linear) and math.isfinite(angular)):
        raise ControllerError("error", "the command is not finite")
    return linear, angular


def guest_source(name: str) -> str:
    return (Path(__file__).parents[1] / "guest" / f"{name}.py").read_text(encoding="utf-8")


@cache
def program() -> Program:
    files = {f"guest/{name}.py": guest_source(name) for name in ("control", "runtime")}
    return Program(_EXPORTS, files | copied("benchmarks/robot/simulation/hardware.py"))
