"""The batch APIs of OpenAI, Azure, Anthropic and Gemini, behind one interface."""

import contextlib
import io
import itertools
import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from pytest_spatial.models.adapter import Adapter, Body, Failure, without
from pytest_spatial.models.calls.faults import error_message
from pytest_spatial.models.providers.anthropic import with_version_header
from pytest_spatial.models.providers.hosted import HostedAdapter
from pytest_spatial.models.providers.openai import path_of

Outcome = Body | Failure  # of one item
_CLOCKS = 3600  # seconds by which ours may be ahead of the provider's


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


class OpenAIBatches(BatchApi):
    def kind(self, sent: Body) -> str:
        return ("" if self.adapter.provider == "azure" else "/v1") + path_of(sent)

    def item(self, id: str, sent: Body) -> Body:
        return {"custom_id": id, "method": "POST", "url": self.kind(sent), "body": sent}

    def create(self, token: str, kind: str, items: Sequence[Body]) -> str:
        client, extras = self.adapter.client(), self.adapter.extras()
        upload = (f"{token}.jsonl", _jsonl(items), "application/jsonl")
        file = client.files.create(file=upload, purpose="batch", **extras)
        batch = client.batches.create(
            input_file_id=file.id,
            endpoint=kind,
            completion_window="24h",
            metadata={"pytest_spatial": token},
            **extras,
        )
        return str(batch.id)

    def find(self, token: str, since: float, size: int) -> Iterator[str]:
        listed = self.adapter.client().batches.list(limit=100, **self.adapter.extras())
        for batch in itertools.takewhile(lambda b: b.created_at > since - _CLOCKS, listed):
            if (batch.metadata or {}).get("pytest_spatial") == token:
                yield batch.id

    def ended(self, id: str) -> Ended | None:
        client, extras = self.adapter.client(), self.adapter.extras()
        batch = client.batches.retrieve(id, **extras)
        if batch.status not in ("completed", "failed", "expired", "cancelled"):
            return None
        outcomes: dict[str, Outcome] = {}
        for file in filter(None, (batch.error_file_id, batch.output_file_id)):
            for line in _lines(client.files.content(file, **extras).content):
                response = line.get("response") or {}
                status, body = response.get("status_code"), response.get("body")
                outcomes[line.get("custom_id", "")] = (
                    body if status == 200 and body else _failure(status, body or line.get("error"))
                )
        errors = [f"{e.message} ({e.code})" for e in (batch.errors and batch.errors.data) or ()]
        return Ended(outcomes, Failure(None, next(iter(errors), f"the batch is {batch.status}")))

    def cancel(self, id: str) -> None:
        self.adapter.client().batches.cancel(id, **self.adapter.extras())


# An item's error has no HTTP status, so it gets the one that a live call would have had.
_ANTHROPIC_STATUS = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
}
_GRPC_STATUS = {3: 400, 5: 404, 7: 403, 9: 400, 16: 401}


class AnthropicBatches(BatchApi):
    names_batches = False

    def kind(self, sent: Body) -> str:
        return str(sent.get("anthropic_version", ""))

    def item(self, id: str, sent: Body) -> Body:
        return {"custom_id": id, "params": without(sent, "anthropic_version")}

    def create(self, token: str, kind: str, items: Sequence[Body]) -> str:
        extras = with_version_header(self.adapter.extras(), kind)
        return str(self._batches.create(requests=items, **extras).id)

    def find(self, token: str, since: float, size: int) -> Iterator[str]:
        """A batch has no name here, so only its results can show whose it is."""
        listed = self._batches.list(limit=100, **self.adapter.extras())
        recent = itertools.takewhile(lambda b: b.created_at.timestamp() > since - _CLOCKS, listed)
        return (b.id for b in recent if sum(b.request_counts.to_dict().values()) == size)

    def ended(self, id: str) -> Ended | None:
        extras = self.adapter.extras()
        if self._batches.retrieve(id, **extras).processing_status != "ended":
            return None
        outcomes: dict[str, Outcome] = {}
        for entry in self._batches.results(id, **extras):
            result = entry.to_dict(mode="json", warnings=False)["result"]
            error = result.get("error") or {"message": f"the item is {result['type']}"}
            status = _ANTHROPIC_STATUS.get(error.get("error", error).get("type"))
            outcomes[entry.custom_id] = result.get("message") or _failure(status, error)
        return Ended(outcomes, Failure(None, "the batch has no result for it"))

    def cancel(self, id: str) -> None:
        self._batches.cancel(id, **self.adapter.extras())

    @property
    def _batches(self) -> Any:
        return self.adapter.client().messages.batches


class GeminiBatches(BatchApi):
    """Through files, which take the body as it is built, and hold a hundred times more."""

    def kind(self, sent: Body) -> str:
        return ""

    def item(self, id: str, sent: Body) -> Body:
        return {"key": id, "request": without(sent, "api_version")}

    def create(self, token: str, kind: str, items: Sequence[Body]) -> str:
        client, named = self.adapter.client(), self._config(display_name=token)
        data = io.BytesIO(_jsonl(items))
        file = client.files.upload(file=data, config=named | {"mime_type": "jsonl"})
        return str(
            client.batches.create(model=self.adapter.model, src=file.name, config=named).name
        )

    def find(self, token: str, since: float, size: int) -> Iterator[str]:
        listed = self.adapter.client().batches.list(config=self._config(page_size=100))
        return (batch.name for batch in listed if batch.display_name == token)

    def ended(self, id: str) -> Ended | None:
        client = self.adapter.client()
        batch = client.batches.get(name=id, config=self._config())
        state = str(batch.state and batch.state.value).rpartition("_")[2].lower()
        if state not in ("succeeded", "failed", "cancelled", "expired"):
            return None
        outcomes: dict[str, Outcome] = {}
        if file := batch.dest and batch.dest.file_name:
            for line in _lines(client.files.download(file=file, config=self._config())):
                error = line.get("error") or line.get("status") or {}
                code = error.get("code", 0)
                failure = _failure(code if code >= 400 else _GRPC_STATUS.get(code), error)
                outcomes[line.get("key", "")] = line.get("response") or failure
        return Ended(outcomes, Failure(None, f"the batch is {state}"))

    def cancel(self, id: str) -> None:
        self.adapter.client().batches.cancel(name=id, config=self._config())

    def _config(self, **fields: Any) -> Body:
        headers = self.adapter.extras().get("extra_headers")
        return fields | ({"http_options": {"headers": headers}} if headers else {})


_APIS: dict[str, tuple[type[BatchApi], int, int]] = {
    "openai": (OpenAIBatches, 50_000, 190_000_000),
    "azure": (OpenAIBatches, 100_000, 190_000_000),
    "anthropic": (AnthropicBatches, 100_000, 240_000_000),
    "google": (GeminiBatches, 100_000, 1_900_000_000),
}
PROVIDERS = tuple(_APIS)


def api_of(adapter: Adapter) -> BatchApi | None:
    if adapter.provider not in _APIS or not isinstance(adapter, HostedAdapter):
        return None
    kind, items, size = _APIS[adapter.provider]
    return kind(adapter, items, size)


def _failure(status: int | None, error: object) -> Failure:
    return Failure(status, error_message(json.dumps(error)))


def _jsonl(items: Iterable[Body]) -> bytes:
    return "".join(json.dumps(item) + "\n" for item in items).encode()


def _lines(data: bytes) -> Iterator[Body]:
    """A damaged line costs its own item, and no other."""
    for line in data.splitlines():
        with contextlib.suppress(ValueError):
            yield json.loads(line)
