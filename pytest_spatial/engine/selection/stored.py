"""From a results file back to the options of its run, and how a second run differs from it."""

import json
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from pytest_spatial.core.benchmark import Benchmark, Record
from pytest_spatial.core.case import Case
from pytest_spatial.core.errors import BadInput, CallError
from pytest_spatial.core.text import shorten
from pytest_spatial.core.values import digest, plain
from pytest_spatial.engine.settings.checked import REPEATED
from pytest_spatial.engine.settings.options import OPTIONS
from pytest_spatial.results.file.format import Results

_PLACE = ("model", "strategy", "options", "level", "trial", "index")


def options_of(results: Results) -> dict[str, Any]:
    """Those that decide the cases, and no other: the file may be a stranger's."""
    run, given = results["run"], dict[str, Any]()
    for argument in run["arguments"]:
        name, _, value = argument.removeprefix("--spatial-").partition("=")
        if argument.startswith("--spatial-") and name in REPEATED:
            kind = OPTIONS[name][0]
            if kind == "int" and not value.isdecimal():
                raise BadInput(f"the file's argument {shorten(argument)} is not a number")
            typed: Any = True if kind == "flag" else int(value) if kind == "int" else value
            given[name] = [*given.get(name, []), value] if kind == "list" else typed
    if "model" in given and (models := run.get("models")):
        # These hold a system prompt's text, where the arguments may name only its file.
        subjects = {case["model"] for case in results["cases"]} & models.keys()
        given["model"] = [_spelt(m, models[m]) for m in models if m in subjects] or given["model"]
        given["role"] = [f"{role}={_spelt(m, models[m])}" for role, m in run["roles"].items()]
        given.pop("system", None)
    return {name: value for name, value in given.items() if value != []} | {"record": "none"}


def for_benchmarks(
    given: Mapping[str, Any], cases: Sequence[Record], benchmarks: Sequence[Benchmark[Any, Any]]
) -> dict[str, Any]:
    """Less the names that only a benchmark which `-k` left out would know."""
    known = {
        "strategy": {case["strategy"] for case in cases},
        "metric": {name for b in benchmarks for name in (*b.metrics, *b.costly_metrics)},
    }
    narrowed = dict(given)
    for option, names in known.items():
        listed = (name.strip() for entry in given.get(option, []) for name in entry.split(","))
        narrowed[option] = [name for name in listed if name in names]
    if "strategy" in given:  # a merged file has the arguments of only its first part
        narrowed["strategy"] = sorted(known["strategy"])
    narrowed["set"] = list(_settings(given.get("set", []), cases, benchmarks))
    return {name: value for name, value in narrowed.items() if value != []}


def stand_ins(results: Results) -> dict[str, Callable[..., Any]]:
    """A Python model is only replayed, so its module is neither needed nor imported."""

    def absent(prompt: str, tools: object = None) -> str:
        raise CallError("a rerun calls no model")

    run = results["run"]
    names = [facts["name"] for facts in run.get("models", {}).values()]
    names += [*run["roles"].values(), *{case["model"] for case in results["cases"]}]
    return {name: absent for name in names if name.startswith("python/")}


def selector(results: Results, searches: bool) -> Callable[[Case], bool]:
    """Whether a case is one of the file's. A search is known before its levels are."""
    fields = _PLACE[:3] if searches else _PLACE
    wanted = {_place(case["benchmark"], case, fields) for case in results["cases"]}
    return lambda c: _place(c.benchmark.name, {f: getattr(c, f) for f in fields}, fields) in wanted


def differences(first: Results, second: Results) -> Iterator[str]:
    """A line for each case of the first run that did not come out the same."""
    again: dict[str, list[Record]] = {}
    for case in second["cases"]:
        again.setdefault(_place(case["benchmark"], case), []).append(case)
    for case in first["cases"]:
        twins = again.get(_place(case["benchmark"], case), [])  # two tests may share a case
        if not twins:
            yield f"{case['id']}: it did not run"
        elif _result(case) not in map(_result, twins):
            twin = next((twin for twin in twins if twin["id"] == case["id"]), twins[0])
            yield f"{case['id']}: {_change(case, twin)}"


def _spelt(label: str, facts: Mapping[str, Any]) -> str:
    settings = {name: json.dumps(value) for name, value in facts["params"].items()}
    if system := facts.get("system"):
        settings["system"] = "@" * system.startswith("@") + system
    settings |= {name: facts[name] for name in ("api", "tools") if name in facts}
    settings["label"] = label
    return shlex.join([facts["name"], *(f"{key}={value}" for key, value in settings.items())])


def _settings(
    entries: Sequence[str], cases: Sequence[Record], benchmarks: Sequence[Benchmark[Any, Any]]
) -> Iterator[Any]:
    for entry in entries:
        name = entry.partition("=")[0].strip()
        chosen = ({**case["level"], **case["options"]} for case in cases)
        values = {repr(each[name]): each[name] for each in chosen if name in each}
        if any("," in text or text.startswith("[") for text in values):
            # `evaluate` takes values that the command line cannot spell.
            declared = {repr(plain(v)): v for b in benchmarks for v in b.levels.get(name, ())}
            yield name, [declared.get(text, _tuples(value)) for text, value in values.items()]
        elif values:
            yield entry


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value


def _place(benchmark: str, case: Mapping[str, Any], fields: Sequence[str] = _PLACE) -> str:
    return digest([benchmark, *(case[name] for name in fields)])


def _result(case: Record) -> tuple[Any, ...]:
    return digest(case["problem"]), case["outcome"], case["score"], case["answer"]


def _change(before: Record, after: Record) -> str:
    if digest(before["problem"]) != digest(after["problem"]):
        return "its problem is another one"
    if after["outcome"] == "error":
        return shorten(after["why"], 300)
    then, now = (
        f"{c['outcome']} ({shorten(json.dumps(c['answer']), 60)})" for c in (before, after)
    )
    return f"it was {then}, and is now {now}"
