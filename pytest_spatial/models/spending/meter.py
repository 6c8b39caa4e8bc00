"""Puts each request of one call through the ledger: its retries too."""

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

from pytest_spatial.core.conversation.images import Image
from pytest_spatial.core.errors import Halt
from pytest_spatial.models.calls.parts import Inline
from pytest_spatial.models.spending.account import Quote
from pytest_spatial.models.spending.ledger import Ledger
from pytest_spatial.models.spending.usage import Charge, output_limit, requested_tier

# Where this thread's case stands in the run. Earlier cases go first, so a cap buys whole ones.
PLACE: ContextVar[int] = ContextVar("place", default=0)
_TEMPLATE = 256  # tokens that a server's chat template may add to a prompt
_GEMINI_PART = 65_536  # tokens, after which Gemini pauses a reply until it is asked again


class CallMeter:
    """A `Meter` for the sender. Leaving it frees the slot of the request that was answered.

    That slot is kept until then, so that a run which stops waits for the reply to be stored.
    """

    def __init__(self, ledger: Ledger, model: str, kind: str, halt: Callable[[Halt], None]) -> None:
        self._ledger, self._model, self._kind, self._halt = ledger, model, kind, halt
        self._held: tuple[int, Charge, str] | None = None

    def __enter__(self) -> "CallMeter":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._settle(error is None, error)

    @contextlib.contextmanager
    def __call__(self, body: dict[str, Any]) -> Iterator[Charge]:
        self._settle(False)  # the sender found no reply in the last response, and asks again
        quote = quote_for(body, self._model, self._kind)
        ticket = self._ledger.admit(vars(quote), PLACE.get())
        if isinstance(ticket, str):
            raise Halt(ticket)
        self._held = ticket, (charge := Charge()), quote.tier
        try:
            yield charge
        except BaseException as error:
            # An interrupt may come at any point of the exchange.
            charge.billed |= not isinstance(error, Exception)
            self._settle(False, error)
            raise

    def _settle(self, answered: bool, error: BaseException | None = None) -> None:
        try:
            if isinstance(error, Halt):  # before the slot is freed, or a waiting call takes it
                self._halt(error)
        finally:
            if self._held:
                (ticket, charge, tier), self._held = self._held, None
                used = charge.usage
                usage = vars(replace(used, tier=used.tier or tier)) if used else None
                self._ledger.settle(ticket, charge.billed, usage, answered)


def quote_for(body: dict[str, Any], model: str, kind: str) -> Quote:
    limit = output_limit(body)
    if limit and "generationConfig" in body:
        limit = min(limit, _GEMINI_PART)
    choices = body.get("n") or body.get("generationConfig", {}).get("candidateCount")
    if limit and isinstance(choices, int) and choices > 1:
        limit *= choices
    return Quote(model, kind, _TEMPLATE + _most_tokens(body), limit, requested_tier(body))


def _most_tokens(value: object) -> int:
    """No tokeniser makes more tokens of a text than it has bytes."""
    if isinstance(value, str):
        return len(value.encode(errors="replace"))
    if isinstance(value, Inline | Image):
        image = value if isinstance(value, Image) else value.image
        return 1600 + 2 * image.tokens  # some providers charge a small picture as a large one
    if isinstance(value, dict):
        value = list(value.values())
    return sum(1 + _most_tokens(part) for part in value) if isinstance(value, list | tuple) else 0
