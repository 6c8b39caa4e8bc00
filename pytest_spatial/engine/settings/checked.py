"""The options, checked and given their defaults."""

import re
import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

from pytest_spatial.core.errors import BadInput
from pytest_spatial.core.selection import Selection, parse_settings, require_known
from pytest_spatial.core.system.files import check_outputs, relative
from pytest_spatial.core.system.installation import shipped
from pytest_spatial.engine.settings.models import DEMO_MODEL as DEMO_MODEL
from pytest_spatial.engine.settings.models import DEMO_PARAMS as DEMO_PARAMS
from pytest_spatial.engine.settings.models import read_run_models
from pytest_spatial.models.cassettes.cassette import SAMPLING_TEMPERATURE, Mode
from pytest_spatial.models.cassettes.functions import Function
from pytest_spatial.models.spec import ModelSpec
from pytest_spatial.models.spending.account import parse_budget
from pytest_spatial.reading.tiers import MODES
from pytest_spatial.results.file.portable import DECIDING
from pytest_spatial.results.gate.judge import Rules

PRESETS = ("demo", "quick", "paper", "frontier")
HORIZON_CASES, _UNDER_A_BUDGET = 150, 20_000  # of one search
_SEARCHING = ("horizon-budget", "axis", "min-ratio")  # each implies `horizon`
_POSITIVE = ("items", "trials", "samples", "horizon-cases", "concurrency", "timeout", "hunt-calls")
_MOST = {"concurrency": 4096, "samples": 1024, "horizon-cases": 100_000}
# An option, why it stands alone, and what it cannot go with.
_EXCLUSIVE = {
    "hunt": (
        "draws problems of its own",
        ("baseline", "min-accuracy", "data", "plan", "shard", "stale", "samples", "horizon"),
    ),
    "batch": ("sends many calls at once", ("hunt",)),
    "horizon": ("chooses problems that the model often fails", ("data", "min-accuracy")),
    "horizon-budget": ("is shared by all the searches of a run", ("shard",)),
    "accept": ("needs a whole run", ("shard",)),
}


@dataclass(frozen=True)
class Settings:
    models: Sequence[str]  # labels; none: replay the demo
    specs: Mapping[str, ModelSpec]  # by label, the roles' and the demo's too
    functions: Mapping[str, Function]  # the models that were given as objects
    roles: Mapping[str, str]
    params: Mapping[str, Any]
    base_url: str | None = field(repr=False)
    notes: Sequence[str]  # on the options, for under the table
    selection: Selection
    samples: int | None
    horizon: bool
    horizon_cases: int
    horizon_budget: Mapping[str, float]
    axis: str | None
    data: Path | None
    cassettes: Path
    record: Mode | None
    concurrency: int
    timeout: float
    function_timeout: float  # none by default, since calls may queue inside a function
    reading: str
    strict: bool
    budget: Mapping[str, float]
    batch: bool
    batch_wait: float
    shard: tuple[int, int] | None
    fresh_seed: bool
    plan: bool
    stale: str | None
    hunt: bool
    hunt_calls: int
    hunt_dir: Path
    json: Path | None
    html: Path | None
    tables: bool
    baseline: Path | None
    accept: bool
    gate: Rules | None
    start: Path  # the folder that paths are shown relative to
    arguments: Sequence[str]  # options that run the same cases again
    tests: Sequence[str] = ()  # and the arguments that chose their tests, under pytest
    repeated_by_workers: bool = False  # each xdist worker runs every case

    @property
    def searches(self) -> bool:
        """A gate on accuracy puts the model to the problems of the baseline's search instead."""
        paired = self.baseline and self.gate and not self.gate.min_ratio
        return self.horizon and not paired


