"""The command that runs some cases of a run again."""

import re
import shlex
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from pytest_spatial.core.benchmark import Record
from pytest_spatial.core.text import show

_BUNDLED = "pytest_spatial.suites."
_PLACE = re.compile(r"(?P<stem>.*)-(?P<trial>t\d+)-(?P<index>\d+)(?P<rest>.*)")


def case_arguments(results: Mapping[str, Any]) -> list[str] | None:
    """For `rerun_command`. There are none after `score`."""
    run = results["run"]
    if "arguments" not in run:
        return None
    if (
        results.get("horizons") and "gate" in results
    ):  # its cases are those of the baseline's search
        return [*run["arguments"], "--spatial-horizon", f"--spatial-seed={run['seed']}"]
    return list(run["arguments"])


def hunt_command(hunt: Mapping[str, Any], arguments: Sequence[str]) -> str:
    """Runs the saved find as a case of its own."""
    if "file" not in hunt:
        return ""
    options = hunt["case"]["options"]
    replaced = ("--spatial-strategy=", *(f"--spatial-set={name}=" for name in options))
    chosen = [
        *(argument for argument in arguments if not argument.startswith(replaced)),
        *(f"--spatial-set={name}={show(value)}" for name, value in options.items()),
        f"--spatial-strategy={hunt['strategy']}",
        f"--spatial-data={hunt['file']}",
    ]
    test = hunt["case"]["id"].partition("[")[0]
    name = test.rpartition("::")[2].replace("-", "_")
    return _command([test], ["-k", f"{name}[{hunt['id']}-"], chosen)


def rerun_command(case: Record, arguments: Sequence[str]) -> str:
    """`arguments` are the `arguments` of the run that the case came from."""
    if "--spatial-horizon" not in arguments or "level" not in case:
        return rerun_all([case], arguments)
    # A search's case is no test. An ordinary run at its level has the same problem in its place.
    replaced = re.compile(r"--spatial-(horizon|axis|preset|strategy|set|items|trials)")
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
    ids = [case["id"] for case in cases]
    if len(ids) == 1 and "::" in ids[0] and "samples" not in cases[0]:
        return _command(ids, [], arguments, whole_files=False)
    return _command(ids, ["-k", _expression(cases)], arguments)


def _command(
    ids: Sequence[str], narrowing: Sequence[str], arguments: Sequence[str], whole_files: bool = True
) -> str:
    # A results file may be a stranger's, whose id must not pass for an option.
    tests = [re.sub(r"^(?=\s*[-@])", "./", id) for id in ids if "::" in id]
    if whole_files:
        tests = list(dict.fromkeys(test.partition("::")[0] for test in tests))
    package = ["--pyargs"] if any(test.startswith(_BUNDLED) for test in tests) else []
    return shlex.join(["pytest", *package, *tests, *narrowing]) + _options(tuple(arguments))


@lru_cache(maxsize=256)  # a report has a command for each case
def _options(arguments: tuple[str, ...]) -> str:
    return "".join(f" {shlex.quote(each)}" for each in arguments if _is_fit_to_paste(each))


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
