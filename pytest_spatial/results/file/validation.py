"""The shape of a results file, checked once on loading so that no reader need doubt it."""

from functools import cache
from typing import Annotated, Any, Literal, NotRequired

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
)
from typing_extensions import TypedDict

from pytest_spatial.core.benchmark import OUTCOMES, SCORED
from pytest_spatial.core.text import shorten


def _outcome(given: object) -> str:
    if (name := str(given).strip().lower()) not in OUTCOMES:
        raise ValueError(f"it must be one of {', '.join(OUTCOMES)}")
    return name


def _agreeing(case: dict[str, Any]) -> dict[str, Any]:
    outcome, score = case["outcome"], case.get("score")
    if outcome not in SCORED:
        return {**case, "score": None}
    fitting = "correct" if score == 1 else "partial" if score else "none"
    if score is None or fitting != (outcome if outcome in ("correct", "partial") else "none"):
        raise ValueError(f"the outcome {outcome} does not go with the score {score}")
    return case


Share = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=0)]
Range = Annotated[list[float], Field(min_length=2, max_length=2)]
Outcome = Annotated[str, BeforeValidator(_outcome)]
Settings = dict[str, Any]
Text = list[Count | dict[Literal["image"], str]]


class _Open(TypedDict):
    __pydantic_config__ = ConfigDict(extra="allow", allow_inf_nan=False)  # type: ignore[misc]


class _Named(_Open):
    model: str
    benchmark: str
    strategy: str
    options: Settings


class _Spent(_Open):
    prompt_tokens: Count
    completion_tokens: Count


class _Function(_Open):
    name: str
    arguments: Any


class _Message(_Open):
    role: str
    content: Text
    tool_calls: NotRequired[list[Settings]]
    tool_call_id: NotRequired[str]


class _Continues(_Open):
    call: Count
    messages: Count
    characters: NotRequired[Count]


class _Call(_Open):
    role: str
    continues: NotRequired[_Continues]
    messages: list[_Message]
    reply: Text
    finish_reason: NotRequired[str]
    thinking: NotRequired[Text]
    tool_calls: NotRequired[list[_Function]]
    max_tokens: NotRequired[Count]


class _Shape(_Open):
    kind: Literal["line", "arrow", "polygon", "dot", "ring", "cross", "label", "note"]
    points: list[Range]
    tone: Literal["plain", "faint", "truth", "answer", "fault"]
    text: str
    legend: NotRequired[str]


class _Picture(_Open):
    text: str
    shapes: list[_Shape]
    caption: str
    scale: NotRequired[list[float | None]]


class _Sample(_Open):
    outcome: Outcome
    score: Share | None
    answer: Any


class _Case(_Named, _Spent):
    id: str
    level: Settings
    trial: Count
    index: NotRequired[Count]
    key: NotRequired[str]
    problem_id: NotRequired[str]
    prompt_id: NotRequired[str]
    problem: Any
    outcome: Outcome
    score: NotRequired[Share | None]
    guess: NotRequired[Share]
    expected: Any
    answer: Any
    why: str
    metrics: Settings
    metric_errors: NotRequired[dict[str, str]]
    calls: Count
    reasoning_tokens: NotRequired[Count]
    dollars: NotRequired[Annotated[float, Field(ge=0)]]
    seconds: float
    samples: NotRequired[list[_Sample]]
    transcript: NotRequired[list[_Call]]
    picture: NotRequired[_Picture]


class _Row(_Named, _Spent):
    level: Settings | None
    n: Count
    accuracy: Share | None
    trials: list[Share]
    half_range: float | None
    spread: NotRequired[float | None]
    spread_method: NotRequired[Literal["range", "half-range", "standard deviation"] | None]
    interval: Range | None
    guess: Share | None
    outcomes: dict[Outcome, Count]
    metrics: NotRequired[dict[str, float]]
    effective_n: NotRequired[float]
    inferred: NotRequired[Count]


class _Model(_Open):
    name: str
    params: Settings
    system: NotRequired[str]
    tools: NotRequired[str]
    api: NotRequired[str]
    price: NotRequired[list[float]]
    values: NotRequired[str]
    answered_by: NotRequired[list[str]]


class _Run(_Open):
    seed: str | int
    roles: dict[str, str]
    params: Settings
    live_calls: Count
    replayed_calls: Count
    notes: NotRequired[list[str]]
    arguments: NotRequired[list[str]]
    models: NotRequired[dict[str, _Model]]
    spending: NotRequired[dict[str, dict[str, int | float]]]
    dollars: NotRequired[float]
    scoring: NotRequired[Count]
    shard: NotRequired[TypedDict("_Shard", {"number": int, "of": int, "run": str})]  # type: ignore[valid-type]


class _Table(_Open):
    benchmark: str
    title: str
    columns: list[Any]
    rows: list[list[Any]]
    note: str
    model: NotRequired[str]
    slips: NotRequired[str]


class _Paired(_Open):
    group: str
    pooled: NotRequired[list[str]]
    n: Count
    before: Share
    after: Share
    difference: float
    interval: Range
    lost: Count
    gained: Count
    p_adjusted: Share


