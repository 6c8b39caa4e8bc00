"""Whether the extra `robot` is installed."""

from importlib.util import find_spec

from pytest_spatial.core.errors import BadInput

INSTALL = "the extra 'robot' is not installed: run pip install '.[robot]' in a clone of the project"


def installed() -> bool:
    return all(map(find_spec, ("componentize_py", "mujoco", "platformdirs", "wasmtime")))


def require() -> None:
    if not installed():
        raise BadInput(INSTALL)
