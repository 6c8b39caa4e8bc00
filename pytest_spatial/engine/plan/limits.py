"""A run's limits on money and on open files, from its settings."""

import math
from collections.abc import Mapping
from dataclasses import replace

from pytest_spatial.core.errors import BadInput
from pytest_spatial.engine.run.pool import threads_for
from pytest_spatial.engine.settings.checked import Settings
from pytest_spatial.models.adapter import Adapter
from pytest_spatial.models.calls.descriptors import threads_allowed
from pytest_spatial.models.spending.ledger import LocalLedger
from pytest_spatial.models.spending.prices import Price
from pytest_spatial.models.spending.usage import Usage


def open_ledger(settings: Settings, adapters: Mapping[str, Adapter]) -> LocalLedger:
    prices = counted_prices(settings, adapters)
    live = "dollars" in settings.budget and settings.record != "none"
    if settings.models and (live or "dollars" in settings.horizon_budget):
        for label, price in prices.items():
            if not price.known:
                raise BadInput(
                    f"the price of {label} is unknown. Give the budget in calls or tokens, or the "
                    f"dollars for a million tokens in and out, as in '{price.model} price=0.5/1.5'"
                )
    return LocalLedger(settings.concurrency, settings.budget, prices)


def counted_prices(settings: Settings, adapters: Mapping[str, Adapter]) -> dict[str, Price]:
    """By label. A server of the user's own is taken to charge the list price only under a cap."""
    return {
        label: Price(spec.name, spec.price)
        for label, spec in settings.specs.items()
        if spec.price
        or "dollars" in {*settings.budget, *settings.horizon_budget}
        or adapters[label].bills()
    }


def afforded(settings: Settings, label: str) -> float:
    """The most tokens that one reply of a model can have within the run's caps."""
    spec, tokens = settings.specs[label], settings.budget.get("tokens", math.inf)
    dollars = settings.budget.get("dollars")
    if dollars and (million := Price(spec.name, spec.price).of(Usage(0, 10**6))):
        tokens = min(tokens, dollars * 10**6 / million)
    return tokens if math.isinf(tokens) else int(tokens)


def fit_to_descriptors(settings: Settings) -> tuple[Settings, str | None]:
    """The settings, with fewer calls in flight if the process cannot hold them all, and why."""
    if not settings.models or settings.record == "none":
        return settings, None
    servers = sum(spec.provider != "hf" for spec in settings.specs.values())
    wanted = threads_for(settings.concurrency)
    allowed, limit = threads_allowed(wanted, servers)
    if allowed == wanted:
        return settings, None
    fewer = max(1, settings.concurrency * allowed // wanted)
    note = (
        f"The process may hold {limit:,} files and connections, so calls in flight are kept to "
        f"{fewer:,}, not {settings.concurrency:,}. Raise the hard limit of `ulimit -n` for more."
    )
    return replace(settings, concurrency=fewer), note
