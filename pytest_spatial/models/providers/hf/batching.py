"""Gathers the calls in flight into batches, and runs those on one thread.

torch uses every core for one batch, and keeps its thread pool and GPU handles for each thread
that calls it. So all the models of a process share this thread.
"""

import queue
import re
import threading
from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from functools import cache

from pytest_spatial.core.conversation.llm import Reply
from pytest_spatial.core.errors import CallError, Halt
from pytest_spatial.core.text import shorten
from pytest_spatial.models.adapter import Body
from pytest_spatial.models.providers.hf.generation import generate
from pytest_spatial.models.providers.hf.loading import Loaded
from pytest_spatial.models.providers.hf.rows import Row, row_of

QUIET = 0.1  # seconds without a new call, after which a batch starts though it is not full
_SPREAD, _SLACK = 1.5, 32  # a batch's longest prompt is at most its shortest * 1.5 + 32 tokens
_OUT_OF_MEMORY = re.compile(r"out of memory|can't allocate memory|ALLOC_FAILED", re.I)
_STARTING = threading.Lock()


def reply(loaded: Loaded, body: Body) -> Reply:
    future: Future[Reply] = Future()
    with _STARTING:
        _worker().inbox.put((loaded, body, future))
    return future.result()


def next_batch(waiting: Sequence[Row]) -> list[Row]:
    """The oldest row, so that none starves, and those of its kind that are nearest in length."""
    first, *others = waiting
    batch, kind = [first], first.kind
    shortest = longest = first.length
    alike = [] if first.alone else [row for row in others if row.kind == kind]
    for row in sorted(alike, key=lambda row: (not row.past, abs(row.length - first.length))):
        low, high = min(shortest, row.length), max(longest, row.length)
        if high <= low * _SPREAD + _SLACK and (len(batch) + 1) * high <= row.loaded.batch_tokens:
            batch.append(row)
            shortest, longest = low, high
    return batch


class _Worker:
    def __init__(self) -> None:
        self.inbox: queue.SimpleQueue[tuple[Loaded, Body, Future[Reply]]] = queue.SimpleQueue()
        self._waiting: dict[Row, Future[Reply]] = {}
        self._in_flight = 0  # when the last batch ended

    def work(self) -> None:
        while True:
            self._gather()
            self._run(next_batch(list(self._waiting)))

    def _gather(self) -> None:
        """Each reply makes room for a new call, which is worth a moment's wait."""
        while True:
            full = 0 < self._in_flight <= len(self._waiting)
            try:
                self._admit(
                    *self.inbox.get(timeout=(0 if full else QUIET) if self._waiting else None)
                )
            except queue.Empty:
                return

    def _admit(self, loaded: Loaded, body: Body, future: Future[Reply]) -> None:
        try:
            self._waiting[row_of(loaded, body)] = future
        except Exception as error:
            future.set_exception(_explained(loaded, error))

    def _run(self, batch: list[Row]) -> None:
        loaded, held = batch[0].loaded, len(self._waiting)
        tokens = len(batch) * max(row.length for row in batch)
        resting = [row for row in self._waiting if row.past and row not in batch]
        if sum(row.length for row in resting) > loaded.batch_tokens:
            _forget(resting)
        crowded = bool(len(batch) > 1 or resting or loaded.last_read[1])
        try:
            generate(batch)
            self._in_flight = held + self.inbox.qsize()
            for row in batch:
                if row.alone or not row.resumes or row.is_done():
                    answer = row.reply()
                    self._waiting.pop(row).set_result(answer)
        except Exception as error:
            _forget(self._waiting)
            if crowded and _is_out_of_memory(error):
                loaded.batch_tokens = tokens // 2 if len(batch) > 1 else loaded.batch_tokens
                for row in batch:
                    row.new = []
                return
            for row in filter(self._waiting.__contains__, batch):
                self._waiting.pop(row).set_exception(_explained(loaded, error))


def _forget(rows: Iterable[Row]) -> None:
    """Frees their keys and values, which are then worked out again."""
    for row in rows:
        row.past, row.loaded.last_read = [], ([], [])


@cache
def _worker() -> _Worker:
    worker = _Worker()
    # A daemon, which unlike an executor's thread lets Ctrl-C end the process.
    threading.Thread(target=worker.work, name="spatial-hf", daemon=True).start()
    return worker


def _is_out_of_memory(error: Exception) -> bool:
    return isinstance(error, MemoryError) or bool(_OUT_OF_MEMORY.search(str(error)))


def _explained(loaded: Loaded, error: Exception) -> CallError:
    """A new error with no cause, since a traceback would keep the batch's tensors alive."""
    if isinstance(error, CallError):
        return error
    if _is_out_of_memory(error):
        advice = "lower max_tokens, or try dtype=bfloat16"
        return CallError(f"{loaded.name} ran out of memory on one call alone: {advice}")
    # transformers checks the parameters as it runs, and a template may refuse a system prompt.
    return Halt(f"{loaded.name}: {shorten(str(error), 300)} ({type(error).__name__})")
