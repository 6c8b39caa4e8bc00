"""What a request used, read from a response of any of the APIs."""

import contextlib
import math
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens", "maxOutputTokens")


@dataclass(frozen=True)
class Usage:
    prompt: int = 0  # with the cached tokens
    completion: int = 0  # with the reasoning
    cache_read: int = 0
    cache_write: int = 0
    tier: str = ""  # in lower case, as the provider names it
    cache_write_1h: int = 0  # the part of `cache_write` that is kept longer, at a higher price


@dataclass
class Charge:
    """The sender fills this in before it leaves a meter."""

    billed: bool = False  # true wherever the request may be: after a timeout too
    usage: Usage | None = None  # None where no response said


# Entered round each request, with the body that is sent. It raises Halt to refuse one.
Meter = Callable[[dict[str, Any]], AbstractContextManager[Charge]]


def unmetered(body: dict[str, Any]) -> AbstractContextManager[Charge]:
    return contextlib.nullcontext(Charge())


def usage_of(response: Mapping[str, Any]) -> Usage:
    """Never fails: a reply is worth keeping whatever its counts look like."""
    if "usageMetadata" in response:
        return _gemini(_part(response, "usageMetadata"))
    usage = _part(response, "usage") or response  # a local model's counts are at the top
    fast = "fast" if usage.get("speed") == "fast" else None
    tier = str(fast or usage.get("service_tier") or response.get("service_tier") or "").lower()
    prompt = _count(usage, "prompt_tokens") or _count(usage, "input_tokens")
    completion = _count(usage, "completion_tokens") or _count(usage, "output_tokens")
    inputs = _part(usage, "prompt_tokens_details") or _part(usage, "input_tokens_details")
    outputs = _part(usage, "completion_tokens_details") or _part(usage, "output_tokens_details")
    # xAI and Gemini's compatible endpoint leave the reasoning out of the completion.
    reasoning = _count(outputs, "reasoning_tokens")
    completion += reasoning if reasoning > completion else 0
    if prompt:
        completion = max(completion, _count(usage, "total_tokens") - prompt)
    read = _count(inputs, "cached_tokens") or _count(usage, "prompt_cache_hit_tokens")
    written = _count(inputs, "cache_write_tokens")
    if "prompt_tokens" not in usage and not inputs:  # Anthropic leaves the cache out of the input
        read = _count(usage, "cache_read_input_tokens")
        written = _count(usage, "cache_creation_input_tokens")
        prompt += read + written
    kept_longer = _count(_part(usage, "cache_creation"), "ephemeral_1h_input_tokens")
    return Usage(prompt, completion, read, written, tier, kept_longer)


def reasoning_of(response: Mapping[str, Any]) -> int | None:
    """The tokens of thought among the completion's, where the response counts them."""
    usage = _part(response, "usage") or _part(response, "usageMetadata")
    outputs = _part(usage, "completion_tokens_details") or _part(usage, "output_tokens_details")
    counts = {**usage, **outputs}
    names = ("reasoning_tokens", "thinking_tokens", "thoughtsTokenCount")
    return next((_count(counts, name) for name in names if counts.get(name) is not None), None)


def output_limit(body: Mapping[str, Any]) -> int | None:
    """The most tokens that a request lets one reply have, if it says."""
    settings = _part(body, "generationConfig") or body
    return next(filter(None, (_count(settings, name) for name in _LIMITS)), None)


def requested_tier(body: Mapping[str, Any]) -> str:
    """The tier that a request asks for. Its response may name another."""
    fast = "fast" if body.get("speed") == "fast" else None
    return str(fast or body.get("service_tier") or body.get("serviceTier") or "").lower()


def _gemini(usage: Mapping[str, Any]) -> Usage:
    return Usage(
        _count(usage, "promptTokenCount"),
        _count(usage, "candidatesTokenCount") + _count(usage, "thoughtsTokenCount"),
        _count(usage, "cachedContentTokenCount"),
        tier=str(usage.get("serviceTier") or usage.get("trafficType") or "").lower(),
    )


def _part(fields: Mapping[str, Any], name: str) -> Mapping[str, Any]:
    part = fields.get(name)
    return part if isinstance(part, Mapping) else {}


def _count(fields: Mapping[str, Any], name: str) -> int:
    """Gateways send counts as text, as null and as NaN."""
    try:
        value = float(fields.get(name) or 0)
    except (TypeError, ValueError, OverflowError):
        return 0
    return int(value) if math.isfinite(value) and 0 < value < 2**40 else 0
