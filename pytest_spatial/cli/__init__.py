"""The `pytest-spatial` command: all that needs no model. Each command is one module here."""

import argparse
import contextlib
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version
from typing import NoReturn

from pytest_spatial.cli import (
    audit,
    batches,
    check,
    compare,
    export,
    generate,
    horizon,
    init,
    listing,
    merge,
    report,
    rerun,
    score,
    show,
)
from pytest_spatial.core.errors import BadInput
from pytest_spatial.core.text import printable

USAGE_ERROR = 4  # as pytest's
_COMMANDS = {
    "init": init,
    "list": listing,
    "show": show,
    "generate": generate,
    "check": check,
    "audit": audit,
    "score": score,
    "compare": compare,
    "horizon": horizon,
    "batches": batches,
    "merge": merge,
    "report": report,
    "export": export,
    "rerun": rerun,
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.print_usage(sys.stderr)
        self.exit(USAGE_ERROR, f"{self.prog}: {printable(message)}\n")


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _Parser(prog="pytest-spatial", description="The parts that need no model.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {version(parser.prog)}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, module in _COMMANDS.items():
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    options = parser.parse_args(arguments)
    with contextlib.suppress(AttributeError):  # a model's text need not fit the console's encoding
        sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        return int(options.run(options))
    except BadInput as error:
        print(f"pytest-spatial: {printable(str(error))}", file=sys.stderr)
        return USAGE_ERROR
    except BrokenPipeError:  # as under `| head`; Python would complain again when it flushes
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
