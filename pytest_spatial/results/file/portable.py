"""What a results file says of how it was made: versions, and no path of the machine."""

import contextlib
import platform
import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from importlib.metadata import PackageNotFoundError, version
from pathlib import PureWindowsPath

# By the module whose use shows that the package had a hand in the run's scores or replies.
_PACKAGES = {
    **{name: name for name in ("pytest", "numpy", "networkx", "clingo", "spacy", "wasmtime")},
    **{name: name for name in ("openai", "anthropic", "torch", "transformers")},
    "google.genai": "google-genai",
    "mujoco": "mujoco-core",
}
_OUTSIDE = re.compile(r"[/\\~]|[A-Za-z]:[/\\]|(.*[/\\])?\.\.([/\\]|$)", re.S)
_PATH_OPTIONS = ("--spatial-cassettes", "--spatial-data", "--deselect", "--ignore", "--ignore-glob")
_OFFLINE = "--spatial-record=none"
_SELECTING = ("-k=", "-m=", "--deselect=", "--ignore=", "--ignore-glob=")
# The options that decide the cases and their calls. No other is written to a file or taken from
# one; the endpoint, for instance, may be a private host.
DECIDING = (
    *("model", "role", "param", "system", "preset", "strategy", "set", "metric", "reading"),
    *("items", "trials", "samples", "horizon", "horizon-cases", "horizon-budget", "axis"),
    *("data", "cassettes", "seed", "record"),
)
_OF_A_SERVER = re.compile(r"--spatial-(model|role)=.*\sbase[-_]url=", re.S)


def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for module, package in _PACKAGES.items():
        with contextlib.suppress(PackageNotFoundError):
            found |= {package: version(package)} if module in sys.modules else {}
    return found


def portable(arguments: Sequence[str]) -> list[str]:
    """A path that leads out of the project keeps only its last part."""
    kept = list(_arguments(arguments))
    moved = any(a.startswith("--spatial-cassettes=") for a in set(kept) - set(arguments))
    # In the wrong folder of recordings, every call would be paid for again.
    return [*kept, _OFFLINE] if moved and _OFFLINE not in kept else kept


def allowed(arguments: Sequence[str]) -> list[str]:
    """Of a file's arguments, those that we would have written. They reach commands that are run."""
    tests = [a for a in arguments if not a.lstrip().startswith(("-", "@"))]

    def is_ours(argument: str) -> bool:
        name = argument.partition("=")[0].removeprefix("--spatial-")
        if argument == "--pyargs":
            return all(test.startswith("pytest_spatial.") for test in tests)
        if not argument.startswith("--spatial-"):
            return argument in tests or argument.startswith(_SELECTING)
        has_address = _OF_A_SERVER.match(re.sub(r"""['"\\]""", "", argument))
        return argument == _OFFLINE or (name in DECIDING and name != "record" and not has_address)

    return portable(list(filter(is_ours, arguments)))


def _arguments(arguments: Sequence[str]) -> Iterator[str]:
    for argument in arguments:
        option, _, value = argument.partition("=")
        if not argument.startswith("-"):
            path, mark, test = argument.partition("::")
            yield _inside(path) + mark + test
        elif option in _PATH_OPTIONS:
            yield f"{option}={_inside(value)}"
        elif option == "--spatial-system" and value.startswith("@"):
            yield f"{option}=@{_inside(value[1:])}"
        elif option in ("--spatial-model", "--spatial-role") and "system=@" in value:
            role = value[: value.index("=") + 1] if option == "--spatial-role" else ""
            words = (word.partition("system=@") for word in shlex.split(value[len(role) :]))
            yield f"{option}={role}" + shlex.join(a + b + _inside(c) for a, b, c in words)
        else:
            yield argument


def _inside(path: str) -> str:
    return (PureWindowsPath(path).name.strip(".") or ".") if _OUTSIDE.match(path) else path
