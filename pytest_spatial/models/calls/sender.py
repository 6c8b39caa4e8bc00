"""Live calls: one retry policy, and what each kind of failure means for the run."""

import json
import random
import re
import threading
import time
from dataclasses import dataclass, field

from pytest_spatial.core.conversation.llm import Reply
from pytest_spatial.core.errors import STOPPED, CallError, Halt, Overflow
from pytest_spatial.core.text import shorten
from pytest_spatial.core.values import digest
from pytest_spatial.models.adapter import Adapter, Asked, Body, Failure, private, public, without
from pytest_spatial.models.calls.faults import (
    LONGEST_RETRY_AFTER,
    REJECTED,
    Fault,
    classify,
    error_message,
    refuses,
)
from pytest_spatial.models.calls.parts import (
    ends_with_results,
    inlined,
    refuses_images,
    takes_no_images,
)
from pytest_spatial.models.cassettes.store import canonical
from pytest_spatial.models.spending.usage import Meter, output_limit, unmetered, usage_of

FIRST_WAIT = 0.25
LONGEST_WAIT = 30.0
ATTEMPTS = 7
ATTEMPTS_UNREACHABLE = 3  # for a server that has never answered
# The last replies of a dying server arrive during these, which take a ninth of the waiting.
_QUICK_ATTEMPTS = 4
ATTEMPTS_RATE_LIMITED = 10  # since the model last answered any call
RATE_LIMIT_PATIENCE = 3600.0
# Of different prompts, with no reply between. A few may be bad prompts, and many a bad server.
FAILURES_TO_HURRY, FAILURES_TO_HALT = 3, 20
FREE_FAILURES_TO_HALT = 200  # for those that cost nothing, from a model that has answered
_MAY_BILL = (None, 200, 408, 504, 524)  # the model may have run
_PROMPT = ("model", "messages", "input", "prompt", "contents", "system", "n", "text")
_EFFORT = re.compile(r"effort|thinking(?!\W{0,2}(block|or\b))", re.I)
_LASTING = {
    Fault.ACCOUNT: "{name}: the account is disabled or limited; ask the provider why",
    Fault.CREDIT: "{name}: the account is out of credit. Add some, and the same command resumes",
    Fault.SPEND_LIMIT: "{name}: the account's spend limit is reached. Raise it, and the same "
    "command resumes",
    Fault.DAILY_QUOTA: "{name}: the daily quota is spent. The same command resumes once it lifts",
    Fault.QUOTA: "{name}: a quota is spent and will not lift soon. The same command resumes "
    "once it does",
    Fault.KEY: "{name} was denied access: {key}",
    Fault.FORBIDDEN: "{name} was denied access: {key}",
    Fault.MODEL: "{name} is not known at the endpoint, and may be retired: check the model's name "
    "and the endpoint's path",
    Fault.BASE_MODEL: "{name} is no chat model: for a base model, add api=completions to its name",
    Fault.LIMIT: "max_tokens is too large for {name}: lower it",
}
# Gateways also say these of single prompts, so they halt only a model that has given no reply.
_OF_ONE_PROMPT = (Fault.FORBIDDEN, Fault.MODEL)
_ERRORS = {
    Fault.MODEL: _LASTING[Fault.MODEL],
    Fault.NO_ROOM: "max_tokens is too large for {name} to fit beside this prompt: lower it",
    Fault.OVER_RATE: "this request can never fit the rate limit of {name}: lower max_tokens, or "
    "have the limit raised",
}


class Filtered(CallError):
    """The provider's filter refused the prompt with an error, in place of a reply."""


class CutOff(CallError):
    """The provider gave an error in place of a reply that had reached the token limit."""


@dataclass(frozen=True)
class Sent:
    response: str
    seconds: float
    changes: Body  # how the body that was sent differs from the one that was built


@dataclass
class _Tries:
    began: float = field(default_factory=time.monotonic)
    unheard_since: float = field(default_factory=time.monotonic)  # a later reply clears the server
    faults: int = 0
    limited: list[float] = field(default_factory=list)
    fault: Fault = Fault.UNKNOWN  # the last


