"""A user's own callable as a model: `python/<module>:<callable>`."""

import hashlib
import inspect
import sys
import threading
from collections.abc import Callable, Coroutine, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from pytest_spatial.core.errors import CallError
from pytest_spatial.core.llm import as_reply, images_in
from pytest_spatial.core.parameters import keywords, takes_any_keyword
from pytest_spatial.models.adapter import Body
from pytest_spatial.models.calls.parts import takes_no_images
from pytest_spatial.models.providers.local import LocalAdapter, as_text, params_of, response_body

_STARTING = threading.Lock()


@dataclass(eq=False, kw_only=True)
class PythonCallable(LocalAdapter):
    function: Callable[..., Any]

    @cached_property
    def _source_hash(self) -> str | None:
        """Of its module, or of the function alone where that has no file, as in a notebook."""
        file = getattr(sys.modules.get(self.model.partition(":")[0]), "__file__", None)
        try:
            source = Path(file).read_bytes() if file else inspect.getsource(self.function).encode()
        except (OSError, TypeError):
            return None
        return hashlib.sha256(source).hexdigest()[:16]

    def endpoint(self) -> str | None:
        return self._source_hash

    def notes(self, body: Body, changes: Body, response: Body) -> Iterator[str]:
        takes = takes_any_keyword(self.function) or "tools" in keywords(self.function, skip=1)
        if body.get("tools") and not takes:
            yield "was offered tools, but has no parameter named `tools`, so it never saw them."

    def send(self, body: Body) -> str:
        function, messages = self.function, body["messages"]
        wants_messages = next(iter(keywords(function)), "") == "messages"
        if not wants_messages and images_in(messages):
            advice = "A function is given them if its first parameter is named `messages`"
            raise takes_no_images(self.name, advice)
        prompt = messages if wants_messages else as_text(messages)
        params = {
            name: value
            for name, value in params_of(body).items()
            if takes_any_keyword(function) or name in keywords(function, skip=1)
        }
        try:
            result = function(prompt, **params)
            if inspect.iscoroutine(result):
                result = _wait_for(result)
            return response_body(as_reply(result))
        except CallError as error:
            raise CallError(f"{self.name}: {error}") from error
        except Exception as error:
            raise CallError(f"{self.name} raised {type(error).__name__}: {error}") from error


def _wait_for(coroutine: Coroutine[Any, Any, Any]) -> Any:
    import asyncio

    with _STARTING:
        loop = _loop()
    return asyncio.run_coroutine_threadsafe(coroutine, loop).result()


@cache
def _loop() -> Any:
    """One for the process, since a user's client or semaphore is bound to its first loop."""
    import asyncio

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="spatial-loop", daemon=True).start()
    return loop
