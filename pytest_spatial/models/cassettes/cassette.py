"""One case's calls: each is replayed from its cassette, or made live and recorded."""

import contextlib
import json
import threading
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal, Protocol

from pytest_spatial.core.errors import IN_A_BATCH, CallError, Halt, Overflow, Pending
from pytest_spatial.core.llm import SUBJECT, Call, Message, Reply, Request, images_in, text_of
from pytest_spatial.models.adapter import Adapter, Asked, Body, Failure, private, public
from pytest_spatial.models.calls.sender import CutOff, Filtered, Sender
from pytest_spatial.models.cassettes import provenance
from pytest_spatial.models.cassettes.store import Recording, Store, canonical, identity
from pytest_spatial.models.spec import ModelSpec
from pytest_spatial.models.spending.bill import Line, line_for
from pytest_spatial.models.spending.ledger import Ledger
from pytest_spatial.models.spending.meter import CallMeter
from pytest_spatial.models.spending.prices import Price
from pytest_spatial.models.spending.usage import requested_tier

Mode = Literal["new", "none", "all", "off"]

# A prompt that a provider declines is an outcome, not an error, so it too must replay offline.
_FILTERED, _OVERFLOW, _CUT_OFF = 400, 413, 422
_DECLINED = {Filtered: _FILTERED, Overflow: _OVERFLOW, CutOff: _CUT_OFF}
_ASK_AGAIN = "To ask again, run with --spatial-record new"
SAMPLING_TEMPERATURE = 0.7
_WHOSE = "It holds that call under another label; give the model that label, or its base_url"


class Miss(CallError):
    """The call is not recorded, and the mode forbids making it."""