class Sender:
    """Sends one model's calls, from any thread. Setting `stopped` ends all waiting."""

    def __init__(self, adapter: Adapter, stopped: threading.Event) -> None:
        self.adapter, self._stopped = adapter, stopped
        self._answered_at = self._heard_at = 0.0  # a live reply; and any reply, replayed too
        self._failed: set[str] = set()  # the requests that got no reply since then

    def replayed(self) -> None:
        """A recorded reply shows that the failures around it are those of single prompts."""
        self._heard_at, self._failed = time.monotonic(), set()

    def send(self, body: Body, meter: Meter = unmetered) -> Sent:
        """`body` is a built one, with the private parameters beside it."""
        import tenacity

        tries = _Tries()

        def failure(state: tenacity.RetryCallState) -> Failure:
            error = state.outcome.exception() if state.outcome else None
            assert isinstance(error, Failure)
            return error

        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(Failure),
            stop=lambda state: self._spent(tries, failure(state)),
            wait=lambda state: _wait(state.attempt_number, failure(state)),
            sleep=self._sleep,
            reraise=True,
        )
        try:
            with self.adapter.turn(), self.adapter.sharing(public(body), self._stopped) as shared:
                sent = retrying(self._try, body, shared, meter, tries)
        except Failure as error:
            raise self._give_up(body, error, tries) from None
        self._answered()
        return sent

    def _answered(self) -> None:
        self.replayed()
        self._answered_at = self._heard_at

    def _outgoing(self, body: Body) -> Body:
        return self.adapter.streamed(self.adapter.adapt(public(body)))

    def _try(self, body: Body, shared: Body, meter: Meter, tries: _Tries) -> Sent:
        while not self._stopped.is_set():
            sent = self._outgoing(body | shared)
            with meter(sent) as charge:
                start = time.perf_counter()
                try:
                    response = self.adapter.scrub(self.adapter.send(inlined(sent) | private(body)))
                    seconds, charge.billed = time.perf_counter() - start, True
                    if parsed := _parsed(response):
                        charge.usage = usage_of(parsed)
                    reply = check_reply(self.adapter, parsed, response, sent)
                    spent = reply.completion_tokens >= self.adapter.afforded == output_limit(sent)
                    if reply.cut_off and spent:  # by the cap, which is no miss of the model's
                        raise Halt(f"one reply of {self.adapter.name} spent the whole budget")
                    return Sent(response, round(seconds, 3), differences(public(body), sent))
                except Failure as error:
                    tries.fault = classify(error, sent)
                    may_bill = error.status in _MAY_BILL or tries.fault is Fault.CUT_OFF
                    charge.billed = may_bill and not error.unreachable
                    self.adapter.learn(sent, error)
                    if may_bill or self._outgoing(body | shared) == sent:
                        # Inside the meter, so that a halt comes before this call's slot is free.
                        raise self.lasting(sent, error) or error from None
        raise Halt(STOPPED)

    def lasting(self, sent: Body, failure: Failure) -> Halt | None:
        """Why no later call can succeed, if that is so."""
        name, told, fault = self.adapter.name, said(failure), classify(failure, sent)
        if refuses_images(sent, failure.message):
            return takes_no_images(name, f"It said: {told}")
        if fault in _LASTING and not (fault in _OF_ONE_PROMPT and self._heard_at):
            why = _LASTING[fault].format(name=name, key=self.adapter.key_advice())
            return Halt(f"{why} ({told})")
        if fault is not Fault.UNKNOWN or failure.status not in REJECTED or self._answered_at:
            return None
        settings = canonical(without(sent, *_PROMPT, "tools"))
        if _EFFORT.search(failure.message) and _EFFORT.search(settings):
            return Halt(f"{name} cannot take this reasoning_effort: change or drop it ({told})")
        for parameter in without(sent.get("generationConfig", sent), *_PROMPT):
            if parameter.isidentifier() and refuses(failure, sent, parameter):
                return Halt(f"{name} cannot take this {parameter}: change or drop it ({told})")
        return None

    def _spent(self, tries: _Tries, failure: Failure) -> bool:
        now = time.monotonic()
        if tries.fault is not Fault.PASSING or (failure.retry_after or 0) > LONGEST_RETRY_AFTER:
            return True
        if len(self._failed) >= FAILURES_TO_HURRY:  # one try shows whether the server is back
            return True
        if failure.status == 429:
            # While other calls get through, a rate limit only slows the run down.
            tries.limited = [at for at in (*tries.limited, now) if at > self._answered_at]
            patient = now - tries.began < RATE_LIMIT_PATIENCE
            return len(tries.limited) >= ATTEMPTS_RATE_LIMITED or not patient
        tries.faults += 1
        if tries.faults == _QUICK_ATTEMPTS:
            tries.unheard_since = now
        never_there = failure.unreachable and not self._answered_at
        return tries.faults >= (ATTEMPTS_UNREACHABLE if never_there else ATTEMPTS)

    def _sleep(self, seconds: float) -> None:
        self._stopped.wait(seconds)

    def _give_up(self, body: Body, failure: Failure, tries: _Tries) -> CallError:
        name, told, fault = self.adapter.name, said(failure), tries.fault
        if fault in (Fault.FILTERED, Fault.CUT_OFF):
            self._answered()
        if fault is Fault.NO_ROOM and ends_with_results(body):  # the episode has filled the context
            fault = Fault.OVERFLOW
        if outcome := outcome_of(name, failure, fault):
            return outcome
        if failure.unreachable and self._answered_at < tries.began:
            return Halt(f"{name} cannot be reached: is its server up? ({told})")
        why = _ERRORS.get(fault, "{name} gave no reply").format(name=name)
        # A rejection costs nothing, so a model that has answered may have any number of them.
        rejected = failure.status in REJECTED or fault is Fault.OVER_RATE
        if self._heard_at < tries.unheard_since and not (rejected and self._heard_at):
            self._failed.add(digest(canonical(public(body))))
        free = self._heard_at and failure.status not in _MAY_BILL
        if len(self._failed) >= (FREE_FAILURES_TO_HALT if free else FAILURES_TO_HALT):
            cause = f": {why}" if fault in _ERRORS else ""
            return Halt(f"{name} fails every call{cause} ({told})")
        return CallError(f"{why} ({told})")


