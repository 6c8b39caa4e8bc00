"""Whose reply a recording is: which server's, which weights', and under which name."""

import contextlib
import json
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from pytest_spatial.core.text import printable, shorten
from pytest_spatial.core.values import digest
from pytest_spatial.models.adapter import Adapter
from pytest_spatial.models.cassettes.recording import Recording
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
    if spec.provider == "python" and not here:
        matches = _of_that_function(matches, endpoint)
    labelled = [r for r in matches if tag(spec) in _tags(r)]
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
    is_told_apart = _ambiguous(matches, spec, run) if tag(spec) else _has_twin(spec, run)
    return is_told_apart and tag(spec) not in _tags(chosen)


def values_of(endpoint: str | None) -> str:
    """A function's endpoint is `source`, or `source/values` where it holds any."""
    return (endpoint or "").partition("/")[2]


def changes_to_a_function(then: str | None, now: str | None) -> Iterator[str]:
    """Notes, each with a place for its label."""
    sources = {(endpoint or "").partition("/")[0] for endpoint in (then, now)}
    if len(sources - {""}) > 1:
        yield "The source of {} has changed since its replies were recorded."
    if len({values_of(then), values_of(now)} - {""}) > 1:
        yield "The replies of {} were recorded when the function held other values."


def _of_that_function(matches: Sequence[Recording], endpoint: str | None) -> Sequence[Recording]:
    """Its source may have changed. Among several that held other values, none can be chosen."""
    same = [r for r in matches if values_of(r["endpoint"]) == values_of(endpoint)]
    return same or (matches if len({values_of(r["endpoint"]) for r in matches}) == 1 else [])


def _tags(recording: Recording) -> list[str]:
    return [recording.get("label", ""), *recording.get("twins", [])]


def _ambiguous(matches: Sequence[Recording], spec: ModelSpec, run: Collection[ModelSpec]) -> bool:
    return _has_twin(spec, run) or len({r["endpoint"] for r in matches}) > 1


def _has_twin(spec: ModelSpec, run: Collection[ModelSpec]) -> bool:
    return any(other.label != spec.label and other.asks_like(spec) for other in run)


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
