"""Anthropic's Messages API."""

import contextlib
import os
import re
import threading
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, ClassVar

from pytest_spatial.core.conversation.llm import Message, Reply, text_of
from pytest_spatial.core.conversation.tools import Schemas
from pytest_spatial.core.errors import Halt
from pytest_spatial.models.adapter import Asked, Body, Failure, without
from pytest_spatial.models.calls.faults import REJECTED, classify
from pytest_spatial.models.calls.parts import ends_with_results
from pytest_spatial.models.providers import prompt_cache
from pytest_spatial.models.providers.anthropic import wire
from pytest_spatial.models.providers.hosted import (
    CAP,
    SAMPLING,
    TOO_MANY,
    Extras,
    HostedAdapter,
    post_with,
)
from pytest_spatial.models.providers.prompt_cache import MARK

_PUBLIC = "https://api.anthropic.com"
# The API requires a limit. Cassettes match on the first; a model that thinks is sent the second.
MAX_TOKENS, THINKING_TOKENS = 20_000, 64_000
_BUDGETS = {"minimal": 1024, "low": 2048, "medium": 8192, "high": 16_384}
_VERSION = re.compile(r"claude-(?:[a-z]+-)?(\d\d?)(?:[-.](\d))?(?!\d)")
# The first models with adaptive thinking, with no sampling parameters, and that think unasked.
_ADAPTIVE, _UNSAMPLED, _THINKS = (4, 6), (4, 7), (5, 0)
_EPHEMERAL = {"cache_control": {"type": "ephemeral"}}
_REFUSES_MARK = re.compile(r"cach(e|ing)|content\b.{0,60}\bstring", re.I | re.S)


