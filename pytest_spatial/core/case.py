"""A case: one problem, put to one model with one strategy."""

import random
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from pytest_spatial.core.benchmark import Benchmark, level_parameters
from pytest_spatial.core.conversation.llm import LLM
from pytest_spatial.core.items import Item
from pytest_spatial.core.parameters import call_by_name, keywords, without_defaults
from pytest_spatial.core.strategies import option_parameters, strategy_of
from pytest_spatial.core.text import show, show_settings, slug
from pytest_spatial.core.values import digest

NO_MODEL = "none"


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Case:
    benchmark: Benchmark[Any, Any]
    model: str
    strategy: str
    options: Mapping[str, Any]
    level: Mapping[str, Any]
    trial: int
    index: int
    seed: str
    item: Item[Any] | None = None
    copy: int = 0  # how many equal problems come before this one in its file
    sample: int | None = None  # from 0, where each case is asked several times

    def __repr__(self) -> str:
        return f"<Case {self.id}>"

    @property
    def id(self) -> str:
        """Holds only characters that `-k` accepts."""
        parts = [self.model, self.strategy, *_words(self.options), *_words(self.level)]
        text = "-".join([*parts, f"t{self.trial}", f"{self.index:03}", *self._sample_words])
        return re.sub(r"[^\w/:.+-]|::", "_", text, flags=re.ASCII)

    @property
    def function(self) -> Callable[..., Any] | None:
        """None for replies that were got elsewhere, by a strategy that is not ours."""
        return self.benchmark.strategies.get(self.strategy)

    @property
    def traits(self) -> Mapping[str, Any]:
        return strategy_of(self.function).traits if self.function else {}

    @property
    def all_options(self) -> dict[str, Any]:
        """With the strategy's defaults for those that were not set."""
        parameters = option_parameters(self.function) if self.function else {}
        return {**{name: p.default for name, p in parameters.items()}, **self.options}

    @property
    def limits(self) -> Mapping[str, int]:
        """The largest levels that the strategy takes with these options, where it has any."""
        limits = self.traits.get("limits")
        return call_by_name(limits, **self.all_options) if limits else {}

    @property
    def uses_model(self) -> bool:
        return bool(self.traits.get("calls", 1) != 0)

    @property
    def grades_ahead(self) -> bool:
        """Whether its oracle is slow, fit for threads, and remembers what it has worked out."""
        return bool(getattr(self.benchmark.oracle, "spatial_traits", {}).get("runs_ahead"))

    @property
    def chosen_level(self) -> dict[str, Any]:
        return without_defaults(self.level, level_parameters(self.benchmark))

    @property
    def chosen_options(self) -> dict[str, Any]:
        # By its own signature, so that a wrapper's recordings do not depend on what it wraps.
        parameters = keywords(self.function, skip=2) if self.function else {}
        return without_defaults(self.options, parameters)

    def problem(self) -> Any:
        """Built on demand, so that a large run holds few problems at a time."""
        if self.item:
            return self.item.problem
        return self.benchmark.generate(random.Random(self._problem_seed()), **self.level)

    def solve(self, problem: Any, llm: LLM, **options: Any) -> Any:
        """The strategy with this case's options."""
        function = self.benchmark.strategies[self.strategy]
        if "rng" in strategy_of(function).parameters:
            # A model's samples get one prompt, and a strategy with no model has only luck to vary.
            draw = "".join([self.strategy, *(() if self.uses_model else self._sample_words)])
            options.setdefault("rng", random.Random(f"{self._problem_seed()}/{draw}"))
        return function(problem, llm, **{**self.options, **options})

    def key(self, problem: Any) -> str:
        """Equal for the same case under another model, which is how two runs are paired."""
        names = [self.benchmark.name, self.strategy]
        return digest([*names, self.chosen_options, self.chosen_level, problem])

    def cassette(self, problem: Any) -> str:
        # A file's problem keeps its recording when rows move or the trials are dealt anew.
        place = [f"t{self.trial}", f"{self.index:03}"]
        if self.item:
            place = [f"copy{self.copy}"] if self.copy else []
        stem = "-".join([self.strategy, *_words(self.chosen_options), *_words(self.chosen_level)])
        name = "-".join([slug(stem), *place, *self._sample_words, digest(problem)])
        return f"{slug(self.model)}/{slug(self.benchmark.name)}/{name}.json"

    @property
    def _sample_words(self) -> list[str]:
        return [f"s{self.sample}"] if self.sample else []

    def _problem_seed(self) -> str:
        if self.item:
            return f"{self.seed}/{self.benchmark.name}/{digest(self.item.problem)}/{self.copy}"
        level = show_settings(self.chosen_level, ",")
        return f"{self.seed}/{self.benchmark.name}/{level}/{self.trial}/{self.index}"


def _words(settings: Mapping[str, Any]) -> list[str]:
    return [
        f"{name}{'' if type(value) in (int, float) else '_'}{show(value)}"
        for name, value in sorted(settings.items())
    ]
