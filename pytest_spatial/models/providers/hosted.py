"""What the adapters that call a server share: keys, clients, streaming and sampling."""

import contextlib
import json
import re
import threading
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any, ClassVar
from urllib.parse import urlsplit

from pytest_spatial.core.conversation.llm import Reply, ToolCall, meaning_of
from pytest_spatial.core.errors import BadInput, CallError, Halt
from pytest_spatial.core.system.secret import HIDDEN, Secret, blank, is_distinctive, spellings
from pytest_spatial.core.values import digest
from pytest_spatial.models.adapter import Adapter, Asked, Body, Failure, private, public, without
from pytest_spatial.models.calls import credentials
from pytest_spatial.models.calls.faults import (
    Fault,
    classify,
    connection_failure,
    error_message,
    http_failure,
    refuses,
)
from pytest_spatial.models.providers import prompt_cache
from pytest_spatial.models.providers.streams import NOT_A_STREAM
from pytest_spatial.models.spending.usage import output_limit, usage_of

TOKENS_A_SECOND = 128_000 / 3600  # a slow reply, as Anthropic's SDK reckons it
SAMPLING = ("temperature", "top_p", "top_k")
_SLOW, _NO_STREAM = "slow", "no stream"
CAP = "max_tokens="  # starts a lesson: the most tokens that the model gives
TOO_MANY = (Fault.LIMIT, Fault.NO_ROOM)
_RANGE = re.compile(r"\[1, (\d{1,9})\]")
_BOTCHED = ("malformed_function_call", "unexpected_tool_call", "too_many_tool_calls")

Extras = Mapping[str, dict[str, str]]  # extra_headers and extra_query


@dataclass(frozen=True)
class _Settled:
    address: Secret[str]
    variable: str = ""
    key: Secret[str] | None = None


