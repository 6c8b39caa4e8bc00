"""`--spatial-horizon`: a search for the size at which a model breaks, in rounds of cases."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import Any

from pytest_spatial.core.benchmark import Axis, Record
from pytest_spatial.core.case import NO_MODEL, Case
from pytest_spatial.core.values import plain
from pytest_spatial.engine.case.lifecycle import CaseRun, run_case
from pytest_spatial.engine.plan.estimate import recorded
from pytest_spatial.engine.run.pool import Pool
from pytest_spatial.engine.run.session import Session
from pytest_spatial.engine.selection.axes import sampled
from pytest_spatial.results.stats.curve import Curves, Fit
from pytest_spatial.results.stats.samples import join_samples

_SHORTCUT_CASES = 60
_SIDE_BY_SIDE = 64  # searches

# Gives the cases' records, or None where it could not get them all.
Round = Callable[[Sequence[Case]], Sequence[Record] | None]


def find_horizons(
    session: Session, starts: Mapping[Case, Callable[[Case], str]]
) -> dict[Case, Future[str | None]]:
    """Side by side, since a search waits for each of its rounds."""
    pool = Pool(min(len(starts), _SIDE_BY_SIDE), session.models.stopped)
    found = {s: pool.submit(partial(find_horizon, session, s, name)) for s, name in starts.items()}
    pool.close(lambda: True)
    return found


def find_horizon(
    session: Session, start: Case, name: Callable[[Case], str], own: Mapping[str, Any] = {}
) -> str | None:
    """Puts the search's cases on the log, and gives the reason if it could not finish.

    `name` gives a case's id, and `own` has the user's `llm` and `strategy`.
    """
    settings, errors = session.settings, list[str]()

    def run(case: Case) -> Record:
        return session.finish(session.begin(case), name(case), **own)

    def ask(cases: Sequence[Case]) -> Sequence[Record] | None:
        works = [partial(run, case) for case in sampled(cases, settings)]
        # A user's fixtures may not be fit for threads.
        records = list((w() for w in works) if own else session.pool.each(works, len(works)))
        errors.extend(record["why"] for record in records if record["outcome"] == "error")
        if len(records) < len(works):
            errors.append("the run was stopped")
        return None if errors else join_samples(records)

    cases, _, _ = _search(session, start, ask)
    if not errors:
        session.log.searched({**describe(start), "shortcut": _shortcut(session, cases)})
    return errors[0] if errors else None


def follow(
    session: Session, start: Case, run: Callable[[Case], Record | None]
) -> tuple[list[Case], Fit, bool]:
    """The search, up to the first round with a case that `run` cannot finish."""

    def ask(cases: Sequence[Case]) -> Sequence[Record] | None:
        records = [run(case) for case in sampled(cases, session.settings)]
        whole = [record for record in records if record and record["outcome"] != "error"]
        return join_samples(whole) if len(whole) == len(records) else None

    return _search(session, start, ask)


def foreseen(session: Session, start: Case) -> list[Case]:
    """For the plan: the recorded cases, and the rest as large as they are likely to get."""
    cases, fit, finished = follow(session, start, partial(recorded, session))
    if finished:
        return sampled(cases, session.settings)
    left = session.settings.horizon_cases - len(cases)
    largest = _at(start, round(fit.interval[1]), left, session.settings.selection.trials or 3)
    return sampled(cases, session.settings) + sampled([largest], session.settings) * left


def describe(start: Case) -> dict[str, Any]:
    """A search as the results file names it."""
    axis = _axis(start)
    names = {"model": start.model, "benchmark": start.benchmark.name, "strategy": start.strategy}
    others = {name: value for name, value in start.level.items() if name != axis.level}
    fields = {name: value for name, value in vars(axis).items() if name != "steps"}
    return dict(plain({**names, "options": start.options, **fields, "settings": others}))


def _search(session: Session, start: Case, ask: Round) -> tuple[list[Case], Fit, bool]:
    axis, settings = _axis(start), session.settings
    curves, ceiling = Curves(axis.low, axis.high, axis.chance), math.inf
    cases: list[Case] = []
    fit, tried = Fit(curves, []), Counter[int]()

    def fresh(sizes: Sequence[int]) -> Iterator[Case]:
        for size in sizes:
            yield _at(start, size, tried[size], settings.selection.trials or 3)
            tried[size] += 1

    for round in range(settings.horizon_cases):
        sizes = fit.next_sizes(round, ceiling)[: settings.horizon_cases - len(cases)]
        if not sizes:
            break
        if (records := ask(chosen := list(fresh(sizes)))) is None:
            return cases, fit, False
        cases += chosen
        scores = [(record["level"][axis.level], record["score"]) for record in records]
        ceiling = min([ceiling, *(size for size, score in scores if score is None)])  # overflows
        fit = Fit(curves, [*fit.points, *(point for point in scores if point[1] is not None)])
    return cases, fit, True


def _at(start: Case, size: int, number: int, trials: int) -> Case:
    """The problem that an ordinary run has in the same place, so the two share recordings."""
    index, trial = divmod(number, trials)
    return replace(start, level={**start.level, _axis(start).level: size}, trial=trial, index=index)


def _axis(case: Case) -> Axis:
    assert case.benchmark.axis
    return case.benchmark.axis


def _shortcut(session: Session, cases: Sequence[Case]) -> list[list[float]]:
    """The score of the benchmark's shallow guess on these problems, for each doubling of size."""
    doublings: dict[int, list[tuple[int, float]]] = defaultdict(list)
    for case in cases[:: math.ceil(len(cases) / _SHORTCUT_CASES) or 1]:
        guess = replace(case, model=NO_MODEL, strategy="shortcut", options={})
        if not guess.uses_model and (record := run_case(CaseRun(guess, session.cassette), "")):
            size = case.level[_axis(case).level]
            doublings[size.bit_length()] += [(size, record["score"] or 0)]
    groups = (zip(*group, strict=True) for _, group in sorted(doublings.items()))
    return [[round(fmean(side), 3) for side in group] for group in groups]
