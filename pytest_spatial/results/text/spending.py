"""What a run's live requests cost: `run.spending`, which has a line of sums for each model."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pytest_spatial.core.text import count

Spending = Mapping[str, Mapping[str, float]]


def merge_spending(parts: Iterable[Spending]) -> dict[str, dict[str, float]]:
    merged: dict[str, dict[str, float]] = {}
    for label, line in (item for part in parts for item in part.items()):
        sums = merged.setdefault(label, {})
        for name, amount in line.items():
            sums[name] = round(sums.get(name, 0) + amount, 6)
    return merged


def calls_made(run: Mapping[str, Any]) -> str:
    """Such as `40 live, 0 replayed, for $1.20 at list price`."""
    calls = f"{run['live_calls']:,} live, {run['replayed_calls']:,} replayed"
    if not run.get("dollars"):
        return calls
    own = any("price" in facts for facts in run.get("models", {}).values())
    return f"{calls}, for ${run['dollars']:,.2f} at {'the given prices' if own else 'list price'}"


def spending_notes(run: Mapping[str, Any]) -> Iterator[str]:
    def total(name: str) -> float:
        return sum(line.get(name, 0) for line in run.get("spending", {}).values())

    cached, written, prompt = map(total, ("cached_tokens", "cache_write_tokens", "prompt_tokens"))
    if cached or written:
        writes = f", and {written:,.0f} were written to it" if written else ""
        yield f"{cached:,.0f} of {prompt:,.0f} prompt tokens came from a cache{writes}."
    if (saved := total("saved_dollars")) >= 0.005:
        yield f"Caching and cheaper tiers saved ${saved:,.2f} on the standard price."
    if pending := int(total("pending")):
        yield f"This run sent {count(pending, 'more call')} in batches that have not ended."
    unanswered, abandoned = int(total("unanswered")), int(total("abandoned"))
    lost = [f"{count(unanswered, 'live call')} brought no reply"] * bool(unanswered)
    lost += [f"{count(abandoned, 'more call')} had not ended when the run did"] * bool(abandoned)
    if lost:
        tokens, dollars = total("assumed_tokens"), total("assumed_dollars")
        size = f"{tokens:,.0f} tokens" + (f" and ${dollars:,.2f}" if dollars else "")
        more = f", for perhaps {size} more" if tokens else ""
        yield f"{', and '.join(lost)}. Such calls may be billed{more}."
