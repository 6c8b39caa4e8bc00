"""Keys and passwords: held so that they cannot be printed, and blanked where others echo them."""

import json
from collections.abc import Iterable
from typing import Generic, TypeVar
from urllib.parse import quote, unquote

T = TypeVar("T")
HIDDEN = "[hidden]"

_known: tuple[str, ...] = ()  # longest first. Replaced whole, since any thread may read it


class Secret(Generic[T]):
    """Shows as `[hidden]` in a message, a log and a traceback's locals."""

    __slots__ = ("_value",)

    def __init__(self, value: T) -> None:
        self._value = value

    def __repr__(self) -> str:
        return HIDDEN

    def reveal(self) -> T:
        return self._value


def conceal(texts: Iterable[str]) -> None:
    """From now on `blank` hides these, unless they are so plain that a reply may hold them."""
    global _known
    forms = spellings(text for text in texts if is_distinctive(text))
    while not set(forms) <= set(_known):  # another thread's update may have replaced ours
        _known = tuple(sorted({*_known, *forms}, key=len, reverse=True))


def blank(text: str, secrets: Iterable[str] = ()) -> str:
    for secret in (*_known, *secrets):
        text = text.replace(secret, HIDDEN)
    return text


def is_distinctive(text: str) -> bool:
    return len(text) >= (16 if text.isalpha() else 8)


def spellings(texts: Iterable[str]) -> list[str]:
    """As each may come back from a server, in a URL or in JSON. The longest is first."""
    forms: set[str] = set()
    for text in filter(None, texts):
        in_url, in_json = quote(text, safe="", errors="replace"), json.dumps(text)[1:-1]
        forms |= {text, unquote(text), in_url, in_json, in_json.replace("/", "\\/")}
    return sorted(forms, key=len, reverse=True)
