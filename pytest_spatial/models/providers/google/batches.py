"""Gemini's batch API."""

import io
from collections.abc import Iterator, Sequence
from typing import Any

from pytest_spatial.models.adapter import Body, Failure, without
from pytest_spatial.models.providers.batch import (
    BatchApi,
    Ended,
    Outcome,
    item_failure,
    jsonl,
    lines_of,
)

_GRPC_STATUS = {3: 400, 5: 404, 7: 403, 9: 400, 16: 401}


class GeminiBatches(BatchApi):
    """Through files, which take the body as it is built, and hold a hundred times more."""

    def kind(self, sent: Body) -> str:
        return ""

    def item(self, id: str, sent: Body) -> Body:
        return {"key": id, "request": without(sent, "api_version")}

    def create(self, token: str, kind: str, items: Sequence[Body]) -> str:
        client, named = self.adapter.client(), self._config(display_name=token)
        data = io.BytesIO(jsonl(items))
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
            for line in lines_of(client.files.download(file=file, config=self._config())):
                error = line.get("error") or line.get("status") or {}
                code = error.get("code", 0)
                failure = item_failure(code if code >= 400 else _GRPC_STATUS.get(code), error)
                outcomes[line.get("key", "")] = line.get("response") or failure
        return Ended(outcomes, Failure(None, f"the batch is {state}"))

    def cancel(self, id: str) -> None:
        self.adapter.client().batches.cancel(name=id, config=self._config())

    def _config(self, **fields: Any) -> Body:
        headers = self.adapter.extras().get("extra_headers")
        return fields | ({"http_options": {"headers": headers}} if headers else {})
