"""One run's batches: the calls that wait for one, sending them, and what came of them."""

import contextlib
import json
import re
import secrets
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from pytest_spatial.core.errors import CallError, Halt
from pytest_spatial.core.text import count
from pytest_spatial.models.adapter import Body, Failure, without
from pytest_spatial.models.batches.apis import api_of
from pytest_spatial.models.batches.collecting import NEVER_SENT, Collected, collect
from pytest_spatial.models.batches.pending import FOLDER, Batch, Item, folder_lock, pending_batches
from pytest_spatial.models.calls.faults import Fault, classify
from pytest_spatial.models.calls.parts import inlined
from pytest_spatial.models.calls.sender import Sender, differences, said
from pytest_spatial.models.cassettes.store import LocalStore, Recording, identity
from pytest_spatial.models.providers.batch import BatchApi
from pytest_spatial.models.spending.account import Cost, Quote
from pytest_spatial.models.spending.ledger import LocalLedger
from pytest_spatial.models.spending.meter import quote_for
from pytest_spatial.models.spending.prices import BATCH

TRIES = 3  # batches in which one call may fail
FAULTS = 6  # of a batch API, with no success between
_CROWDED = re.compile(r"enqueued|token_limit_exceeded|too (large|many requests in)", re.I)
_PROMPTS = ("messages", "input", "prompt", "contents", "system", "systemInstruction")

Key = tuple[str, str]  # a cassette's name, and a recording's identity


@dataclass(frozen=True)
class _Wanted:
    kind: str  # for the ledger
    recording: Recording
    body: Body


@dataclass
class _Model:
    label: str
    sender: Sender
    api: BatchApi
    most_items: int  # fewer than the API's own, once the provider's queue has proved full
    wanted: dict[Key, _Wanted] = field(default_factory=dict)
    known: bool = False  # whether a live call has shown what it refuses
    faults: int = 0
    first_call: threading.Lock = field(default_factory=threading.Lock)

    def owns(self, batch: Batch) -> bool:
        return (batch.model, batch.endpoint) == (self.api.adapter.name, self.api.adapter.endpoint())


