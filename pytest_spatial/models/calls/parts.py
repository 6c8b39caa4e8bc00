"""Pictures in a request body: a digest in the cassette, and base64 only when it is sent."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from pytest_spatial.core.conversation.images import Image
from pytest_spatial.core.conversation.llm import Content, Message
from pytest_spatial.core.errors import Halt

Part = dict[str, Any]

# No API has a code for this, so it is known by the words of each provider and server.
_TEXT_ONLY = re.compile(
    r"image_url is only supported|unknown variant .image_url|not a multimodal model"
    r"|at most 0 image|content must be a string|required for image input"
    r"|(not|n't|no endpoints found that) support (image|vision|multimodal)(?!/| (format|type))"
    r"|image input\w*( modality)? (is|are) not (supported|enabled)",
    re.I,
)


@dataclass(frozen=True)
class Inline:
    """Stands in a built body where a picture's base64 will go."""

    image: Image
    prefix: str = ""


def reference(value: object) -> Any:
    """For `json.dumps`: what a cassette matches on."""
    if isinstance(value, Inline):
        return f"image:{value.image.digest}"
    if isinstance(value, Image):
        return {"image": value.digest}
    raise TypeError(f"a request cannot hold a {type(value).__name__}")


def inlined(body: Any) -> Any:
    """A built body as a provider takes it."""
    if isinstance(body, Inline):
        return body.prefix + body.image.base64
    if isinstance(body, dict):
        return {name: inlined(value) for name, value in body.items()}
    return [inlined(value) for value in body] if isinstance(body, list) else body


def refuses_images(body: Any, message: str) -> bool:
    """Whether a server's error says that the model cannot look at the pictures in `body`."""
    return bool(_TEXT_ONLY.search(message)) and inlined(body) != body


def takes_no_images(model: str, detail: str = "") -> Halt:
    return Halt(
        f"{model} takes no images, and this run shows it some. Choose a vision model, or a "
        f"format of text. {detail}".strip()
    )


def template_messages(messages: Iterable[Message]) -> list[Part]:
    """As transformers' chat templates take them: each picture's part stands for the next one."""

    def parts(content: Content) -> list[Part]:
        return [
            {"type": "text", "text": part} if isinstance(part, str) else {"type": "image"}
            for part in ([content] if isinstance(content, str) else content)
        ]

    return [{**m, "content": parts(m["content"])} for m in messages]


def typed(content: Content, picture: Callable[[Image], Part]) -> str | list[Part]:
    """A message's content as OpenAI and Anthropic take it."""
    if isinstance(content, str):
        return content
    return [{"type": "text", "text": p} if isinstance(p, str) else picture(p) for p in content]


def own_blocks(message: Message, wire: str) -> list[Part]:
    """The turn as the provider gave it, if it came over this wire."""
    turn = message.get("turn")
    return turn["blocks"] if turn and turn["wire"] == wire else []


def ends_with_results(body: Part) -> bool:
    """Whether a built body hands the model what its tools gave."""
    last = (body.get("messages") or body.get("contents") or [{}])[-1]
    parts = last.get("parts") or last.get("content")
    return last.get("role") == "tool" or any(
        isinstance(part, dict) and ("tool_use_id" in part or "functionResponse" in part)
        for part in (parts if isinstance(parts, list) else ())
    )
