"""Claude on Amazon Bedrock, and Claude and Gemini on Google's Vertex AI.

Each is given a token. Left without one, an SDK would search the machine and its network for
credentials, and send what it found to whichever server the run names.
"""

import importlib.util
import os
from collections.abc import Iterator
from typing import Any

from pytest_spatial.core.errors import Halt
from pytest_spatial.models.adapter import Adapter, Body, Failure
from pytest_spatial.models.providers.anthropic import Messages
from pytest_spatial.models.providers.google import GenerateContent, without_version

# These stand for all regions, so that a recording replays where no region is set.
_BEDROCK, _VERTEX = "https://bedrock-runtime.amazonaws.com", "https://aiplatform.googleapis.com"
_VERTEX_TOKENS = ["GOOGLE_OAUTH_ACCESS_TOKEN", "CLOUDSDK_AUTH_ACCESS_TOKEN"]
_CANNOT_STREAM = "cannot stream without botocore: run pip install 'anthropic[bedrock]'"


class Bedrock(Messages):
    sampling_version = "bedrock-2023-05-31"
    url = f"{_BEDROCK}/v1/messages"
    key_variables = ("AWS_BEARER_TOKEN_BEDROCK",)

    def address(self, given: str | None) -> str:
        return (given or _first("ANTHROPIC_BEDROCK_BASE_URL") or _BEDROCK).rstrip("/")

    def adapt(self, body: Body) -> Body:
        """The SDK's own version of the API is served only from Claude 4.7."""
        legacy = {} if self._since((4, 7)) else {"anthropic_version": self.sampling_version}
        return legacy | super().adapt(body)

    def send(self, body: Body) -> str:
        try:
            return super().send(body)
        except Failure as failure:
            if failure.timed_out and not _has_botocore():
                failure.message += f". It {_CANNOT_STREAM}"
            raise

    def notes(self, body: Body, changes: Body, response: Body) -> Iterator[str]:
        yield from super().notes(body, changes, response)
        plain = self.stream is None and not changes.get("stream")
        if plain and self.is_slow(body | changes) and not _has_botocore():
            yield f"may time out on a long reply. It {_CANNOT_STREAM}."

    def can_stream(self) -> bool:
        return _has_botocore() and super().can_stream()

    def streamed(self, body: Body) -> Body:
        if self.stream and not _has_botocore():
            raise Halt(f"{self.name} {_CANNOT_STREAM}")
        return super().streamed(body)

    def connect(self, address: str, key: str, variable: str, tls: Any) -> Any:
        import anthropic

        region, own = _first("AWS_REGION", "AWS_DEFAULT_REGION"), address == _BEDROCK
        if own and not region:
            raise Halt(f"{self.name} needs a region: set AWS_REGION")
        return anthropic.AnthropicBedrock(
            api_key=key,
            aws_region=region or "us-east-1",
            base_url=None if own else address,
            **self.client_options(anthropic, tls),
        )


class VertexClaude(Messages):
    sampling_version = "vertex-2023-10-16"
    url = f"{_VERTEX}/v1/messages"
    key_variables = _VERTEX_TOKENS

    def address(self, given: str | None) -> str:
        return without_version(given or _first("ANTHROPIC_VERTEX_BASE_URL") or _VERTEX)

    def connect(self, address: str, key: str, variable: str, tls: Any) -> Any:
        import anthropic

        return anthropic.AnthropicVertex(
            access_token=key,
            project_id=_first("ANTHROPIC_VERTEX_PROJECT_ID") or _project(self),
            region=_first("CLOUD_ML_REGION", "GOOGLE_CLOUD_LOCATION") or "global",
            base_url=None if address == _VERTEX else f"{address}/v1",
            **self.client_options(anthropic, tls),
        )


class VertexGemini(GenerateContent):
    api_version = "v1beta1"
    key_variables = _VERTEX_TOKENS

    @property
    def url(self) -> str:
        return f"{_VERTEX}/v1/models/{self.model}:generateContent"

    def address(self, given: str | None) -> str:
        return without_version(given or _first("GOOGLE_VERTEX_BASE_URL") or _VERTEX)

    def connect(self, address: str, key: str, variable: str, tls: Any) -> Any:
        from google import genai
        from google.oauth2.credentials import Credentials

        return genai.Client(
            vertexai=True,
            credentials=Credentials(key),  # type: ignore[no-untyped-call]
            project=_project(self),
            location=_first("GOOGLE_CLOUD_LOCATION") or "global",
            http_options=self.http_options(None if address == _VERTEX else address, tls),
        )


def vertex(provider: str, model: str, *settings: Any) -> Adapter:
    return (VertexClaude if "claude" in model else VertexGemini)(provider, model, *settings)


def _project(adapter: Adapter) -> str:
    if project := _first("GOOGLE_CLOUD_PROJECT"):
        return project
    raise Halt(f"{adapter.name} needs a project: set GOOGLE_CLOUD_PROJECT")


def _first(*variables: str) -> str | None:
    return next(filter(None, (os.environ.get(name, "").strip() for name in variables)), None)


def _has_botocore() -> bool:
    """Bedrock streams in a framing of its own, which the SDK reads with botocore."""
    return importlib.util.find_spec("botocore") is not None
