"""Runs a controller in CPython on WebAssembly, with nothing from the host but its readings."""

import json
import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pytest_spatial.benchmarks.robot import component
from pytest_spatial.benchmarks.robot.component import SandboxError
from pytest_spatial.core.text import shorten

# Fuel counts instructions, so unlike time it runs out at the same point on a busy machine.
CALL_FUEL = 4 * 10**9
EPISODE_FUEL = 240 * 10**9
MEMORY = 256 * 2**20
WALL_SECONDS = 1800.0


class ControllerError(Exception):
    """The controller's own failure. `missing_module` tells a bad import from the rest."""

    def __init__(self, message: str, missing_module: bool = False) -> None:
        super().__init__(message)
        self.missing_module = missing_module


class Sandbox:
    def __init__(self, store: Any, instance: Any) -> None:
        self._store = store
        self._functions = {name: instance.get_func(store, name) for name in ("load", "step")}
        self.fuel = EPISODE_FUEL

    def load(self, code: str) -> None:
        self._call("load", code)

    def step(self, readings: Any) -> tuple[float, float]:
        """The linear and angular speed that the controller asks for."""
        return self._call("step", readings)

    def _call(self, name: str, argument: Any) -> tuple[float, float]:
        from wasmtime import WasmtimeError

        function, allowed = self._functions[name], min(CALL_FUEL, self.fuel)
        self._store.set_fuel(allowed)
        try:
            linear, angular, kind, message = function(self._store, json.dumps(argument))
            function.post_return(self._store)
        except WasmtimeError as error:
            raise _blame(str(error), "one call" if allowed == CALL_FUEL else "an episode") from None
        self.fuel -= allowed - self._store.get_fuel()
        if kind:
            raise ControllerError(shorten(message[:1000], 240), kind == "module")
        # The guest checks this too, but a controller can rewrite the guest.
        if not (math.isfinite(linear) and math.isfinite(angular)):
            raise ControllerError("the command is not finite")
        return linear, angular


@contextmanager
def sandbox() -> Iterator[Sandbox]:
    from wasmtime import Store, WasmtimeError
    from wasmtime.component import Linker

    # An engine has one clock, so each episode has an engine of its own.
    with component.new_engine() as engine, component.load(engine) as built, Store(engine) as store:
        store.set_limits(memory_size=MEMORY)
        store.set_fuel(CALL_FUEL)
        store.set_epoch_deadline(1)
        try:
            instance = Linker(engine).instantiate(store, built)  # an empty linker grants nothing
        except WasmtimeError as error:
            raise SandboxError(f"cannot start the sandbox: {error}") from error
        timer = threading.Timer(WALL_SECONDS, engine.increment_epoch)
        timer.start()
        try:
            yield Sandbox(store, instance)
        finally:
            timer.cancel()
            timer.join()


def _blame(report: str, budget: str) -> Exception:
    """wasmtime gives a component's traps as text, with the cause on the last line."""
    cause = report.strip().rpartition("\n")[2].strip()
    if "wasm trap: interrupt" in cause:
        return SandboxError(
            f"the episode took over {WALL_SECONDS:g} s with fuel to spare, so it is not scored; "
            "run it again when the machine is less busy"
        )
    if "all fuel consumed" in cause:
        return ControllerError(f"it computed past the limit for {budget}, as in an endless loop")
    if "unreachable" in cause:
        return ControllerError("it aborted, or asked for files, the network or another system call")
    if "wasm trap" in cause:
        return ControllerError(f"it crashed the interpreter ({shorten(cause)})")
    return SandboxError(f"the sandbox failed: {shorten(cause, 300)}")
