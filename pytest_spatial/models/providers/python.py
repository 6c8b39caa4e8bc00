"""A user's own callable as a model: `python/<module>:<callable>`."""

import concurrent.futures
import hashlib
import inspect
import math
import sys
import threading
from collections.abc import Callable, Coroutine, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

from pytest_spatial.core.conversation.llm import as_reply, images_in
from pytest_spatial.core.errors import CallError
from pytest_spatial.models.adapter import Body
from pytest_spatial.models.calls.parts import takes_no_images
from pytest_spatial.models.cassettes.functions import Function
from pytest_spatial.models.providers.local import LocalAdapter, as_text, params_of, response_body

_STARTING = threading.Lock()


@dataclass(eq=False, kw_only=True)
class PythonCallable(LocalAdapter):
    function: Function

    @cached_property
    def _source_hash(self) -> str:
        """Of its module, or of the function alone where that has no file, as in a notebook."""
        file = getattr(sys.modules.get(self.model.partition(":")[0]), "__file__", None)
        try:
            source = (
                Path(file).read_bytes() if file else inspect.getsource(self.function.call).encode()
            )
        except (OSError, TypeError):
            return ""
        return hashlib.sha256(source).hexdigest()[:16]

    def endpoint(self) -> str | None:
        source, values = "" if self.function.is_named else self._source_hash, self.function.values
        return f"{source}/{values}" if values else source or None

    @cached_property
    def _parameters(self) -> list[inspect.Parameter]:
        """Kept here, since a cache by function would keep every checkpoint of a loop in memory."""
        return list(inspect.signature(self.function.call).parameters.values())

    def _takes(self, name: str) -> bool:
        named = (p.name for p in self._parameters[1:] if p.kind is not p.VAR_POSITIONAL)
        return name in named or any(p.kind is p.VAR_KEYWORD for p in self._parameters)

    def notes(self, body: Body, changes: Body, response: Body) -> Iterator[str]:
        if body.get("tools") and not self._takes("tools"):
            yield "was offered tools, but has no parameter named `tools`, so it never saw them."

    def send(self, body: Body) -> str:
        messages = body["messages"]
        wants_messages = [p.name for p in self._parameters[:1]] == ["messages"]
        if not wants_messages and images_in(messages):
            advice = "A function is given them if its first parameter is named `messages`"
            raise takes_no_images(self.name, advice)
        prompt = messages if wants_messages else as_text(messages)
        params = {name: value for name, value in params_of(body).items() if self._takes(name)}
        try:
            call = partial(self.function.call, prompt, **params)
            result = call() if math.isinf(self.timeout) else self._await(_on_a_thread(call))
            if inspect.iscoroutine(result):
                result = self._await(_on_the_loop(result))
            return response_body(as_reply(result))
        except Exception as error:
            self.function.failed = True
            how = ":" if isinstance(error, CallError) else f" raised {type(error).__name__}:"
            raise CallError(f"{self.name}{how} {error}") from error

    def _await(self, future: "concurrent.futures.Future[Any]") -> Any:
        """It is not tried again, since a plain function cannot be stopped and is still running."""
        seconds = None if math.isinf(self.timeout) else self.timeout
        if not concurrent.futures.wait([future], seconds).done:
            future.cancel()
            raise CallError(f"it gave no reply in {self.timeout:g} s; raise --spatial-timeout")
        return future.result()


def _on_a_thread(call: Callable[[], Any]) -> "concurrent.futures.Future[Any]":
    """A daemon, since an executor's thread that hangs would keep the process from ending."""
    future: concurrent.futures.Future[Any] = concurrent.futures.Future()
    future.set_running_or_notify_cancel()

    def work() -> None:
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=work, name="spatial-function", daemon=True).start()
    return future


def _on_the_loop(coroutine: Coroutine[Any, Any, Any]) -> "concurrent.futures.Future[Any]":
    import asyncio

    with _STARTING:
        loop = _loop()
    return asyncio.run_coroutine_threadsafe(coroutine, loop)


@cache
def _loop() -> Any:
    """One for the process, since a user's client or semaphore is bound to its first loop."""
    import asyncio

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="spatial-loop", daemon=True).start()
    return loop
