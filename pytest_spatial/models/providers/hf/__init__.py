"""Chat, vision, plain causal and seq2seq models run by transformers in this process."""

import contextlib
import hashlib
import threading
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from pytest_spatial.core.conversation.llm import Message
from pytest_spatial.core.values import digest
from pytest_spatial.models.adapter import Body
from pytest_spatial.models.providers.hf import batching, loading
from pytest_spatial.models.providers.local import LocalAdapter, response_body

_MODEL_FILES = {".safetensors", ".bin", ".json", ".jinja", ".model", ".txt"}
_LOADING = threading.Lock()


class Transformers(LocalAdapter):
    def endpoint(self) -> str:
        with _LOADING:
            return self._weights

    @cached_property
    def _weights(self) -> str:
        folder = Path(self.model).expanduser()
        if folder.is_dir():
            files = [p for p in sorted(folder.iterdir()) if p.suffix in _MODEL_FILES]
            return digest([(p.name, _file_hash(p)) for p in files])
        loading.require_extra(self.name)
        from huggingface_hub import hf_hub_download

        try:
            # The hub's cache keeps each file in a folder named after its commit.
            return digest(Path(hf_hub_download(self.model, "config.json")).parent.name)
        except Exception as error:
            raise loading.unloadable(self.name, error) from error

    @cached_property
    def _loaded(self) -> loading.Loaded:
        source = str(Path(self.model).expanduser()) if self.model[0] == "~" else self.model
        return loading.load(self.name, source, self.params.get("dtype"), self.params.get("device"))

    def build(self, messages: Sequence[Message], params: Body) -> Body:
        # The device is no part of the request, so what a GPU recorded replays without one.
        return super().build(messages, {k: v for k, v in params.items() if k != "device"})

    @contextlib.contextmanager
    def turn(self) -> Iterator[Any]:
        """Loads the weights before the call's clock starts."""
        loading.require_extra(self.name)
        with loading.quiet():
            with _LOADING:
                loaded = self._loaded
            yield loaded

    def send(self, body: Body) -> str:
        return response_body(batching.reply(self._loaded, body))


def _file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
