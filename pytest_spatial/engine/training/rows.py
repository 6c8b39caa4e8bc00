"""`tasks` and `reward`: a benchmark as a data set for reinforcement learning."""

import ast
import contextlib
import dataclasses
import itertools
import json
import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

from pytest_spatial.core.benchmark import Benchmark
from pytest_spatial.core.case import Case
from pytest_spatial.core.errors import BadInput, CallError, NoAnswer, describe
from pytest_spatial.core.llm import Call, Message, Reply, Request, images_in, text_of
from pytest_spatial.core.selection import Selection, parse_settings, require_known
from pytest_spatial.core.strategies import call_range, strategy_of
from pytest_spatial.core.text import shorten, show_settings
from pytest_spatial.core.values import plain
from pytest_spatial.engine.case.attempt import Attempt, Transcript
from pytest_spatial.engine.case.phases import grade, solve
from pytest_spatial.engine.case.preview import first_cases, first_prompt, problem_of, right_reply
from pytest_spatial.engine.selection.catalogue import find_benchmark
from pytest_spatial.engine.settings.keywords import as_options
from pytest_spatial.models.calls.parts import template_messages
from pytest_spatial.reading.tiers import EXPLICIT

Named = Benchmark[Any, Any] | str
TRAINING = -1  # the trial in a training problem's seed; a run counts its trials from 0
_CASE = "_case"  # in a row's problem: what draws it again, where its fields do not settle the case
_NOT_LETTERS = re.compile(r"\\n|[\W_]+")

# A row holds only names, and a user's benchmark is not found by its name alone.
_POSED: dict[tuple[str, str], Benchmark[Any, Any]] = {}
_WARNED: set[tuple[str, type]] = set()


def tasks(
    benchmark: Named, strategy: str, seed: int | str = 0, preset: str = "quick", **settings: Any
) -> Iterator[dict[str, Any]]:
    """Rows to train on, without end. Each other keyword gives values of a level or an option.

    docs/training.md has an example.
    """
    found = find_benchmark(benchmark) if isinstance(benchmark, str) else benchmark
    name = benchmark if isinstance(benchmark, str) and ":" in benchmark else found.name
    given = parse_settings(as_options({"set": settings})[0]["set"])
    firsts = one_call_cases(found, Selection(preset, [strategy], given, seed=str(seed)))
    _POSED[name, strategy] = found
    cases = (replace(c, trial=TRAINING, index=n) for n in itertools.count() for c in firsts)
    return (task(name, case, problem_of(case)) for case in cases)


def reward(
    completions: Sequence[Any],
    benchmark: Sequence[Named] | Named,
    strategy: Sequence[str] | str,
    problem: Sequence[str] | str,
    **others: Any,
) -> list[float]:
    """The score of each completion, which is a text or a list of messages.

    Only an explicit answer counts. A fault in the columns raises; no text of a model does.
    """
    columns = (_column(values, len(completions)) for values in (benchmark, strategy, problem))
    return [
        _score(*_restore(_find(named, method), method, stored), _text(completion))
        for completion, named, method, stored in zip(completions, *columns, strict=True)
    ]


def one_call_cases(benchmark: Benchmark[Any, Any], chosen: Selection) -> list[Case]:
    """The first cases, less those of a preset's options that cost a second call."""
    cases = first_cases(benchmark, chosen)
    kept = [case for case in cases if _makes_one_call(case)]
    values = {(name, repr(value)) for case in kept for name, value in case.options.items()}
    for case in cases:
        asked_for = {(n, repr(v)) for n, v in case.options.items() if n in chosen.settings}
        if not kept or not asked_for <= values:
            label = f"{case.strategy} {show_settings(case.options)}".strip()
            raise BadInput(
                f"{benchmark.name}: {label} does not make exactly one call, so it has no single "
                "prompt; `pytest-spatial list BENCHMARK` gives each strategy's calls"
            )
    return kept


def task(name: str, case: Case, problem: Any) -> dict[str, Any]:
    messages = first_prompt(case, problem)
    images = [image.to_pillow() for image in images_in(messages)]
    return {
        "prompt": template_messages(messages) if images else [{**m} for m in messages],
        **({"images": images} if images else {}),
        "benchmark": name,
        "strategy": case.strategy,
        "problem": json.dumps(_stored(case, problem)),
        "answer": right_reply(case, problem),
    }


def _makes_one_call(case: Case) -> bool:
    problem = problem_of(case)
    if call_range(case.benchmark.strategies[case.strategy], problem, case.options) != (1, 1):
        return False
    # A strategy need not declare its calls, so they are counted too.
    asked: list[Request] = []
    first_prompt(case, problem)  # which says why, if it fails before it asks
    _attempt(case, problem, right_reply(case, problem), asked)
    return len(asked) == 1


