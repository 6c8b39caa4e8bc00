"""What a provider's adapter does, and how it reports a failed call."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any

from pytest_spatial.core.conversation.llm import Message, Reply
from pytest_spatial.core.system.secret import Secret, blank
from pytest_spatial.models.spending.usage import output_limit

Body = dict[str, Any]
PRIVATE = ("extra_headers", "extra_query")  # parameters that may hold a key, so no file has them


@dataclass
class Failure(Exception):
    """A request that gave no reply. `status` is None without a response, and 200 for a bad one."""

    status: int | None
    message: str
    retry_after: float | None = None
    unreachable: bool = False
    timed_out: bool = False


@dataclass(frozen=True)
class Asked:
    """What it takes of a request to read its response."""

    tools: bool = False  # whether any were offered
    limit: int | None = None  # of the reply's tokens

    @classmethod
    def of(cls, body: Body, changes: Mapping[str, Any] | None = None) -> "Asked":
        return cls(bool(body.get("tools")), output_limit(changes or {}) or output_limit(body))


@dataclass(eq=False)
class Adapter(ABC):
    """A call takes four steps: `build`, `adapt`, `send` and `read`. Only `send` imports an SDK."""

    provider: str
    model: str
    params: Mapping[str, Any] = field(default_factory=dict, repr=False)
    base_url: Secret[str] | None = None
    timeout: float = 600.0
    api: str | None = None  # None, here and below, leaves the choice to the adapter
    stream: bool | None = None
    key_env: str | None = None
    # In a search, the most tokens that the run's caps allow one reply. Elsewhere it is 0.
    afforded: float = field(default=0, init=False)

    @property
    def name(self) -> str:
        return f"{self.provider}/{self.model}"

    @property
    @abstractmethod
    def url(self) -> str:
        """The provider's public URL, which names the provider in a cassette."""

    @abstractmethod
    def endpoint(self) -> str | None:
        """A hash of what answers: the server's address, or local weights. None if not known."""

    @abstractmethod
    def build(self, messages: Sequence[Message], params: Body) -> Body:
        """What a cassette matches on. To change it is to orphan users' recordings."""

    def adapt(self, body: Body) -> Body:
        """A built body as this model takes it, by what is known of the model so far."""
        return body

    def streamed(self, body: Body) -> Body:
        """An adapted body, which asks for a stream if it should."""
        return body

    @abstractmethod
    def send(self, body: Body) -> str:
        """The response body, whole also where it came as a stream. Raises Failure."""

    @abstractmethod
    def read(self, response: Body, asked: Asked) -> Reply:
        """Raises Failure unless the provider calls the reply finished, cut off or refused."""

    def learn(self, sent: Body, failure: Failure) -> None:
        """Lets a failure change what `adapt` and `streamed` do, since lists of models go stale."""
        return

    def continuation(self, body: Body, changes: Body, response: Body, spent: int) -> Body | None:
        """The built body that carries on a paused reply, which has `spent` tokens so far."""
        return None

    def notes(self, body: Body, changes: Body, response: Body) -> Iterable[str]:
        """What the report should say of an exchange, each to follow the model's name."""
        return ()

    def turn(self) -> AbstractContextManager[Any]:
        """Held around a live call, before its clock starts."""
        return nullcontext()

    def sharing(self, body: Body, stopped: threading.Event) -> AbstractContextManager[Body]:
        """Held around a live call. Gives what to add to a built body to use a prompt cache."""
        return nullcontext({})

    def bills(self) -> bool:
        """Whether calls go to the provider's own endpoint, and so cost its list price."""
        return False

    def key_advice(self) -> str:
        return "check its key"

    def scrub(self, text: str) -> str:
        return blank(text)


def public(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if key not in PRIVATE}


def private(settings: Mapping[str, Any]) -> dict[str, Secret[Any]]:
    found = {key: settings[key] for key in PRIVATE if settings.get(key) is not None}
    return {key: v if isinstance(v, Secret) else Secret(v) for key, v in found.items()}


def without(body: Mapping[str, Any], *names: str) -> Body:
    return {name: value for name, value in body.items() if name not in names}
