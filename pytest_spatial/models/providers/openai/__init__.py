"""OpenAI's APIs, for OpenAI, Azure, DeepSeek, ollama and any compatible server."""

import contextlib
import json
import os
import re
import threading
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import urlsplit

from pytest_spatial.core.conversation.llm import Message, Reply, images_in
from pytest_spatial.core.conversation.tools import Schemas
from pytest_spatial.core.errors import Halt
from pytest_spatial.models.adapter import Asked, Body, Failure, without
from pytest_spatial.models.calls.faults import REJECTED, refuses
from pytest_spatial.models.calls.parts import takes_no_images
from pytest_spatial.models.providers import prompt_cache
from pytest_spatial.models.providers.hosted import Extras, HostedAdapter, post_with
from pytest_spatial.models.providers.local import as_text
from pytest_spatial.models.providers.openai import chat, responses
from pytest_spatial.models.providers.prompt_cache import MARK
from pytest_spatial.models.spending.usage import output_limit

COMPLETION_TOKENS = 1024  # the completions API would stop after 16
_PUBLIC = {
    "openai": "https://api.openai.com/v1",
    "azure": "https://openai.azure.com/openai",
    "deepseek": "https://api.deepseek.com",
    "ollama": "https://ollama.com/v1",
}
_KEYS = {
    "openai": ["OPENAI_API_KEY"],
    "azure": ["AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN"],
    "deepseek": ["DEEPSEEK_API_KEY"],
    "ollama": [],
}
_PATHS = {"chat": "/chat/completions", "responses": "/responses", "completions": "/completions"}
_LIMITS = ("max_tokens", "max_completion_tokens")
_AZURE_VERSION = "2025-04-01-preview"  # the dated version that takes reasoning_effort
_OPENAI_OWN = re.compile(r"(ft:)?(gpt-\d|chatgpt|o\d)")
_FIXED_TEMPERATURE = re.compile(r"(o\d.*|gpt-5(-mini|-nano|-pro)?(-\d{4}-.*)?)$")
_RESPONSES_ONLY = re.compile(
    r"(gpt|o\d)\b.*-(pro|codex|deep-research|cyber|daybreak|rosalind|law|healthcare)\b|computer-use"
)
_WANTS_RESPONSES = re.compile(r"v1/responses|responses (API|endpoint)|chatCompletion operat", re.I)
# llama.cpp, ollama and Groq answer with an error where the model wrote a call that does not parse.
_BOTCHED_CALL = re.compile(r"(failed to parse|error parsing) tool.call|tool_use_failed", re.I)
_REASONS = re.compile(r"(ft:)?(gpt-([5-9]|\d\d)(?!.*-chat)|o\d)")
_VERSION = re.compile(r"gpt-(\d)(?:\.(\d+))?(?!\d)")
_NO_INCLUDE = re.compile(r"encrypted content is not supported|\binclude\b", re.I)
_BREAKPOINT = {"prompt_cache_breakpoint": {"mode": "explicit"}}
_SHORTEST_CACHED = 1024  # tokens


