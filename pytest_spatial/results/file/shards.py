"""Joins the parts of a run."""

from collections import Counter
from collections.abc import Mapping

from pytest_spatial.core.errors import BadInput
from pytest_spatial.results.file.format import Results, Tables, assemble
from pytest_spatial.results.file.identity import merge_models
from pytest_spatial.results.stats.horizons import fit_horizons
from pytest_spatial.results.stats.summary import case_order
from pytest_spatial.results.text.spending import merge_spending


def merge(parts: Mapping[str, Results], tables: Mapping[str, Tables]) -> Results:
    """`parts` are by file name: all the shards of one run, or whole runs with no case in common."""
    _check(parts)
    runs = [part["run"] for part in parts.values()]
    cases = sorted((case for part in parts.values() for case in part["cases"]), key=case_order)
    doubled = [key for key, n in Counter((c["id"], c["key"]) for c in cases).items() if n > 1]
    if doubled:
        raise BadInput(f"more than one file holds the case {doubled[0][0]}")
    unfinished = [name for name, part in parts.items() if not part["complete"]]
    dollars = sum(run.get("dollars", 0) for run in runs)
    spending = merge_spending(run.get("spending", {}) for run in runs)
    run = {
        **{name: value for name, value in runs[0].items() if name != "shard"},
        **{name: sum(run[name] for run in runs) for name in ("live_calls", "replayed_calls")},
        **({"dollars": dollars} if dollars else {}),
        **({"spending": spending} if spending else {}),
        "models": merge_models([run.get("models", {}) for run in runs]),
        "notes": sorted({note for run in runs for note in run.get("notes", [])}),
        "incomplete": f"not complete: {', '.join(unfinished)}" if unfinished else None,
    }
    searches = [search for part in parts.values() for search in part.get("horizons", [])]
    horizons = fit_horizons(searches, cases) if searches else {}
    return assemble(cases, run, not unfinished, tables) | horizons


def _check(parts: Mapping[str, Results]) -> None:
    (first_name, first), *_ = runs = [(name, part["run"]) for name, part in parts.items()]
    for name, run in runs:
        for setting in ("seed", "params", "roles"):
            if run[setting] != first[setting]:
                raise BadInput(f"{name} and {first_name} are of different runs: {setting} differs")
        for setting, unsaid in {"scoring": 1, "reading": "any"}.items():
            if run.get(setting, unsaid) != first.get(setting, unsaid):
                raise BadInput(
                    f"{name} and {first_name} were scored by different rules ({setting} differs). "
                    "Replay both from their cassettes with one version and one --spatial-reading"
                )
        if any(run.get("shard", {}).get(k) != first.get("shard", {}).get(k) for k in ("of", "run")):
            raise BadInput(f"{name} and {first_name} are not shards of one run: their cases differ")
    if "shard" in first:
        given = Counter(run["shard"]["number"] for _, run in runs)
        total = first["shard"]["of"]
        faults = [
            f"shard {n}/{total} is {'given twice' if given[n] else 'missing'}"
            for n in range(1, total + 1)
            if given[n] != 1
        ]
        if faults:
            raise BadInput("; ".join(faults[:10]))
