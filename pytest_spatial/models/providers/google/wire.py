"""The turns of the Gemini API, and its stream."""

import itertools
from collections.abc import Iterable

from pytest_spatial.core.conversation.llm import Message, Reply, ToolCall, Turn, calls_in, text_of
from pytest_spatial.core.conversation.tools import Schemas
from pytest_spatial.models.adapter import Asked, Body, without
from pytest_spatial.models.calls.parts import Inline, Part, own_blocks
from pytest_spatial.models.providers.hosted import finished
from pytest_spatial.models.providers.streams import merged, stated, strictly


def turns(messages: Iterable[Message]) -> list[Part]:
    built: list[Part] = []
    calls: dict[str, Body] = {}  # of the model's last turn, by our id
    answers = False
    for message in messages:
        if "tool_call_id" in message:
            if not answers:  # the results of parallel calls share one turn
                built.append({"role": "user", "parts": []})
            call = without(calls.get(message["tool_call_id"], {}), "args")
            response = {"output": text_of(message["content"])}
            built[-1]["parts"].append({"functionResponse": call | {"response": response}})
        elif message["role"] != "system":
            parts = own_blocks(message, "gemini") or _parts(message)
            made = [part["functionCall"] for part in parts if "functionCall" in part]
            calls = dict(zip((call.id for call in calls_in(message)), made, strict=False))
            role = "model" if message["role"] == "assistant" else "user"
            built.append({"role": role, "parts": parts})
        answers = "tool_call_id" in message
    return built


def tools(schemas: Schemas) -> list[Body]:
    functions = (schema["function"] for schema in schemas)
    declared = [
        without(f, "parameters") | {"parametersJsonSchema": f["parameters"]} for f in functions
    ]
    return [{"functionDeclarations": declared}]


def read(response: Body, asked: Asked) -> Reply:
    if blocked := (response.get("promptFeedback") or {}).get("blockReason"):
        return finished(response, asked, "refused", Reply("", refusal=str(blocked)))
    candidate = response["candidates"][0]
    reason = candidate.get("finishReason")
    parts = (candidate.get("content") or {}).get("parts") or []
    calls = (part["functionCall"] for part in parts if "functionCall" in part)
    said = Reply(
        "".join(part.get("text") or "" for part in parts if not part.get("thought")),
        thinking="".join(part.get("text") or "" for part in parts if part.get("thought")),
        refusal=": ".join(map(str, filter(None, [reason, candidate.get("finishMessage")]))),
        tool_calls=[ToolCall(call["name"], call.get("args"), call.get("id", "")) for call in calls],
        turn=Turn(wire="gemini", blocks=parts),
    )
    return finished(response, asked, reason, said)


def _parts(message: Message) -> list[Part]:
    content = message["content"]
    calls = [{"functionCall": {"name": c.name, "args": c.arguments}} for c in calls_in(message)]
    return [
        {"text": part}
        if isinstance(part, str)
        else {"inlineData": {"mimeType": "image/png", "data": Inline(part)}}
        for part in ([content] if isinstance(content, str) else content)
        if part or not calls
    ] + calls


@strictly
def assemble(events: Iterable[Body]) -> Body | None:
    response: Body = {}
    candidate: Body = {}
    pieces: list[Body] = []
    for event in events:
        response |= without(event, "candidates")
        for each in (c for c in event.get("candidates") or () if not c.get("index")):
            candidate |= each
            pieces += (each.get("content") or {}).get("parts") or ()
    parts: list[Body] = []
    for kind, run in itertools.groupby(filter(stated, pieces), _kind_of_text):
        alike = list(run)
        parts += [merged(alike, "text")] if kind else alike
    if candidate.get("finishReason"):
        return response | {
            "candidates": [candidate | {"content": {"role": "model", "parts": parts}}]
        }
    return response if response.get("promptFeedback", {}).get("blockReason") else None


def _kind_of_text(part: Body) -> str | None:
    """None for a part that must stay by itself, such as one with a signature."""
    if part.keys() <= {"text", "thought"}:
        return "thought" if part.get("thought") else "said"
    return None
