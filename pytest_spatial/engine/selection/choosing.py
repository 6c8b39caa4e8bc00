"""The cases of a run: from the settings, a data file and the shard."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pytest_spatial.core import selection
from pytest_spatial.core.benchmark import Benchmark
from pytest_spatial.core.case import NO_MODEL, Case
from pytest_spatial.core.errors import BadInput
from pytest_spatial.core.items import Item
from pytest_spatial.core.strategies import uses_model
from pytest_spatial.core.text import slug
from pytest_spatial.core.values import digest
from pytest_spatial.data.problems import choose, read_items
from pytest_spatial.engine.case.preview import lacks_preset
from pytest_spatial.engine.run.session import Session
from pytest_spatial.engine.selection.axes import (
    along,
    sampled,
    search_starts,
    searched_before,
    starts_as_before,
)
from pytest_spatial.engine.selection.catalogue import whereabouts
from pytest_spatial.engine.selection.checks import check_cases, from_a_baseline
from pytest_spatial.engine.settings.checked import DEMO_MODEL
from pytest_spatial.engine.settings.models import DEMO_AGENTS, DEMO_IMAGES, DEMO_VISION_MODEL

FIXTURE_MODEL = "fixture/llm"
_ROLES = ("linker", "judge", "critic", "rival")


class Chooser:
    """Ask for each benchmark's `cases`, `check` the settings, and `select` those that will run."""

    def __init__(self, session: Session) -> None:
        self._session, self._settings = session, session.settings
        self.benchmarks: list[Benchmark[Any, Any]] = []
        self._items: dict[Benchmark[Any, Any], list[Item[Any]]] = {}
        self._unread: dict[Benchmark[Any, Any], BadInput] = {}
        self._lacks: list[selection.NoSuchValue] = []
        self._taken: set[str] = set()  # the settings whose values some benchmark has
        self._earlier = session.log.searched_before() if self._settings.baseline else None

    def cases(self, benchmark: Benchmark[Any, Any], own_llm: bool = False) -> list[Case]:
        self.benchmarks.append(benchmark)
        try:
            cases = self._cases(benchmark, own_llm)
        except selection.NoSuchValue as lack:
            self._lacks.append(lack)
            return []
        for name in self._settings.selection.settings:
            if any(name in case.level or name in case.options for case in cases):
                self._taken.add(name)
        return cases

    def _cases(self, benchmark: Benchmark[Any, Any], own_llm: bool) -> list[Case]:
        settings = self._settings
        chosen = {s for g in selection.grids(benchmark, settings.selection) for s in g.strategies}
        if not chosen:
            return []
        self._say_what_is_left_out(benchmark, chosen, own_llm)
        items = self._file_items(benchmark) if settings.data else None
        demo = DEMO_AGENTS.get(benchmark.name, DEMO_MODEL)
        models = settings.models or [FIXTURE_MODEL if own_llm else demo]
        if settings.searches:
            return self._search_starts(benchmark, models)
        if self._earlier:
            cases = searched_before(benchmark, settings.selection, models, self._earlier)
            cases = from_a_baseline(cases)
        else:
            cases = selection.cases(benchmark, settings.selection, models, items)
            cases += [] if settings.models or own_llm else self._demo_of_images(benchmark)
        self._say_if_pictures_go_unseen(cases)
        cases = sampled(cases, settings)
        if settings.models or own_llm:
            return cases
        in_demo = "demo" in benchmark.presets
        return [
            c if in_demo and c.traits.get("demo") else replace(c, model=NO_MODEL) for c in cases
        ]

    def check(self) -> None:
        """Each name and value must suit one benchmark, and one must read the data file."""
        if self.benchmarks:
            selection.check_names(self._settings.selection, self.benchmarks)
        for lack in self._lacks:
            if lack.name not in self._taken:
                raise BadInput(str(lack))
            self._session.log.note(f"Left out {lack}.")
        roles = [*_ROLES, *(role for b in self.benchmarks for role in b.roles)]
        selection.require_known("role", self._settings.roles, roles)
        if self._settings.searches:
            self._check_axes(self._settings.axis)
        if self._unread and not self._items:
            causes = {str(error): benchmark.name for benchmark, error in self._unread.items()}
            raise BadInput("\n".join(f"{name}: {cause}" for cause, name in causes.items()))
        if self._unread:
            names = ", ".join(sorted(benchmark.name for benchmark in self._unread))
            self._session.log.note(f"Not run, since they cannot read the data file: {names}.")

    def _check_axes(self, level: str | None) -> None:
        axes = [axis.level for b in self.benchmarks for axis in (b.axis, *b.other_axes) if axis]
        selection.require_known("axis", [level] if level and self.benchmarks else [], axes)
        if names := ", ".join(
            sorted({b.name for b in self.benchmarks if not along(b, level).axis})
        ):
            if not axes:
                raise BadInput(f"a horizon needs a size to turn: give {names} an axis=Axis(...)")
            self._session.log.note(
                f"Not searched, since they have no {level or 'size'} to turn: {names}."
            )

    def select(self, named: Sequence[tuple[str, Case]]) -> set[int]:
        """The positions of this shard's cases, dealt in an order that every host agrees on."""
        session, whole_run, kept = self._session, "", list(range(len(named)))
        if self._settings.shard:
            number, total = self._settings.shard
            kept.sort(key=lambda at: (named[at][1].benchmark.name, named[at][0]))
            dealt = (named[at] for at in kept)
            whole_run = digest([[name, case.item and case.item.problem] for name, case in dealt])
            kept = _share(kept, named, number, total)
        cases = [named[at][1] for at in kept]
        check_cases(cases)
        if not self._settings.models and any(case.model in self._settings.specs for case in cases):
            session.log.note(
                "No model was named, so this replayed the shipped demo recordings, offline. "
                "Name one with --spatial-model."
            )
        for benchmark in self.benchmarks:
            if benchmark.tables and session.state:
                session.state.log.tables[benchmark.name] = benchmark.tables
            elif benchmark.tables:
                session.log.tables_are(whereabouts(benchmark))
        session.log.collected(len(cases), whole_run)
        return set(kept)

    def _say_what_is_left_out(
        self, benchmark: Benchmark[Any, Any], chosen: set[str], own_llm: bool
    ) -> None:
        settings, note = self._settings, self._session.log.note
        unasked = "quick" if settings.models else "demo"
        if settings.selection.preset not in (unasked, *benchmark.presets) and not settings.searches:
            note(lacks_preset(benchmark, settings.selection.preset))
        for name in selection.own_strategies(benchmark):
            function, opening = benchmark.strategies[name], f"{benchmark.name}: {name} did not run"
            if name not in chosen and not settings.selection.strategies:
                preset = settings.selection.preset
                note(f"{opening}: the preset {preset} omits it. Name it with --spatial-strategy.")
            elif name in chosen and not (settings.models or own_llm) and uses_model(function):
                note(f"{opening}: the demo has no recording of it. Name a --spatial-model.")

    def _say_if_pictures_go_unseen(self, cases: Sequence[Case]) -> None:
        pictured = [case for case in cases if case.item and case.item.row.get("image")]
        formats = {case.all_options["format"] for case in pictured if "format" in case.all_options}
        if formats and not any("image" in str(format) for format in formats):
            self._session.log.note(
                "The data file's pictures were not shown. For that, add --spatial-set format=image."
            )

    def _demo_of_images(self, benchmark: Benchmark[Any, Any]) -> list[Case]:
        """They are no part of the preset `demo`, which a model that takes no images can run."""
        chosen = self._settings.selection
        as_recorded = chosen.preset == "demo" and not (chosen.settings or self._settings.data)
        if not as_recorded or benchmark.name not in DEMO_IMAGES:
            return []
        strategy, settings = DEMO_IMAGES[benchmark.name]
        if strategy not in (chosen.strategies or [strategy]):
            return []
        chosen = replace(chosen, strategies=[strategy], settings=settings, items=1)
        cases = selection.cases(benchmark, chosen, [DEMO_VISION_MODEL])
        return [case for case in cases if case.traits.get("demo") and "demo" in benchmark.presets]

    def _search_starts(self, benchmark: Benchmark[Any, Any], models: Sequence[str]) -> list[Case]:
        if self._earlier and self._settings.gate:
            return from_a_baseline(list(starts_as_before(benchmark, models, self._earlier)))
        if not (benchmark := along(benchmark, self._settings.axis)).axis:
            return []
        starts = search_starts(benchmark, self._settings.selection, models)
        recorded = self._settings.cassettes / slug(models[0]) / slug(benchmark.name)
        if self._settings.models or FIXTURE_MODEL in models or recorded.is_dir():
            return starts
        return [start for start in starts if not start.uses_model]

    def _file_items(self, benchmark: Benchmark[Any, Any]) -> list[Item[Any]]:
        assert self._settings.data
        if benchmark not in self._items:
            try:
                found = read_items(benchmark, self._settings.data)
            except BadInput as error:
                self._unread[benchmark] = error
                return []
            self._items[benchmark], notes = choose(benchmark, found, self._settings.selection)
            for note in notes:
                self._session.log.note(note)
        return self._items[benchmark]


def _share(
    order: Sequence[int], named: Sequence[tuple[str, Case]], number: int, total: int
) -> list[int]:
    """A case's samples stay in one shard, which joins them."""
    together: dict[object, list[int]] = {}
    for at in order:
        name, case = named[at]
        whole = at if case.sample is None else name.replace(case.id, replace(case, sample=0).id)
        together.setdefault((case.benchmark.name, whole), []).append(at)
    return [at for samples in list(together.values())[number - 1 :: total] for at in samples]
