"""The models of a run and of its roles, from the options that describe them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pytest_spatial.core.errors import BadInput
from pytest_spatial.engine.settings.options import OPTIONS
from pytest_spatial.models.adapter import public
from pytest_spatial.models.spec import (
    ModelSpec,
    Shared,
    read_address,
    read_models,
    read_params,
    read_roles,
    read_system,
)

DEMO_MODEL = "ollama/smollm2-360m"
DEMO_VISION_MODEL = "hf/HuggingFaceTB/SmolVLM-256M-Instruct"
# What it was asked, by benchmark: the strategy and its settings, for one problem a trial.
DEMO_IMAGES: dict[str, tuple[str, dict[str, Sequence[Any]]]] = {
    "maze": ("base", {"format": ("adjacency", "image"), "shots": (0,)})
}
DEMO_AGENTS = {"explore": "ollama/smollm2-1.7b"}  # by benchmark, since the first calls no tools
DEMO_PARAMS = {"max_tokens": 256}
_TWO_SERVERS = (
    "--spatial-base-url is given twice, but it is one address for all models. Give each model its "
    "own: --spatial-model 'NAME base_url=URL label=a' --spatial-model 'NAME base_url=URL label=b'"
)


@dataclass(frozen=True)
class RunModels:
    models: Sequence[str]  # labels; none: replay the demo
    roles: Mapping[str, str]
    specs: Mapping[str, ModelSpec]  # by label, the roles' and the demo's too
    params: Mapping[str, Any]  # those of --spatial-param that a file may hold
    base_url: str | None = field(repr=False)
    notes: Sequence[str]
    repeated: Mapping[str, Any]  # the options that name these models again


def read_run_models(given: Mapping[str, Any], start: Path, home: Path) -> RunModels:
    notes: list[str] = []

    def find(name: str) -> Path:
        """An ini file's setting is relative to that file, and the command line's is not."""
        paths = [folder / Path(name).expanduser() for folder in (start, home)]
        return next((path for path in paths if path.exists()), paths[0])

    addresses = {read_address(url) for url in given.get("base-url", [])}
    if len(addresses) > 1:
        raise BadInput(_TWO_SERVERS)
    base_url, typed = next(iter(addresses), None), _pairs(given, "param", notes)
    params = {**({} if "model" in given else DEMO_PARAMS), **read_params(typed)}
    system = read_system(given.get("system", ""), find)
    shared = Shared(params, base_url, system, find, notes.append)
    subjects = read_models(given.get("model", []), shared)
    if not subjects and (base_url or system or "role" in given):
        raise BadInput("these options ask for live calls, but no --spatial-model is named")
    roles = read_roles(_pairs(given, "role", notes), subjects, shared)
    recorded = (DEMO_MODEL, DEMO_VISION_MODEL, *DEMO_AGENTS.values())
    demo = [ModelSpec(name, name, params) for name in recorded]
    specs = [*subjects, *roles.values()] or demo
    served = any(spec.base_url and spec.provider != "python" for spec in specs)
    repeated = {
        "model": [spec.argument for spec in subjects],
        "role": [f"{role}={spec.argument}" for role, spec in roles.items()],
        "param": [f"{name}={text}" for name, text in public(typed).items()],
        # Without the endpoint, a live call would go to the provider's own.
        "record": "none" if served else [],
    }
    return RunModels(
        [spec.label for spec in subjects],
        {role: spec.label for role, spec in roles.items()},
        {spec.label: spec for spec in specs},
        public(params),
        base_url,
        notes,
        repeated,
    )


def _pairs(given: Mapping[str, Any], name: str, notes: list[str]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for entry in given.get(name, []):
        key, _, value = (part.strip() for part in entry.partition("="))
        if not key or not value or " " in key:
            raise BadInput(f"--spatial-{name} {key!r} must have the form {OPTIONS[name][1]}")
        if pairs.get(key, value) != value:
            advice = f" To compare values, write --spatial-model 'NAME {key}=VALUE' for each."
            notes.append(
                f"--spatial-{name} {key} is given more than once, and the last holds for all "
                f"models.{advice if name == 'param' else ''}"
            )
        pairs[key] = value
    return pairs
