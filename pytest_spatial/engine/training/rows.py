"""`tasks`: benchmarks as a data set for reinforcement learning."""

import itertools
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pytest_spatial.core.benchmark import Benchmark, level_parameters
from pytest_spatial.core.case import Case
from pytest_spatial.core.conversation.llm import Call, Reply, Request, images_in
from pytest_spatial.core.conversation.tools import Schemas
from pytest_spatial.core.errors import BadInput
from pytest_spatial.core.selection import Selection, check_names, parse_settings
from pytest_spatial.core.strategies import call_range, option_parameters, strategy_of
from pytest_spatial.core.text import show_settings
from pytest_spatial.core.values import plain
from pytest_spatial.engine.case.attempt import Transcript
from pytest_spatial.engine.case.phases import solve
from pytest_spatial.engine.case.preview import first_cases, first_prompt, problem_of, right_reply
from pytest_spatial.engine.selection.catalogue import find_benchmark
from pytest_spatial.engine.settings.keywords import as_options
from pytest_spatial.engine.training.stored import TRAINING, Named, store_benchmark, store_problem
from pytest_spatial.models.calls.parts import template_messages

Row = dict[str, Any]


@dataclass(frozen=True)
class Source:
    """A benchmark, the name that its rows give it, and what was chosen of it."""

    name: str
    benchmark: Benchmark[Any, Any]
    chosen: Selection


def tasks(
    benchmark: Named | Sequence[Named],
    strategy: str | Mapping[str, str],
    seed: int | str = 0,
    preset: str = "quick",
    **settings: Any,
) -> Iterator[Row]:
    """Rows to train on, without end. Each other keyword gives values of a level or an option.

    Several benchmarks take turns. docs/reference/training.md has an example.
    """
    found = sources(benchmark, strategy, settings, Selection(preset, seed=str(seed)))
    firsts = {each.name: single_prompt_cases(each.benchmark, each.chosen) for each in found}
    parts = shows_pictures(itertools.chain(*firsts.values()))
    cases = (
        (name, replace(listed[n % len(listed)], trial=TRAINING, index=n // len(listed)))
        for n in itertools.count()
        for name, listed in firsts.items()
    )
    return (task(name, case, problem_of(case), parts) for name, case in cases)


def sources(
    benchmarks: Named | Sequence[Named],
    strategy: str | Mapping[str, str],
    settings: Mapping[str, Any],
    chosen: Selection,
) -> list[Source]:
    """Each benchmark gets the settings that it knows, and one that none knows is an error."""
    listed = [benchmarks] if isinstance(benchmarks, str | Benchmark) else list(benchmarks)
    given = parse_settings(as_options({"set": settings})[0]["set"])
    found = []
    for named in listed:
        benchmark = find_benchmark(named) if isinstance(named, str) else named
        method = strategy if isinstance(strategy, str) else strategy.get(benchmark.name, "")
        if method not in benchmark.strategies:
            known = ", ".join(benchmark.strategies)
            raise BadInput(f"{benchmark.name}: unknown strategy {method!r}; known here: {known}")
        own = {name: values for name, values in given.items() if _takes(benchmark, method, name)}
        name = store_benchmark(named, benchmark, method)
        found.append(Source(name, benchmark, replace(chosen, strategies=[method], settings=own)))
    if not found or len({each.benchmark.name for each in found}) < len(found):
        raise BadInput("give one or more benchmarks, each with a name of its own")
    methods = [each.chosen.strategies[0] for each in found]
    check_names(Selection(strategies=methods, settings=given), [each.benchmark for each in found])
    return found


def _takes(benchmark: Benchmark[Any, Any], strategy: str, name: str) -> bool:
    function = benchmark.strategies[strategy]
    known = (*benchmark.levels, *level_parameters(benchmark), *option_parameters(function))
    return name in known or strategy_of(function).takes_too(name)


def single_prompt_cases(
    benchmark: Benchmark[Any, Any],
    chosen: Selection,
    cases: Sequence[Case] = (),
    tools: bool = True,
) -> list[Case]:
    """These or the first cases, less those of a preset's options that cost a second call.

    With `tools`, an episode of tool calls is kept too, since a trainer runs it from one prompt.
    """
    cases = cases or first_cases(benchmark, chosen)
    kept = [case for case in cases if _has_single_prompt(case, tools)]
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


def _has_single_prompt(case: Case, tools: bool) -> bool:
    problem = problem_of(case)
    declared = call_range(case.benchmark.strategies[case.strategy], problem, case.options)
    # A strategy need not declare its calls, so they are counted too.
    asked: list[Request] = []

    def ask(request: Request) -> Call:
        asked.append(request)
        if len(asked) > 1:
            raise BadInput("a second call")
        return Call(request.messages, Reply(right_reply(case, problem)))

    if declared == (1, 1):
        first_prompt(case, problem)  # which says why, if it fails before it asks
    if declared != (0, 0):
        solve(case, problem, Transcript(ask))
    if len(asked) == 1 and offers_tools(asked[0]):
        return tools
    return len(asked) == 1 and declared == (1, 1)


def offers_tools(request: Request) -> bool:
    return isinstance(request.params.get("tools"), Schemas)


def shows_pictures(cases: Iterable[Case]) -> bool:
    """Every row of such a stream takes the form of parts: a column of `datasets` has one type."""
    return any(images_in(first_prompt(case, problem_of(case))) for case in cases)


def task(name: str, case: Case, problem: Any, parts: bool = False, placed: bool = False) -> Row:
    messages = first_prompt(case, problem)
    images = [image.to_pillow() for image in images_in(messages)]
    return {
        "prompt": template_messages(messages) if images or parts else [{**m} for m in messages],
        **({"images": images} if images or parts else {}),
        "benchmark": name,
        "strategy": case.strategy,
        "problem": store_problem(case, problem, placed),
        "answer": right_reply(case, problem),
        **size_and_level(case),
    }


def size_and_level(case: Case) -> Row:
    """The levels are text, since those of two benchmarks would not fit one column."""
    axis = case.benchmark.axis
    level = {**{n: p.default for n, p in level_parameters(case.benchmark).items()}, **case.level}
    return {"size": level.get(axis.level) if axis else None, "level": json.dumps(plain(level))}
