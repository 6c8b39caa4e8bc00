"""A model as a strategy sees it: a prompt goes in and a reply comes out."""

import contextlib
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NotRequired, Protocol, TypedDict, TypeVar

from pytest_spatial.core.conversation.images import Image
from pytest_spatial.core.conversation.thinking import split_thinking
from pytest_spatial.core.errors import CallError, Pending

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
    "error": """error abort aborted insufficient_system_resource timeout
        failed cancelled canceled in_progress queued incomplete steered
        pause_turn schema_enforcement_failed
        finish_reason_unspecified other image_other no_image malformed_response
        malformed_function_call unexpected_tool_call too_many_tool_calls
        missing_thought_signature pup_limited_disabled""",
}
FINISH_REASONS = {word: meaning for meaning, words in _ENDINGS.items() for word in words.split()}

Content = str | Sequence[str | Image]


class Turn(TypedDict):
    """A reply as its provider gave it, with the signatures that it checks on the way back."""

    wire: str
    blocks: list[dict[str, Any]]


class Message(TypedDict):
    """A turn in OpenAI's chat form. `content` is a `str` unless the message holds a picture."""

    role: str
    content: Content
    tool_calls: NotRequired[list[dict[str, Any]]]
    tool_call_id: NotRequired[str]
    turn: NotRequired[Turn]


@dataclass(frozen=True)
class ToolCall:
    """`arguments` may be given as JSON text. What is no JSON object is moved to `broken`."""

    name: str
    arguments: dict[str, Any] = field(default_factory=dict)
    id: str = ""
    broken: str = field(default="", repr=False)

    def __post_init__(self) -> None:
        given: object = self.arguments
        if isinstance(given, str):
            with contextlib.suppress(ValueError, RecursionError):
                given = json.loads(given.strip() or "null", parse_constant=str)
        if not isinstance(given, dict | None):
            object.__setattr__(self, "broken", str(self.arguments))
        object.__setattr__(self, "arguments", given if isinstance(given, dict) else {})

    @property
    def in_chat_form(self) -> dict[str, Any]:
        function = {"name": self.name, "arguments": json.dumps(self.arguments, ensure_ascii=False)}
        return {"id": self.id, "type": "function", "function": function}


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
    tool_calls: Sequence[ToolCall] = ()
    turn: Turn | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        # Done here so that no strategy, bundled or not, can read thinking as the answer.
        text, thinking = split_thinking(self.text or "")
        # Gemini's SDK gives its reasons as `FinishReason.STOP`.
        word = self.finish_reason.strip().lower().removeprefix("finishreason.")
        meaning = meaning_of(word) or "stop"
        reason = word if meaning == "error" else meaning
        object.__setattr__(self, "text", text)
        object.__setattr__(self, "thinking", self.thinking + thinking)
        object.__setattr__(self, "finish_reason", reason)
        object.__setattr__(self, "tool_calls", tuple(self.tool_calls or ()))

    @property
    def message(self) -> Message:
        """The turn that this reply adds to a conversation."""
        message = Message(role="assistant", content=self.text)
        if calls := [call.in_chat_form for call in self.tool_calls if call.name]:
            message["tool_calls"] = calls
        if self.turn:
            message["turn"] = self.turn
        return message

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
    limit: int | None = None  # of the reply's tokens, where a call of a search had one


Ask = Callable[[Request], Call]


def meaning_of(reason: object) -> str | None:
    """`stop`, `length`, `refused` or `error`, or None for a finish reason that we do not know."""
    word = str(reason).lower()
    return FINISH_REASONS.get(word, "error" if word.endswith("_error") else None)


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
    return tuple(map(_as_message, prompt))


def _as_message(given: Message) -> Message:
    calls = given.get("tool_calls")
    content = given.get("content") or "" if calls else given["content"]
    message = Message(role=given["role"], content=as_content(content))
    if calls:
        message["tool_calls"] = [c.in_chat_form if isinstance(c, ToolCall) else c for c in calls]
    if "tool_call_id" in given:
        message["tool_call_id"] = given["tool_call_id"]
    if "turn" in given:
        message["turn"] = given["turn"]
    return message


def calls_in(message: Mapping[str, Any]) -> list[ToolCall]:
    """Of a message in OpenAI's chat form."""
    return [
        ToolCall(f.get("name") or "", f.get("arguments"), call.get("id") or "")
        for call in message.get("tool_calls") or ()
        if (f := call.get("function")) is not None
    ]


def with_ids(reply: Reply, turns: int) -> Reply:
    """Names the calls that their model left unnamed, by the place in the conversation."""
    if all(call.id for call in reply.tool_calls):
        return reply
    calls = enumerate(reply.tool_calls)  # Mistral's templates take nine letters or digits
    return replace(
        reply, tool_calls=[replace(c, id=c.id or f"c{turns:05}{n:03}") for n, c in calls]
    )


def without_turn(message: Message) -> dict[str, Any]:
    """For all but the provider that the turn came from."""
    return {name: value for name, value in message.items() if name != "turn"}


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
    if not all(isinstance(call, ToolCall) for call in value.tool_calls):
        raise TypeError("a Reply's tool_calls must each be a ToolCall")
    if meaning_of(value.finish_reason) == "error":
        raise CallError(f"the reply ended with the finish reason {value.finish_reason}")
    return value
