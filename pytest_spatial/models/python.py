"""A user's own callable as a model: `python/<module>:<callable>`."""

import hashlib
import inspect
import sys
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from pytest_spatial.core.errors import CallError
from pytest_spatial.core.llm import as_reply
from pytest_spatial.core.loading import load_object
from pytest_spatial.core.parameters import keywords, takes_any_keyword
from pytest_spatial.models.adapter import Body
from pytest_spatial.models.local import LocalAdapter, as_text, params_of, response_body


class PythonCallable(LocalAdapter):
    @cached_property
    def function(self) -> Callable[..., Any]:
        return load_object(self.model, callable, "a callable")  # type: ignore[no-any-return]

    @cached_property
    def _source_hash(self) -> str | None:
        _ = self.function  # imports the module
        source = getattr(sys.modules[self.model.partition(":")[0]], "__file__", None)
        return hashlib.sha256(Path(source).read_bytes()).hexdigest()[:16] if source else None

    def endpoint(self) -> str | None:
        return self._source_hash

    def send(self, body: Body) -> str:
        function, messages = self.function, body["messages"]
        wants_messages = next(iter(keywords(function)), "") == "messages"
        prompt = messages if wants_messages else as_text(messages)
        params = {
            name: value
            for name, value in params_of(body).items()
            if takes_any_keyword(function) or name in keywords(function, skip=1)
        }
        try:
            result = function(prompt, **params)
            if inspect.iscoroutine(result):
                import asyncio

                result = asyncio.run(result)
            return response_body(as_reply(result))
        except Exception as error:
            raise CallError(f"{self.name} raised {type(error).__name__}: {error}") from error
