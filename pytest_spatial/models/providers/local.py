"""What the adapters that run in this process share."""

import dataclasses
import json
from collections.abc import Sequence

from pytest_spatial.core.conversation.llm import Message, Reply, ToolCall, text_of, without_turn
from pytest_spatial.models.adapter import Adapter, Asked, Body, without


class LocalAdapter(Adapter):
    @property
    def url(self) -> str:
        return f"{self.provider}://local/generate"

    def build(self, messages: Sequence[Message], params: Body) -> Body:
        return {"model": self.model, "messages": [*map(without_turn, messages)], **params}

    def read(self, response: Body, asked: Asked) -> Reply:
        calls = [ToolCall(**call) for call in response.get("tool_calls", ())]
        return Reply(**without(response, "tool_calls"), tool_calls=calls)


def response_body(reply: Reply) -> str:
    unused = ["turn"] if reply.tool_calls else ["turn", "tool_calls"]
    return json.dumps(without(dataclasses.asdict(reply), *unused))


def as_text(messages: Sequence[Message]) -> str:
    """For a model that knows no turns."""
    return "\n\n".join(text_of(message["content"]) for message in messages)


def params_of(body: Body) -> Body:
    return without(body, "model", "messages")
