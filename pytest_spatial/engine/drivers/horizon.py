"""`--spatial-horizon`: a run's searches go in rounds, side by side, so that their calls overlap."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from pytest_spatial.core.benchmark import Record
from pytest_spatial.core.case import Case
from pytest_spatial.core.errors import STOPPED
from pytest_spatial.engine.drivers import sharing
from pytest_spatial.engine.drivers.search import Searcher, add_shortcut
from pytest_spatial.engine.plan.estimate import is_recorded, recorded
from pytest_spatial.engine.run.session import Session
from pytest_spatial.engine.selection.axes import sampled
from pytest_spatial.engine.settings.checked import HORIZON_CASES
from pytest_spatial.results.gate.ratio import is_decided
from pytest_spatial.results.stats.curve import FEWEST, Fit
from pytest_spatial.results.stats.samples import join_samples

_BASELINE_CASES = 72  # with fewer, not even the same answers hold the gate's usual margin

Run = Callable[[Case, Case], Record | None]  # takes a search's start, and one of its cases
Own = Mapping[str, Any]  # a user's `llm` and `strategy`


def find_horizons(
    session: Session, names: Mapping[Case, Callable[[Case], str]], own: Mapping[str, Any] = {}
) -> dict[Case, str | None]:
    """Searches from each start, with its way to name cases. Gives why each could not finish."""

    def run(start: Case, case: Case) -> Record:
        return session.finish(session.begin(case), names[start](case), **own)

    searchers, shortcuts = _searchers(session, names), dict[str, Fit]()
    for searcher in searchers:  # now, so that a run which is interrupted gives what it has
        session.log.searched(searcher.described(partial=True))
    _search(session, searchers, run, own)
    for searcher in searchers:
        search = searcher.described(partial=bool(searcher.error))
        add_shortcut(search, searcher.start, searcher.limit, shortcuts)
        session.log.searched(search)
        if session.settings.horizon_budget and searcher.start.uses_model and not searcher.costs:
            session.log.note(f"{searcher.start.model} spent nothing of the searches' budget.")
    return {searcher.start: searcher.error for searcher in searchers}


def follow(
    session: Session, starts: Iterable[Case], run: Callable[[Case], Record | None]
) -> list[Searcher]:
    """Each search, up to the first round with a case that `run` cannot finish."""
    searchers = _searchers(session, starts)
    _search(session, searchers, lambda _, case: run(case), {}, threads=False)
    return searchers


def foreseen(session: Session, starts: Sequence[Case]) -> Iterator[Case]:
    """For the plan: the recorded cases, and the rest as large as they are likely to get."""
    settings = session.settings
    for searcher in follow(session, starts, partial(recorded, session)):
        yield from sampled(searcher.cases, settings)
        if searcher.error:
            limit = HORIZON_CASES if settings.horizon_budget else searcher.limit
            left = max(limit - len(searcher.cases), 1)
            yield from (
                sampled([searcher.at(round(searcher.fit.interval[1]), left)], settings) * left
            )


def _searchers(session: Session, starts: Iterable[Case]) -> list[Searcher]:
    settings = session.settings
    found = [Searcher(s, settings.horizon_cases, settings.selection.trials or 3) for s in starts]
    for searcher in found if settings.horizon_budget.keys() == {"calls"} else ():
        searcher.costs_grow = callable(searcher.start.traits.get("calls"))
    return found


def _search(
    session: Session, searchers: Sequence[Searcher], run: Run, own: Own, threads: bool = True
) -> None:
    budget, gate = session.settings.horizon_budget, session.settings.gate
    before = session.log.searched_before() if gate and gate.min_ratio else None
    # Under a budget the cases of one search decide those of the others, so none is taken up.
    earlier = {} if budget or "llm" in own else {s: _Earlier(session, s, own) for s in searchers}
    while wanted := {s: s.fresh(sizes) for s, sizes in _sizes(session, searchers).items()}:
        wanted |= {s: earlier[s].instead_of(cases) for s, cases in wanted.items() if s in earlier}
        # A user's fixtures may not be fit for threads.
        _ask(session, wanted, run, threads and not own)
        for searcher in wanted:
            searcher.is_over = searcher in earlier and earlier[searcher].was_whole()
            if before and gate and gate.min_ratio:
                search = searcher.described(partial=True)
                searcher.is_over |= is_decided(
                    before["horizons"], search, searcher.fit, gate.min_ratio
                )
        if budget and (error := next(filter(None, (s.error for s in searchers)), None)):
            for searcher in searchers:  # or a resumed run would share the money differently
                searcher.error = searcher.error or error


def _sizes(session: Session, searchers: Sequence[Searcher]) -> dict[Searcher, list[int]]:
    if session.settings.horizon_budget:
        selected = session.state.log.selected if session.state else 0
        return sharing.shared(searchers, len(searchers) / max(selected, len(searchers)))
    wanted = {s: s.next_sizes() or _for_a_baseline(s) * session.settings.accept for s in searchers}
    return {searcher: sizes for searcher, sizes in wanted.items() if sizes}


def _for_a_baseline(searcher: Searcher) -> list[int]:
    """More cases, of the smaller sizes, for a search that ended early."""
    n = min(_BASELINE_CASES, searcher.limit) - len(searcher.cases)
    ladder = [size for size in searcher.fit.curves.ladder if size <= searcher.fit.largest]
    if searcher.error or searcher.is_over or not ladder:
        return []
    return [ladder[at * len(ladder) // (2 * n)] for at in range(n)]


def _ask(session: Session, wanted: Mapping[Searcher, list[Case]], run: Run, threads: bool) -> None:
    def work(searcher: Searcher, case: Case, sample: Case) -> tuple[Case, Record | None]:
        return case, run(searcher.start, sample)

    settings, got = session.settings, defaultdict[Case, list[Record]](list)
    works = [
        partial(work, searcher, case, sample)
        for searcher, cases in wanted.items()
        for case in cases
        for sample in sampled([case], settings)
    ]
    for case, record in session.pool.each(works, len(works)) if threads else (w() for w in works):
        got[case] += [record] if record else []
    for searcher, cases in wanted.items():
        records = [record for case in cases for record in got[case]]
        errors = [record["why"] for record in records if record["outcome"] == "error"]
        if errors or len(records) < len(cases) * (settings.samples or 1):
            searcher.error = [*errors, STOPPED][0]
            continue
        joined = [join_samples([{**r, "id": ""} for r in got[case]])[0] for case in cases]
        searcher.add(cases, [record["score"] for record in joined])
        costs = (sharing.cost(record, settings.horizon_budget) for record in joined)
        searcher.costs += [(searcher.size(c), n) for c, n in zip(cases, costs, strict=True) if n]


class _Earlier:
    """A search in the cassettes that chose other sizes, by another release's rules or scores."""

    def __init__(self, session: Session, searcher: Searcher, own: Own) -> None:
        self._session, self._searcher, self._strategy = session, searcher, own.get("strategy")
        folder = (session.settings.cassettes / session.cassette_name(searcher.start, None)).parent
        self._places = {_place(path.name) for path in folder.glob("*")}
        self._taken_up = False

    def instead_of(self, cases: list[Case]) -> list[Case]:
        """Its cases, once a round would leave the recordings."""
        if not self._places or all(map(self._is_recorded, cases)):
            return cases
        searcher, found = self._searcher, dict[int, list[Case]]()
        for size in searcher.fit.curves.ladder:
            coming = map(partial(searcher.at, size), itertools.count(searcher.tried[size]))
            found[size] = list(itertools.takewhile(self._is_recorded, coming))
        self._places = set()
        rest = [case for row in itertools.zip_longest(*found.values()) for case in row if case]
        # A grid has as many cases at each size, and is no search.
        counts = {searcher.tried[size] + len(more) for size, more in found.items()} - {0}
        is_search = len(counts) > 1 or self._session.settings.record == "none"
        self._taken_up = is_search and not {c.id for c in rest} <= {c.id for c in cases}
        return rest[: searcher.limit - len(searcher.cases)] if self._taken_up else cases

    def was_whole(self) -> bool:
        """Offline, whether it had ended early, as one does whose horizon is off the axis."""
        fit = self._searcher.fit
        ends = fit.curves.low, min(fit.curves.high, self._searcher.under - 1)
        outside = not ends[0] <= fit.quantile(0.5) <= ends[1] or fit.largest == fit.curves.high
        offline = self._session.settings.record == "none"
        return self._taken_up and offline and outside and len(self._searcher.cases) >= FEWEST

    def _is_recorded(self, case: Case) -> bool:
        """By its file's name first, since a large problem is slow to make."""
        session = self._session
        return all(
            _place(session.cassette_name(each, None)) in self._places
            and is_recorded(session, each, self._strategy)
            for each in sampled([case], session.settings)
        )


def _place(name: str) -> str:
    """A cassette's name without its folder and its problem's digest."""
    return name.rpartition("/")[2].rpartition("-")[0]
