"""Loads a controller and calls it."""

import io
import json
import math
import sys
from array import array
from collections.abc import Callable
from types import ModuleType, SimpleNamespace
from typing import Any

from pytest_spatial.benchmarks.robot.simulation import hardware as hw
from pytest_spatial.sandbox import system

from . import control

OUTPUT_LIMIT = 20_000_000  # characters; enough to print all the sensors at every step
SCAN = {"angle_min": -hw.LIDAR_SWEEP / 2, "angle_max": hw.LIDAR_SWEEP / 2}
SCAN |= {"angle_increment": hw.LIDAR_SWEEP / (hw.LIDAR_RAYS - 1)}
FILE = "<controller>"
Result = tuple[float, float, str, str]  # linear, angular, the kind of a failure, its message

controller = ModuleType("controller")


class Output(io.TextIOBase):
    """Counts what is printed and keeps none of it."""

    written = 0

    def write(self, text: str) -> int:
        self.written += len(text)
        self.check()
        return len(text)

    def check(self) -> None:
        if self.written > OUTPUT_LIMIT:
            raise SystemExit(f"printed over the limit of {OUTPUT_LIMIT:,} characters")


output = Output()


class WitWorld:
    def load(self, source: str) -> Result:
        return _guarded(_load, json.loads(source))

    def step(self, readings: str, scan: str, depth: str, image: str) -> Result:
        return _guarded(_step, readings, scan, depth, image)


def _guarded(function: Callable[..., tuple[float, float]], *arguments: str) -> Result:
    try:
        linear, angular = function(*arguments)
        output.check()
    except BaseException as error:
        kind = "module" if isinstance(error, ModuleNotFoundError) else "error"
        return 0.0, 0.0, kind, system.describe(error, FILE)
    return linear, angular, "", ""


def _load(source: str) -> tuple[float, float]:
    system.stand_in(output, "the controller")
    sys.modules["controller"] = controller  # dataclasses look their module up
    for name in ("Vector3", "Twist", "Detection", "Sensors", "dataclass", "field", "Any"):
        setattr(controller, name, getattr(control, name))
    exec(compile(source, FILE, "exec"), vars(controller))
    if not callable(vars(controller).get("move_robot")):
        raise NameError("move_robot is not a function at the top level of the code")
    return 0.0, 0.0


def _step(*readings: str) -> tuple[float, float]:
    twist = controller.move_robot(_sensors(*readings))
    try:
        speeds = twist.linear.x, twist.angular.z
    except AttributeError:
        raise TypeError(
            f"move_robot must return a Twist with linear.x and angular.z, not {twist!r:.80}"
        ) from None
    if not all(map(math.isfinite, speeds)):
        raise ValueError(f"the command {speeds} is not finite")
    return float(speeds[0]), float(speeds[1])


def _sensors(readings: str, scan: str, depth: str, image: str) -> control.Sensors:
    """The long ones come as hexadecimal outside the JSON, which would take longer than the step."""
    system.now, (x, y, yaw, linear, angular), detections = json.loads(readings)
    pose = SimpleNamespace(
        position=control.Vector3(x, y),
        orientation=SimpleNamespace(x=0.0, y=0.0, z=math.sin(yaw / 2), w=math.cos(yaw / 2)),
    )
    twist = control.Twist(control.Vector3(x=linear), control.Vector3(z=angular))
    sensors = control.Sensors(
        system.now,
        SimpleNamespace(pose=SimpleNamespace(pose=pose), twist=SimpleNamespace(twist=twist)),
        yaw,
        SimpleNamespace(ranges=_metres(scan), **SCAN, range_min=0.0, range_max=hw.RANGE),
        _in_rows(_metres(depth)),
        [control.Detection(*each) for each in detections],
    )
    if data := bytes.fromhex(image):
        vars(sensors)["image"] = _in_rows([*zip(data[::3], data[1::3], data[2::3], strict=True)])
    return sensors


def _in_rows(pixels: list[Any]) -> list[list[Any]]:
    width = math.isqrt(len(pixels) * hw.COLUMNS // hw.ROWS)
    return [pixels[at : at + width] for at in range(0, len(pixels), width)]


def _metres(packed: str) -> list[float]:
    return array("d", bytes.fromhex(packed)).tolist()


sys.modules.update(dict.fromkeys(["control", "geometry_msgs", "geometry_msgs.msg"], control))
vars(control)["msg"] = control
system.prepare(hw.MODULES)
