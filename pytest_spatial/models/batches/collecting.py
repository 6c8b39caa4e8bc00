"""From a pending batch to recordings: finds it, and stores what it brought."""

import json
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from pytest_spatial.models.adapter import Failure
from pytest_spatial.models.batches.pending import Batch, Item
from pytest_spatial.models.calls.faults import classify
from pytest_spatial.models.calls.sender import check_reply, outcome_of
from pytest_spatial.models.cassettes.cassette import declined
from pytest_spatial.models.cassettes.recording import Recording
from pytest_spatial.models.cassettes.store import LocalStore
from pytest_spatial.models.providers.batch import BatchApi, Ended, Outcome
from pytest_spatial.models.spending.prices import BATCH
from pytest_spatial.models.spending.usage import Usage, usage_of

SETTLING = 5.0  # seconds after which a provider is trusted to list a batch that it has taken
NEVER_SENT = Failure(None, "the batch never reached the provider")


@dataclass(frozen=True)
class Collected:
    item: Item
    usage: Usage | None = None  # None where nothing was billed
    failure: Failure | None = None  # None where the call is now recorded


def collect(api: BatchApi, batch: Batch, store: LocalStore) -> list[Collected] | None:
    """None while the batch runs. Its file goes only once every reply is in a cassette."""
    with api.adapter.guarded():
        ended = api.ended(batch.id) if batch.id else _unconfirmed(api, batch, store)
    if not ended:
        return None
    collected, recordings = [], defaultdict(list)
    for at, item in enumerate(batch.items):
        result, recording = _read(api, item, ended.outcomes.get(batch.item_id(at), ended.rest))
        collected.append(result)
        if recording:
            recordings[item.cassette].append(recording)
    for name, each in recordings.items():
        store.prepare(name)
        for at, recording in enumerate(each):
            store.append(name, recording, first=not at)
        store.fold(name)
    batch.path(store.folder).unlink()
    return collected


def candidates(api: BatchApi, batch: Batch) -> Iterator[str]:
    time.sleep(min(SETTLING, max(0, batch.created + SETTLING - time.time())))
    return api.find(batch.token, batch.created, len(batch.items))


def _unconfirmed(api: BatchApi, batch: Batch, store: LocalStore) -> Ended | None:
    """A run was killed, or got no answer, while it sent this batch."""
    running = False
    for id in candidates(api, batch):
        if api.names_batches:
            replace(batch, id=id).save(store.folder)
            return api.ended(id)
        ended = api.ended(id)
        if ended and batch.item_id(0) in ended.outcomes:
            return ended
        running |= not ended
    return None if running else Ended({}, NEVER_SENT)


def _read(api: BatchApi, item: Item, outcome: Outcome) -> tuple[Collected, Recording | None]:
    adapter, usage = api.adapter, None
    if not isinstance(outcome, Failure):
        response = adapter.scrub(json.dumps(outcome))
        usage = replace(usage_of(outcome), tier=BATCH)
        try:
            check_reply(adapter, outcome, response, item.shape)
            return Collected(item, usage), item.recording | {"response": response}
        except Failure as unfinished:
            outcome = unfinished
    if outcome is NEVER_SENT:
        return Collected(item, None, outcome), None
    failure = replace(outcome, message=adapter.scrub_error(outcome.message))
    fault = classify(failure, item.shape)
    if error := outcome_of(adapter.name, failure, fault):
        return Collected(item, usage), declined(item.recording, error)
    return Collected(item, usage, failure), None
