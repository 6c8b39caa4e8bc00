"""From a model's name to its adapter."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from pytest_spatial.core.errors import BadInput
from pytest_spatial.core.system.loading import load_object
from pytest_spatial.core.system.secret import Secret
from pytest_spatial.models.adapter import Adapter, private
from pytest_spatial.models.cassettes.functions import Function
from pytest_spatial.models.providers.anthropic import Messages
from pytest_spatial.models.providers.clouds import Bedrock, vertex
from pytest_spatial.models.providers.google import GenerateContent
from pytest_spatial.models.providers.hf import Transformers
from pytest_spatial.models.providers.openai import OpenAI
from pytest_spatial.models.providers.python import PythonCallable

_ADAPTERS: dict[str, Callable[..., Adapter]] = {
    "openai": OpenAI,
    "azure": OpenAI,
    "anthropic": Messages,
    "google": GenerateContent,
    "bedrock": Bedrock,
    "vertex": vertex,
    "deepseek": OpenAI,
    "ollama": OpenAI,
    "hf": Transformers,
    "python": PythonCallable,
}
_BARE = {
    r"gpt-|chatgpt-|o\d|ft:": "openai",
    r"claude-": "anthropic",
    r"gemini-": "google",
    r"deepseek-": "deepseek",
}


def full_name(name: str, compatible_server: bool = False) -> str:
    """`provider/model`. With a server of the user's own, any bare name is one of its models."""
    name = name.strip()
    provider, slash, model = name.partition("/")
    if not slash:
        known = (p for pattern, p in _BARE.items() if re.match(pattern, name))
        provider, model = next(known, "openai" if compatible_server else ""), name
    if provider.lower() not in _ADAPTERS or not model:
        raise BadInput(
            f"unknown provider in the model name {name!r}; start the name with one of "
            f"{', '.join(f'{p}/' for p in _ADAPTERS)} (openai/ for any compatible server)"
        )
    return f"{provider.lower()}/{model}"


def adapter_for(
    name: str,
    params: Mapping[str, Any],
    base_url: str | None,
    timeout: float,
    function: Function | None = None,
    *,
    api: str | None = None,
    stream: bool | None = None,
    key_env: str | None = None,
) -> Adapter:
    provider, _, model = name.partition("/")
    params, address = {**params, **private(params)}, Secret(base_url) if base_url else None
    if provider == "python":  # loaded now, so that a wrong name is found before any call
        function = function or Function(load_object(model, callable, "a callable"))
        return PythonCallable(provider, model, params, timeout=timeout, function=function)
    return _ADAPTERS[provider](provider, model, params, address, timeout, api, stream, key_env)