class _Models(_Paired):
    before_model: str
    after_model: str


class _OfModel(_Paired):
    model: str


class _Fall(_Open):
    model: str
    group: str
    level: str
    n: Count
    before: Share
    after: Share
    lost: Count


class _Gate(_Open):
    margin: NotRequired[Share]
    levels: NotRequired[list[_Fall]]
    verdict: str
    exit_code: int
    reasons: list[str]
    tests: list[_OfModel]
    lost: list[str]
    gained: list[str]


def _on_an_axis(row: list[float]) -> list[float]:
    if not 0 < row[0] <= _LARGEST:
        raise ValueError("it must start with a size")
    return row


def _rising(horizon: dict[str, Any]) -> dict[str, Any]:
    if horizon["low"] > horizon["high"]:
        raise ValueError("low is above high")
    return horizon


_LARGEST = 10**18
Amount = Annotated[float, Field(ge=0, le=_LARGEST)]
Size = Annotated[int, Field(ge=1, le=_LARGEST)]
Estimate = Annotated[float, Field(ge=1, le=_LARGEST)]
Span = Annotated[list[Amount], Field(min_length=2, max_length=2)]
AtSize = Annotated[Span, AfterValidator(_on_an_axis)]
Band = Annotated[list[Amount], Field(min_length=4, max_length=4), AfterValidator(_on_an_axis)]
Bound = Literal["above", "below"] | None


class _Point(_Open):
    size: Size
    n: Size
    accuracy: Share


class _Horizon(_Named):
    level: str
    settings: Settings
    low: Size
    high: Size
    chance: Annotated[float, Field(ge=0, lt=1)]
    unit: NotRequired[str]
    steps_at: NotRequired[list[AtSize]]
    other_axis: NotRequired[bool]
    horizon: Estimate
    interval: Annotated[list[Estimate], Field(min_length=2, max_length=2)]
    bound: Bound
    open: NotRequired[Annotated[list[bool], Field(min_length=2, max_length=2)]]
    partial: NotRequired[bool]
    ceiling: NotRequired[Share]
    horizon80: NotRequired[Amount | None]
    steps: NotRequired[Amount]
    shortcut: NotRequired[list[AtSize]]
    shortcut_horizon: NotRequired[Amount | None]
    cases: Count
    tokens: Count
    prompt_tokens: NotRequired[Count]
    dollars: NotRequired[Amount | None]
    caveats: list[str]
    points: list[_Point]
    curve: list[Band]


class _Index(_Open):
    model: str
    steps: Amount
    interval: Span
    bound: Bound
    benchmarks: list[str]
    partial: NotRequired[bool]


class _Ratio(_Open):
    before_model: str
    after_model: str


class _IndexRatio(_Ratio):
    benchmarks: list[str]
    ratio: Amount
    interval: Span


class _HorizonRatio(_Ratio):
    benchmark: str
    strategy: str
    options: Settings
    settings: Settings
    level: NotRequired[str]
    ratio: Amount | None
    interval: Span | None


def _whole_ratio(row: dict[str, Any]) -> dict[str, Any]:
    if (row["ratio"] is None) != (row["interval"] is None):
        raise ValueError("a ratio and its interval go together")
    return row


class _Hunt(_Open):
    id: str
    benchmark: str
    model: NotRequired[str]
    strategy: str
    spent: NotRequired[bool]
    tried: Count
    calls: Count
    error: str | None


class _File(_Open):
    format: Count
    complete: bool
    run: _Run
    summary: list[_Row]
    comparisons: NotRequired[list[_Models]]
    strategy_comparisons: NotRequired[list[_OfModel]]
    tables: NotRequired[list[_Table]]
    horizons: NotRequired[list[Annotated[_Horizon, AfterValidator(_rising)]]]
    horizon_ratios: NotRequired[list[Annotated[_HorizonRatio, AfterValidator(_whole_ratio)]]]
    index: NotRequired[list[_Index]]
    index_ratios: NotRequired[list[_IndexRatio]]
    hunts: NotRequired[list[_Hunt]]
    gate: NotRequired[_Gate]
    cases: list[Annotated[_Case, AfterValidator(_agreeing)]]
    texts: NotRequired[list[str]]
    images: NotRequired[dict[str, str]]


def validated(results: object) -> dict[str, Any]:
    """Raises ValueError, which says where the first fault is."""
    try:
        return dict(_adapter().validate_python(results))
    except ValidationError as error:
        fault = error.errors()[0]
        place = "".join(f"[{at}]" if isinstance(at, int) else f".{at}" for at in fault["loc"])
        value = fault["input"]
        shown = "" if isinstance(value, dict | list) else f" is {shorten(repr(value), 40)}"
        cause = fault["msg"].removeprefix("Value error, ")
        raise ValueError(f"{place.lstrip('.') or 'the file'}{shown}: {cause}") from None


@cache
def _adapter() -> TypeAdapter[_File]:
    return TypeAdapter(_File)
