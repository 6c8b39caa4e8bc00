"""From a results file back to the options of its run, and how a second run differs from it."""

import json
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pytest_spatial.core.benchmark import Benchmark, Record
from pytest_spatial.core.case import Case
from pytest_spatial.core.errors import BadInput, CallError
from pytest_spatial.core.text import shorten, show
from pytest_spatial.core.values import digest, plain
from pytest_spatial.engine.settings.options import OPTIONS
from pytest_spatial.models.cassettes.functions import Function
from pytest_spatial.models.spec import Shared, read_models, read_roles, read_system
from pytest_spatial.results.file.format import Results
from pytest_spatial.results.file.portable import DECIDING

RERUN = "PYTEST_SPATIAL_RERUN"  # the variable by which pytest gets the `absent` models of a rerun
_PLACE = ("model", "strategy", "options", "level", "trial", "index")
_SETTINGS = ("label", "system", "api", "price", "tools", "stream")  # beside a model's parameters


def options_of(results: Results) -> dict[str, Any]:
    """Those that decide the cases, and no other: the file may be a stranger's."""
    run, given = results["run"], dict[str, Any]()
    for argument in run["arguments"]:
        name, _, value = argument.removeprefix("--spatial-").partition("=")
        if argument.startswith("--spatial-") and name in DECIDING:
            kind = OPTIONS[name][0]
            if kind == "int" and not (value.isdecimal() and len(value) < 20):
                raise BadInput(f"the file's argument {shorten(argument)} is not a number")
            typed: Any = True if kind == "flag" else int(value) if kind == "int" else value
            given[name] = [*given.get(name, []), value] if kind == "list" else typed
    if "model" in given and (models := run.get("models")):
        if lacking := set(run["roles"].values()) - models.keys():
            raise BadInput(f"the file has no settings for the model {shorten(min(lacking))}")
        # These hold a system prompt's text, where the arguments may name only its file.
        subjects = {case["model"] for case in results["cases"]} & models.keys()
        given["model"] = [_spelt(m, models[m]) for m in models if m in subjects] or given["model"]
        given["role"] = [f"{role}={_spelt(m, models[m])}" for role, m in run["roles"].items()]
        given.pop("system", None)
    return {name: value for name, value in given.items() if value != []} | {"record": "none"}


def absent(results: Results, given: Mapping[str, Any]) -> dict[str, str]:
    """The models that would run in this process, each with the `values` that it held.

    The options are parsed as the run will parse them, so that no spelling gets past the checks.
    """

    def find(name: str) -> Path:
        raise BadInput(f"the file names the system prompt {shorten(name)}, but lacks its text")

    shared = Shared({}, None, read_system(given.get("system", ""), find), find, lambda note: None)
    specs = read_models(given.get("model", []), shared)
    for role, _, entry in (text.partition("=") for text in given.get("role", [])):
        specs += read_roles({role: entry.strip()}, [], shared).values()
    for spec in specs:
        if others := spec.typed.keys() - {*spec.params, *_SETTINGS}:
            raise BadInput(f"the file gives {spec.name} a {min(others)}=, which no rerun takes")
    held = {m["name"]: m.get("values", "") for m in results["run"].get("models", {}).values()}
    return {s.name: held.get(s.name, "") for s in specs if s.provider in ("python", "hf")}


def for_benchmarks(
    given: Mapping[str, Any],
    cases: Sequence[Record],
    benchmarks: Sequence[Benchmark[Any, Any]] = (),
) -> dict[str, Any]:
    """Less the names that only a benchmark which `-k` left out would know."""
    narrowed = dict(given)
    if benchmarks:
        known = {name for b in benchmarks for name in (*b.metrics, *b.costly_metrics)}
        listed = (name.strip() for entry in given.get("metric", []) for name in entry.split(","))
        narrowed["metric"] = [name for name in listed if name in known]
    if "strategy" in given:  # a merged file has the arguments of only its first part
        narrowed["strategy"] = sorted({case["strategy"] for case in cases})
    narrowed["set"] = list(_settings(given.get("set", []), cases, benchmarks))
    return {name: value for name, value in narrowed.items() if value != []}


def stand_ins(names: Mapping[str, str]) -> dict[str, Function]:
    """Such a model is only replayed, so its module or its folder is neither needed nor opened."""

    def stand_in(prompt: str, tools: object = None) -> str:
        raise CallError("a rerun calls no model")

    return {name: Function(stand_in, values, is_named=True) for name, values in names.items()}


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
    if price := facts.get("price"):
        settings["price"] = "/".join(f"{dollars:.12f}" for dollars in price)
    settings["label"] = label
    return shlex.join([facts["name"], *(f"{key}={value}" for key, value in settings.items())])


def _settings(
    entries: Sequence[str], cases: Sequence[Record], benchmarks: Sequence[Benchmark[Any, Any]]
) -> Iterator[Any]:
    for entry in entries:
        name = entry.partition("=")[0].strip()
        chosen = ({**case["level"], **case["options"]} for case in cases)
        values = {repr(each[name]): each[name] for each in chosen if name in each}
        if benchmarks and any("," in text or text.startswith("[") for text in values):
            # `evaluate` takes values that the command line cannot spell.
            declared = {repr(plain(v)): v for b in benchmarks for v in b.levels.get(name, ())}
            yield name, [declared.get(text, _given(value)) for text, value in values.items()]
        elif values:
            yield entry


def _given(value: Any) -> Any:
    """A number goes as text, so that it is held to its limits."""
    return show(value) if isinstance(value, int | float) else _tuples(value)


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
