"""A benchmark's generator under Hypothesis: fresh problems, and the smallest that a model fails."""

import contextlib
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import hypothesis
from hypothesis import HealthCheck, Phase
from hypothesis import strategies as st
from hypothesis.errors import NoSuchExample, Unsatisfiable

from pytest_spatial.core.benchmark import Benchmark
from pytest_spatial.core.selection import level_names, require_known

P = TypeVar("P")
Levels = Mapping[str, Sequence[Any]]
TRIES_A_LEVEL = 14  # before an easier level is taken to hold no failure


@dataclass(frozen=True)
class Drawn:
    level: Mapping[str, Any]
    problem: Any


def problems(benchmark: Benchmark[P, Any], **levels: Any) -> st.SearchStrategy[P]:
    """A Hypothesis strategy. A level is a value or a list of them; others range over their own."""
    require_known("level", levels, level_names(benchmark))
    chosen = {n: v if isinstance(v, list | tuple | range) else [v] for n, v in levels.items()}
    return _drawn(benchmark, {**benchmark.levels, **chosen}).map(lambda drawn: drawn.problem)


def smallest_failure(
    benchmark: Benchmark[Any, Any],
    levels: Levels,
    fails: Callable[[Drawn], bool],
    seed: str,
    tries: int,
) -> Drawn | None:
    """`fails` must remember its answers, and say False to new problems once its calls are spent.

    Hypothesis alone lowers a level only where the same draws fail there too. So easier levels are
    first searched with fresh problems, and the draws are shrunk at the easiest that fails.
    """

    def search(among: Levels, examples: int, shrink: bool = False) -> Drawn | None:
        settings = hypothesis.settings(
            max_examples=examples,
            phases=[Phase.generate, Phase.shrink] if shrink else [Phase.generate],
            database=None,
            deadline=None,
            derandomize=False,
            suppress_health_check=list(HealthCheck),
            verbosity=hypothesis.Verbosity.quiet,
        )
        with contextlib.suppress(NoSuchExample, Unsatisfiable):
            return hypothesis.find(
                _drawn(benchmark, among), fails, settings=settings, random=random.Random(seed)
            )
        return None

    among, examples = levels, tries
    found = search(among, examples)
    if not found:
        return None
    # The last levels first: they add noise, which makes every search of the first harder.
    for name in reversed(list(levels)):
        values = list(levels[name])
        for value in values[: values.index(found.level[name])]:
            easier = {n: [v] for n, v in {**found.level, name: value}.items()}
            if lower := search(easier, TRIES_A_LEVEL):
                found, among, examples = lower, easier, TRIES_A_LEVEL
                break
    # The same seed leads to the same failure again, through remembered answers.
    shrunk = search(among, examples, shrink=True) or found
    return min(shrunk, found, key=lambda d: [list(levels[n]).index(d.level[n]) for n in levels])


def _drawn(benchmark: Benchmark[Any, Any], levels: Levels) -> st.SearchStrategy[Drawn]:
    @st.composite
    def drawn(draw: st.DrawFn) -> Drawn:
        level = {name: draw(st.sampled_from(list(values))) for name, values in levels.items()}
        try:
            return Drawn(
                level, benchmark.generate(draw(st.randoms(use_true_random=False)), **level)
            )
        except ValueError:  # a combination of levels that the generator cannot make
            hypothesis.reject()

    return drawn()
