"""The providers that have a batch API."""

from pytest_spatial.models.adapter import Adapter
from pytest_spatial.models.providers.anthropic.batches import AnthropicBatches
from pytest_spatial.models.providers.batch import BatchApi
from pytest_spatial.models.providers.google.batches import GeminiBatches
from pytest_spatial.models.providers.hosted import HostedAdapter
from pytest_spatial.models.providers.openai.batches import OpenAIBatches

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
