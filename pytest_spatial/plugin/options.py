"""The `--spatial-*` options and their ini twins. PYTEST_DONT_REWRITE"""

from collections.abc import Iterable
from typing import Any

import pytest

from pytest_spatial.engine.settings.options import OPTIONS

_INI_TYPES: dict[str, Any] = {"list": "linelist", "flag": "bool", "int": "int", "float": "float"}


def _dest(name: str) -> str:
    return "spatial_" + name.replace("-", "_")


def add_options(parser: pytest.Parser) -> None:
    group = parser.getgroup("spatial", "measuring language models (pytest-spatial)")
    for name, (kind, metavar, text) in OPTIONS.items():
        how: dict[str, Any] = {
            "metavar": metavar,
            "type": {"int": int, "float": float}.get(kind, str),
        }
        if kind == "flag":
            how = {"action": "store_true"}
        elif kind == "list":
            how["action"] = "append"
        group.addoption(f"--spatial-{name}", dest=_dest(name), default=None, help=text, **how)
        parser.addini(_dest(name), text, type=_INI_TYPES.get(kind, "string"), default=None)


def given(config: pytest.Config) -> dict[str, Any]:
    """The options that are set, by name. The command line wins over the ini file."""
    values = {}
    for name, (kind, _, _) in OPTIONS.items():
        value, base = config.getoption(_dest(name)), config.invocation_params.dir
        if value is None:
            try:
                value = config.getini(_dest(name))
            except (TypeError, ValueError) as error:
                raise pytest.UsageError(f"{_dest(name)}: {error}") from None
            base = config.inipath.parent if config.inipath else base
            if value == "":
                continue
        if value is not None and value != [] and value is not False:
            values[name] = base / value if kind == "path" else value
    return values


def is_typed(config: pytest.Config, name: str) -> bool:
    """Whether this run was given the option, as against the project's configuration."""

    def among(arguments: Iterable[str]) -> bool:
        return any(argument.partition("=")[0] == f"--spatial-{name}" for argument in arguments)

    if config.getoption(_dest(name)) is None:
        return False
    return among(map(str, config.invocation_params.args)) or not among(config.getini("addopts"))
