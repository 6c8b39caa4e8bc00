"""What each provider's batch API does."""

import contextlib
import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

from pytest_spatial.models.adapter import Body, Failure
from pytest_spatial.models.calls.faults import error_message
from pytest_spatial.models.providers.hosted import HostedAdapter

Outcome = Body | Failure  # of one item
CLOCKS = 3600  # seconds by which ours may be ahead of the provider's


@dataclass(frozen=True)
class Ended:
    outcomes: dict[str, Outcome]  # by the item's id
    rest: Failure  # why any other item has none


@dataclass(frozen=True)
class BatchApi(ABC):
    """Its methods raise what the SDK does, so they are called within `adapter.guarded()`."""

    adapter: HostedAdapter
    most_items: int
    most_bytes: int  # a little under the provider's limit, for what is written round the items

    names_batches: ClassVar[bool] = True  # so that `find` gives ours alone

    @abstractmethod
    def kind(self, sent: Body) -> str:
        """What the adapted bodies of one batch must have in common."""

    @abstractmethod
    def item(self, id: str, sent: Body) -> Body: ...

    @abstractmethod
    def create(self, token: str, kind: str, items: Sequence[Body]) -> str:
        """Gives the provider's id for the batch."""

    @abstractmethod
    def find(self, token: str, since: float, size: int) -> Iterator[str]:
        """The ids of the batches that may be one whose creation was never confirmed."""

    @abstractmethod
    def ended(self, id: str) -> Ended | None:
        """None while it runs."""

    @abstractmethod
    def cancel(self, id: str) -> None: ...


def item_failure(status: int | None, error: object) -> Failure:
    return Failure(status, error_message(json.dumps(error)))


def jsonl(items: Iterable[Body]) -> bytes:
    return "".join(json.dumps(item) + "\n" for item in items).encode()


def lines_of(data: bytes) -> Iterator[Body]:
    """A damaged line costs its own item, and no other."""
    for line in data.splitlines():
        with contextlib.suppress(ValueError):
            yield json.loads(line)
