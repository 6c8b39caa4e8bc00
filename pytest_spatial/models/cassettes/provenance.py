"""Whose reply a recording is: which server's, which weights', and under which name."""

import contextlib
import json
from collections.abc import Collection, Sequence
from pathlib import Path

from pytest_spatial.core.text import printable, shorten
from pytest_spatial.core.values import digest
from pytest_spatial.models.adapter import Adapter
from pytest_spatial.models.cassettes.store import Recording
from pytest_spatial.models.spec import ModelSpec

_WEIGHTS = (".safetensors", ".bin")


def tag(spec: ModelSpec) -> str:
    """What a recording keeps of a label, so that a replay needs no address to find its server."""
    return "" if spec.label == spec.name else spec.label


def offline_matches(
    matches: Sequence[Recording], endpoint: str | None, spec: ModelSpec, run: Collection[ModelSpec]
) -> Sequence[Recording]:
    """Of the recordings of one request, those that this model may replay under `none`."""
    here = [r for r in matches if endpoint and r["endpoint"] == endpoint]
    labelled = [r for r in matches if r.get("label", "") == tag(spec)]
    # A default endpoint says little: a rerun leaves out the address that was used.
    certain = spec.base_url or spec.provider in ("hf", "python")
    if found := (here or labelled) if certain else (labelled or here):
        return found
    # The label is new. That is safe only where no other model could have made the recording.
    return [] if _ambiguous(matches, spec, run) else matches


def needs_tag(
    chosen: Recording, matches: Sequence[Recording], spec: ModelSpec, run: Collection[ModelSpec]
) -> bool:
    """Whether a recording must take its model's new label for an offline replay to find it."""
    return tag(spec) not in ("", chosen.get("label")) and _ambiguous(matches, spec, run)


def _ambiguous(matches: Sequence[Recording], spec: ModelSpec, run: Collection[ModelSpec]) -> bool:
    has_twin = any(other.label != spec.label and other.asks_like(spec) for other in run)
    return has_twin or len({r["endpoint"] for r in matches}) > 1


def endpoint_at_hand(adapter: Adapter) -> str | None:
    """The adapter's endpoint, unless finding it would need a download."""
    if adapter.provider != "hf":
        return adapter.endpoint()
    with contextlib.suppress(OSError):
        if any(file.suffix in _WEIGHTS for file in Path(adapter.model).expanduser().iterdir()):
            return adapter.endpoint()
    return _cached_revision(adapter.model)


def _cached_revision(repository: str) -> str | None:
    """As the adapter names it, where the hub's cache on this machine holds the model."""
    with contextlib.suppress(ImportError, ValueError):  # no extra, or the name is a folder's
        from huggingface_hub import try_to_load_from_cache

        if isinstance(config := try_to_load_from_cache(repository, "config.json"), str):
            return digest(Path(config).parent.name)
    return None


def answered_by(recording: Recording) -> str | None:
    """The provider's own name for the model, which an alias such as `-latest` hides."""
    response = json.loads(recording["response"])
    name = response.get("model") or response.get("modelVersion")
    return printable(shorten(" ".join(name.split()), 200)) if isinstance(name, str) else None
