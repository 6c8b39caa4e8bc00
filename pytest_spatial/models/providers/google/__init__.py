"""The Gemini API."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from typing import Any

from pytest_spatial.core.conversation.llm import Message, Reply, text_of
from pytest_spatial.core.conversation.tools import Schemas
from pytest_spatial.core.errors import Halt
from pytest_spatial.models.adapter import Asked, Body, Failure, without
from pytest_spatial.models.providers.google import wire
from pytest_spatial.models.providers.hosted import Extras, HostedAdapter
from pytest_spatial.models.spending.usage import output_limit

_PUBLIC = "https://generativelanguage.googleapis.com"
_RENAMED = {"max_tokens": "maxOutputTokens", "stop": "stopSequences"}
_OUTSIDE_CONFIG = ("safetySettings", "cachedContent", "serviceTier")
_SAMPLING = {"temperature": "temperature", "top_p": "topP", "top_k": "topK"}
# As Google's own OpenAI-compatible endpoint maps an effort.
_BUDGETS = {"NONE": 0, "MINIMAL": 1024, "LOW": 1024, "MEDIUM": 8192, "HIGH": 24_576}
_VERSION = re.compile(r"gemini-(\d+)(?:\.(\d+))?(-flash-lite)?")
_LONGEST_STREAM = "7200"  # seconds. The SDK would tell the server to stop at the timeout


class GenerateContent(HostedAdapter):
    api_version = "v1beta"  # v1 has no previews and no -latest names
    key_variables: Sequence[str] = ("GOOGLE_API_KEY", "GEMINI_API_KEY")

    @property
    def url(self) -> str:
        return f"{_PUBLIC}/v1/models/{self.model}:generateContent"

    def address(self, given: str | None) -> str:
        return without_version(given or os.environ.get("GOOGLE_GEMINI_BASE_URL") or _PUBLIC)

    def build(self, messages: Sequence[Message], params: Body) -> Body:
        config = {_RENAMED.get(name) or _camel(name): value for name, value in params.items()}
        if "reasoningEffort" in config:
            level = str(config.pop("reasoningEffort")).upper()
            config["thinkingConfig"] = {"thinkingLevel": level, **config.get("thinkingConfig", {})}
        body: Body = {name: config.pop(name) for name in _OUTSIDE_CONFIG if name in config}
        if "extraBody" in config:
            body["extra_body"] = config.pop("extraBody")
        if isinstance(config.get("tools"), Schemas):
            body["tools"] = wire.tools(config.pop("tools"))
            body |= {"toolConfig": config.pop("toolConfig")} if "toolConfig" in config else {}
        body["contents"] = wire.turns(messages)
        if system := [{"text": text_of(m["content"])} for m in messages if m["role"] == "system"]:
            body["systemInstruction"] = {"parts": system}
        return {**body, "generationConfig": config}

    def adapt(self, body: Body) -> Body:
        body = _overlaid(without(body, "extra_body"), self.extra_body(body))
        refused = (sent for name, sent in _SAMPLING.items() if not self.takes(name))
        config = without(body["generationConfig"], *refused)
        if not output_limit(body) and (limit := self.raised()):
            config["maxOutputTokens"] = limit
        thinking = config.get("thinkingConfig", {})
        level = thinking.get("thinkingLevel")
        if level and (level == "NONE" or self._takes_a_budget()):
            if level not in _BUDGETS:
                raise Halt(
                    f"{self.name} cannot take reasoning_effort={level.lower()}; choose from "
                    + ", ".join(_BUDGETS).lower()
                )
            budget = {"thinkingBudget": _BUDGETS[level]}
            config["thinkingConfig"] = budget | without(thinking, "thinkingLevel")
        version = os.environ.get("GOOGLE_GENAI_API_VERSION") or self.api_version
        version = self.api_version if version == "beta" else version
        return body | {"generationConfig": config, "api_version": version}

    def longest_reply(self) -> int:
        found = _VERSION.search(self.model)
        return 2**20 if found and int(found[1]) >= 4 else 0

    def _takes_a_budget(self) -> bool:
        found = _VERSION.search(self.model)
        return "budget" in self._learnt or bool(found and int(found[1]) < 3)

    def learn(self, sent: Body, failure: Failure) -> None:
        super().learn(sent, failure)
        if failure.status == 400 and re.search(r"(?i)thinking.?level is not supp", failure.message):
            self._learnt.add("budget")

    def cannot_stream(self, failure: Failure) -> bool:
        return failure.status in (404, 405, 501) or super().cannot_stream(failure)

    def connect(self, address: str, key: str, variable: str, tls: Any) -> Any:
        from google import genai

        options = self.http_options(address, tls)
        return genai.Client(api_key=key, vertexai=False, http_options=options)

    def http_options(self, address: str | None, tls: Any) -> Any:
        import httpx2
        from google import genai

        return genai.types.HttpOptions(
            base_url=address,
            api_version=self.api_version,
            timeout=int(self.timeout * 1000),
            client_args={"verify": tls},
            async_client_args={"verify": tls, "ssl": tls},
            httpx_client=httpx2.Client(verify=tls),
        )

    def post(self, client: Any, body: Body, extras: Extras) -> str:
        if "extra_query" in extras:
            raise Halt(f"{self.name} takes no extra_query, since Google's SDK has none")
        headers = {"X-Server-Timeout": _LONGEST_STREAM} if body.get("stream") else {}
        config = {
            "http_options": {
                "api_version": body["api_version"],
                "headers": headers | extras.get("extra_headers", {}),
                "extra_body": without(body, "stream", "api_version"),
            },
            # Either would make further billed requests that no cassette sees.
            "automatic_continuation": False,
            "automatic_function_calling": {"disable": True},
        }
        # The turns go in `extra_body`, which replaces these: the SDK would write signatures anew.
        request = {"model": self.model, "contents": "-"}
        if body.get("stream"):
            chunks = client.models.generate_content_stream(**request, config=config)
            return json.dumps(wire.assemble(map(_as_json, chunks)))
        config["should_return_http_response"] = True
        response = client.models.generate_content(**request, config=config)
        return str(response.sdk_http_response.body)

    def read(self, response: Body, asked: Asked) -> Reply:
        return wire.read(response, asked)

    def continuation(self, body: Body, changes: Body, response: Body, spent: int) -> Body | None:
        candidate = (response.get("candidates") or [{}])[0]
        token = candidate.get("continuationToken")
        paused = candidate.get("finishReason") == "CONTINUATION"
        # An older recording notes no API version and was never carried on, so it stays cut off.
        if not (paused and token and "api_version" in changes):
            return None
        if token == body.get("continuationToken") or spent >= (output_limit(body) or spent + 1):
            return None
        return body | {"continuationToken": token}

    def notes(self, body: Body, changes: Body, response: Body) -> Iterator[str]:
        yield from super().notes(body, changes, response)
        found = _VERSION.search(f"{self.model} {response.get('modelVersion')}")
        sampled = "temperature" in body["generationConfig"] and "temperature" not in changes
        if sampled and found and (int(found[1]), int(found[2] or 0)) >= (3, 5 if found[3] else 6):
            yield "ignores the temperature, so the temperature had no effect."
        level = body["generationConfig"].get("thinkingConfig", {}).get("thinkingLevel", "").lower()
        if level and (budget := changes.get("thinkingConfig", {}).get("thinkingBudget")):
            yield f"takes reasoning_effort={level} as a thinking budget of {budget:,} tokens."


def without_version(address: str) -> str:
    return re.sub(r"(/v1(beta1?)?)?/*$", "", address, count=1)


def _overlaid(under: Body, over: Body) -> Body:
    """Google's SDK merges `extra_body` at every depth."""
    deep = (k for k, v in over.items() if isinstance(v, dict) and isinstance(under.get(k), dict))
    return under | over | {name: _overlaid(under[name], over[name]) for name in deep}


def _as_json(chunk: Any) -> Body:
    unsent = {"sdk_http_response", "automatic_function_calling_history", "parsed"}
    event = dict(chunk.model_dump(mode="json", by_alias=True, exclude_none=True, exclude=unsent))
    for candidate in event.get("candidates", ()):
        for part in candidate.get("content", {}).get("parts", ()):
            if signature := part.get("thoughtSignature"):  # as sent; the SDK has another alphabet
                part["thoughtSignature"] = signature.replace("-", "+").replace("_", "/")
    return event


def _camel(name: str) -> str:
    return re.sub(r"_(.)", lambda found: found[1].upper(), name)
