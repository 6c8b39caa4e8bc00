"""A benchmark: a generator, its levels, some strategies and an oracle."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any, Generic, NotRequired, TypedDict, TypeVar

from pytest_spatial.core.conversation.llm import Reply
from pytest_spatial.core.figures import Picture, Table
from pytest_spatial.core.items import Finding, Item
from pytest_spatial.core.parameters import Parameters, keywords
from pytest_spatial.core.values import plain

P = TypeVar("P")
A = TypeVar("A")

MISSED = ("partial", "wrong", "unparsed", "truncated", "refused")
SCORED = ("correct", *MISSED)
OUTCOMES = (*SCORED, "overflow", "error")


class Planned(TypedDict):
    """The fields of a record that are known before its case is run."""

    model: str
    benchmark: str
    strategy: str
    level: Mapping[str, Any]
    options: Mapping[str, Any]
    trial: int
    index: int
    sample: NotRequired[int]
    key: str


class Record(Planned):
    """One case of a results file. docs/reference/results.md describes each field."""

    id: str
    problem: Any
    problem_id: str
    prompt_id: NotRequired[str]
    outcome: str
    score: float | None
    guess: NotRequired[float]
    expected: Any
    answer: Any
    read: NotRequired[str]
    why: str
    metrics: dict[str, Any]
    metric_errors: NotRequired[dict[str, str]]
    samples: NotRequired[list[dict[str, Any]]]
    calls: int
    prompt_tokens: int
    completion_tokens: int
    reasoning_tokens: NotRequired[int]
    dollars: NotRequired[float]
    seconds: float
    transcript: list[dict[str, Any]]
    picture: NotRequired[dict[str, Any]]


def score_of(case: Record) -> float:
    """For a case that is known to be scored."""
    assert case["score"] is not None
    return case["score"]


@dataclass(frozen=True)
class Score:
    value: float
    expected: Any = None
    why: str = ""
    metrics: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not 0 <= self.value <= 1:
            raise ValueError(f"a score is from 0 to 1, not {self.value!r}")


def as_score(value: Score | float) -> Score:
    """A user's oracle may give a bare number or a bool."""
    return value if isinstance(value, Score) else Score(value)


@dataclass(frozen=True)
class Preset:
    """A grid: every strategy at every combination of the levels and options in `settings`."""

    strategies: Sequence[str] = ()  # none means all
    settings: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    items: int = 10
    trials: int = 3


@dataclass(frozen=True)
class Axis:
    """The whole-number level that the horizon turns, from `low` to `high`.

    `chance` is what guessing scores, and `settings` has the other levels and options of the hard
    form, one value each. `unit` is what the level counts, in the plural, such as "hops".
    `steps(size)` is the usual number of steps in a shortest solution, where that is not the size.
    """

    level: str
    low: int
    high: int
    chance: float = 0.0
    settings: Mapping[str, Any] = field(default_factory=dict)
    unit: str = ""
    steps: Callable[[int], float] | None = None

    def __post_init__(self) -> None:
        if not (isinstance(self.low, int) and isinstance(self.high, int)):
            raise TypeError(f"the axis {self.level} runs between whole numbers")
        if not (1 <= self.low < self.high and 0 <= self.chance < 1):
            raise ValueError(f"the axis {self.level} needs 1 <= low < high and 0 <= chance < 1")


@dataclass(frozen=True, eq=False, repr=False)
class Benchmark(Generic[P, A]):
    """docs/guide/own-benchmark.md describes each part."""

    name: str
    generate: Callable[..., P]
    levels: Mapping[str, Sequence[Any]]
    strategies: Mapping[str, Callable[..., A]]
    oracle: Callable[[P, A], Score]
    _: KW_ONLY
    parse: Callable[[P, Reply, str], A] | None = None
    read: Callable[[Path], Iterable[P | Item[P]]] | None = None
    row: Callable[[P], Mapping[str, Any]] = plain
    audit: Callable[[Item[P]], Finding] | None = None
    metrics: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    costly_metrics: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    tables: Callable[[Sequence[Record]], Iterable[Table]] | None = None
    draw: Callable[..., Picture | str] | None = None
    presets: Mapping[str, Preset | Sequence[Preset]] = field(default_factory=dict)
    roles: Sequence[str] = ()
    axis: Axis | None = None
    other_axes: Sequence[Axis] = ()
    right_reply: Callable[..., str] | None = None
    guess: Callable[..., float | None] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.levels, Mapping) or any(
            isinstance(values, str) or not isinstance(values, Sequence) or not values
            for values in self.levels.values()
        ):
            raise TypeError(f"{self.name}: levels maps each name to its values, as {{'k': [1, 2]}}")
        if not isinstance(self.strategies, Mapping) or not self.strategies:
            raise TypeError(f"{self.name}: strategies maps names to functions, as {{'cot': cot}}")

    def __repr__(self) -> str:
        return f"<Benchmark {self.name}>"


def level_parameters(benchmark: Benchmark[Any, Any]) -> Parameters:
    return keywords(benchmark.generate, skip=1)
