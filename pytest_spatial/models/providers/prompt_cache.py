"""Caches that charge for a write: which start of a prompt to mark, and when a call may go.

A marked prefix costs more to write than to send plainly, so only one that calls share is marked.
It can be read only once the reply that wrote it has begun, so the other calls wait for that.
"""

import contextlib
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial

from pytest_spatial.core.values import digest
from pytest_spatial.models.adapter import Body
from pytest_spatial.models.calls.parts import Inline
from pytest_spatial.models.cassettes.store import canonical

LIFETIME = 300.0  # seconds for which the provider keeps a prefix after its last use
GATHERING = 0.5  # seconds for which a model's first call waits to see whether others share it
PATIENCE = 15.0  # a reply that is not streamed has begun by then, though nothing shows it
_CHARACTERS_A_TOKEN = 3  # few, since a mark on a prefix that proves too short costs nothing
_SETTINGS = ("system", "tools", "thinking", "output_config", "speed")  # part of every prefix
MARK = "cache_mark"  # in an outgoing body, the number of turns that are to be marked
_ON_BEGIN: ContextVar[Callable[[], object]] = ContextVar("on_begin", default=bool)


@dataclass
class _Prefix:
    used_at: float = 0.0
    uses: int = 0
    writing: bool = False
    written: bool = False


class SharedPrefixes:
    """Those of one model's recent calls, from any thread."""

    def __init__(self) -> None:
        self._recent: OrderedDict[str, _Prefix] = OrderedDict()
        self._changed = threading.Condition()
        self._gathered_at = 0.0

    @contextlib.contextmanager
    def use(self, body: Body, minimum: int, stopped: threading.Event) -> Iterator[int | None]:
        """Held around a call. Gives the number of turns to mark, if `minimum` tokens are shared."""
        names = dict(_prefixes(body, minimum))
        with self._changed:
            prefixes = self._count(names) if names else {}
            turns = max((at for at, each in prefixes.items() if each.uses > 1), default=None)
            writes = turns is not None and self._wait(prefixes[turns], stopped)
        if turns is None:
            yield None
            return
        prefix = prefixes[turns]
        token = _ON_BEGIN.set(partial(self._begun, prefix))
        try:
            yield turns
            self._begun(prefix)
        finally:
            _ON_BEGIN.reset(token)
            if writes:  # if the call failed, one that waits takes its place
                with self._changed:
                    prefix.writing = False
                    self._changed.notify_all()

    def _count(self, names: dict[int, str]) -> dict[int, _Prefix]:
        now = time.monotonic()
        while self._recent and next(iter(self._recent.values())).used_at < now - LIFETIME:
            self._recent.popitem(last=False)
        prefixes = {}
        for turns, name in names.items():
            prefixes[turns] = prefix = self._recent.setdefault(name, _Prefix())
            prefix.used_at, prefix.uses = now, prefix.uses + 1
            self._recent.move_to_end(name)
        self._changed.notify_all()
        self._gathered_at = self._gathered_at or now + GATHERING
        self._changed.wait_for(lambda: prefixes[max(prefixes)].uses > 1, self._gathered_at - now)
        return prefixes

    def _wait(self, prefix: _Prefix, stopped: threading.Event) -> bool:
        """Until the prefix is written, or this call is the one to write it, and then True."""
        deadline = time.monotonic() + PATIENCE
        while prefix.writing and not prefix.written:
            if stopped.is_set() or time.monotonic() > deadline:
                prefix.written = True
            self._changed.wait(0.1)
        prefix.writing = not prefix.written
        return prefix.writing

    def _begun(self, prefix: _Prefix) -> None:
        with self._changed:
            prefix.written = True
            self._changed.notify_all()


def watched(events: Iterable[Body]) -> Iterator[Body]:
    """A stream's events. The first that the model writes lets the calls go that wait for it."""
    for event in events:
        if event and event.get("type") not in ("ping", "response.created", "response.in_progress"):
            _ON_BEGIN.get()()
        yield event


def with_mark(content: str | list[Body], mark: Body) -> list[Body]:
    *blocks, last = [{"type": "text", "text": content}] if isinstance(content, str) else content
    return [*blocks, last | mark]


def marked(body: Body, places: Iterable[int], mark: Body) -> Body:
    """With `mark` at the end of each of these turns."""
    messages = list(body["messages"])
    for at in places:
        messages[at] = messages[at] | {"content": with_mark(messages[at]["content"], mark)}
    return body | {"messages": messages}


def _prefixes(body: Body, minimum: int) -> Iterator[tuple[int, str]]:
    """The turns and a name of each that is long enough. None has the last turn, the problem."""
    name = digest(canonical([body.get(setting) for setting in _SETTINGS]))
    tokens = _tokens(body.get("system") or "")
    for turns, message in enumerate(body["messages"]):
        if tokens >= minimum:
            yield turns, name
        name, tokens = digest(name + canonical(message)), tokens + _tokens(message["content"])


def _tokens(content: object) -> float:
    if isinstance(content, Inline):
        return content.image.tokens
    if isinstance(content, dict | list):
        return sum(map(_tokens, content.values() if isinstance(content, dict) else content))
    return len(str(content)) / _CHARACTERS_A_TOKEN
