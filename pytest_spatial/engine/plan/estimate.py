"""What a run would cost, found by replaying each strategy until its first unrecorded call."""

import contextlib
import json
import threading
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from pytest_spatial.core.benchmark import Record
from pytest_spatial.core.case import Case
from pytest_spatial.core.conversation.llm import Call, Request, images_in, text_of
from pytest_spatial.core.errors import CallError
from pytest_spatial.core.strategies import call_range, uses_model
from pytest_spatial.core.values import plain
from pytest_spatial.engine.case.attempt import Transcript
from pytest_spatial.engine.case.coding import TURNS
from pytest_spatial.engine.case.lifecycle import CaseRun, run_case
from pytest_spatial.engine.case.phases import Solver, solve
from pytest_spatial.engine.run.session import Session
from pytest_spatial.models.cassettes.cassette import Miss

CHARACTERS_A_TOKEN = 3.5
REPLY_TOKENS = 300  # where no recording or limit says better
TURN_TOKENS = 60  # what a short call and its result add to an episode
THINKING, _LONGEST_THOUGHT = (
    4,
    64_000,
)  # tokens of a reply in a search: for one of prompt, and in all


@dataclass
class Estimate:
    """Of cases that share a model, a strategy and its options. Counts may be scaled samples."""

    model: str
    cases: int
    recorded: float = 0
    least: float = 0  # live calls
    most: float = 0
    rounds: tuple[int, int] = (0, 0)  # of batches, for the case that needs the most
    prompt_tokens: float = 0  # a call
    reply_tokens: float = REPLY_TOKENS


def estimate(session: Session, cases: Sequence[Case], sample: int | None = None) -> Estimate:
    """With `sample`, from that many cases, and sparing a strategy that may do more than ask."""
    result, function = Estimate(cases[0].model, len(cases)), cases[0].function
    if not function or not uses_model(function) or result.model not in session.models.senders:
        return result
    chosen = cases[:: -(-len(cases) // sample)] if sample else cases
    pure = not sample or cases[0].traits.get("pure")
    turns = TURNS if session.has_python(result.model) else 1
    prompts, replies = [], []
    for case, times in Counter(chosen).items():
        problem = session.problem(case)
        least, most = call_range(function, problem, case.options)
        usual, most = (least + most) // 2, most * turns
        done: Sequence[Call] = ()
        size: float | None = len(json.dumps(plain(problem))) / CHARACTERS_A_TOKEN
        if pure or _has_recordings(session, case, problem):
            done, size = _replay(session, case, problem)
        replies += [call.reply.completion_tokens for call in done]
        share = times * len(cases) / len(chosen)
        result.recorded += len(done) * share
        if size is not None:
            result.least += max(1, least - len(done)) * share
            result.most += max(1, most - len(done)) * share
            low, high = call_range(function, problem, case.options, "rounds")
            high *= turns
            low, high = (max(1, min(n, of - len(done))) for n, of in ((low, least), (high, most)))
            result.rounds = max(result.rounds[0], low), max(result.rounds[1], high)
            # Each turn of an episode sends the earlier ones again.
            left = max(1, usual - len(done)) if case.traits.get("episode") else 1
            prompts += [size + TURN_TOKENS * turn for turn in range(left)] * times
    result.prompt_tokens = fmean(prompts) if prompts else 0
    limit = session.settings.specs[result.model].params.get("max_tokens", REPLY_TOKENS)
    result.reply_tokens = fmean(replies) if replies else min(limit, REPLY_TOKENS)
    if session.settings.searches:  # the recorded replies are to smaller problems
        limit = session.settings.specs[result.model].params.get("max_tokens", _LONGEST_THOUGHT)
        result.reply_tokens = max(result.reply_tokens, min(limit, THINKING * result.prompt_tokens))
    return result


def recorded(session: Session, case: Case) -> Record | None:
    """The case as its cassette has it, unless that lacks a call."""
    if case.uses_model and not _has_recordings(session, case, session.problem(case)):
        return None
    reading, python = session.settings.reading, session.has_python(case.model)
    run = CaseRun(case, _dry(session).cassette, (), reading, python, False, session.problem)
    record = run_case(run, case.id)
    return None if record["outcome"] == "error" else record


def is_recorded(session: Session, case: Case, strategy: Solver | None = None) -> bool:
    try:
        problem = session.problem(case)
    except Exception:  # the generator's, which the run itself shows
        return False
    found = _has_recordings(session, case, problem)
    return found and _replay(session, case, problem, strategy)[1] is None


def span(values: Iterable[tuple[float, float]], form: str = "{:,.0f}") -> str:
    """The sum of some ranges, as one number where its ends agree."""
    low, high = (form.format(sum(side)) for side in zip((0, 0), *values, strict=True))
    return low if low == high else f"{low}-{high}"


def _dry(session: Session) -> Session:
    return replace(session, models=replace(session.models, dry=True, stopped=threading.Event()))


def _replay(
    session: Session, case: Case, problem: object, strategy: Solver | None = None
) -> tuple[Sequence[Call], float | None]:
    """The recorded calls, and the tokens of the first prompt that is not, if there is one."""
    cassette, size = _dry(session).cassette(case, problem), None

    def ask(request: Request) -> Call:
        nonlocal size
        try:
            return cassette.ask(request)
        except Miss:
            size = size or _tokens(request)
            raise

    transcript = Transcript(ask, python=session.has_python(case.model))
    return solve(case, problem, transcript, strategy).calls, size


def _tokens(request: Request) -> float:
    characters = sum(len(text_of(message["content"])) for message in request.messages)
    pictures = sum(image.tokens for image in images_in(request.messages))
    return characters / CHARACTERS_A_TOKEN + pictures


def _has_recordings(session: Session, case: Case, problem: object) -> bool:
    """Only a replay can tell whether they are of the prompt that the strategy makes now."""
    with contextlib.suppress(CallError):
        replays = session.settings.record in (None, "new", "none")
        return replays and bool(session.models.store.load(session.cassette_name(case, problem)))
    return False
