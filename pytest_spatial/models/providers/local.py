"""What the adapters that run in this process share."""

import dataclasses
import json
from collections.abc import Sequence

from pytest_spatial.core.llm import Message, Reply, text_of
from pytest_spatial.models.adapter import Adapter, Body


class LocalAdapter(Adapter):
    @property
    def url(self) -> str:
        return f"{self.provider}://local/generate"

    def build(self, messages: Sequence[Message], params: Body) -> Body:
        return {"model": self.model, "messages": list(messages), **params}

    def read(self, response: Body) -> Reply:
        return Reply(**response)


def response_body(reply: Reply) -> str:
    return json.dumps(dataclasses.asdict(reply))


def as_text(messages: Sequence[Message]) -> str:
    """For a model that knows no turns."""
    return "\n\n".join(text_of(message["content"]) for message in messages)


def params_of(body: Body) -> Body:
    return {name: value for name, value in body.items() if name not in ("model", "messages")}