def outcome_of(name: str, failure: Failure, fault: Fault) -> CallError | None:
    """Where the failure is the case's outcome, and so is recorded."""
    if fault is Fault.OVERFLOW:
        return Overflow(f"the prompt does not fit {name} ({said(failure)})")
    kind = {Fault.FILTERED: Filtered, Fault.CUT_OFF: CutOff}.get(fault)
    return kind(said(failure)) if kind else None


def differences(built: Body, sent: Body) -> Body:
    """For the recording. None is a field that was left out, and True a prompt in another shape."""
    built, sent = ({**b, **b.get("generationConfig", {})} for b in (built, sent))
    changed = {name: sent.get(name) for name in built | sent if built.get(name) != sent.get(name)}
    return without(changed, "generationConfig") | {
        name: True for name in ("input", "messages", "contents") if changed.get(name)
    }


def _parsed(response: str) -> Body:
    try:
        parsed = json.loads(response)
    except (ValueError, RecursionError):
        return {}
    return parsed if isinstance(parsed, dict) else {}


def check_reply(adapter: Adapter, parsed: Body, response: str, sent: Body) -> Reply:
    try:
        return adapter.read(parsed, Asked.of(sent))
    except (ValueError, LookupError, TypeError, AttributeError):
        raise Failure(200, f"no reply in the response: {error_message(response)}") from None


def said(failure: Failure) -> str:
    told = shorten(failure.message, 400)
    return f"HTTP {failure.status}: {told}" if failure.status else told


def _wait(attempt: int, failure: Failure) -> float:
    backoff = min(LONGEST_WAIT, FIRST_WAIT * 2.0 ** min(attempt - 1, 20))
    # Jitter on top of Retry-After too, or every waiting call would return at the same moment.
    return max(failure.retry_after or 0, backoff / 2) + random.uniform(0, backoff / 2)
