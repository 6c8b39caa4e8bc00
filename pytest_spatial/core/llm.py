"""A model as a strategy sees it: a prompt goes in and a reply comes out."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypedDict, TypeVar

from pytest_spatial.core.errors import CallError, Pending
from pytest_spatial.core.images import Image
from pytest_spatial.core.thinking import split_thinking

SUBJECT = "subject"
T = TypeVar("T")
R = TypeVar("R")

# One table for all providers and for users' own replies: gateways pass on each other's words.
_ENDINGS = {
    "stop": """stop end_turn stop_sequence completed complete end eos eos_token
        tool_calls function_call tool_use""",
    "length": """length model_length max_tokens max_output_tokens model_context_window_exceeded
        max_messages reasoning_deadline_exceeded continuation repetition""",
    "refused": """refused refusal content_filter content_filtered guardrail_intervened sensitive
        safety recitation language blocklist prohibited_content spii escalation model_armor
        image_safety image_prohibited_content image_recitation""",
    "error": """error abort aborted insufficient_system_resource network_error server_error timeout
        failed cancelled canceled in_progress queued incomplete steered
        pause_turn schema_enforcement_failed
        finish_reason_unspecified other image_other no_image malformed_response
        malformed_function_call unexpected_tool_call too_many_tool_calls
        missing_thought_signature pup_limited_disabled""",
}
FINISH_REASONS = {word: meaning for meaning, words in _ENDINGS.items() for word in words.split()}

Content = str | Sequence[str | Image]


class Message(TypedDict):
    """`content` is a `str` unless the message holds a picture."""

    role: str
    content: Content


@dataclass(frozen=True)
class Reply:
    """`finish_reason` is `stop`, `length` or `refused`. Thinking is moved out of `text`.

    A word for an outage, such as `error`, is kept, and no strategy is given such a reply.
    """

    text: str
    finish_reason: str = "stop"
    prompt_tokens: int = 0
    completion_tokens: int = 0
    thinking: str = ""
    refusal: str = field(default="", compare=False)  # the provider's reason for refusing

    def __post_init__(self) -> None:
        # Done here so that no strategy, bundled or not, can read thinking as the answer.
        text, thinking = split_thinking(self.text)
        # Gemini's SDK gives its reasons as `FinishReason.STOP`.
        word = self.finish_reason.strip().lower().removeprefix("finishreason.")
        meaning = FINISH_REASONS.get(word, "stop")
        reason = word if meaning == "error" else meaning
        object.__setattr__(self, "text", text)
        object.__setattr__(self, "thinking", self.thinking + thinking)
        object.__setattr__(self, "finish_reason", reason)

    @property
    def cut_off(self) -> bool:
        return self.finish_reason == "length"

    @property
    def refused(self) -> bool:
        return self.finish_reason == "refused"

    @property
    def said(self) -> str:
        """The text that may hold an answer. A refusal has none, whatever it mentions."""
        return "" if self.refused else self.text


Prompt = str | Sequence[Message]


class LLM(Protocol):
    def __call__(
        self,
        prompt: Prompt,
        *,
        role: str = SUBJECT,
        temperature: float | None = None,
        **params: Any,
    ) -> Reply: ...


@dataclass(frozen=True)
class Request:
    """What a strategy asks for, on its way to a cassette or a provider."""

    messages: tuple[Message, ...]
    role: str = SUBJECT
    temperature: float | None = None  # gives way to the run's own
    params: Mapping[str, Any] = field(default_factory=dict)  # over the run's own


@dataclass(frozen=True)
class Call:
    """One entry of a transcript. `seconds` is the latency of the live call, in a replay too."""

    messages: tuple[Message, ...]
    reply: Reply
    role: str = SUBJECT
    seconds: float = 0.0
    replayed: bool = False


Ask = Callable[[Request], Call]


def together(ask: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """`ask(item)` for each item, where no call depends on another, so all may share a batch."""
    results, pending = [], None
    for item in items:
        try:
            results.append(ask(item))
        except Pending as error:
            pending, error.set_aside = error, True
    if pending:
        pending.set_aside = False
        raise pending
    return results


def as_messages(prompt: Prompt) -> tuple[Message, ...]:
    if isinstance(prompt, str):
        return (Message(role="user", content=prompt),)
    return tuple(Message(role=m["role"], content=as_content(m["content"])) for m in prompt)


def as_content(content: Content) -> Content:
    """Texts that follow each other become paragraphs of one, so a prompt has a single form."""
    if isinstance(content, str):
        return content
    parts: list[str | Image] = []
    for part in [content] if isinstance(content, Image) else content:
        if not isinstance(part, str | Image):
            raise TypeError(f"a message holds texts and Images, not a {type(part).__name__}")
        if isinstance(part, str) and parts and isinstance(parts[-1], str):
            parts[-1] += f"\n\n{part}" if part else ""
        elif part:
            parts.append(part)
    return parts if any(isinstance(part, Image) for part in parts) else text_of(parts)


def text_of(content: Content) -> str:
    """What a message says, without its pictures."""
    if isinstance(content, str):
        return content
    return "\n\n".join(part for part in content if isinstance(part, str))


def images_in(messages: Iterable[Message]) -> list[Image]:
    mixed = (m["content"] for m in messages if not isinstance(m["content"], str))
    return [part for content in mixed for part in content if isinstance(part, Image)]


def as_reply(value: object) -> Reply:
    """Users' own callables may return plain text, or report an outage."""
    if isinstance(value, str):
        return Reply(value)
    if not isinstance(value, Reply):
        raise TypeError(f"a model must return a str or a Reply, not {type(value).__name__}")
    if FINISH_REASONS[value.finish_reason] == "error":
        raise CallError(f"the reply ended with the finish reason {value.finish_reason}")
    return value
