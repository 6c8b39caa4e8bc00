"""From a repository or a folder to a model on its device."""

import contextlib
import importlib.util
import inspect
import math
import re
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pytest_spatial.core.errors import Halt
from pytest_spatial.core.system.installation import install_command
from pytest_spatial.core.text import shorten

_DTYPES = ("auto", "float32", "bfloat16", "float16")
# A system that runs out of main memory kills the process, so there is no error to learn from.
_BATCH_TOKENS_ON_CPU = 16_384
_SILENCING = threading.Lock()
_FOUND: list[tuple[int, Any]] = []  # transformers' own settings, once for each call in flight


@dataclass(eq=False)
class Loaded:
    name: str
    source: str
    model: Any
    tokenizer: Any
    sees: bool
    batch_tokens: float  # the most prompt tokens in a batch; it falls when memory runs out
    # The tokens of the last prompt, with their keys and values.
    last_read: tuple[list[int], list[Any]] = field(default_factory=lambda: ([], []))

    @property
    def seq2seq(self) -> bool:
        return bool(self.model.config.is_encoder_decoder)

    @property
    def ends(self) -> list[int] | None:
        """Fine-tuning often gives the tokenizer an end token that the model's config lacks."""
        given = self.model.generation_config.eos_token_id
        tokens = [*(given if isinstance(given, list) else [given]), self.tokenizer.eos_token_id]
        return [token for token in dict.fromkeys(tokens) if token is not None] or None

    @cached_property
    def has_plain_cache(self) -> bool:
        """Whether it keeps every token's keys and values, which depend only on the text so far."""
        import transformers as hf

        config, takes = self.model.config, inspect.signature(self.model.forward).parameters
        if self.sees or self.seq2seq or {"cache", "position_ids", "logits_to_keep"} - {*takes}:
            return False
        by_length = re.search("dynamic|longrope", str(getattr(config, "rope_parameters", "")))
        layers = {type(layer) for layer in hf.DynamicCache(config=config).layers}
        return layers == {hf.DynamicLayer} and not by_length

    @cached_property
    def processor(self) -> Any:
        """Loaded late: some need torchvision, which a run without pictures can do without."""
        import transformers as hf

        try:
            return hf.AutoProcessor.from_pretrained(self.source)
        except (ImportError, OSError, ValueError) as error:
            cause = shorten(" ".join(str(error).split()), 300)
            raise Halt(f"{self.name}: its image processor does not load. {cause}") from error

    @cached_property
    def special_tokens(self) -> re.Pattern[str]:
        added = self.tokenizer.added_tokens_decoder.values()
        tokens = {*self.tokenizer.all_special_tokens, *(t.content for t in added if t.special)}
        return re.compile("|".join(map(re.escape, sorted(tokens, key=len, reverse=True))))


def load(name: str, source: str, dtype: object, device: object) -> Loaded:
    if dtype not in (None, *_DTYPES):
        raise Halt(f"{name}: dtype= is one of {', '.join(_DTYPES)}, not {dtype!r}")
    import torch
    import transformers as hf

    place = _device(name, device)
    on_cpu = place.type == "cpu"
    try:
        config = hf.AutoConfig.from_pretrained(source)
        sees = hasattr(config, "vision_config")
        sees = sees and type(config) in hf.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING
        kind = hf.AutoModelForSeq2SeqLM if config.is_encoder_decoder else hf.AutoModelForCausalLM
        kind = hf.AutoModelForImageTextToText if sees else kind
        # Half precision is many times slower on most CPUs.
        model = kind.from_pretrained(source, dtype=dtype or ("float32" if on_cpu else "auto"))
        tokenizer = hf.AutoTokenizer.from_pretrained(source)
        model = model.to(place).eval()
    except (OSError, ValueError) as error:
        raise unloadable(name, error) from error
    except torch.OutOfMemoryError as error:
        raise Halt(f"{name} does not fit in the memory of {place}; try dtype=bfloat16") from error
    batch_tokens = _BATCH_TOKENS_ON_CPU if on_cpu else math.inf
    return Loaded(name, source, model, tokenizer, sees, batch_tokens)


@contextlib.contextmanager
def quiet() -> Iterator[None]:
    """Silences transformers until the last call in flight has ended, and no longer."""
    from transformers import logging

    with _SILENCING:
        found = _FOUND[0] if _FOUND else (logging.get_verbosity(), logging.set_tqdm_hook(_no_bar))
        _FOUND.append(found)
        logging.set_verbosity_error()
    try:
        yield
    finally:
        with _SILENCING:
            verbosity, hook = _FOUND.pop()
            if not _FOUND:
                logging.set_verbosity(verbosity)
                logging.set_tqdm_hook(hook)


def _no_bar(bar: Any, arguments: Any, keywords: Any) -> Any:
    return bar(*arguments, **keywords | {"disable": True})


def require_extra(name: str) -> None:
    if not all(importlib.util.find_spec(module) for module in ("torch", "transformers")):
        raise Halt(f"{name} needs the extra 'local': run {install_command('local')}")


def unloadable(name: str, error: Exception) -> Halt:
    return Halt(
        f"{name} is neither a model folder nor a model that the hub serves: "
        + shorten(str(error), 200)
    )


def _device(name: str, asked: object) -> Any:
    import torch

    if asked in (None, "auto"):
        return torch.device(torch.accelerator.current_accelerator(check_available=True) or "cpu")
    try:
        return torch.empty(0, device=asked).device
    except (AssertionError, ImportError, RuntimeError, TypeError) as error:
        cause = shorten(str(error), 120)
        raise Halt(
            f"{name}: torch {torch.__version__} cannot use device={asked}. Name one that it has, "
            f"such as cpu or cuda:0, or install a build of torch for it ({cause})"
        ) from error
