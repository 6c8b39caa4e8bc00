"""One case's calls: each is replayed from its cassette, or made live and recorded."""

import contextlib
import json
import threading
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal, Protocol

from pytest_spatial.core.conversation.llm import (
    SUBJECT,
    Call,
    Message,
    Reply,
    Request,
    images_in,
    text_of,
)
from pytest_spatial.core.errors import IN_A_BATCH, STOPPED, CallError, Halt, Overflow, Pending
from pytest_spatial.models.adapter import Adapter, Asked, Body, Failure, private, public
from pytest_spatial.models.calls.sender import CutOff, Filtered, Sender
from pytest_spatial.models.cassettes import provenance
from pytest_spatial.models.cassettes.recorded import Recorded
from pytest_spatial.models.cassettes.recording import Recording, digest_of, identity
from pytest_spatial.models.cassettes.store import Mark, Store, canonical
from pytest_spatial.models.spec import ModelSpec
from pytest_spatial.models.spending.bill import Line, line_for
from pytest_spatial.models.spending.ledger import Ledger
from pytest_spatial.models.spending.meter import CallMeter
from pytest_spatial.models.spending.prices import Price, listed
from pytest_spatial.models.spending.usage import requested_tier

Mode = Literal["new", "none", "all", "off"]

# A prompt that a provider declines is an outcome, not an error, so it too must replay offline.
_FILTERED, _OVERFLOW, _CUT_OFF = 400, 413, 422
_DECLINED = {Filtered: _FILTERED, Overflow: _OVERFLOW, CutOff: _CUT_OFF}
_ASK_AGAIN = "To ask again, run with --spatial-record new"
SAMPLING_TEMPERATURE = 0.7
_WHOSE = "It holds that call under another label; give the model that label, or its base_url"
_LEFT = (
    "the reading of a reply or the strategy has changed since it was recorded, so it now asks "
    "something else"
)


class Miss(CallError):
    """The call is not recorded, and the mode forbids making it."""


@dataclass(frozen=True)
class Wanted:
    """A call that has no recording yet."""

    label: str
    kind: str  # for the ledger
    recording: Recording  # with no response
    body: Body
    mark: Mark = field(default_factory=list)  # of the cassette that lacked it


class Queue(Protocol):
    """What a case needs of the run's batches."""

    def is_fresh(self, cassette: str, recording: Recording) -> bool: ...
    def obtain(
        self, cassette: str, wanted: Wanted, live: Callable[[], Recording]
    ) -> Recording | None: ...


@dataclass(frozen=True)
class Models:
    """What all the cases of one process share."""

    senders: Mapping[str, Sender]  # by label
    roles: Mapping[str, str]
    mode: Mode | None  # None: `new`, but `off` for Python callables, which can change unseen
    store: Store
    ledger: Ledger
    note: Callable[[str], None]  # for what the report should say
    stopped: threading.Event
    miss_advice: str
    dry: bool = False  # a call that would be live is a miss
    tracks_use: bool = False  # for finding stale recordings
    specs: Mapping[str, ModelSpec] = field(default_factory=dict)
    # Takes a label, the name that answered, and whether other weights made the reply.
    observed: Callable[[str, str | None, bool], None] = lambda *facts: None
    queue: Queue | None = None
    prices: Mapping[str, Price] = field(default_factory=dict)  # by label
    absent: Collection[str] = ()  # names that a results file gave, so their files are not read

    def mode_of(self, adapter: Adapter) -> Mode:
        return self.mode or ("off" if adapter.provider == "python" else "new")