def _stored(case: Case, problem: Any) -> Any:
    fields = plain(problem)
    draws = "rng" in strategy_of(case.benchmark.strategies[case.strategy]).parameters
    with contextlib.suppress(Exception):  # such as a class that pydantic does not know
        rebuilt = _adapter(case.benchmark).validate_python(fields)
        if not (draws or case.chosen_options) and _state(rebuilt) == _state(problem):
            return fields
    place = {name: getattr(case, name) for name in ("options", "level", "trial", "index", "seed")}
    # As Python literals, since JSON would turn a tuple into a list.
    return {**_as_fields(fields), _CASE: repr(place)}


def _state(problem: Any) -> Any:
    """With the fields that equality and JSON leave out."""
    is_dataclass = dataclasses.is_dataclass(problem) and not isinstance(problem, type)
    return dataclasses.astuple(problem) if is_dataclass else problem


def _as_fields(stored: Any) -> dict[str, Any]:
    return stored if isinstance(stored, dict) else {"problem": stored}


@cache
def _adapter(benchmark: Benchmark[Any, Any]) -> Any:
    import pydantic

    return pydantic.TypeAdapter(type(problem_of(first_cases(benchmark, Selection())[0])))


def _column(values: Any, length: int) -> Sequence[Any]:
    listed = [values] * length if isinstance(values, str | Benchmark) else list(values)
    if len(listed) != length:
        raise BadInput(f"reward has {length} completions, but a column of {len(listed)} values")
    return listed


def _find(named: Named, strategy: str) -> Benchmark[Any, Any]:
    try:
        found = _POSED.get((named, strategy)) or _named(named) if isinstance(named, str) else named
        require_known("strategy", [strategy], list(found.strategies))
    except BadInput as error:
        hint = "For one of your own, call `tasks` in this process, or give it module:name"
        raise BadInput(f"{error}. {hint}") from None
    return found


_named = cache(find_benchmark)


@lru_cache(maxsize=4096)  # a trainer asks about each problem several times
def _restore(benchmark: Benchmark[Any, Any], strategy: str, text: str) -> tuple[Case, Any]:
    try:
        stored = json.loads(text)
        if not (isinstance(stored, dict) and _CASE in stored):
            case = Case(benchmark, "model", strategy, {}, {}, TRAINING, 0, "0")
            return case, _adapter(benchmark).validate_python(stored)
        case = Case(benchmark, "model", strategy, **ast.literal_eval(stored.pop(_CASE)))
    except (ValueError, TypeError, SyntaxError) as error:
        why = shorten(describe(error), 200)
        raise BadInput(f"{benchmark.name}: not a problem as `tasks` writes it ({why})") from None
    problem = problem_of(case)
    if _as_fields(plain(problem)) != stored:
        raise BadInput(f"{benchmark.name}: the generator has changed since this row was written")
    return case, problem


def _text(completion: Any) -> str:
    """What the model said last. A message with only a tool call has no content."""
    if isinstance(completion, Mapping):
        return _text(completion.get("content", completion.get("text")))
    if not isinstance(completion, list | tuple):
        return "" if completion is None else str(completion)
    if any(isinstance(part, Mapping) and "role" in part for part in completion):
        completion = [turn for turn in completion if turn["role"] == "assistant"][-1:]
    return "\n".join(map(_text, completion))


def _score(case: Case, problem: Any, text: str) -> float:
    asked: list[Request] = []
    attempt = grade(_attempt(case, problem, text, asked))
    if attempt.failure and not asked:  # no text of the model is at fault
        raise attempt.failure
    if attempt.failure and not isinstance(attempt.failure, NoAnswer):
        _warn(case.benchmark.name, attempt.failure)
    return float(attempt.score.value) if attempt.score else 0.0


def _attempt(case: Case, problem: Any, text: str, asked: list[Request]) -> Attempt:
    """The strategy itself reads the text, so that a reward is the score that a run would give."""

    def ask(request: Request) -> Call:
        asked.append(request)
        if len(asked) > 1:
            raise CallError("the strategy made a second call")
        return Call(request.messages, Reply(_after_echo(text, request.messages)))

    return solve(case, problem, Transcript(ask, EXPLICIT))


def _after_echo(text: str, prompt: Sequence[Message]) -> str:
    """A prompt's worked examples hold answers, and copying them out must earn nothing."""
    question = text_of(prompt[-1]["content"]).strip() if prompt else ""
    if len(text) < len(question) / 2 or not (letters := _NOT_LETTERS.sub("", question)):
        return text
    rest = text.rpartition(question)[2]
    # An echo in other spacing has no known end, so none of its text is read.
    return "" if letters in _NOT_LETTERS.sub("", rest) else rest


def _warn(benchmark: str, error: Exception) -> None:
    """Once for each kind, so that a broken oracle is not taken for a model that learns nothing."""
    if (benchmark, type(error)) not in _WARNED:
        _WARNED.add((benchmark, type(error)))
        logging.getLogger("pytest_spatial").warning(
            "%s: a completion was given 0 after %a", benchmark, shorten(describe(error), 200)
        )