class Batcher:
    def __init__(
        self,
        senders: Mapping[str, Sender],
        store: LocalStore,
        ledger: LocalLedger,
        say: Callable[[str], None],
    ) -> None:
        self._store, self._ledger, self._say = store, ledger, say
        self._models = {
            label: _Model(label, sender, api, api.most_items)
            for label, sender in senders.items()
            if (api := api_of(sender.adapter))
        }
        self._batches: list[Batch] = []  # pending, of these models
        self._tries: dict[Key, int] = {}
        self._failed: dict[Key, str] = {}
        self._committed: dict[Key, tuple[Quote, Cost]] = {}
        self._fresh: set[Key] = set()
        self._over_budget: str | None = None
        self._news = True

    def takes(self, label: str) -> bool:
        return label in self._models

    def is_fresh(self, cassette: str, recording: Recording) -> bool:
        """Whether this run got the reply, so that to read it back is no replay."""
        return (cassette, identity(recording)) in self._fresh

    def obtain(
        self,
        label: str,
        cassette: str,
        kind: str,
        recording: Recording,
        body: Body,
        live: Callable[[], Recording],
    ) -> Recording | None:
        """Queues the call and gives None, unless it is the one that is made live, to learn from."""
        model, key = self._models.get(label), (cassette, identity(recording))
        if key in self._failed:
            raise CallError(self._failed[key])
        if not model:
            return self._made(key, live())
        with model.first_call:
            if not model.known:
                model.known, before = True, model.api.adapter.lessons()
                try:
                    return self._made(key, live())
                except Halt:
                    raise
                except CallError:  # a deployment for batches takes no live call
                    model.api.adapter.restore(before)
        model.wanted[key] = _Wanted(kind, recording, body)
        return None

    @contextlib.contextmanager
    def alone(self) -> Iterator[None]:
        """Held while batches are collected, cases advanced and their calls sent."""
        folder = self._store.folder
        self._store.prepare(f"{FOLDER}/lock")
        with folder_lock(folder):
            before = {batch.token for batch in self._batches}
            self._batches = [batch for batch in pending_batches(folder) if self._owner(batch)]
            self._news |= bool(before - {batch.token for batch in self._batches})
            yield

    def collect(self) -> bool:
        """Records the replies of the batches that have ended.

        Gives whether a case may now get further, also because another run has collected one.
        """
        news, self._news, halts = self._news, False, []
        for batch in list(self._batches):
            model = self._owner(batch)
            assert model
            model.api.adapter.restore([*model.api.adapter.lessons(), *batch.learnt])
            model.known = True
            try:
                collected = collect(model.api, batch, self._store)
            except Failure as failure:
                self._bear(model, failure, batch)
                continue
            if collected is None:
                model.faults = 0 if batch.id else model.faults
            else:
                self._batches.remove(batch)
                news = True
                halts += [self._book(model, each) for each in collected]
                self._review(model, batch, collected)
        if halt := next(filter(None, halts), None):
            raise halt
        return news

    def submit(self) -> None:
        """Sends the queued calls that are in no batch yet, as far as the budget goes."""
        self._over_budget = None
        for model in self._models.values():
            for kind, calls in self._by_kind(model).items():
                for chunk in _chunks(model, calls):
                    crowded = model.most_items < model.api.most_items
                    if (crowded and any(map(model.owns, self._batches))) or self._over_budget:
                        break
                    self._send(model, kind, chunk)
        if self._over_budget and not self.awaited():
            raise Halt(self._over_budget)

    def forget_wanted(self) -> None:
        for model in self._models.values():
            model.wanted.clear()

    def wanted(self) -> set[Key]:
        return {key for model in self._models.values() for key in model.wanted}

    def awaited(self) -> list[Batch]:
        wanted = self.wanted()
        return [b for b in self._batches if any(item.key in wanted for item in b.items)]

    def _made(self, key: Key, recording: Recording) -> Recording:
        self._fresh.add(key)
        return recording

    def _owner(self, batch: Batch) -> _Model | None:
        return next((model for model in self._models.values() if model.owns(batch)), None)

    def _by_kind(self, model: _Model) -> dict[str, list[tuple[Key, Body]]]:
        pending = {item.key for batch in self._batches for item in batch.items}
        kinds = defaultdict(list)
        for key, wanted in sorted(model.wanted.items()):
            if key not in pending:
                sent = without(model.api.adapter.adapt(wanted.body), "stream")
                kinds[model.api.kind(sent)].append((key, sent))
        return kinds

    def _send(self, model: _Model, kind: str, calls: Sequence[tuple[Key, Body]]) -> None:
        adapter, items = model.api.adapter, []
        for key, sent in calls:
            wanted = model.wanted[key]
            quote = replace(quote_for(sent, model.label, wanted.kind), tier=BATCH)
            if isinstance(cost := self._ledger.commit(quote), str):
                self._over_budget = cost
                break
            self._committed[key] = quote, cost
            changes = differences(wanted.body, sent) | {"batch": True}
            shape: Body = {name: [] if name in _PROMPTS else value for name, value in sent.items()}
            recording = wanted.recording | {"changes": changes}
            items.append(Item(*key, recording, shape, self._tries.get(key, 0)))
        if not items:
            return
        token, facts = secrets.token_hex(12), (adapter.name, adapter.endpoint(), adapter.key_env)
        batch = Batch(token, *facts, adapter.lessons(), 0, items)
        lines = [
            model.api.item(batch.item_id(at), inlined(sent))
            for at, (_, sent) in enumerate(calls[: len(items)])
        ]
        try:
            with adapter.guarded():
                adapter.client()  # a missing key is found before there is a batch to look for
                (batch := replace(batch, created=time.time())).save(self._store.folder)
                self._batches.append(batch)
                id = model.api.create(token, kind, lines)
        except Failure as failure:
            self._refused(model, batch, failure)
            return
        self._batches[-1] = replace(batch, id=id)
        self._batches[-1].save(self._store.folder)
        self._say(f"spatial batch: {count(len(items), 'call')} sent to {model.label} as {id}")

    def _refused(self, model: _Model, batch: Batch, failure: Failure) -> None:
        if failure.unreachable or 400 <= (failure.status or 0) < 500:
            self._batches.remove(batch)
            batch.path(self._store.folder).unlink()
            for item in batch.items:
                self._ledger.collect(*self._committed.pop(item.key), None, False)
        else:  # the provider may have taken it, which the next look will show
            replace(batch, created=time.time()).save(self._store.folder)
        full = failure.status in (413, 429) or _CROWDED.search(failure.message)
        if full and len(batch.items) > 1 and not model.sender.lasting({}, failure):
            model.most_items = len(batch.items) // 2
        else:
            self._bear(model, failure)

    def _bear(self, model: _Model, failure: Failure, batch: Batch | None = None) -> None:
        """A fault of the batch API itself. One that may pass is tried again at the next look."""
        model.faults += 1
        fault = classify(failure, {})
        if fault is Fault.PASSING and model.faults < FAULTS:
            return
        if batch and fault is Fault.MODEL:
            raise Halt(
                f"{model.label} does not know the batch {batch.id} ({said(failure)}). Use the key "
                f"that sent it, or delete {batch.path(self._store.folder)} to pay for it again"
            )
        halt = None if fault is Fault.MODEL else model.sender.lasting({}, failure)
        raise halt or Halt(f"the batch API of {model.label} fails ({said(failure)})")

    def _book(self, model: _Model, result: Collected) -> Halt | None:
        item, failure = result.item, result.failure
        quote, cost = self._committed.pop(item.key, (Quote(model.label, tier=BATCH), None))
        self._ledger.collect(quote, cost, result.usage, not failure)
        if not failure:
            self._fresh.add(item.key)
            return None
        adapter = model.api.adapter
        before = adapter.lessons()
        adapter.learn(item.shape, failure)
        free = failure is NEVER_SENT or _CROWDED.search(failure.message)
        self._tries[item.key] = item.tries + (not free)
        if self._tries[item.key] >= TRIES:
            why = f"{adapter.name} gave no reply in {TRIES} batches ({said(failure)})"
            self._failed[item.key] = why
        return None if free or adapter.lessons() != before else model.sender.lasting({}, failure)

    def _review(self, model: _Model, batch: Batch, collected: Sequence[Collected]) -> None:
        failures = [each.failure for each in collected if each.failure]
        if len(failures) < len(collected):
            model.faults = 0
            model.sender.replayed()
        elif _CROWDED.search(failures[0].message):
            model.most_items = max(1, len(failures) // 2)
            if len(failures) == 1:
                self._bear(model, failures[0])
        if failures and failures[0] is not NEVER_SENT:
            self._say(
                f"spatial batch: {len(failures):,} of {count(len(collected), 'call')} failed in "
                f"{batch.id or batch.token} ({said(failures[0])})"
            )


def _chunks(model: _Model, calls: Sequence[tuple[Key, Body]]) -> Iterator[list[tuple[Key, Body]]]:
    chunk: list[tuple[Key, Body]] = []
    size = 0
    for call in calls:
        more = len(json.dumps(inlined(call[1]))) + 150  # with the fields round the body
        if chunk and (len(chunk) >= model.most_items or size + more > model.api.most_bytes):
            yield chunk
            chunk, size = [], 0
        chunk.append(call)
        size += more
    yield chunk
