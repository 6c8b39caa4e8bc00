"""One recorded call. Late in an episode, it holds only what its request adds to an earlier one."""

import hashlib
from collections.abc import Iterable, Mapping
from typing import Any, NotRequired, TypedDict

from pytest_spatial.core.conversation.prefixes import shared_start
from pytest_spatial.core.values import digest


class Recording(TypedDict):
    url: str
    request: str  # canonical JSON, less what it `shares`
    digest: str  # of the whole request
    repeat: int  # how many equal requests the case made before
    endpoint: str | None
    status: int
    response: str
    seconds: float
    # The digest of an earlier request, and how many of its first and last characters it has.
    shares: NotRequired[list[Any]]
    changes: NotRequired[dict[str, Any]]
    label: NotRequired[str]  # of a model whose label is not its name
    twins: NotRequired[list[str]]  # the other labels of that model on that server
    listed: NotRequired[bool]  # whether it was counted at the list price


_KINDS: dict[str, Any] = {
    **dict.fromkeys(("url", "digest", "response", "label"), str),
    **dict.fromkeys(("repeat", "status"), int),
    "endpoint": str | None,
    "seconds": int | float,
    "changes": dict,
    "twins": list,
}


def digest_of(request: str) -> str:
    return hashlib.sha256(request.encode()).hexdigest()[:32]


def call_of(recording: Recording) -> tuple[Any, ...]:
    return recording["url"], recording["digest"], recording["repeat"], recording["endpoint"]


def identity(recording: Recording) -> str:
    return digest(call_of(recording))


def as_recording(fields: Any) -> Recording:
    """From a file, which may be damaged. Raises ValueError or TypeError."""
    recording: Recording = {"digest": digest_of(fields.get("request")), "endpoint": None, **fields}  # type: ignore[typeddict-item]
    for name, kind in _KINDS.items():
        given = recording.get(name)
        if (name in recording or name in Recording.__required_keys__) and not isinstance(
            given, kind
        ):
            raise ValueError(f"a recording's {name} is {given!r:.40}")
    if (shares := recording.get("shares")) and [*map(type, shares)] != [str, int, int]:
        raise ValueError(f"a recording shares {shares!r:.40}")
    return recording


def shortened(recording: Recording, earlier: str) -> Recording:
    """As it is, unless most of it is in the earlier request."""
    text = recording["request"]
    head = shared_start(text, earlier)
    tail = shared_start(text[head:][::-1], earlier[head:][::-1])
    if (head + tail) * 2 < len(text):
        return recording
    shares = [digest_of(earlier), head, tail]
    return recording | {"request": text[head : len(text) - tail], "shares": shares}


def by_digest(recordings: Iterable[Recording]) -> dict[str, Recording]:
    """The oldest of each, which can lean on no later one."""
    return {r["digest"]: r for r in reversed(list(recordings))}


def whole(recording: Recording, others: Mapping[str, Recording]) -> Recording:
    """With all of its request, unless the earlier ones are lost. It replays either way."""
    chain = [recording]
    while shares := chain[-1].get("shares"):
        if shares[0] not in others or len(chain) > len(others):
            return recording
        chain.append(others[shares[0]])
    text = chain.pop()["request"]
    for link in reversed(chain):
        _, head, tail = link["shares"]
        text = text[:head] + link["request"] + text[len(text) - tail :]
    return recording | {"request": text, "shares": []}
