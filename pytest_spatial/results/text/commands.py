"""The command that runs some cases of a run again."""

import re
import shlex
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from pytest_spatial.core.benchmark import Record
from pytest_spatial.core.text import show

_BUNDLED = "pytest_spatial.suites."
_PLACE = re.compile(r"(?P<stem>.*)-(?P<trial>t\d+)-(?P<index>\d+)(?P<rest>.*)")


def rerun_command(case: Record, arguments: Sequence[str]) -> str:
    """`arguments` are the `arguments` of the run that the case came from."""
    if "--spatial-horizon" not in arguments or "level" not in case:
        return rerun_all([case], arguments)
    # A search's case is no test. An ordinary run at its level has the same problem in its place.
    replaced = re.compile(r"--spatial-(horizon|preset|strategy|set|items|trials)")
    chosen = {
        "preset": "frontier",
        "strategy": case["strategy"],
        "items": case["index"] + 1,
        "trials": case["trial"] + 1,
    }
    settings = {**case["level"], **case["options"]}
    return rerun_all(
        [case],
        [
            *(argument for argument in arguments if not replaced.match(argument)),
            *(f"--spatial-{name}={value}" for name, value in chosen.items()),
            *(f"--spatial-set={name}={show(value)}" for name, value in settings.items()),
        ],
    )


def rerun_all(cases: Sequence[Mapping[str, Any]], arguments: Sequence[str]) -> str:
    arguments = [argument for argument in arguments if _is_fit_to_paste(argument)]
    # A results file may be a stranger's, whose id must not pass for an option.
    ids = [re.sub(r"^(?=\s*[-@])", "./", case["id"]) for case in cases]
    files = list(dict.fromkeys(id.partition("::")[0] for id in ids if "::" in id))
    package = ["--pyargs"] if any(file.startswith(_BUNDLED) for file in files) else []
    if files and len(ids) == 1 and "samples" not in cases[0]:
        return shlex.join(["pytest", *package, *ids, *arguments])
    return shlex.join(["pytest", *package, *files, "-k", _expression(cases), *arguments])


def for_pasting(arguments: Sequence[str]) -> list[str]:
    """With the tests that they select."""
    return [a for a in arguments if not a.startswith("--spatial-") or _is_fit_to_paste(a)]


def _is_fit_to_paste(argument: str) -> bool:
    """A function of Python's own library is no model, and would run a prompt as a command."""
    found = re.findall(r"python/(\w+)[\w.]*:([\w.]*)", re.sub(r"""['"\\]""", "", argument), re.I)
    holders = (name for module, path in found for name in (module, *path.split(".")[:-1]))
    is_foreign = any(name in sys.stdlib_module_names or name.startswith("__") for name in holders)
    return argument.startswith("--spatial-") and not is_foreign


def _expression(cases: Sequence[Mapping[str, Any]]) -> str:
    """For -k. Cases that differ only in their trial and index share the rest of their names."""
    places: dict[str, list[str]] = defaultdict(list)
    for case in cases:
        test, _, parameters = case["id"].rpartition("::")[2].partition("[")
        test = test.replace("-", "_")  # `evaluate` names the benchmark, which its test is named for
        if not (found := _PLACE.fullmatch(parameters)):
            places[f"{test}[{parameters}"] = []
            continue
        # Left open, a place also selects its samples; but 100 would select 1000 too.
        is_open = "samples" in case or (found["rest"] == "]" and found["index"][0] == "0")
        place = f"{found['trial']}-{found['index']}" + ("" if is_open else found["rest"])
        places[f"{test}[{found['stem']}-t"].append(place)
    names = (f"{name} and ({' or '.join(at)})" if at else name for name, at in places.items())
    return " or ".join(names)
