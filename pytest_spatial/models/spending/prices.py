"""From tokens to dollars: a user's own price, or the list that genai-prices ships. Offline."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

from pytest_spatial.models.spending.usage import Usage

BATCH = "batch"  # the tier of a call that goes through a batch API
_STANDARD = ("", "default", "auto", "standard", "standard_only", "on_demand")
_UNLISTED = ("ollama", "hf", "python", "fixture")
_PROVIDER_IDS = {"bedrock": "aws", "vertex": "google"}


@dataclass(frozen=True)
class Price:
    model: str  # provider/model
    own: Sequence[float] = ()  # dollars for a million tokens: input, output, cached input

    @cached_property
    def known(self) -> bool:
        if self.own or self.model.partition("/")[0] in _UNLISTED:
            return bool(self.own)
        try:
            self._listed(Usage(1, 1))
        except LookupError:
            return False
        return True

    def of(self, usage: Usage) -> float:
        """The dollars for one request, or 0 where the price is not known."""
        if not self.known:
            return 0.0
        read = min(usage.cache_read, usage.prompt)
        written = min(usage.cache_write, usage.prompt - read)
        usage = replace(usage, cache_read=read, cache_write=written)
        if not self.own:
            dollars = self._listed(usage)
            # Every batch API charges half, which the list does not say of every model.
            unlisted = usage.tier == BATCH and dollars == self._listed(replace(usage, tier=""))
            return dollars / 2 if unlisted else dollars
        fresh, output, cached, *_ = *self.own, self.own[0]
        # A write costs 1.25 times the input, or twice if kept for an hour, wherever it is counted.
        inputs = usage.prompt - read + 0.25 * written + 0.75 * min(usage.cache_write_1h, written)
        dollars = (inputs * fresh + read * cached + usage.completion * output) / 1e6
        return dollars / 2 if usage.tier == BATCH else dollars

    def lacks(self, tier: str) -> bool:
        """Whether a tier is counted at the standard price only because the list has no other."""
        if tier in _STANDARD or tier.endswith("unspecified") or self.own or not self.known:
            return False
        return self.of(Usage(1000, 1000, tier=tier)) == self.of(Usage(1000, 1000))

    def _listed(self, usage: Usage) -> float:
        import genai_prices

        provider, _, name = self.model.partition("/")
        counts = genai_prices.Usage(
            input_tokens=usage.prompt,
            output_tokens=usage.completion,
            cache_read_tokens=usage.cache_read,
            cache_write_tokens=usage.cache_write,
            cache_write_1h_tokens=min(usage.cache_write_1h, usage.cache_write),
        )
        # The list knows a tier under one of these names, and ignores the others.
        tier = usage.tier.removeprefix("on_demand_")
        context = dict.fromkeys(("service_tier", "speed", "processing"), tier) if tier else None
        found = genai_prices.calc_price(
            counts, name, provider_id=_PROVIDER_IDS.get(provider, provider), price_context=context
        )
        return float(found.total_price)


@cache
def listed(model: str) -> Price:
    return Price(model)
