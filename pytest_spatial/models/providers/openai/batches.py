"""The batch API of OpenAI and Azure."""

import itertools
from collections.abc import Iterator, Sequence

from pytest_spatial.models.adapter import Body, Failure
from pytest_spatial.models.providers.batch import (
    CLOCKS,
    BatchApi,
    Ended,
    Outcome,
    item_failure,
    jsonl,
    lines_of,
)
from pytest_spatial.models.providers.openai import path_of


class OpenAIBatches(BatchApi):
    def kind(self, sent: Body) -> str:
        return ("" if self.adapter.provider == "azure" else "/v1") + path_of(sent)

    def item(self, id: str, sent: Body) -> Body:
        return {"custom_id": id, "method": "POST", "url": self.kind(sent), "body": sent}

    def create(self, token: str, kind: str, items: Sequence[Body]) -> str:
        client, extras = self.adapter.client(), self.adapter.extras()
        upload = (f"{token}.jsonl", jsonl(items), "application/jsonl")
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
        for batch in itertools.takewhile(lambda b: b.created_at > since - CLOCKS, listed):
            if (batch.metadata or {}).get("pytest_spatial") == token:
                yield batch.id

    def ended(self, id: str) -> Ended | None:
        client, extras = self.adapter.client(), self.adapter.extras()
        batch = client.batches.retrieve(id, **extras)
        if batch.status not in ("completed", "failed", "expired", "cancelled"):
            return None
        outcomes: dict[str, Outcome] = {}
        for file in filter(None, (batch.error_file_id, batch.output_file_id)):
            for line in lines_of(client.files.content(file, **extras).content):
                response = line.get("response") or {}
                status, body = response.get("status_code"), response.get("body")
                outcomes[line.get("custom_id", "")] = (
                    body
                    if status == 200 and body
                    else item_failure(status, body or line.get("error"))
                )
        errors = [f"{e.message} ({e.code})" for e in (batch.errors and batch.errors.data) or ()]
        return Ended(outcomes, Failure(None, next(iter(errors), f"the batch is {batch.status}")))

    def cancel(self, id: str) -> None:
        self.adapter.client().batches.cancel(id, **self.adapter.extras())