@dataclass(eq=False)
class HostedAdapter(Adapter):
    """An adapter that needs a server, and usually a key."""

    # What failures have taught. It only grows, so learning cannot go round in a circle.
    _learnt: set[str] = field(default_factory=set, init=False, repr=False)
    _clients: dict[int, Any] = field(default_factory=dict, init=False, repr=False)
    _lock: threading.Lock = field(default_factory=threading.Lock, init=False, repr=False)
    _prefixes: prompt_cache.SharedPrefixes = field(
        default_factory=prompt_cache.SharedPrefixes, init=False, repr=False
    )

    apis: ClassVar[Sequence[str]] = ("chat",)

    def __post_init__(self) -> None:
        if self.api and self.api not in self.apis:
            raise BadInput(f"{self.name} has no api={self.api}; that is for openai/ models")
        if self.base_url:
            credentials.conceal_address(self.base_url.reveal(), self.model)
        try:
            self.extras()
            self.extra_body(self.params)
        except Halt as error:
            raise BadInput(str(error)) from None

    @property
    @abstractmethod
    def key_variables(self) -> Sequence[str]: ...

    @abstractmethod
    def address(self, given: str | None) -> str | None:
        """Where calls go: as given, else the SDK's variable, else the provider's own server."""

    @abstractmethod
    def connect(self, address: str, key: str, variable: str, tls: Any) -> Any:
        """`variable` is the one that held the key."""

    @abstractmethod
    def post(self, client: Any, body: Body, extras: Extras) -> str: ...

    @cached_property
    def _settled(self) -> _Settled:
        """Read once: calls in flight outlive the fixtures that may set these variables."""
        try:
            address = self.address(self.base_url.reveal() if self.base_url else None) or ""
            credentials.conceal_address(address, self.model)
            urlsplit(address).port  # noqa: B018
        except ValueError:
            raise Halt(f"the variable with the address of {self.name} holds no URL") from None
        found = credentials.find_key([self.key_env] if self.key_env else self.key_variables)
        return _Settled(Secret(address), *found or ())

    def endpoint(self) -> str | None:
        address = self._settled.address.reveal()
        return digest(address.rstrip("/")) if address else None

    def bills(self) -> bool:
        try:
            host = urlsplit(self._settled.address.reveal()).hostname or ""
        except Halt:  # which the first call reports
            return False
        return host == urlsplit(self.url).hostname or host.endswith(".azure.com")

    def key_advice(self) -> str:
        if variable := self._settled.variable:
            return f"check the key in {variable}"
        if self.key_variables:
            return f"set {self.key_variables[0]}"
        return "put its key in a variable, and name that in the model's key_env="

    def client(self) -> Any:
        """One for each thread: a shared pool caps the calls in flight, and slows as it grows."""
        thread, settled = threading.get_ident(), self._settled
        if thread not in self._clients:
            if not settled.key and (self.key_env or (self.key_variables and not self.base_url)):
                raise Halt(f"{self.name} needs a key: set {self.key_env or self.key_variables[0]}")
            key = settled.key or Secret("unused")
            if not credentials.fits_a_header(key.reveal()):
                raise Halt(
                    f"the key in {settled.variable} holds a line break or a character that is not "
                    "ASCII. Copy it again"
                )
            with self._lock:
                address = settled.address.reveal()
                self._clients[thread] = self.connect(
                    address, key.reveal(), settled.variable, _tls()
                )
        return self._clients[thread]

    def client_options(self, sdk: Any, tls: Any, kind: Any = None) -> dict[str, Any]:
        """For the SDKs of OpenAI and Anthropic."""
        timeout = sdk.Timeout(self.timeout, connect=min(10, self.timeout))
        client = (kind or sdk.DefaultHttpxClient)(verify=tls)
        return {"max_retries": 0, "timeout": timeout, "http_client": client}

    def extra_body(self, body: Mapping[str, Any]) -> Body:
        extra = body.get("extra_body") or {}
        if not isinstance(extra, dict):
            raise Halt(f"""{self.name}: extra_body must be a JSON object, such as '{{"a": 1}}'""")
        return extra

    def merged(self, body: Body) -> Body:
        return without(body, "extra_body") | self.extra_body(body)

    def takes(self, parameter: str) -> bool:
        """Of the sampling parameters."""
        return parameter not in self._learnt

    def sampled(self, body: Body) -> Body:
        return without(body, *(name for name in SAMPLING if not self.takes(name)))

    def longest_reply(self) -> int:
        """The model's own maximum of tokens, where a request without a limit would get fewer."""
        return 0

    def raised(self) -> int:
        """The limit that a search sends, lest a default one set the horizon. 0 is none."""
        return self.capped(int(min(self.longest_reply(), self.afforded)))

    def capped(self, limit: int) -> int:
        """Within what the server has said that the model gives."""
        caps = (lesson.removeprefix(CAP) for lesson in self.lessons() if lesson.startswith(CAP))
        return min([limit, *map(int, caps)])

    def learn_limit(self, sent: Body, failure: Failure) -> None:
        if output_limit(sent) == self.raised() and classify(failure, sent) in TOO_MANY:
            named = _RANGE.search(failure.message)
            self._learnt.add(f"{CAP}{named[1] if named else 0}")

    def is_slow(self, body: Body) -> bool:
        """Whether the whole reply may take longer than the timeout."""
        return _SLOW in self._learnt or (output_limit(body) or 0) > TOKENS_A_SECOND * self.timeout

    def can_stream(self) -> bool:
        return _NO_STREAM not in self._learnt

    def streamed(self, body: Body) -> Body:
        unasked = self.is_slow(body) and self.can_stream()
        return (
            body | {"stream": True} if (unasked if self.stream is None else self.stream) else body
        )

    def learn(self, sent: Body, failure: Failure) -> None:
        if failure.timed_out or failure.status in (504, 524):  # the server's own timeout
            self._learnt.add(_SLOW)
        if sent.get("stream") and self.cannot_stream(failure):
            self._learnt.add(_NO_STREAM)
        self.learn_limit(sent, failure)
        # One at a time: a model may take either of two, though not both.
        if refused := next((name for name in SAMPLING if refuses(failure, sent, name)), None):
            self._learnt.add(refused)

    def cannot_stream(self, failure: Failure) -> bool:
        rejected = failure.status in (400, 403, 422, 501)
        named = re.search(r"\bstream(ing|ed)?\b", failure.message, re.I)
        return bool(rejected and named) or failure.message.startswith(NOT_A_STREAM)

    def lessons(self) -> list[str]:
        return sorted(self._learnt)

    def restore(self, lessons: Iterable[str]) -> None:
        self._learnt = set(lessons)

    def send(self, body: Body) -> str:
        with self.guarded():
            return self.post(self.client(), public(body), self._extras(body))

    @contextlib.contextmanager
    def guarded(self) -> Iterator[None]:
        """No error of an SDK gets out, since its frames and its text may hold the key."""
        try:
            yield
        except CallError as error:
            raise type(error)(str(error)) from None
        except Exception as error:
            if failure := _as_failure(error):
                raise replace(failure, message=self.scrub_error(failure.message)) from None
            said = self.scrub_error(f"{type(error).__name__}: {error}")
            raise CallError(f"the request to {self.name} failed ({said})") from None

    def extras(self) -> Extras:
        return self._extras(self.params)

    def notes(self, body: Body, changes: Body, response: Body) -> Iterator[str]:
        for name in SAMPLING:
            if name in changes and changes[name] is None:
                yield f"takes no {name}, so it ran at its own default."
        if (limit := output_limit(changes)) and limit != output_limit(body):
            yield f"ran with a limit of {limit:,} tokens, thinking included."
        if "extra_body" in body and "extra_body" not in changes:
            yield (
                "has recordings from a version that did not merge extra_body into the request. "
                "Make them again with --spatial-record all."
            )
        if changes.get("stream") and not self.stream:
            yield "was streamed, so that a long reply would not time out."
        settings = body.get("generationConfig", body)
        choices = settings.get("n") or settings.get("candidateCount")
        if isinstance(choices, int) and choices > 1:
            yield (
                f"was asked for {choices} choices a call. All are paid for, and only the first is "
                f"scored. To score each, use --spatial-samples {choices} instead."
            )

    def scrub(self, text: str) -> str:
        """Servers echo keys and their own address, and neither may reach a file."""
        return blank(text, self._hosts.reveal())

    def scrub_error(self, message: str) -> str:
        """An error is not scored, so here even a secret that is a plain word can go."""
        settled = self._settled
        words = credentials.address_parts(settled.address.reveal(), self.model)
        words += [settled.key.reveal()] if settled.key else []
        words += [value for part in self.extras().values() for value in part.values()]
        message = self.scrub(message)
        for word in spellings(word for word in words if len(word) >= 5):
            message = re.sub(rf"(?<![^\W_]){re.escape(word)}(?![^\W_])", HIDDEN, message)
        return message

    @cached_property
    def _hosts(self) -> Secret[list[str]]:
        address = urlsplit(self._settled.address.reveal())
        host = address.hostname or ""
        found = [address.netloc.rpartition("@")[2] if address.port else ""]
        found += [host if "." in host and host not in self.url else ""]
        return Secret(list(filter(is_distinctive, found)))

    def _extras(self, settings: Mapping[str, Any]) -> Extras:
        extras = {}
        for name, secret in private(settings).items():
            if not isinstance(fields := secret.reveal(), dict):
                raise Halt(f"""{self.name}: {name} must be a JSON object, as in '{{"a": "b"}}'""")
            credentials.conceal_fields(fields)
            extras[name] = {k: credentials.clean(str(v)) for k, v in fields.items()}
        for name, value in extras.get("extra_headers", {}).items():
            if not (re.fullmatch(r"[\w.-]+", name, re.A) and credentials.fits_a_header(value)):
                raise Halt(f"{self.name}: extra_headers takes plain names, and ASCII on one line")
        return extras


