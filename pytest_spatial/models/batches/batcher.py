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
from pytest_spatial.models.adapter import Body, Failure, public, without
from pytest_spatial.models.batches.apis import api_of
from pytest_spatial.models.batches.collecting import NEVER_SENT, Collected, collect
from pytest_spatial.models.batches.pending import FOLDER, Batch, Item, folder_lock, pending_batches
from pytest_spatial.models.calls.faults import Fault, classify
from pytest_spatial.models.calls.parts import inlined
from pytest_spatial.models.calls.sender import Sender, differences, said
from pytest_spatial.models.cassettes.cassette import Wanted
from pytest_spatial.models.cassettes.recorded import PROMPTS
from pytest_spatial.models.cassettes.recording import Recording, identity
from pytest_spatial.models.cassettes.store import LocalStore
from pytest_spatial.models.providers.batch import BatchApi
from pytest_spatial.models.spending.account import Cost, Quote
from pytest_spatial.models.spending.ledger import RESUMES, LocalLedger
from pytest_spatial.models.spending.meter import quote_for
from pytest_spatial.models.spending.prices import BATCH

TRIES = 3  # batches in which one call may fail
FAULTS = 6  # of a batch API, with no success between
_CROWDED = re.compile(r"enqueued|token_limit_exceeded|too (large|many requests in)", re.I)

Key = tuple[str, str]  # a cassette's name, and a recording's identity


@dataclass
class _Model:
    label: str
    sender: Sender
    api: BatchApi
    most_items: int  # fewer than the API's own, once the provider's queue has proved full
    wanted: dict[Key, Wanted] = field(default_factory=dict)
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
        self.job = ""  # batches with this one count against the caps, whichever run sent them
        self._news = True

    def takes(self, label: str) -> bool:
        return label in self._models

    def is_fresh(self, cassette: str, recording: Recording) -> bool:
        """Whether this run got the reply, so that to read it back is no replay."""
        return (cassette, identity(recording)) in self._fresh

    def obtain(
        self, cassette: str, wanted: Wanted, live: Callable[[], Recording]
    ) -> Recording | None:
        """Queues the call and gives None, unless it is the one that is made live, to learn from."""
        model, key = self._models.get(wanted.label), (cassette, identity(wanted.recording))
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
        model.wanted[key] = replace(wanted, body=public(wanted.body))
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
            self._adopt()
            try:
                yield
            finally:
                self._hand_on()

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
        self._ledger.held_back = None
        for model in self._models.values():
            for kind, calls in self._by_kind(model).items():
                for chunk in _chunks(model, calls):
                    crowded = model.most_items < model.api.most_items
                    if (crowded and any(map(model.owns, self._batches))) or self._ledger.held_back:
                        break
                    self._send(model, kind, chunk)
        if self._ledger.held_back and not self.awaited():
            raise Halt(f"{self._ledger.held_back}. {RESUMES}")

    def forget_wanted(self) -> None:
        for model in self._models.values():
            model.wanted.clear()

    def wanted(self) -> set[Key]:
        return {key for model in self._models.values() for key in model.wanted}

    def awaited(self) -> list[Batch]:
        wanted = self.wanted()
        return [b for b in self._batches if any(item.key in wanted for item in b.items)]

    def _ours(self) -> list[Batch]:
        return [batch for batch in self._batches if batch.job in ("", self.job)]

    def _adopt(self) -> None:
        """A run that comes back for its batches goes on with the budget that they left."""
        ours = self._ours()
        pending = {item.key for batch in ours for item in batch.items}
        for key in self._committed.keys() - pending:  # another run collected it
            held = self._committed.pop(key)
            if ours:  # they say what it cost; without them, its worst case stands
                self._ledger.collect(*held, None, False)
        for batch in ours:
            self._ledger.carry(batch.settled)
            model = self._owner(batch)
            assert model
            for item in (item for item in batch.items if item.key not in self._committed):
                quote = Quote(**item.quote) if item.quote else _quote(item.shape, model.label, "")
                quote = quote if quote.model in self._models else replace(quote, model=model.label)
                if cost := self._ledger.commit(quote, is_sent=True):
                    self._committed[item.key] = quote, cost

    def _hand_on(self) -> None:
        """From their files, since one may have learnt its id meanwhile."""
        settled = self._ledger.settled()
        if stale := {batch.token for batch in self._ours() if batch.settled != settled}:
            for batch in pending_batches(self._store.folder):
                if batch.token in stale:
                    replace(batch, settled=settled).save(self._store.folder)

    def _is_taken(self, key: Key, wanted: Wanted) -> bool:
        """Whether a live run has made the call since it was queued, or is making it."""
        if claim := self._store.claim(*key, wanted.mark):
            self._store.release(*key)
        taken = not claim or key[1] in map(identity, claim["news"])
        self._news |= taken
        return taken

    def _made(self, key: Key, recording: Recording) -> Recording:
        self._fresh.add(key)
        return recording

    def _owner(self, batch: Batch) -> _Model | None:
        return next((model for model in self._models.values() if model.owns(batch)), None)

    def _by_kind(self, model: _Model) -> dict[str, list[tuple[Key, Body]]]:
        pending = {item.key for batch in self._batches for item in batch.items}
        kinds = defaultdict(list)
        for key, wanted in sorted(model.wanted.items()):
            if key not in pending and not self._is_taken(key, wanted):
                sent = without(model.api.adapter.adapt(wanted.body), "stream")
                kinds[model.api.kind(sent)].append((key, sent))
        return kinds

    def _send(self, model: _Model, kind: str, calls: Sequence[tuple[Key, Body]]) -> None:
        adapter, items = model.api.adapter, []
        for key, sent in calls:
            wanted = model.wanted[key]
            quote = _quote(sent, model.label, wanted.kind)
            if not (cost := self._ledger.commit(quote)):
                break
            self._committed[key] = quote, cost
            changes = differences(wanted.body, sent) | {"batch": True}
            shape: Body = {name: [] if name in PROMPTS else value for name, value in sent.items()}
            recording = wanted.recording | {"changes": changes}
            items.append(Item(key[0], recording, shape, self._tries.get(key, 0), vars(quote)))
        if not items:
            return
        token, facts = secrets.token_hex(12), (adapter.name, adapter.endpoint(), adapter.key_env)
        batch = Batch(
            token, *facts, adapter.lessons(), 0, items, None, self.job, self._ledger.settled()
        )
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


def _quote(sent: Body, label: str, kind: str) -> Quote:
    return replace(quote_for(sent, label, kind), tier=BATCH)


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
