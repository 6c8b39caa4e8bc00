"""A fresh instance of a program, within limits of fuel, memory and wall time."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pytest_spatial.core.text import shorten
from pytest_spatial.sandbox.building import Program, SandboxError, load, new_engine

MEMORY = 256 * 2**20
WALL_SECONDS = 1800.0


class Trap(Exception):
    """The code's own doing. The instance cannot be called again."""


class OutOfFuel(Trap):
    """Fuel counts instructions, so unlike time it runs out at the same point on a busy machine."""


class Sandbox:
    def __init__(self, store: Any, instance: Any) -> None:
        self._store, self._instance = store, instance
        self.fuel_used = 0

    def call(self, name: str, *arguments: Any, fuel: int) -> Any:
        from wasmtime import WasmtimeError

        function = self._instance.get_func(self._store, name)
        self._store.set_fuel(fuel)
        try:
            result = function(self._store, *arguments)
            function.post_return(self._store)
        except WasmtimeError as error:
            raise _blame(str(error)) from None
        self.fuel_used += fuel - self._store.get_fuel()
        return result


@contextmanager
def started(program: Program) -> Iterator[Sandbox]:
    from wasmtime import Store, WasmtimeError
    from wasmtime.component import Linker

    # An engine has one clock, so each instance has an engine of its own.
    engine = new_engine(program.stack)
    with engine, load(engine, program) as built, Store(engine) as store:
        store.set_limits(memory_size=MEMORY)
        store.set_fuel(10**9)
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


def _blame(report: str) -> Exception:
    """wasmtime gives a component's traps as text, with the cause on the last line."""
    cause = report.strip().rpartition("\n")[2].strip()
    if "wasm trap: interrupt" in cause:
        return SandboxError(
            f"the code ran for over {WALL_SECONDS:g} s with fuel to spare, so it is not scored; "
            "run it again when the machine is less busy"
        )
    if "all fuel consumed" in cause:
        return OutOfFuel()
    if "unreachable" in cause:
        return Trap("it aborted, or asked for files, the network or another system call")
    if "wasm trap" in cause:
        return Trap(f"it crashed the interpreter ({shorten(cause)})")
    return SandboxError(f"the sandbox failed: {shorten(cause, 300)}")