def finished(response: Body, asked: Asked, reason: object, said: Reply) -> Reply:
    """`said` with its ending and its counts. Raises Failure where it is not to be scored."""
    meaning, calls = meaning_of(reason), said.tool_calls
    if asked.tools and str(reason).lower() in _BOTCHED:  # the model's mistake, and no outage
        meaning, calls = "stop", calls or [ToolCall("", broken=str(reason))]
    if meaning is None or meaning == "error":
        how = f"the finish reason {reason}" if reason else "no finish reason"
        raise Failure(200, f"the reply ended with {how}{'' if said.text else ', and has no text'}")
    usage = usage_of(response)
    return replace(
        said,
        finish_reason=meaning,
        prompt_tokens=usage.prompt,
        completion_tokens=usage.completion,
        refusal=said.refusal if meaning == "refused" else "",
        tool_calls=calls,
    )


def post_with(
    sdk: Any,
    client: Any,
    path: str,
    body: Body,
    extras: Extras,
    assemble: Callable[[Iterable[Body]], Body],
) -> str:
    """For the SDKs of OpenAI and Anthropic, which are built alike."""
    options = {"headers": extras.get("extra_headers", {}), "params": extras.get("extra_query", {})}
    if not body.get("stream"):
        return str(client.post(path, cast_to=str, body=body, options=options))
    with client.post(
        path, cast_to=object, body=body, options=options, stream=True, stream_cls=sdk.Stream[object]
    ) as stream:
        if "json" in stream.response.headers.get("content-type", ""):  # it ignored the wish
            stream.response.read()
            return str(stream.response.text)
        return json.dumps(assemble(prompt_cache.watched(stream)))


def _as_failure(error: Any) -> Failure | None:
    """By the names of its classes, so that no SDK is imported for another's error."""
    import httpx2

    kinds = {kind.__name__ for kind in type(error).__mro__}
    if isinstance(error, Failure):
        return error
    if isinstance(error, httpx2.HTTPError) or "APIConnectionError" in kinds:
        return connection_failure(error)
    if "APIError" not in kinds:
        return None
    response = getattr(error, "response", None)
    if type(error).__module__.startswith("google."):
        headers = getattr(response, "headers", {})
        return http_failure(error.code or 200, json.dumps(error.details), headers)
    if response is None or response.is_success:  # an event in a stream
        return Failure(200, error_message(json.dumps(error.body or error.message)))
    return http_failure(response.status_code, response.text, response.headers)


@cache
def _tls() -> Any:
    """Shared, since loading the certificates is most of a client's cost."""
    import httpx2

    return httpx2.create_ssl_context()
