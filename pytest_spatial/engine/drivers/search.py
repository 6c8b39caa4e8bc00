"""One search for a horizon: the cases that it has had, and those that it wants next."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean

from pytest_spatial.core.benchmark import Axis
from pytest_spatial.core.case import NO_MODEL, Case
from pytest_spatial.core.conversation.llm import Call, Request
from pytest_spatial.core.errors import CallError
from pytest_spatial.core.values import plain
from pytest_spatial.engine.case.attempt import Transcript
from pytest_spatial.engine.case.phases import grade, solve
from pytest_spatial.engine.settings.checked import HORIZON_CASES
from pytest_spatial.results.stats.curve import Curves, Fit, tally
from pytest_spatial.results.stats.horizons import Search, searched_axis

# A shortcut's search ends after so many cases, once its interval's ends are within this ratio.
_GUESSES, _CLOSE = 32, 1.5
_MOST_GUESSES = 80


class Searcher:
    """What it asks next depends only on the cases that it has, so that it replays."""

    def __init__(self, start: Case, limit: int = HORIZON_CASES, trials: int = 3) -> None:
        assert start.benchmark.axis
        self.start, self.limit, self._trials = start, limit, trials
        self.axis: Axis = start.benchmark.axis
        self.cases: list[Case] = []
        self.costs: list[tuple[int, float]] = []  # sizes, and their shares of the budget
        self.costs_grow = True  # with size
        self.tried = Counter[int]()
        self.fit = Fit(Curves(self.axis.low, self.axis.high, self.axis.chance), [])
        self.under = self.axis.high + 1  # the smallest size that did not fit the context
        self.error: str | None = None
        self.is_over = False
        self._scores: list[tuple[int, float]] = []

    def size(self, case: Case) -> int:
        return int(case.level[self.axis.level])

    def at(self, size: int, number: int) -> Case:
        """The problem that an ordinary run has in the same place, so the two share recordings."""
        index, trial = divmod(number, self._trials)
        level = {**self.start.level, self.axis.level: size}
        return replace(self.start, level=level, trial=trial, index=index)

    def next_sizes(self, n: int | None = None) -> list[int]:
        """A longer search extends a shorter one, since the limit only cuts a round short."""
        if self.error or self.is_over:
            return []
        return self.fit.next_sizes(n or self.fit.round, self.under)[: self.limit - len(self.cases)]

    def fresh(self, sizes: Iterable[int]) -> list[Case]:
        cases, tried = [], self.tried.copy()
        for size in sizes:
            cases.append(self.at(size, tried[size]))
            tried[size] += 1
        return cases

    def add(self, cases: Sequence[Case], scores: Sequence[float | None]) -> None:
        for case, score in zip(cases, scores, strict=True):
            self.tried[size := self.size(case)] += 1
            if score is None:
                self.under = min(self.under, size)
            else:
                self._scores.append((size, score))
        self.cases += cases
        self.fit = Fit(self.fit.curves, tally(self._scores))

    def described(self, partial: bool) -> Search:
        """As the results file names it."""
        start = self.start
        return {
            "model": start.model,
            "benchmark": start.benchmark.name,
            "strategy": start.strategy,
            "options": plain(start.options),
            "settings": plain({n: v for n, v in start.level.items() if n != self.axis.level}),
            **searched_axis(start.benchmark, self.axis),
            "partial": partial,
            "shortcut": [],
            "shortcut_horizon": None,
        }


def add_shortcut(search: Search, start: Case, limit: int, known: dict[str, Fit]) -> None:
    """The benchmark's shallow guess gets a search of its own, which calls no model.

    `limit` is that of the model's search: a rough horizon needs only a rough one beside it.
    """
    guess = replace(start, model=NO_MODEL, strategy="shortcut", options={}, seed="shortcut")
    if guess.uses_model:
        return
    if (key := f"{guess.benchmark.name} {guess.level} {guess.benchmark.axis}") not in known:
        searcher = Searcher(guess, min(2 * limit, _MOST_GUESSES))
        while cases := searcher.fresh(searcher.next_sizes()):
            searcher.add(cases, list(map(_guessed, cases)))
            low, high = searcher.fit.interval
            # A guess has no dip to look past, and large problems are slow to make.
            searcher.under = math.ceil(_CLOSE * max(searcher.fit.quantile(0.5), search["low"])) + 1
            searcher.is_over = len(searcher.cases) >= _GUESSES and high <= low * _CLOSE
        known[key] = searcher.fit
    horizon = min(known[key].quantile(0.5), search["high"])
    search["shortcut_horizon"] = round(horizon, 1) if horizon >= search["low"] else None
    search["shortcut"] = [
        [round(fmean(sizes, n), 3), round(sum(right) / sum(n), 3)]
        for sizes, right, n in (zip(*group, strict=True) for group in known[key].doublings())
    ]


def _guessed(case: Case) -> float:
    def ask(request: Request) -> Call:
        raise CallError("a shortcut has no model")

    try:
        score = grade(solve(case, case.problem(), Transcript(ask))).score
    except Exception:  # the generator's, which the model's own cases report
        return 0
    return float(score.value) if score else 0
