"""Puts a stream's events together as the response that a plain request would have got.

Each block keeps its place and its signature, since a provider checks a turn that comes back.
A stream that ends before its last event raises Failure, so its part of a reply is never scored.
"""

import functools
import json
from collections.abc import Callable, Iterable, Iterator, Sequence

from pytest_spatial.models.adapter import Body, Failure
from pytest_spatial.models.calls.faults import error_message

NOT_A_STREAM = "the response is no stream of this API"

Assemble = Callable[[Iterable[Body]], Body]


def strictly(assemble: Callable[[Iterable[Body]], Body | None]) -> Assemble:
    @functools.wraps(assemble)
    def strict(events: Iterable[Body]) -> Body:
        seen = False

        def checked() -> Iterator[Body]:
            nonlocal seen
            for event in filter(None, events):
                seen = True
                if event.get("error") or event.get("type") == "error":
                    raise Failure(200, error_message(json.dumps(event)))
                yield event

        try:
            response = assemble(checked())
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise Failure(200, f"the stream is damaged ({type(error).__name__})") from None
        if response is None:
            raise Failure(200, "the stream broke off before its end" if seen else NOT_A_STREAM)
        return response

    return strict


def merged(pieces: Sequence[Body], *texts: str) -> Body:
    """One block from its pieces: `texts` are joined, and any other field has its last value."""
    whole = {name: value for piece in pieces for name, value in stated(piece).items()}
    there = (name for name in texts if any(piece.get(name) is not None for piece in pieces))
    return whole | {name: "".join(piece.get(name) or "" for piece in pieces) for name in there}


def stated(fields: Body) -> Body:
    return {name: value for name, value in fields.items() if value not in (None, "")}
