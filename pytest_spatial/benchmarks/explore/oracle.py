"""The score of a trip in the true building, and measures of the walk that led to it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean
from typing import Any

from pytest_spatial import Finding, Item, NoAnswer, Reply, Score, Table
from pytest_spatial.benchmarks.explore.building import Building, Route, routes
from pytest_spatial.benchmarks.explore.explorer import MOVED, careful_search
from pytest_spatial.benchmarks.explore.replies import read_route

_FAULTS = {  # by how much nearer the goal a step leads, which on a grid is never 0 through a door
    0: ("wall", "runs into a wall"),
    -1: ("detour", "leaves every shortest route"),
    None: ("unfinished", "is missing"),
}
_MEASURES = ("explored", "moves_ratio", "circling")


@dataclass(frozen=True)
class Trip:
    route: Route
    walk: Route | None = None  # the moves of the search, unless the model was given a log


def oracle(problem: Building, answer: Trip | None) -> Score:
    best = problem.route_among(problem.doors)
    size = {"steps": len(best)}
    if answer is None:
        return Score(0, best, metrics=size)
    if answer.walk is not None:
        entered = problem.track(problem.start, answer.walk[: problem.moves])
        if missed := [name for name in problem.ends if problem.landmarks[name] not in entered]:
            return Score(0, best, f"the search never found the {' or the '.join(missed)}", size)
    cells, left = problem.track(problem.origin, answer.route), routes(problem.doors, problem.goal)
    gains = [len(left[a]) - len(left[b]) for a, b in pairwise(cells)]
    if gains == [1] * len(best):
        return Score(1, best, metrics=size)
    step, gain = next(((n, g) for n, g in enumerate(gains, 1) if g < 1), (len(cells), None))
    kind, fault = _FAULTS[gain]
    first_error = {"step": step, "of": max(step, len(best)), "kind": kind}
    why = f"step {step} {fault}; the length is {len(answer.route)}, and should be {len(best)}"
    return Score(0, best, why, {**size, "first_error": first_error})


def walk_of(answer: Trip | None, transcript: Sequence[Any]) -> Route | None:
    """An episode that gave no answer still has its moves, in what the model was told."""
    if answer:
        return answer.walk
    later = transcript[-1].messages[1:] if transcript else ()
    return tuple(MOVED.findall("\n".join(m["content"] for m in later if m["role"] != "assistant")))


def search(
    problem: Building, answer: Trip | None, transcript: Sequence[Any], traits: Mapping[str, Any]
) -> dict[str, float]:
    walk = walk_of(answer, transcript)
    if walk is None or traits.get("logged"):
        return {}
    cells = problem.track(problem.start, walk)
    repeats = len(walk) - len(set(zip(cells, walk, strict=False)))
    return {
        "explored": len(set(cells)) / len(problem.doors),
        "moves_ratio": len(walk) / len(careful_search(problem)[0]),
        "circling": repeats / max(1, len(walk)),
    }


def audit(item: Item[Building]) -> Finding:
    """Any shortest route is a right label."""
    solved = oracle(item.problem, None).expected
    if item.label is None:
        return Finding("unlabelled", "the item has no label", solved)
    try:
        score = oracle(item.problem, Trip(read_route(item.problem, Reply(f"Answer: {item.label}"))))
    except NoAnswer:
        return Finding("mismatch", "the label is no route", solved)
    return Finding("agree" if score.value else "mismatch", score.why, solved)


def tables(cases: Sequence[Mapping[str, Any]]) -> Iterator[Table]:
    runs = defaultdict(list)
    for case in cases:
        if "explored" in case["metrics"]:
            options = (f"{name}={value}" for name, value in case["options"].items())
            runs[" ".join([case["model"], case["strategy"], *options])].append(case["metrics"])
    rows = [(n, len(r), *(fmean(m[k] for m in r) for k in _MEASURES)) for n, r in runs.items()]
    if rows:
        note = "Moves are over those of `reference`. Circling moves repeat one from the same room."
        yield Table("The search", ["", "n", "explored", "moves", "circling"], sorted(rows), note)