class Messages(HostedAdapter):
    sampling_version = "2023-06-01"  # the last version of the API that takes a temperature
    url = f"{_PUBLIC}/v1/messages"
    key_variables: ClassVar[Sequence[str]] = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")

    @cached_property
    def _version(self) -> tuple[int, int] | None:
        found = _VERSION.search(self.model)
        return (int(found[1]), int(found[2] or 0)) if found else None

    def _since(self, version: tuple[int, int]) -> bool:
        return bool(self._version and self._version >= version)

    def address(self, given: str | None) -> str:
        address = given or os.environ.get("ANTHROPIC_BASE_URL") or _PUBLIC
        return address.rstrip("/").removesuffix("/v1")

    def build(self, messages: Sequence[Message], params: Body) -> Body:
        turns = wire.turns(messages)
        body = {"model": self.model, "messages": turns, "max_tokens": MAX_TOKENS, **params}
        if system := "\n\n".join(text_of(m["content"]) for m in messages if m["role"] == "system"):
            body["system"] = system
        if "reasoning_effort" in body:
            effort = body.pop("reasoning_effort")
            body["output_config"] = {"effort": effort, **body.get("output_config", {})}
        if isinstance(tools := body.get("tools"), Schemas):
            body["tools"] = wire.tools(tools)
        if "stop" in body:
            body["stop_sequences"] = body.pop("stop")
        return body

    def takes(self, parameter: str) -> bool:
        return not self._since(_UNSAMPLED) and super().takes(parameter)

    @contextlib.contextmanager
    def sharing(self, body: Body, stopped: threading.Event) -> Iterator[Body]:
        # A user's own cache_control, null too, takes the place of the mark.
        own = "cache_control" in {**self.params, **body, **self.extra_body(body)}
        if own or MARK in self._learnt:
            yield {}
        elif ends_with_results(body):  # the next turn of an episode reads all of this one
            yield {MARK: len(body["messages"])}
        else:
            with self._prefixes.use(body, self._shortest_cached(), stopped) as turns:
                yield {} if turns is None else {MARK: turns}

    def _shortest_cached(self) -> int:
        """In tokens."""
        if self._version in ((4, 5), (4, 6)) and "sonnet" not in self.model:
            return 4096
        return 512 if self._since((5, 0)) else 1024

    def adapt(self, body: Body) -> Body:
        body = without(body, MARK) if MARK in self._learnt else body
        body = self._with_thinking(self.sampled(self.merged(body)))
        thinking, usual = body.get("thinking", {}), MAX_TOKENS
        kind = thinking.get("type")
        if kind != "disabled" and (kind or self._since(_THINKS)):
            body, usual = without(body, "temperature", "top_k"), THINKING_TOKENS
        if body["max_tokens"] == MAX_TOKENS and self.params.get("max_tokens") is None:
            body["max_tokens"] = max(self.raised() or usual, thinking.get("budget_tokens", 0) + 1)
        body["max_tokens"] = self.capped(body["max_tokens"])
        if body.keys() & SAMPLING:
            body["anthropic_version"] = self.sampling_version
        return body

    def longest_reply(self) -> int:
        return 128_000 if self._since(_ADAPTIVE) or not self._version else 64_000

    def _with_thinking(self, body: Body) -> Body:
        """Before Claude 5 an effort alone starts no thinking, and before 4.6 it is no parameter."""
        effort = body.get("output_config", {}).get("effort")
        if not effort or "thinking" in body:
            return body
        rest = without(body["output_config"], "effort")
        effortless = without(body, "output_config") | ({"output_config": rest} if rest else {})
        if effort == "none":
            return effortless | {"thinking": {"type": "disabled"}}
        if not self._version or self._since(_THINKS):
            return body
        if self._since(_ADAPTIVE):
            return body | {"thinking": {"type": "adaptive"}}
        if effort not in _BUDGETS:
            known = ", ".join(["none", *_BUDGETS])
            raise Halt(f"{self.name} cannot take reasoning_effort={effort}; choose from {known}")
        if _BUDGETS[effort] >= body["max_tokens"]:
            raise Halt(
                f"{self.name} thinks for up to {_BUDGETS[effort]:,} tokens at reasoning_effort="
                f"{effort}. Set max_tokens above that, or choose a lower effort"
            )
        return effortless | {"thinking": {"type": "enabled", "budget_tokens": _BUDGETS[effort]}}

    def learn(self, sent: Body, failure: Failure) -> None:
        super().learn(sent, failure)
        declined = MARK in sent and failure.status in (*REJECTED, 403)
        if declined and _REFUSES_MARK.search(failure.message):
            self._learnt.add(MARK)

    def learn_limit(self, sent: Body, failure: Failure) -> None:
        cap = re.search(r"max_tokens: \d+ > (\d+)", failure.message)
        ours = sent["max_tokens"] in (THINKING_TOKENS, self.raised())
        if cap or (
            ours and "max_tokens" not in self.params and classify(failure, sent) in TOO_MANY
        ):
            self._learnt.add(f"{CAP}{cap[1] if cap else MAX_TOKENS}")

    def connect(self, address: str, key: str, variable: str, tls: Any) -> Any:
        import anthropic

        is_token = variable == "ANTHROPIC_AUTH_TOKEN"
        return anthropic.Anthropic(
            api_key=None if is_token else key,
            auth_token=key if is_token else None,
            base_url=address,
            **self.client_options(anthropic, tls),
        )

    def post(self, client: Any, body: Body, extras: Extras) -> str:
        import anthropic

        if self.provider == "anthropic" and "anthropic_version" in body:  # the clouds read it there
            extras = with_version_header(extras, body["anthropic_version"])
            body = without(body, "anthropic_version")
        if MARK in body:
            body = _marked(without(body, MARK), body[MARK])
        return post_with(anthropic, client, "/v1/messages", body, extras, wire.assemble)

    def read(self, response: Body, asked: Asked) -> Reply:
        return wire.read(response, asked)

    def notes(self, body: Body, changes: Body, response: Body) -> Iterator[str]:
        yield from super().notes(body, changes, response)
        effort = body.get("output_config", {}).get("effort")
        if budget := changes.get("thinking", {}).get("budget_tokens") if effort else None:
            yield f"takes reasoning_effort={effort} as a thinking budget of {budget:,} tokens."
        unasked = not self._version or self._since(_THINKS)
        if effort and not unasked and "thinking" not in body | changes:
            yield (
                "has recordings from a version in which reasoning_effort did not turn its "
                "thinking on. Make them again with --spatial-record all."
            )


def with_version_header(extras: Extras, version: str) -> Extras:
    headers = {"anthropic-version": version} if version else {}
    return {**extras, "extra_headers": headers | extras.get("extra_headers", {})}


def _marked(body: Body, turns: int) -> Body:
    """With a mark at the end of that many turns, or for 0 at the end of the system prompt."""
    if not turns:
        return body | {"system": prompt_cache.with_mark(body["system"], _EPHEMERAL)}
    # A read looks back 20 blocks, so an episode's last mark stays, whatever came since.
    earlier = [turns - 3] if turns == len(body["messages"]) >= 3 else []
    return prompt_cache.marked(body, [*earlier, turns - 1], _EPHEMERAL)