class Queue(Protocol):
    """What a case needs of the run's batches."""

    def is_fresh(self, cassette: str, recording: Recording) -> bool: ...
    def obtain(
        self,
        label: str,
        cassette: str,
        kind: str,
        recording: Recording,
        body: Body,
        live: Callable[[], Recording],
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

    def mode_of(self, adapter: Adapter) -> Mode:
        return self.mode or ("off" if adapter.provider == "python" else "new")


class Cassette:
    def __init__(
        self, models: Models, subject: str, name: str, sample: int | None = None, kind: str = ""
    ) -> None:
        """The ledger takes the calls of cases of one `kind` to be alike in cost."""
        self._kind = kind
        self._models, self._subject, self._name, self._sample = models, subject, name, sample
        self._recorded: dict[tuple[str, str, int], list[Recording]] | None = None
        self._repeats: Counter[tuple[str, str]] = Counter()
        self._lock = threading.Lock()
        self._used = self.went_live = False
        self._in_batches: Sequence[str] | None = None  # known once the store is prepared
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
            try:
                self._models.store.fold(self._name)
            except CallError as error:  # the replies are safe in the journal
                self._models.note(str(error))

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
        models = self._models
        adapter, request = models.senders[spec.label].adapter, canonical(public(body))
        mode = models.mode_of(adapter)
        with self._lock:
            repeat = self._repeats[adapter.url, request]
            self._repeats[adapter.url, request] += 1
        # Read under `all` too, so that a damaged file is found before a call is paid for.
        matches = [] if mode == "off" else self._matches(adapter.url, request, repeat)
        self._used |= mode in ("new", "all")
        recording, endpoint = self._choose(matches, adapter, spec, mode)
        found = self._read(adapter, recording, body) if recording else None
        replayed = isinstance(found, Reply | Overflow)
        if recording and replayed:
            self._count_replay(recording, matches, spec, mode)
        elif mode == "none" or models.dry:
            raise self._miss(spec, found, mode == "none" and bool(matches))
        else:
            for image in images_in(messages) if mode != "off" else ():
                models.store.keep_image(image.digest, image.base64)
            recording = self._obtain(spec, role, body, request, repeat, keep=mode != "off")
            found = self._read(adapter, recording, body)
        if models.tracks_use and mode != "off" and not models.dry:
            models.store.mark_used(self._name, [identity(recording)])
        self.bill.append(line_for(recording, requested_tier(body), models.prices.get(spec.label)))
        if not isinstance(found, Reply):
            raise found if isinstance(found, Overflow) else CallError(found)
        if not models.dry:
            self._observe(recording, spec, endpoint)
        limit = Asked.of(body, recording.get("changes")).limit if adapter.afforded else None
        return Call(messages, found, role, recording["seconds"], replayed, limit), recording

    def _choose(
        self, matches: Sequence[Recording], adapter: Adapter, spec: ModelSpec, mode: Mode
    ) -> tuple[Recording | None, str | None]:
        """The recording to replay, if any, and the endpoint that would answer today."""
        if not matches or mode == "all":
            return None, None
        if mode == "none":
            endpoint = provenance.endpoint_at_hand(adapter)
            fit = provenance.offline_matches(matches, endpoint, spec, self._models.specs.values())
        else:
            endpoint = adapter.endpoint()
            # An overflow costs nothing to try again, and the server's context may have grown.
            fit = [r for r in matches if endpoint in (None, r["endpoint"])]
            fit = [r for r in fit if r["status"] != _OVERFLOW or self._models.queue]
        return fit[-1] if fit else None, endpoint

    def _count_replay(
        self, chosen: Recording, matches: Sequence[Recording], spec: ModelSpec, mode: Mode
    ) -> None:
        models = self._models
        self.replayed += not (models.queue and models.queue.is_fresh(self._name, chosen))
        if models.dry:
            return
        models.senders[spec.label].replayed()
        if mode == "new" and provenance.needs_tag(chosen, matches, spec, models.specs.values()):
            with contextlib.suppress(CallError):  # a read-only folder can still be replayed
                models.store.append(self._name, {**chosen, "label": spec.label}, True)

    def _miss(self, spec: ModelSpec, flaw: object, under_another_label: bool) -> Miss:
        path = self._models.store.folder / self._name
        if flaw:
            return Miss(f"{path} holds no reply of {spec.label} to score: {flaw}. {_ASK_AGAIN}")
        advice = _WHOSE if under_another_label else self._models.miss_advice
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
            self._models.note(
                f"The source of {spec.label} has changed since its replies were recorded."
            )
        other_weights = changed and spec.provider == "hf"
        self._models.observed(spec.label, provenance.answered_by(recording), other_weights)

    def _matches(self, url: str, request: str, repeat: int) -> Sequence[Recording]:
        with self._lock:
            if self._recorded is None:
                recorded: dict[tuple[str, str, int], list[Recording]] = {}
                for r in self._models.store.load(self._name):
                    recorded.setdefault((r["url"], r["request"], r["repeat"]), []).append(r)
                self._recorded = recorded
            return self._recorded.get((url, request, repeat), [])

    def _obtain(
        self, spec: ModelSpec, role: str, body: Body, request: str, repeat: int, keep: bool
    ) -> Recording:
        models = self._models
        adapter = models.senders[spec.label].adapter
        recording = Recording(
            url=adapter.url,
            request=request,
            repeat=repeat,
            endpoint=adapter.endpoint() if keep else None,
            status=200,
            response="",
            seconds=0.0,
            label=provenance.tag(spec),
        )
        live = partial(self._live, spec, role, body, recording, keep)
        if not models.queue:
            return live()
        kind = f"{self._kind} {role}"
        if made := models.queue.obtain(spec.label, self._name, kind, recording, public(body), live):
            return made
        self.queued.add(hash(request))
        self._pending = Pending(IN_A_BATCH)
        raise self._pending

    def _live(
        self, spec: ModelSpec, role: str, body: Body, recording: Recording, keep: bool
    ) -> Recording:
        models, recording = self._models, recording.copy()
        if self.on_live and not self.went_live:
            self.on_live()
        self.went_live = True
        first = keep and self._in_batches is None
        if first:
            self._in_batches = models.store.prepare(self._name)
        if self._in_batches and identity(recording) in self._in_batches:
            raise Pending(IN_A_BATCH)
        with CallMeter(models.ledger, spec.label, f"{self._kind} {role}", self._halt) as meter:
            try:
                sent = models.senders[spec.label].send(body, meter)
                recording |= {"response": sent.response, "seconds": sent.seconds}
                recording["changes"] = sent.changes
            except (Overflow, Filtered, CutOff) as error:
                recording = declined(recording, error)
            if keep:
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