def read_settings(
    given: Mapping[str, Any],
    start: Path,
    home: Path | None = None,
    drawn_seed: str | None = None,
    writes: bool = True,
    functions: Mapping[str, Function] = {},
) -> Settings:
    """`given` has the options that are set, by name, and `home` the default folders.

    A worker has the seed that its controller drew, and writes no file.
    """
    home = home or start
    if any(name in given for name in _SEARCHING):
        given = {**given, "horizon": True}
    _check_together(given)
    if writes:
        outputs = [given.get("json"), given.get("html")]
        inputs = [given[name] for name in ("data", "baseline") if name in given]
        if "accept" in given:
            outputs.append(inputs.pop())
        check_outputs(outputs, inputs)
    named = read_run_models(given, start, home)
    models = named.models
    preset = given.get("preset", "quick" if models else "demo").lower()
    require_known("preset", [preset], PRESETS)
    reading = given.get("reading", "any").lower()
    require_known("reading", [reading], MODES)
    record = given.get("record", "").lower() or None
    require_known("record mode", [record] if record else [], get_args(Mode))
    if not models and record in ("all", "off"):
        raise BadInput("these options ask for live calls, but no --spatial-model is named")

    batch = "batch" in given and bool(models) and record != "none"
    batch_notes = list(_check_batch(given, record, named.specs)) if batch else []

    shared = parse_budget(given.get("horizon-budget", []))
    if not all(shared.values()):
        raise BadInput("--spatial-horizon-budget must be above 0")

    seed = given.get("seed", "0")
    if seed == "fresh":
        seed = drawn_seed or secrets.token_hex(4)
    repeated = {**named.repeated, "seed": [] if seed == "0" else seed}
    demo = demo_cassettes() / ("horizon" if "horizon" in given else "")
    return Settings(
        models=models,
        functions=functions,
        specs=named.specs,
        roles=named.roles,
        params=named.params,
        base_url=named.base_url,
        notes=[*named.notes, *batch_notes, *_sampling_notes(given, named.specs, models)],
        selection=Selection(
            preset,
            _split(given, "strategy"),
            parse_settings(given.get("set", [])),
            _split(given, "metric"),
            given.get("items"),
            given.get("trials"),
            seed,
            given.get("samples", 1),
        ),
        samples=given.get("samples"),
        horizon=given.get("horizon", False),
        horizon_cases=given.get("horizon-cases", _UNDER_A_BUDGET if shared else HORIZON_CASES),
        horizon_budget=shared,
        axis=given.get("axis"),
        data=given.get("data"),
        cassettes=given.get("cassettes", home / "cassettes" if models else demo),
        record="new" if batch else record if models else "none",
        concurrency=given.get("concurrency", 16),
        timeout=given.get("timeout", 600.0),
        function_timeout=given.get("timeout", float("inf")),
        reading=reading,
        strict=given.get("strict", False),
        budget=parse_budget(given.get("budget", [])),
        batch=batch,
        batch_wait=given.get("batch-wait", 24 * 3600.0),
        shard=_shard(given),
        fresh_seed=given.get("seed") == "fresh",
        plan=given.get("plan", False),
        stale=_stale(given, record, bool(models)),
        hunt=given.get("hunt", False),
        hunt_calls=given.get("hunt-calls", 150),
        hunt_dir=given.get("hunt-dir", home / "hunts"),
        json=given.get("json"),
        html=given.get("html"),
        tables=given.get("tables", preset == "paper"),
        baseline=given.get("baseline"),
        accept=given.get("accept", False),
        gate=_gate(given),
        start=start,
        arguments=list(_arguments({**given, **repeated}, start)),
    )


def demo_cassettes() -> Path:
    return shipped("cassettes/demo")


