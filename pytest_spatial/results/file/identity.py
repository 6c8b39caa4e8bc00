"""What a run's results say about which models really answered."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pytest_spatial.core.errors import BadInput
from pytest_spatial.results.file.format import Results
from pytest_spatial.results.stats.pairing import by_model

Facts = Mapping[str, Mapping[str, Any]]  # a run's `models`


def model_changes(baseline: Results | None, candidate: Results) -> Iterator[str]:
    """Where another model answered than in the baseline. Old files do not say which did."""
    if not baseline:
        return
    old, new = baseline["run"].get("models", {}), candidate["run"].get("models", {})
    subjects = list(by_model(baseline["cases"]))
    roles = {label: role for role, label in candidate["run"].get("roles", {}).items()}
    for label, facts in new.items():
        before = label
        if label not in old and label in roles:
            before = baseline["run"].get("roles", {}).get(roles[label], label)
        elif label not in old and len(subjects) == 1:
            before = subjects[0]
        then, now = old.get(before, {}).get("answered_by"), facts.get("answered_by")
        if then and now and set(then) != set(now):
            yield f"{label} was answered by {', '.join(now)}; the baseline by {', '.join(then)}."


def mixed_models(models: Facts) -> Iterator[str]:
    for label, facts in models.items():
        if len(names := facts.get("answered_by", [])) > 1:
            yield f"{label} was answered by more than one model: {', '.join(names)}."


def other_weights(models: Facts) -> list[str]:
    """Such a run says nothing of the model that is there now, so no gate can hold on it."""
    return [
        f"The files of {label} are not those that made its recordings, so the replay does not "
        "measure it. Run again with --spatial-record new."
        for label, facts in models.items()
        if facts.get("other_weights")
    ]


def merge_models(parts: Sequence[Facts]) -> dict[str, dict[str, Any]]:
    merged: dict[str, dict[str, Any]] = {}
    for label, facts in (item for part in parts for item in part.items()):
        for setting in ("name", "params", "system", "api"):
            if merged.get(label, facts).get(setting) != facts.get(setting):
                raise BadInput(f"the files are of different runs: the {setting} of {label} differs")
        names = {*merged.get(label, {}).get("answered_by", []), *facts.get("answered_by", [])}
        merged.setdefault(label, {}).update(facts, answered_by=sorted(names))
    return merged
