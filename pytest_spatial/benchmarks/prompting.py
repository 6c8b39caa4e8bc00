"""The shape of a few-shot prompt."""

from collections.abc import Iterable

from pytest_spatial.core.llm import Message


def few_shot(task: str, examples: Iterable[tuple[str, str]], question: str) -> list[Message]:
    """Each example is an earlier turn. In one long message, weak models mix up the problems."""
    texts = [*(text for example in examples for text in example), question]
    texts[0] = f"{task}\n\n{texts[0]}"
    return [
        Message(role="assistant" if at % 2 else "user", content=text)
        for at, text in enumerate(texts)
    ]