class OpenAI(HostedAdapter):
    apis = tuple(_PATHS)

    @property
    def url(self) -> str:
        return _PUBLIC[self.provider] + _PATHS[self.api or "chat"]

    @property
    def key_variables(self) -> Sequence[str]:
        return _KEYS[self.provider]

    def address(self, given: str | None) -> str | None:
        if self.provider == "ollama":
            return _ollama_address(given or os.environ.get("OLLAMA_HOST", ""))
        if self.provider == "azure":
            return given or os.environ.get("AZURE_OPENAI_ENDPOINT")
        variable = os.environ.get(f"{self.provider.upper()}_BASE_URL")
        return given or variable or _PUBLIC[self.provider]

    def build(self, messages: Sequence[Message], params: Body) -> Body:
        if self.api == "completions":
            if images_in(messages):
                raise takes_no_images(f"{self.name} with api=completions")
            if isinstance(params.get("tools"), Schemas):
                raise Halt(f"{self.name} takes no tools with api=completions")
            prompt = as_text(messages)
            return {"model": self.model, "prompt": prompt, "max_tokens": COMPLETION_TOKENS} | params
        body = {"model": self.model, "messages": chat.turns(messages), **params}
        # OpenAI's reasoning models refuse max_tokens, and ollama silently ignores the newer name.
        own = self.provider == "openai" and _OPENAI_OWN.match(self.model)
        if "max_tokens" in body and (own or self.provider == "azure"):
            body["max_completion_tokens"] = body.pop("max_tokens")
        return body

    def takes(self, parameter: str) -> bool:
        fixed = parameter == "temperature" and _FIXED_TEMPERATURE.match(self.model)
        return not fixed and super().takes(parameter)

    def _marks(self, body: Body) -> bool:
        """From GPT-5.6 the server would write each whole prompt to its cache, at a higher price.

        That pays in an episode with tools. Elsewhere only what calls share is worth writing.
        """
        own = {"prompt_cache_options", "prompt_cache_retention"} & {*self.params, *body}
        usual = "messages" in body and not (own or body.get("tools") or MARK in self._learnt)
        return usual and self._since((5, 6))

    @contextlib.contextmanager
    def sharing(self, body: Body, stopped: threading.Event) -> Iterator[Body]:
        if not self._marks(self.merged(body)):
            yield {}
            return
        with self._prefixes.use(body, _SHORTEST_CACHED, stopped) as turns:
            yield {MARK: turns} if turns else {}

    def adapt(self, body: Body) -> Body:
        shared, body = body.get(MARK, 0), self.sampled(self.merged(without(body, MARK)))
        if self._marks(body):
            # A reply takes no mark. The one before the last is where a conversation last wrote.
            told = [at for at in range(shared) if body["messages"][at]["role"] != "assistant"]
            body = prompt_cache.marked(body, told[-2:], _BREAKPOINT)
            body["prompt_cache_options"] = {"mode": "explicit"}
        if self.provider == "deepseek" and body.get("reasoning_effort") == "none":
            body = {"thinking": {"type": "disabled"}} | without(body, "reasoning_effort")
        if not output_limit(body) and (limit := self.raised()):
            body["max_tokens"] = limit
        if self._uses_responses(body):
            if body.get("tools") and "include" not in self._learnt:  # nothing is stored
                body = {"include": ["reasoning.encrypted_content"]} | body
            return responses.from_chat(body if self.api else without(body, "seed"))
        if "messages" in body:
            body["messages"] = [without(message, "items") for message in body["messages"]]
        for old, new in (_LIMITS, _LIMITS[::-1]):
            if old in body and old in self._learnt:
                return without(body, old) | {new: body[old]}
        return body

    def _uses_responses(self, body: Body) -> bool:
        if self.api or "no responses" in self._learnt:
            return self.api == "responses"
        if "responses" in self._learnt or _RESPONSES_ONLY.match(self.model):
            return True
        # A deployment at Azure may have any name.
        effort = body.get("reasoning_effort", "")
        reasons = _REASONS.match(self.model) or (self.provider == "azure" and effort)
        if self.provider not in ("openai", "azure") or not reasons or effort == "none":
            return False
        # Chat takes no tools beside reasoning, and its stream is silent while the model thinks.
        acts = body.get("tools") and self._since((5, 4)) and (effort or self.bills())
        waits = self.stream is not False and self.is_slow(body) and body.get("n", 1) == 1
        return bool(acts or waits or effort == "max")

    def longest_reply(self) -> int:
        return 384 * 1024 if self.provider == "deepseek" else 0

    def _since(self, version: tuple[int, int]) -> bool:
        found = _VERSION.match(self.model) if self.provider in ("openai", "azure") else None
        return bool(found and (int(found[1]), int(found[2] or 0)) >= version)

    def is_slow(self, body: Body) -> bool:
        reasoning = body.get("reasoning")
        effort = reasoning.get("effort") if isinstance(reasoning, dict) else None
        thinks_long = body.get("reasoning_effort", effort) in ("xhigh", "max")
        return thinks_long or super().is_slow(body)

    def streamed(self, body: Body) -> Body:
        body = super().streamed(body)
        if body.get("stream") and "input" not in body and "stream_options" not in self._learnt:
            return {"stream_options": {"include_usage": True}} | body
        return body

    def learn(self, sent: Body, failure: Failure) -> None:
        super().learn(sent, failure)
        rejected = failure.status in REJECTED
        if "messages" in sent and (rejected or failure.status == 404):
            if _WANTS_RESPONSES.search(failure.message):
                self._learnt.add("responses")
        elif "input" in sent and failure.status in (404, 405, 501) and not self.bills():
            self._learnt.add("no responses")  # a gateway may serve every model as chat
        if rejected and "include" in sent and _NO_INCLUDE.search(failure.message):
            self._learnt.add("include")
        if rejected and "prompt_cache" in failure.message:
            self._learnt.add(MARK)
        if rejected and "stream_options" in failure.message:
            self._learnt.add("stream_options")
        if _LIMITS[1] in failure.message:
            self._learnt.update(name for name in _LIMITS if refuses(failure, sent, name))

    def connect(self, address: str, key: str, variable: str, tls: Any) -> Any:
        import openai

        if not address:
            raise Halt(f"{self.name} needs an endpoint: set AZURE_OPENAI_ENDPOINT")
        # Before version 3 the SDK's default is httpx, whose faults we would not know.
        common = self.client_options(openai, tls, openai.DefaultHttpx2Client)
        if self.provider != "azure" or address.rstrip("/").endswith("/openai/v1"):
            return openai.OpenAI(base_url=address, api_key=key, **common)
        common["azure_ad_token" if variable == "AZURE_OPENAI_AD_TOKEN" else "api_key"] = key
        version = os.environ.get("OPENAI_API_VERSION") or _AZURE_VERSION
        return openai.AzureOpenAI(azure_endpoint=address, api_version=version, **common)

    def post(self, client: Any, body: Body, extras: Extras) -> str:
        import openai

        assemble = responses.assemble if "input" in body else chat.assemble
        return post_with(openai, client, path_of(body), body, extras, assemble)

    def send(self, body: Body) -> str:
        try:
            return super().send(body)
        except Failure as failure:
            if not (body.get("tools") and _BOTCHED_CALL.search(failure.message)):
                raise
            choice = {"message": {}, "finish_reason": "malformed_function_call"}
            return json.dumps({"choices": [choice], "server_said": failure.message})

    def read(self, response: Body, asked: Asked) -> Reply:
        wire = responses if "choices" not in response and "output" in response else chat
        reply: Reply = wire.read(response, asked)
        return reply

    def notes(self, body: Body, changes: Body, response: Body) -> Iterator[str]:
        yield from super().notes(body, changes, response)
        if "input" in changes and not self.api:
            yield "was called through the Responses API, which it needs."
            if "seed" in changes:
                yield "ran without its seed, since the Responses API takes none."
        if "finish_reason" not in (response.get("choices") or [{"finish_reason": None}])[0]:
            yield "gives no finish reason, so a reply that was cut off is scored as a whole one."
        sampled = "temperature" in body and "temperature" not in changes
        if (
            self.provider == "deepseek"
            and sampled
            and self.read(response, Asked(tools=True)).thinking
        ):
            yield "ignores the temperature while it thinks, so the temperature had no effect."
        # OpenAI rejects an effort that it cannot give. Other servers may pass over it.
        effort, own = body.get("reasoning_effort", "none"), _OPENAI_OWN.match(self.model)
        if effort != "none" and not own and not self._reasoned(response):
            yield (
                f"showed no reasoning in some replies at reasoning_effort={effort}. Its server "
                "may ignore that parameter."
            )

    def _reasoned(self, response: Body) -> bool:
        counted = re.search(r'"reasoning_tokens": "?[1-9]', json.dumps(response.get("usage")))
        return bool(counted or self.read(response, Asked(tools=True)).thinking)


def path_of(body: Body) -> str:
    """The API that takes an adapted body."""
    return _PATHS[
        "responses" if "input" in body else "chat" if "messages" in body else "completions"
    ]


def _ollama_address(host: str) -> str:
    """OLLAMA_HOST may leave out the scheme, the host or the port, and names no API."""
    scheme, _, rest = host.strip(" \t\r\n'\"").rpartition("://")
    place, slash, path = rest.partition("/")
    if place.count(":") > 1 and not {"[", "@"} & set(place):  # an IPv6 address
        place = f"[{place}]"
    if place[:1] in ("", ":"):
        place = f"127.0.0.1{place}"
    if not scheme and not urlsplit(f"//{place}").port:
        place = f"{place.removesuffix(':')}:11434"
    return f"{scheme or 'http'}://{place}{slash}{path}".rstrip("/").removesuffix("/v1") + "/v1"
