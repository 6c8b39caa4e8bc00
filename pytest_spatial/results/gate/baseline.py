"""Whether a baseline can be compared with a run, and which of its cases go with which."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic

from pytest_spatial.core.benchmark import Planned
from pytest_spatial.core.case import NO_MODEL
from pytest_spatial.core.errors import BadInput
from pytest_spatial.core.text import count, shorten, show_settings
from pytest_spatial.results.file.format import Results, read_results
from pytest_spatial.results.file.identity import other_weights
from pytest_spatial.results.stats.pairing import C, by_identity, by_model


@dataclass(frozen=True)
class Match(Generic[C]):
    """One model's cases in the candidate, and those of the baseline that they are held against."""

    model: str
    before: Sequence[C]
    after: Sequence[C]


def read_baseline(path: Path) -> Results:
    if not path.exists():
        raise BadInput(
            f"there is no baseline at {path}. To make this run the baseline, add --spatial-accept"
        )
    baseline = read_results(path)
    if not any(case["score"] is not None for case in baseline["cases"]):
        raise BadInput(f"the baseline {path} holds no scored case")
    if not is_whole(baseline):
        raise BadInput(f"the baseline {path} is an incomplete run; finish that run first")
    return {**baseline, "name": path.name}


def unfit_for_baseline(results: Results) -> str | None:
    if not is_whole(results):
        return "this run is incomplete"
    if not any(case["score"] is not None for case in results["cases"]):
        return "this run scored no case"
    if other_weights(results["run"].get("models", {})):
        return "this run replayed the replies of other weights"
    return None


def is_whole(results: Results) -> bool:
    return results["complete"] is True and all(c["outcome"] != "error" for c in results["cases"])


def matches(baseline: Sequence[C], candidate: Sequence[C]) -> list[Match[C]]:
    """A model meets its own name in the baseline, or else the baseline's only model."""
    old, new = by_model(baseline), by_model(candidate)
    found = []
    for model, cases in new.items():
        if model not in old and len(old) > 1:
            raise BadInput(
                f"the baseline has several models ({', '.join(old)}), and none is {model}"
            )
        found.append(Match(model, old.get(model) or next(iter(old.values()), []), cases))
    if len(old) > 1 or not new:
        found += [Match(model, cases, []) for model, cases in old.items() if model not in new]
    solvers = [
        [case for case in side if case["model"] == NO_MODEL] for side in (baseline, candidate)
    ]
    return found + ([Match(NO_MODEL, *solvers)] if any(solvers) else [])


def check_comparable(
    baseline: Results, candidate: Sequence[Planned], run: Mapping[str, Any], common: bool
) -> None:
    """One run must hold the other's cases, unless the user asks for those in common.

    `candidate` may be cases that have not run yet, and `run` has its seed and reading.
    """
    before, after = (facts.get("reading", "any") for facts in (baseline["run"], run))
    if before != after:
        raise BadInput(
            f"the baseline was scored with --spatial-reading {before}, and this run with {after}. "
            "Use one for both: a replay of the baseline's cassettes scores it anew at no cost"
        )
    shared = missing = extra = 0
    for match in matches(baseline["cases"], candidate):
        old, new = by_identity(match.before).keys(), by_identity(match.after).keys()
        shared += len(old & new)
        missing += len(old - new)
        extra += len(new - old)
    if candidate and (not shared or (missing and extra and not common)):
        differences = "; ".join(_differences(baseline, candidate, str(run["seed"])))
        advice = " To compare just those, add --spatial-common (--common)." if shared else ""
        raise BadInput(
            f"the baseline is of other problems: {differences}. "
            f"The runs have {count(shared, 'case')} in common.{advice}"
        )


def _differences(baseline: Results, candidate: Sequence[Planned], seed: str) -> Iterator[str]:
    sides = baseline["cases"], candidate
    aspects = {
        "seed": [[str(baseline["run"].get("seed"))], [seed]],
        "benchmarks": [[case["benchmark"] for case in side] for side in sides],
        "strategies": [[case["strategy"] for case in side] for side in sides],
        "levels": [[show_settings(case["level"]) or "default" for case in side] for side in sides],
        "options": [
            [show_settings(case["options"]) or "default" for case in side] for side in sides
        ],
        "cases a trial": [[str(n) for n in Counter(c["trial"] for c in s).values()] for s in sides],
    }
    differing = {
        name: values for name, values in aspects.items() if set(values[0]) != set(values[1])
    }
    for name, (old, new) in differing.items():
        yield f"it has {name} {_listed(old)} where this run has {_listed(new)}"
    if not differing:
        yield "the settings agree, so the data file or the generator differs"


def _listed(values: Iterable[str]) -> str:
    return shorten(", ".join(dict.fromkeys(values)), 120)
