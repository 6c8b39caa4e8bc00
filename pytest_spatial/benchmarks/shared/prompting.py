"""The shape of a few-shot prompt, and of a turn that shows a picture."""

from collections.abc import Iterable

from pytest_spatial.benchmarks.shared.raster import LARGEST
from pytest_spatial.core.conversation.images import Image
from pytest_spatial.core.conversation.llm import Content, Message, as_content
from pytest_spatial.data.attachments import Attachment


def few_shot(
    task: str, examples: Iterable[tuple[Content, str]], question: Content
) -> list[Message]:
    """Each example is an earlier turn. In one long message, weak models mix up the problems."""
    turns = [*(turn for example in examples for turn in example), question]
    turns[0] = joined(task, turns[0])
    return [
        Message(role="assistant" if at % 2 else "user", content=turn)
        for at, turn in enumerate(turns)
    ]


def joined(*contents: Content) -> Content:
    return as_content([p for c in contents for p in ([c] if isinstance(c, str) else c)])


def own_picture(attached: Attachment, unknown_style: str) -> list[str | Image]:
    """A data row's picture is not drawn as ours are, so its legend goes with it."""
    legend = attached.legend or unknown_style
    return [attached.image, f"This picture has a style of its own. {legend}"]


def picture_limits(format: str) -> dict[str, int]:
    return {"size": LARGEST} if format.startswith("image") else {}
