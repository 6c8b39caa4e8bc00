"""A channel from each xdist worker to the controller. PYTEST_DONT_REWRITE

Workers keep no cassettes and no counts of their own. So limits hold for the whole run, and a
worker on another host needs no shared folder.
"""

from __future__ import annotations

import contextlib
import itertools
import json
import queue
import threading
from collections.abc import Callable
from functools import cached_property, partial
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, TypeVar, cast

from pytest_spatial.core.errors import BadInput, CallError, Halt
from pytest_spatial.core.values import plain

if TYPE_CHECKING:
    from pytest_spatial.engine.run.session import RunState, Session
    from pytest_spatial.engine.settings.checked import Settings

T = TypeVar("T")

# Messages are JSON text, since execnet cannot send the lone surrogates that a reply may hold.
_CLOSED = ""
_GONE = ["the controller is gone", "Halt"]
_UNANSWERED = ("settle", "release", "note", "mark_used", "replayed")


def open_channel(node: Any, activate: Callable[[], Session]) -> None:
    channel = node.workerinput["spatial_channel"] = node.gateway.newchannel()
    workers = node.workerinput["workercount"]
    channel.setcallback(_Desk(channel, activate, workers).receive, endmarker=_CLOSED)


class _Desk:
    """The controller's end. It runs on execnet's receiving thread, so it never waits for a slot."""

    def __init__(self, channel: Any, activate: Callable[[], Session], workers: int) -> None:
        self._channel, self._activate, self._workers = channel, activate, workers
        self._claims: set[tuple[str, str]] = set()
        self._held: set[int] = set()  # tickets
        self._closed = False
        self._lock = threading.Lock()

    @cached_property
    def _state(self) -> RunState:
        from pytest_spatial.engine.run.pool import threads_for
        from pytest_spatial.models.calls.descriptors import threads_allowed

        session = self._activate()
        state = session.state
        assert state
        # The claim of each worker's every thread is an open file here.
        threads_allowed(self._workers * threads_for(session.settings.concurrency), 0)
        state.ledger.on_halt(lambda: self._send(None))
        return state

    def receive(self, message: str) -> None:
        if message == _CLOSED:
            with self._lock:
                self._closed, held = True, sorted(self._held)
            for ticket in held:  # a dead worker's requests may be billed, and its slots go back
                self._state.ledger.settle(ticket, True, None, False)
            for claim in self._claims:
                self._state.store.release(*claim)
            return
        number, target, method, arguments = json.loads(message)
        try:
            if method == "admit":
                quote, place = arguments
                self._state.ledger.request(quote, place, partial(self._grant, number))
                return
            if method == "settle":
                with self._lock:
                    self._held.remove(arguments[0])
            if method == "release":
                self._claims.remove((arguments[0], arguments[1]))
            answer = [getattr(getattr(self._state, target), method)(*arguments), None]
            if method == "claim" and answer[0]:
                self._claims.add((arguments[0], arguments[1]))
        except Exception as error:
            answer = [str(error), type(error).__name__]
        if method not in _UNANSWERED:
            self._send(number, *answer)

    def _grant(self, number: int, answer: int | str) -> None:
        if isinstance(answer, int):
            with self._lock:
                orphaned = self._closed
                self._held.add(answer)
            if orphaned:
                self._state.ledger.settle(answer, False, None, False)
        self._send(number, answer)

    def _send(self, number: int | None, value: Any = None, error: str | None = None) -> None:
        with contextlib.suppress(OSError):  # the worker is gone, which xdist reports
            self._channel.send(json.dumps([number, value, error]))


def worker_session(settings: Settings, channel: Any, closed: threading.Event) -> Session:
    from pytest_spatial.engine.run.log import RunLog
    from pytest_spatial.engine.run.session import join_session
    from pytest_spatial.models.cassettes.store import Store
    from pytest_spatial.models.spending.ledger import Ledger

    line = _Line(channel, stopped := threading.Event(), closed)
    store = line.remote(Store, folder=settings.cassettes)
    return join_session(settings, store, line.remote(Ledger), line.remote(RunLog), stopped)


class _Line:
    """A worker's end. `stopped` is set when the controller halts the run or goes away."""

    def __init__(self, channel: Any, stopped: threading.Event, closed: threading.Event) -> None:
        self._channel, self._stopped, self._closed = channel, stopped, closed
        self._numbers = itertools.count()
        self._waiting: dict[int, queue.SimpleQueue[list[Any]]] = {}
        channel.setcallback(self._receive, endmarker=_CLOSED)

    def remote(self, protocol: Callable[..., T], **attributes: Any) -> T:
        """The controller's store, ledger or log, with just the methods of its protocol."""
        target, names = (
            protocol.__name__.lower().removeprefix("run"),
            (n for n in vars(protocol) if n[0] != "_"),
        )
        methods = {name: partial(self._call, target, name) for name in names}
        return cast("T", SimpleNamespace(**methods, **attributes))

    def _call(self, target: str, method: str, *arguments: Any) -> Any:
        number = next(self._numbers)
        answer = self._waiting[number] = queue.SimpleQueue()
        try:
            self._channel.send(json.dumps([number, target, method, arguments], default=plain))
            if method in _UNANSWERED:
                return None
            value, error = _GONE if self._closed.is_set() else answer.get()
        except OSError:
            value, error = _GONE
        finally:
            del self._waiting[number]
        if error:
            raise {"Halt": Halt, "BadInput": BadInput}.get(error, CallError)(value)
        return value

    def _receive(self, message: str) -> None:
        if message == _CLOSED:
            self._closed.set()
            self._stopped.set()
            for answer in list(self._waiting.values()):
                answer.put(_GONE)
            return
        number, *result = json.loads(message)
        if number is None:
            self._stopped.set()
        elif waiting := self._waiting.get(number):
            waiting.put(result)