class Cassette:
    def __init__(
        self, models: Models, subject: str, name: str, sample: int | None = None, kind: str = ""
    ) -> None:
        """The ledger takes the calls of cases of one `kind` to be alike in cost."""
        self._kind = kind
        self._models, self._subject, self._name, self._sample = models, subject, name, sample
        self._recorded = Recorded(models.store, name)
        self._repeats: Counter[tuple[str, str]] = Counter()
        self._lock = threading.Lock()
        self._used = self._written = self.went_live = False
        self._pending: Pending | None = None
        self.queued: set[int] = set()  # hashes of the calls that wait in a batch
        self.replayed = 0
        self.bill: list[Line] = []
        self.on_live: Callable[[], None] | None = None  # called before the first live call

    @property
    def asked(self) -> set[int]:
        return {hash(request) for _, request in self._repeats}

    def ask(self, asked: Request) -> Call:
        # What a strategy asks after it has swallowed this error is not worth paying for.
        if self._pending and not self._pending.set_aside:
            raise self._pending
        try:
            return self._ask(asked)
        except Halt as halt:
            self._halt(halt)
            raise

    def close(self) -> None:
        if self._used:
            self._used = False
            if self._written and not self.queued and self._has_left():
                self._models.note(f"A case of {self._subject} was paid for again in part: {_LEFT}.")
            try:
                self._models.store.fold(self._name)
            except CallError as error:  # the replies are safe in the journal
                self._models.note(str(error))

    def _has_left(self) -> bool:
        """A case that the run's end cut short would have gone on too."""
        return not self._models.stopped.is_set() and self._recorded.goes_on()

    def _halt(self, halt: Halt) -> None:
        if not self._models.stopped.is_set():
            self._models.ledger.halt(str(halt))
            self._models.stopped.set()

    def _ask(self, asked: Request) -> Call:
        models, role = self._models, asked.role
        name = self._subject if role == SUBJECT else models.roles.get(role, self._subject)
        if name not in models.senders:
            raise CallError("this case has no model to call; name one with --spatial-model")
        adapter = models.senders[name].adapter
        spec = models.specs.get(name) or ModelSpec(adapter.name, name)
        messages, params = _with_system(asked.messages, spec.system), self._params(asked, adapter)
        body: Body | None = adapter.build(messages, public(params))
        calls: list[Call] = []
        while body:  # more than once only where the provider pauses a long reply
            call, recording = self._exchange(spec, role, messages, body | private(params))
            calls.append(call)
            if recording["status"] != 200:
                break
            facts = body, recording.get("changes", {}), json.loads(recording["response"])
            for note in adapter.notes(*facts):
                models.note(f"{name} {note}")
            body = adapter.continuation(*facts, sum(c.reply.completion_tokens for c in calls))
        return _joined(calls)

    def _exchange(
        self, spec: ModelSpec, role: str, messages: tuple[Message, ...], body: Body
    ) -> tuple[Call, Recording]:
        """One request and its response: replayed if that can be done, and else obtained."""
        models, adapter = self._models, self._models.senders[spec.label].adapter
        mode, blank = models.mode_of(adapter), self._blank(adapter, body)
        # Read under `all` too, so that a damaged file is found before a call is paid for.
        matches = [] if mode == "off" else self._recorded.matches(blank)
        self._used |= mode in ("new", "all")
        recording, endpoint = self._choose(matches, adapter, spec, mode)
        found = self._read(adapter, recording, body) if recording else None
        replayed = isinstance(found, Reply | Overflow)
        if not (recording and replayed):
            if mode == "none" or models.dry:
                raise self._miss(spec, found, mode == "none" and bool(matches))
            for image in images_in(messages) if mode != "off" else ():
                models.store.keep_image(image.digest, image.base64)
            wanted = Wanted(spec.label, f"{self._kind} {role}", blank, body)
            if mode == "off":
                recording = self._live(wanted, keep=False)
            else:
                recording, replayed = self._obtain(spec, wanted, matches)
            found = self._read(adapter, recording, body)
        if replayed:
            self._count_replay(recording, spec, mode)
        self._account(recording, blank["request"], spec, body, replayed)
        if not isinstance(found, Reply):
            raise found if isinstance(found, Overflow) else CallError(found)
        if not models.dry:
            self._observe(recording, spec, endpoint)
        limit = Asked.of(body, recording.get("changes")).limit if adapter.afforded else None
        return Call(messages, found, role, recording["seconds"], replayed, limit), recording

    def _blank(self, adapter: Adapter, body: Body) -> Recording:
        request = canonical(public(body))
        key = adapter.url, digest_of(request)
        with self._lock:
            repeat = self._repeats[key]
            self._repeats[key] += 1
        return Recording(
            url=adapter.url,
            request=request,
            digest=key[1],
            repeat=repeat,
            endpoint=None,
            status=200,
            response="",
            seconds=0.0,
        )

    def _choose(
        self, matches: Sequence[Recording], adapter: Adapter, spec: ModelSpec, mode: Mode
    ) -> tuple[Recording | None, str | None]:
        """The recording to replay, if any, and the endpoint that would answer today."""
        if not matches or mode == "all":
            return None, None
        if mode == "none":
            unread = spec.provider == "hf" and spec.name in self._models.absent
            endpoint = None if unread else provenance.endpoint_at_hand(adapter)
            fit = provenance.offline_matches(matches, endpoint, spec, self._models.specs.values())
        else:
            endpoint = adapter.endpoint()
            # An overflow costs nothing to try again, and the server's context may have grown.
            fit = [r for r in matches if endpoint in (None, r["endpoint"])]
            fit = [r for r in fit if r["status"] != _OVERFLOW or self._models.queue]
        return fit[-1] if fit else None, endpoint

    def _count_replay(self, chosen: Recording, spec: ModelSpec, mode: Mode) -> None:
        models = self._models
        self.replayed += not (models.queue and models.queue.is_fresh(self._name, chosen))
        if models.dry:
            return
        models.senders[spec.label].replayed()
        matches = self._recorded.matches(chosen)
        if mode != "none" and provenance.needs_tag(chosen, matches, spec, models.specs.values()):
            with contextlib.suppress(CallError):  # a read-only folder can still be replayed
                models.store.append(self._name, self._tagged(chosen, spec), True)

    def _account(
        self, recording: Recording, request: str, spec: ModelSpec, body: Body, replayed: bool
    ) -> None:
        models, adapter = self._models, self._models.senders[spec.label].adapter
        # A replay may lack the address of the user's server, which charged no list price.
        here = provenance.endpoint_at_hand(adapter) if replayed and models.prices else None
        own_server = here and recording["endpoint"] not in (None, here)
        price = models.prices.get(spec.label) if spec.price or not own_server else None
        price = price or (listed(spec.name) if recording.get("listed") else None)
        self.bill.append(line_for(recording, requested_tier(body), price))
        if models.mode_of(adapter) != "off":
            self._recorded.use(recording, request, replayed)
            if models.tracks_use and not models.dry:
                models.store.mark_used(self._name, [identity(recording)])

    def _tagged(self, recording: Recording, spec: ModelSpec) -> Recording:
        """Labels of one model on one server share their recordings, offline too."""
        twins = [
            provenance.tag(other)
            for label, other in self._models.specs.items()
            if label != spec.label and other.asks_like(spec)
            if self._models.senders[label].adapter.endpoint() == recording["endpoint"]
        ]
        return recording | {"label": provenance.tag(spec), "twins": twins}

    def _miss(self, spec: ModelSpec, flaw: object, of_another: bool) -> Miss:
        path, advice = self._models.store.folder / self._name, self._models.miss_advice
        if flaw:
            return Miss(f"{path} holds no reply of {spec.label} to score: {flaw}. {_ASK_AGAIN}")
        if of_another:
            advice = _WHOSE
        elif not self._models.dry and self._recorded.goes_on():
            return Miss(f"the replay left its recording: {_LEFT}. {advice} ({path})")
        return Miss(f"no recording of this call to {spec.label} in {path}. {advice}")

    def _params(self, asked: Request, adapter: Adapter) -> dict[str, Any]:
        sampled = self._sample is not None and asked.role == SUBJECT
        usual = SAMPLING_TEMPERATURE if sampled else 0
        temperature = usual if asked.temperature is None else asked.temperature
        params = {"temperature": temperature, **adapter.params, **asked.params}
        if self._sample and isinstance(params.get("seed"), int):  # or every sample would be one
            params["seed"] += self._sample
        return {name: _number(value) for name, value in params.items() if value is not None}

    def _observe(self, recording: Recording, spec: ModelSpec, endpoint: str | None) -> None:
        changed = (
            None not in (endpoint, recording["endpoint"]) and endpoint != recording["endpoint"]
        )
        if changed and spec.provider == "python":
            for note in provenance.changes_to_a_function(recording["endpoint"], endpoint):
                self._models.note(note.format(spec.label))
        other_weights = changed and spec.provider == "hf"
        self._models.observed(spec.label, provenance.answered_by(recording), other_weights)

    def _obtain(
        self, spec: ModelSpec, wanted: Wanted, before: Sequence[Recording]
    ) -> tuple[Recording, bool]:
        """The recording, and whether another made it while this case was asking too."""
        models, adapter = self._models, self._models.senders[spec.label].adapter
        blank = self._tagged(wanted.recording | {"endpoint": adapter.endpoint()}, spec)
        blank["listed"] = spec.label in models.prices and not spec.price
        old = [(r["response"], r["seconds"]) for r in before]
        with self._recorded.claimed(blank, models.mode == "all", self._wait) as claim:
            for r in self._recorded.matches(blank):
                is_new = claim["is_fresh"] or (r["response"], r["seconds"]) not in old
                is_ours = is_new and r["endpoint"] == blank["endpoint"]
                if is_ours and not isinstance(self._read(adapter, r, wanted.body), str):
                    return r, True
            wanted = replace(wanted, recording=self._recorded.to_keep(blank), mark=claim["mark"])
            live = partial(self._live, wanted, True, claim["in_a_batch"])
            if made := models.queue.obtain(self._name, wanted, live) if models.queue else live():
                return made, False
        self.queued.add(hash(blank["digest"]))
        self._pending = Pending(IN_A_BATCH)
        raise self._pending

    def _go_live(self) -> None:
        if self.on_live and not self.went_live:
            self.on_live()
        self.went_live = True

    def _wait(self, seconds: float) -> None:
        self._go_live()
        if self._models.stopped.wait(seconds):
            raise Halt(STOPPED)

    def _live(self, wanted: Wanted, keep: bool, in_a_batch: bool = False) -> Recording:
        models, recording = self._models, wanted.recording.copy()
        self._go_live()
        if in_a_batch:
            raise Pending(IN_A_BATCH)
        with CallMeter(models.ledger, wanted.label, wanted.kind, self._halt) as meter:
            try:
                sent = models.senders[wanted.label].send(wanted.body, meter)
                recording |= {"response": sent.response, "seconds": sent.seconds}
                recording["changes"] = sent.changes
            except (Overflow, Filtered, CutOff) as error:
                recording = declined(recording, error)
            if keep:
                first, self._written = not self._written, True
                models.store.append(self._name, recording, first)
        return recording

    def _read(self, adapter: Adapter, recording: Recording, body: Body) -> Reply | Overflow | str:
        """A text says why the recording is not to be scored. Older cassettes hold outages."""
        try:
            response, status = json.loads(recording["response"]), recording["status"]
            if status == 200:
                return adapter.read(response, Asked.of(body, recording.get("changes")))
            if status == _OVERFLOW:
                return Overflow(response["declined"])
            if status == _CUT_OFF:
                return Reply("", "length")
            return Reply("", "refused", refusal=response["declined"])
        except Failure as unfinished:
            return unfinished.message
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            path = self._models.store.folder / self._name
            raise CallError(f"a reply in the cassette {path} is damaged ({error!r})") from None