def _check_together(given: Mapping[str, Any]) -> None:
    for name in _POSITIVE:
        if not 0 < given.get(name, 1) < float("inf"):
            raise BadInput(f"--spatial-{name} must be above 0, not {given[name]}")
    for name, most in _MOST.items():
        if given.get(name, 1) > most:
            raise BadInput(f"--spatial-{name} is at most {most}")
    for name, (reason, others) in _EXCLUSIVE.items():
        for other in others:
            if name in given and other in given:
                raise BadInput(f"--spatial-{name} {reason}, so not with --spatial-{other}")
    if "min-ratio" in given and "baseline" not in given:
        raise BadInput("--spatial-min-ratio needs an earlier search as --spatial-baseline PATH")
    if "accept" in given and "baseline" not in given:
        raise BadInput("--spatial-accept writes the baseline; name it with --spatial-baseline PATH")


def _check_batch(
    given: Mapping[str, Any], record: str | None, specs: Mapping[str, ModelSpec]
) -> Iterable[str]:
    from pytest_spatial.models.batches.apis import PROVIDERS

    if record in ("all", "off"):
        raise BadInput(
            f"--spatial-batch goes on from its recordings, so not with --spatial-record {record}. "
            "To ask afresh, give an empty folder as --spatial-cassettes"
        )
    if not given.get("batch-wait", 0) >= 0:
        raise BadInput(f"--spatial-batch-wait must be 0 or more, not {given['batch-wait']}")
    live = [label for label, spec in specs.items() if spec.provider not in PROVIDERS]
    if len(live) == len(specs):
        raise BadInput(f"{live[0]} has no batch API; --spatial-batch is for {', '.join(PROVIDERS)}")
    return (f"{label} has no batch API, so it was called live." for label in live)


def _sampling_notes(
    given: Mapping[str, Any], specs: Mapping[str, ModelSpec], models: Sequence[str]
) -> Iterable[str]:
    for label in models if "samples" in given else ():
        if "temperature" not in specs[label].params:
            yield f"{label} has no temperature, so its samples asked for {SAMPLING_TEMPERATURE}."
        elif specs[label].params["temperature"] == 0:
            yield f"{label} was sampled at temperature 0, so its samples may all be alike."


def _split(given: Mapping[str, Any], name: str) -> list[str]:
    parts = [part.strip() for entry in given.get(name, []) for part in entry.split(",")]
    if name in given and not any(parts):  # such as an unset variable in a CI script
        raise BadInput(f"--spatial-{name} is empty")
    return list(filter(None, parts))


def _shard(given: Mapping[str, Any]) -> tuple[int, int] | None:
    if "shard" not in given:
        return None
    found = re.fullmatch(r"\s*(\d{1,5})\s*/\s*(\d{1,5})\s*", given["shard"])
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise BadInput(f"--spatial-shard is I/N with I from 1 to N, not {given['shard']!r}")
    if given.get("seed") == "fresh":
        raise BadInput("shards must share a seed: draw one and pass it to each, not 'fresh'")
    return int(found[1]), int(found[2])


def _stale(given: Mapping[str, Any], record: str | None, has_model: bool) -> str | None:
    action: str | None = given.get("stale")
    require_known("action for --spatial-stale", [action or "list"], ["list", "prune"])
    if action and ("shard" in given or record == "off"):
        raise BadInput("--spatial-stale needs the whole run and its cassettes: no shard, no 'off'")
    if action == "prune" and not (has_model or "cassettes" in given):
        raise BadInput("--spatial-stale prune needs --spatial-model")
    return action


def _gate(given: Mapping[str, Any]) -> Rules | None:
    if "accept" in given or ("baseline" not in given and "min-accuracy" not in given):
        return None
    names = ("margin", "min-accuracy", "min-ratio", "common", "allow-inconclusive")
    return Rules(**{name.replace("-", "_"): given[name] for name in names if name in given})


def _arguments(given: Mapping[str, Any], start: Path) -> Iterable[str]:
    for name in DECIDING:
        values = given.get(name, [])
        if values is True:
            yield f"--spatial-{name}"
            continue
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, tuple):
                value = f"{value[0]}={','.join(map(str, value[1]))}"
            yield f"--spatial-{name}={relative(value, start) if isinstance(value, Path) else value}"
