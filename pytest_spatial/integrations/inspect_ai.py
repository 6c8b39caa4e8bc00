"""Each benchmark as a task of Inspect, which finds this module by its entry point."""

import contextlib
from typing import Any

import inspect_ai
from inspect_ai import dataset, model, scorer, solver

from pytest_spatial.core.case import Case
from pytest_spatial.core.conversation.llm import Call, Message, Reply
from pytest_spatial.core.errors import BadInput, NoAnswer, describe
from pytest_spatial.core.selection import Selection, cases, grids, require_known
from pytest_spatial.core.text import show
from pytest_spatial.core.values import plain
from pytest_spatial.engine.case.attempt import Transcript
from pytest_spatial.engine.case.phases import grade, solve
from pytest_spatial.engine.case.preview import first_prompt, problem_of, right_reply
from pytest_spatial.engine.selection.catalogue import find_benchmark, installed
from pytest_spatial.engine.training.rows import single_prompt_cases, size_and_level, sources
from pytest_spatial.engine.training.stored import Named, restore, store_problem
from pytest_spatial.reading.tiers import MODES

_ROLES: dict[str, Any] = {
    "system": model.ChatMessageSystem,
    "user": model.ChatMessageUser,
    "assistant": model.ChatMessageAssistant,
}


def inspect_task(
    benchmark: Named,
    strategy: str | None = None,
    *,
    preset: str = "quick",
    items: int | None = None,
    trials: int | None = None,
    seed: int | str = 0,
    reading: str = "any",
    **settings: Any,
) -> inspect_ai.Task:
    """The cases that `evaluate` would run. Each other keyword gives a level or an option."""
    require_known("reading", [reading], MODES)
    for name, number in {"items": items, "trials": trials}.items():
        if number is not None and not (isinstance(number, int) and number > 0):
            raise BadInput(f"{name} must be a whole number above 0, not {number!r}")
    chosen = Selection(preset, items=items, trials=trials, seed=str(seed))
    (source,) = sources(benchmark, strategy or _usual_strategy(benchmark), settings, chosen)
    firsts = single_prompt_cases(source.benchmark, source.chosen, tools=False)
    forms = [(first.options, first.level) for first in firsts]
    samples = [
        _sample(source.name, case)
        for case in cases(source.benchmark, source.chosen, ["model"])
        if (case.options, case.level) in forms
    ]
    return inspect_ai.Task(
        dataset.MemoryDataset(samples, source.benchmark.name),
        solver=solver.generate(),
        scorer=oracle(reading),
    )


def _usual_strategy(named: Named) -> str:
    """The first that makes one call, among the frontier's and then among all."""
    benchmark = find_benchmark(named) if isinstance(named, str) else named
    for name in [*grids(benchmark, Selection("frontier"))[0].strategies, *benchmark.strategies]:
        with contextlib.suppress(BadInput):
            single_prompt_cases(benchmark, Selection(strategies=[name]), tools=False)
            return name
    raise BadInput(f"{benchmark.name} has no strategy that makes exactly one call")


def _sample(name: str, case: Case) -> dataset.Sample:
    problem = problem_of(case)
    row = {"benchmark": name, "strategy": case.strategy, "problem": store_problem(case, problem)}
    return dataset.Sample(
        input=[_message(message) for message in first_prompt(case, problem)],
        target=right_reply(case, problem),
        id=case.id.removeprefix("model-"),
        metadata={**row, **size_and_level(case)},
    )


def _message(message: Message) -> Any:
    content: Any = message["content"]
    if not isinstance(content, str):
        content = [
            model.ContentText(text=part)
            if isinstance(part, str)
            else model.ContentImage(image=f"data:image/png;base64,{part.base64}")
            for part in content
        ]
    return _ROLES[message["role"]](content=content)


@scorer.scorer(metrics=[scorer.accuracy(), scorer.stderr()])
def oracle(reading: str = "any") -> scorer.Scorer:
    """The strategy reads the reply, and the benchmark's oracle scores what it read."""

    async def score(state: solver.TaskState, target: scorer.Target) -> scorer.Score:
        output, row = state.output, state.metadata
        reason = output.stop_reason if output.choices else "stop"
        # Inspect gives a prompt that does not fit as a reply, whose text is the provider's error.
        if reason == "model_length" and not (output.usage and output.usage.output_tokens):
            return scorer.Score.unscored(explanation="the prompt does not fit the context")
        reply = Reply(output.completion, reason)
        case, problem = restore(row["benchmark"], row["strategy"], row["problem"])
        llm = Transcript(lambda request: Call(request.messages, reply), reading)
        attempt = grade(solve(case, problem, llm))
        if len(attempt.calls) > 1:
            raise BadInput(f"{case.strategy} made a second call, which a task cannot answer")
        if attempt.failure and not isinstance(attempt.failure, NoAnswer):
            raise attempt.failure  # not the model's mistake, so it must not lower the score
        why = describe(attempt.failure) if attempt.failure else attempt.score and attempt.score.why
        return scorer.Score(
            value=float(attempt.score.value) if attempt.score else 0.0,
            answer=None if attempt.answer is None else show(plain(attempt.answer)),
            explanation=why or None,
            metadata={"outcome": attempt.outcome},
        )

    return score


def _register(name: str) -> None:
    @inspect_ai.task(name=name)
    def bundled(**settings: Any) -> inspect_ai.Task:
        return inspect_task(name, **settings)


for _name in installed():
    _register(_name)
