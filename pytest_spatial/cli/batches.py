"""List the batches that are not yet collected, or cancel them."""

import argparse
import time
from datetime import UTC, datetime
from pathlib import Path

from pytest_spatial.core.errors import BadInput, CallError
from pytest_spatial.core.text import count, printable
from pytest_spatial.engine.run.ending import FAILED, PENDING
from pytest_spatial.models.adapter import Failure
from pytest_spatial.models.batches.apis import api_of
from pytest_spatial.models.batches.collecting import candidates, collect
from pytest_spatial.models.batches.pending import Batch, folder_lock, pending_batches
from pytest_spatial.models.calls.sender import said
from pytest_spatial.models.cassettes.store import LocalStore
from pytest_spatial.models.names import adapter_for
from pytest_spatial.results.text.layout import align

PATIENCE = 3  # looks, a second apart, for a cancelled batch to end


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--cassettes", type=Path, default=Path("cassettes"), metavar="DIR")
    parser.add_argument(
        "--cancel",
        nargs="*",
        metavar="ID",
        help="cancel these, or all, and record the replies that they already have",
    )
    parser.add_argument("--base-url", metavar="URL", help="the endpoint, if the run named one")


def run(options: argparse.Namespace) -> int:
    if not options.cassettes.is_dir():
        raise BadInput(f"there is no folder {options.cassettes}; name it with --cassettes")
    try:
        batches = pending_batches(options.cassettes)
        if not batches or options.cancel is None:
            print(printable("\n".join(_table(batches))))
            return 0
        with folder_lock(options.cassettes):
            chosen = _chosen(pending_batches(options.cassettes), options.cancel)
            return max([0, *(_cancel(batch, options) for batch in chosen)])
    except CallError as error:
        raise BadInput(str(error)) from None


def _name(batch: Batch) -> str:
    return batch.id or batch.token


def _table(batches: list[Batch]) -> list[str]:
    rows = [["batch", "model", "calls", "sent (UTC)"]]
    for batch in batches:
        sent = f"{datetime.fromtimestamp(batch.created, UTC):%Y-%m-%d %H:%M}"
        sent += "" if batch.id else ", unconfirmed"
        rows.append([_name(batch), batch.model, f"{len(batch.items):,}", sent])
    return list(align(rows)) if batches else ["No batch is pending."]


def _chosen(batches: list[Batch], ids: list[str]) -> list[Batch]:
    if unknown := set(ids) - set(map(_name, batches)):
        raise BadInput(f"no pending batch has the id {min(unknown)}")
    return [batch for batch in batches if not ids or _name(batch) in ids]


def _cancel(batch: Batch, options: argparse.Namespace) -> int:
    try:
        status, told = _end(batch, LocalStore(options.cassettes), options.base_url)
    except Failure as failure:
        status, told = FAILED, f"not cancelled ({said(failure)})"
    print(printable(f"{_name(batch)}: {told}"))
    return status


def _end(batch: Batch, store: LocalStore, base_url: str | None) -> tuple[int, str]:
    api = api_of(adapter_for(batch.model, {}, base_url, 600, key_env=batch.key_env))
    if not api or api.adapter.endpoint() != batch.endpoint:
        return FAILED, "it was sent to another endpoint; give that as --base-url"
    if (collected := collect(api, batch, store)) is None:
        if not (batch.id or api.names_batches):
            return PENDING, "it cannot be told from others until it ends, so it is left to run"
        with api.adapter.guarded():
            api.cancel(batch.id or next(candidates(api, batch)))
        for look in range(PATIENCE):
            time.sleep(bool(look))
            if (collected := collect(api, batch, store)) is not None:
                break
        else:
            return PENDING, "it is being cancelled; run this again in ten minutes for its replies"
    kept = sum(not each.failure for each in collected)
    return 0, f"ended, with {kept:,} of {count(len(collected), 'call')} recorded"
