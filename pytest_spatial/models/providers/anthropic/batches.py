"""Anthropic's batch API."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from pytest_spatial.models.adapter import Body, Failure, without
from pytest_spatial.models.providers.anthropic import with_version_header
from pytest_spatial.models.providers.batch import (
    CLOCKS,
    BatchApi,
    Ended,
    Outcome,
    item_failure,
)

# An item's error has no HTTP status, so it gets the one that a live call would have had.
_ANTHROPIC_STATUS = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
}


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
        recent = itertools.takewhile(lambda b: b.created_at.timestamp() > since - CLOCKS, listed)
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
            outcomes[entry.custom_id] = result.get("message") or item_failure(status, error)
        return Ended(outcomes, Failure(None, "the batch has no result for it"))

    def cancel(self, id: str) -> None:
        self._batches.cancel(id, **self.adapter.extras())

    @property
    def _batches(self) -> Any:
        return self.adapter.client().messages.batches