def declined(recording: Recording, error: CallError) -> Recording:
    response = json.dumps({"declined": str(error)})
    return recording | {"status": _DECLINED[type(error)], "response": response}


def _joined(calls: Sequence[Call]) -> Call:
    if len(calls) == 1:
        return calls[0]
    turns = [call.reply.turn for call in calls if call.reply.turn]
    reply = replace(
        calls[-1].reply,
        tool_calls=[each for call in calls for each in call.reply.tool_calls],
        turn=turns[0] | {"blocks": [b for t in turns for b in t["blocks"]]} if turns else None,
        text="".join(call.reply.text for call in calls),
        thinking="".join(call.reply.thinking for call in calls),
        prompt_tokens=sum(call.reply.prompt_tokens for call in calls),
        completion_tokens=sum(call.reply.completion_tokens for call in calls),
    )
    return replace(calls[-1], reply=reply, seconds=round(sum(call.seconds for call in calls), 3))


def _with_system(messages: tuple[Message, ...], system: str) -> tuple[Message, ...]:
    """Joined to a strategy's own, since many chat templates take just one system message."""
    if not system:
        return messages
    if messages and messages[0]["role"] == "system":
        system, messages = f"{system}\n\n{text_of(messages[0]['content'])}", messages[1:]
    return Message(role="system", content=system), *messages


def _number(value: object) -> object:
    """0 and 0.0 are one request."""
    return int(value) if isinstance(value, float) and value.is_integer() else value
