"""What a case's recordings cost when they were made, so that a replay gives the live figure."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from pytest_spatial.models.cassettes.recording import Recording
from pytest_spatial.models.spending.prices import BATCH, Price
from pytest_spatial.models.spending.usage import reasoning_of, usage_of


class Line(NamedTuple):
    """Of one request. None is a figure that is not known."""

    dollars: float | None
    reasoning_tokens: int | None


def line_for(recording: Recording, tier: str, price: Price | None) -> Line:
    """`tier` is the one that the request asked for."""
    response = json.loads(recording["response"])
    usage = usage_of(response)
    tier = BATCH if recording.get("changes", {}).get("batch") else usage.tier or tier
    counted = usage.prompt + usage.completion or recording["status"] != 200
    dollars = price.of(replace(usage, tier=tier)) if price and counted and price.known else None
    return Line(dollars, reasoning_of(response))


def total(lines: Sequence[Line]) -> dict[str, Any]:
    """The fields of a case. A part of its cost would pass for the whole, so that is left out."""
    dollars = [line.dollars for line in lines if line.dollars is not None]
    reasoning = [line.reasoning_tokens for line in lines if line.reasoning_tokens is not None]
    return {
        **({"dollars": round(sum(dollars), 9)} if 0 < len(dollars) == len(lines) else {}),
        **({"reasoning_tokens": sum(reasoning)} if reasoning else {}),
    }
