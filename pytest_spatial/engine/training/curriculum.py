"""`Curriculum`: rows whose sizes follow the learner's rewards."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from statistics import fmean
from typing import Any, Self

import numpy as np

from pytest_spatial.core.benchmark import Axis
from pytest_spatial.core.case import Case
from pytest_spatial.core.errors import BadInput
from pytest_spatial.core.selection import Selection
from pytest_spatial.engine.case.preview import problem_of
from pytest_spatial.engine.evaluation import Evaluation, load
from pytest_spatial.engine.selection.axes import search_starts
from pytest_spatial.engine.training.rewards import scored
from pytest_spatial.engine.training.rows import (
    Row,
    Source,
    shows_pictures,
    single_prompt_cases,
    sources,
    task,
)
from pytest_spatial.engine.training.skill import Skill
from pytest_spatial.engine.training.stored import TRAINING, Named

Start = Mapping[str, float] | Evaluation | str | PathLike[str]


class Curriculum:
    """An endless stream of rows in the hard form, at sizes where about half are solved.

    `start` is a results file with horizons, or a size for each benchmark. Under several processes,
    `gather` joins a list from each of them. docs/reference/training.md has the rest.
    """

    def __init__(
        self,
        benchmarks: Named | Sequence[Named],
        strategy: str | Mapping[str, str],
        seed: int | str = 0,
        *,
        start: Start | None = None,
        gather: Callable[[list[Any]], Iterable[Any]] = list,
        closed_thinking: bool = False,
        **settings: Any,
    ) -> None:
        self._seed, self._gather, self._closed = f"{seed}/course", gather, closed_thinking
        found = sources(benchmarks, strategy, settings, Selection(seed=self._seed))
        self._names = {each.benchmark.name: each.name for each in found}
        self._firsts = {each.benchmark.name: _firsts(each) for each in found}
        self._axes = {name: _common_axis(cases) for name, cases in self._firsts.items()}
        self._parts = shows_pictures(case for cases in self._firsts.values() for case in cases)
        sizes = {} if start is None else self._starts(start)
        self._skills = {name: Skill(a, sizes.get(name, a.low)) for name, a in self._axes.items()}
        self._drawn = 0
        keywords = {"gather": gather, "closed_thinking": closed_thinking, **settings}
        self._again = partial(Curriculum, [*self._names.values()], strategy, seed, **keywords)

    @property
    def sizes(self) -> dict[str, float]:
        """Where each benchmark now stands."""
        return {name: round(skill.size, 2) for name, skill in self._skills.items()}

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Row:
        """The count of rows is in each problem's seed, so a size that returns brings new ones."""
        index, turn = divmod(self._drawn, len(self._firsts))
        name, firsts = list(self._firsts.items())[turn]
        size = self._skills[name].draw(random.Random(f"{self._seed}/{name}/{index}"))
        first = firsts[index % len(firsts)]
        level = {**first.level, self._axes[name].level: size}
        case = replace(first, level=level, trial=TRAINING, index=index)
        self._drawn += 1
        return task(self._names[name], case, problem_of(case), self._parts, placed=True)

    def reward(
        self,
        completions: Sequence[Any] | str,
        benchmark: Sequence[Named | None] | Named,
        strategy: Sequence[str | None] | str,
        problem: Sequence[str | None] | str,
        **others: Any,
    ) -> list[float | None]:
        """Scores as `reward` does. The course's own rows also move its sizes."""
        closed = others.get("closed_thinking", self._closed)
        rows = list(scored(completions, (benchmark, strategy, problem), closed))
        seen = [
            (case.index, name, case.level[self._axes[name].level], score)
            for case, score in filter(None, rows)
            if case.seed == self._seed and (name := case.benchmark.name) in self._axes
        ]
        groups = defaultdict(list)  # the completions of one problem count as one row
        for index, name, size, score in self._gather(seen):
            groups[index, name, size].append(score)
        for (_, name, size), scores in sorted(groups.items()):
            self._skills[name].see(size, fmean(scores))
        return [row[1] if row else None for row in rows]

    def state_dict(self) -> dict[str, Any]:
        """Plain JSON data, for `load_state_dict` of a course with the same arguments."""
        beliefs = {name: skill.belief.tolist() for name, skill in self._skills.items()}
        return {"seed": self._seed, "drawn": self._drawn, "beliefs": beliefs}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        beliefs = {name: np.array(rows, float) for name, rows in state.get("beliefs", {}).items()}
        shapes = {name: skill.belief.shape for name, skill in self._skills.items()}
        if shapes != {name: belief.shape for name, belief in beliefs.items()}:
            raise BadInput("this is not the state of a course with these benchmarks and sizes")
        self._seed, self._drawn = state["seed"], state["drawn"]
        for name, skill in self._skills.items():
            skill.belief = beliefs[name]
            self._firsts[name] = [replace(case, seed=self._seed) for case in self._firsts[name]]

    def __reduce__(self) -> tuple[Any, ...]:
        """By names, since `datasets` pickles a stream to hash it, and fails on a benchmark."""
        return self._again, (), self.state_dict()

    __setstate__ = load_state_dict

    def _starts(self, start: Start) -> Mapping[str, float]:
        """Of several horizons of a benchmark, the lowest under the course's strategy, or any."""
        if isinstance(start, Mapping):
            if unknown := start.keys() - self._axes.keys():
                raise BadInput(f"start names {', '.join(sorted(unknown))}, which the course lacks")
            return start
        horizons = (start if isinstance(start, Evaluation) else load(start)).horizons
        sizes = {}
        for name, axis in self._axes.items():
            if found := [
                (entry["strategy"] != self._firsts[name][0].strategy, entry["horizon"])
                for entry in horizons
                if (entry["benchmark"], entry["level"]) == (name, axis.level) and entry["horizon"]
            ]:
                sizes[name] = min(found)[1]
        if not sizes:
            raise BadInput(f"start has no horizon of {', '.join(self._axes)}; search for one first")
        return sizes


def _firsts(source: Source) -> list[Case]:
    benchmark, chosen = source.benchmark, source.chosen
    if not benchmark.axis:
        raise BadInput(f"{benchmark.name} has no axis, so a curriculum has no size to turn")
    return single_prompt_cases(benchmark, chosen, search_starts(benchmark, chosen, ["model"]))


def _common_axis(cases: Sequence[Case]) -> Axis:
    """A format that draws the problem takes less than the whole axis."""
    return min(filter(None, (case.benchmark.axis for case in cases)), key=lambda axis: axis.high)
