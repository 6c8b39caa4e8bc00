"""OpenAI's APIs, for OpenAI, Azure, DeepSeek, ollama and any compatible server."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import urlsplit

from pytest_spatial.core.errors import Halt
from pytest_spatial.core.llm import FINISH_REASONS, Message, Reply, images_in
from pytest_spatial.models.adapter import Asked, Body, Failure, without
from pytest_spatial.models.calls.faults import REJECTED, error_message, refuses
from pytest_spatial.models.calls.parts import takes_no_images
from pytest_spatial.models.providers.hosted import Extras, HostedAdapter, finished, post_with
from pytest_spatial.models.providers.local import as_text
from pytest_spatial.models.providers.openai import chat, responses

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
            prompt = as_text(messages)
            return {"model": self.model, "prompt": prompt, "max_tokens": COMPLETION_TOKENS} | params
        body = {"model": self.model, "messages": chat.chat_messages(messages), **params}
        # OpenAI's reasoning models refuse max_tokens, and ollama silently ignores the newer name.
        own = self.provider == "openai" and _OPENAI_OWN.match(self.model)
        if "max_tokens" in body and (own or self.provider == "azure"):
            body["max_completion_tokens"] = body.pop("max_tokens")
        return body

    def takes(self, parameter: str) -> bool:
        fixed = parameter == "temperature" and _FIXED_TEMPERATURE.match(self.model)
        return not fixed and super().takes(parameter)

    def adapt(self, body: Body) -> Body:
        body = self.sampled(self.merged(body))
        if self.provider == "deepseek" and body.get("reasoning_effort") == "none":
            body = {"thinking": {"type": "disabled"}} | without(body, "reasoning_effort")
        if self._uses_responses():
            return responses.from_chat(body)
        for old, new in (_LIMITS, _LIMITS[::-1]):
            if old in body and old in self._learnt:
                return without(body, old) | {new: body[old]}
        return body

    def _uses_responses(self) -> bool:
        if self.api:
            return self.api == "responses"
        wanted = "responses" in self._learnt or _RESPONSES_ONLY.match(self.model)
        return bool(wanted) and "no responses" not in self._learnt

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
        if rejected and "stream_options" in failure.message:
            self._learnt.add("stream_options")
        if _LIMITS[1] in failure.message:
            self._learnt.update(name for name in _LIMITS if refuses(failure, sent, name))

    def connect(self, address: str, key: str, variable: str, tls: Any) -> Any:
        import openai

        if not address:
            raise Halt(f"{self.name} needs an endpoint: set AZURE_OPENAI_ENDPOINT")
        common = self.client_options(openai, tls)
        if self.provider != "azure" or address.rstrip("/").endswith("/openai/v1"):
            return openai.OpenAI(base_url=address, api_key=key, **common)
        common["azure_ad_token" if variable == "AZURE_OPENAI_AD_TOKEN" else "api_key"] = key
        version = os.environ.get("OPENAI_API_VERSION") or _AZURE_VERSION
        return openai.AzureOpenAI(azure_endpoint=address, api_version=version, **common)

    def post(self, client: Any, body: Body, extras: Extras) -> str:
        import openai

        assemble = responses.assemble if "input" in body else chat.assemble
        return post_with(openai, client, path_of(body), body, extras, assemble)

    def read(self, response: Body, asked: Asked) -> Reply:
        if "choices" not in response and "output" in response:
            return responses.read(response)
        choice = response["choices"][0]
        if choice.get("error"):
            raise Failure(200, error_message(json.dumps(choice)))
        message = choice.get("message") or {"content": choice.get("text")}
        text = message.get("refusal") or chat.text_in(message.get("content"))
        # A minimal server has no such field. Null is how others say that a reply is not done.
        reason = choice.get("finish_reason", "stop" if text.strip() else None)
        if reason == "stop" and not {"message", "text"} & choice.keys():
            raise Failure(200, "the response has no message")
        # A gateway may report as `stop` what its provider called a fault or a refusal.
        native = choice.get("native_finish_reason")
        if reason == "stop" and str(native).lower() in FINISH_REASONS:
            reason = native
        thinking = str(message.get("reasoning_content") or message.get("reasoning") or "")
        return finished(response, "refused" if message.get("refusal") else reason, text, thinking)

    def notes(self, body: Body, changes: Body, response: Body) -> Iterator[str]:
        yield from super().notes(body, changes, response)
        if "input" in changes and not self.api:
            yield "was called through the Responses API, which it needs."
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
