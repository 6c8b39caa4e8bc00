"""One case, from its problem to its record. Every driver takes this way."""

import contextlib
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

from pytest_spatial.core.benchmark import Record
from pytest_spatial.core.case import Case
from pytest_spatial.core.conversation.llm import LLM, Ask, Call, Request
from pytest_spatial.core.errors import CallError, NoAnswer
from pytest_spatial.engine.case.attempt import Attempt, Transcript
from pytest_spatial.engine.case.phases import Solver, grade, measure, solve
from pytest_spatial.engine.case.records import record
from pytest_spatial.models.cassettes.cassette import Cassette
from pytest_spatial.models.spending.bill import Line, total


@dataclass
class Given:
    """Replies that come from no cassette."""

    ask: Ask
    replayed: int = 0
    went_live: bool = False
    on_live: Callable[[], None] | None = None
    bill: Sequence[Line] = ()

    def close(self) -> None:
        pass


Source = Callable[[Case, Any], Cassette | Given]  # where the replies to a problem come from


def run_case(run: "CaseRun", id: str, **own: Any) -> Record:
    """Takes the steps that are left, since under pytest the fixtures have taken the first ones.

    `own` has a user's `strategy` and `llm`, in place of the case's.
    """
    try:
        if not run.attempt.outcome:
            run.solve(**own)
            run.attempt = grade(run.attempt)
        made = record(measure(run.attempt, run.ask_once, run.metrics), id, run.draws)
    except Exception as error:  # in a user's generator, `guess`, or an answer's repr
        kept = run.attempt if run.is_open else Attempt(run.case, None)
        made = record(Attempt(run.case, kept.problem, failure=error, calls=kept.calls), id)
    finally:
        run.close()
    return cast(Record, made | total(run.replies.bill))


class CaseRun:
    """A case under way. Its problem is made, and its cassette opened, at the first step."""

    def __init__(
        self,
        case: Case,
        source: Source,
        metrics: Sequence[str] = (),
        reading: str = "any",
        python: bool = False,
        draws: bool = True,
        make: Callable[[Case], Any] = Case.problem,
    ) -> None:
        self.draws, self._make = draws, make
        self.case, self.metrics, self._source = case, metrics, source
        self.replies: Cassette | Given = Given(lambda request: self._open().ask(request))
        self.llm = Transcript(lambda request: self.replies.ask(request), reading, python)
        self._attempt: Attempt | None = None
        self._rehearsed: list[tuple[Request, Call | CallError]] = []
        self._lock = threading.Lock()  # a test and its look-ahead thread may both come first

    @property
    def is_open(self) -> bool:
        return self._attempt is not None

    @property
    def attempt(self) -> Attempt:
        self._open()
        assert self._attempt
        return self._attempt

    @attempt.setter
    def attempt(self, attempt: Attempt) -> None:
        self._attempt = attempt

    def solve(
        self, problem: Any = None, strategy: Solver | None = None, llm: LLM | None = None
    ) -> None:
        generated = self.attempt.problem
        problem = generated if problem is None else problem
        self.attempt = solve(self.case, problem, self.llm, strategy, llm)

    def solve_ahead(self, problem: Any = None, **own: Any) -> None:
        """Does all that must wait, so that the later steps are quick."""
        self.make_calls(problem, **own)
        if self.case.grades_ahead:
            grade(self.attempt)

    def make_calls(self, problem: Any = None, **own: Any) -> None:
        """Those of the strategy, and those of the metrics."""

        def ask(request: Request) -> Call:
            try:
                self._rehearsed.append((request, call := self.replies.ask(request)))
            except CallError as error:
                self._rehearsed.append((request, error))
                raise
            return call

        try:
            self.solve(problem, **own)
            # Only the calls are kept, since a test may yet have another answer scored.
            measure(self.attempt, ask, self.metrics, only_calls=True)
        finally:
            self.close()

    def check(self, problem: Any, answer: Any) -> None:
        """Grades an answer that the driver gives."""
        given = replace(self.attempt, problem=problem, answer=answer, failure=None)
        self.attempt = grade(self.llm.added_to(given))

    def ended(self, error: Exception | None) -> None:
        """A test is over. A failed assertion after a score leaves that score standing."""
        attempt = self.attempt
        if error and (attempt.score is None or isinstance(error, NoAnswer | CallError)):
            attempt = replace(attempt, failure=error)
        self.attempt = self.llm.added_to(attempt)

    def ask_once(self, request: Request) -> Call:
        """For metrics: a call that was made ahead is not made again."""
        for at, (asked, result) in enumerate(self._rehearsed):
            if asked == request:
                del self._rehearsed[at]
                if isinstance(result, CallError):
                    raise result
                return result
        return self.replies.ask(request)

    @contextlib.contextmanager
    def watched(self, on_live: Callable[[], None]) -> Iterator[None]:
        """Within it, `on_live` is called before the first live call."""
        self.replies.on_live = on_live
        try:
            yield
        finally:
            self.replies.on_live = None

    def close(self) -> None:
        self.replies.close()

    def _open(self) -> Cassette | Given:
        with self._lock:
            if not self._attempt:
                problem = self._make(self.case)
                replies = self._source(self.case, problem)
                replies.on_live, self.replies = self.replies.on_live, replies
                self._attempt = Attempt(self.case, problem)
        return self.replies
