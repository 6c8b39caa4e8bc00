"""Whether the extra `robot` is installed. Users' copies of the suite import these names."""

from importlib.util import find_spec

from pytest_spatial.core.errors import BadInput
from pytest_spatial.core.system.installation import install_command

INSTALL = f"the extra 'robot' is not installed: run {install_command('robot')}"


def installed() -> bool:
    return all(map(find_spec, ("componentize_py", "mujoco", "platformdirs", "wasmtime")))


def require() -> None:
    if not installed():
        raise BadInput(INSTALL)
