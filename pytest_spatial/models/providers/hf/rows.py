"""One call as a row of a batch: from its messages to tokens, and from tokens to its reply."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from pytest_spatial.core.conversation.images import Image
from pytest_spatial.core.conversation.llm import Message, Reply, ToolCall, images_in
from pytest_spatial.core.conversation.thinking import split_thinking
from pytest_spatial.core.errors import Halt, Overflow
from pytest_spatial.core.values import digest
from pytest_spatial.models.adapter import Body
from pytest_spatial.models.calls.parts import takes_no_images, template_messages
from pytest_spatial.models.cassettes.store import canonical
from pytest_spatial.models.providers.hf import tools
from pytest_spatial.models.providers.hf.loading import Loaded
from pytest_spatial.models.providers.local import as_text, params_of

_UNKNOWN_CONTEXT = 2048
_OPENING = 40  # characters, enough for what a template writes to begin a reply


@dataclass(eq=False)
class Row:
    loaded: Loaded
    text: str  # the prompt, as its chat template wrote it
    images: list[Image]
    processor_kwargs: Body
    opened: bool  # whether the template began the model's thinking
    prompt: list[int]
    limit: int
    seed: int
    stops: list[str]
    ends: list[int]
    params: Body  # what is left for transformers' `generate`
    tools: list[Body] = field(default_factory=list)
    new: list[int] = field(default_factory=list)
    past: list[Any] = field(default_factory=list)  # its keys and values, between two batches

    @property
    def length(self) -> int:
        return len(self.prompt) + len(self.new)

    @property
    def alone(self) -> bool:
        """A beam search has several rows of its own."""
        return (self.setting("num_beams") or 1) > 1 or "num_return_sequences" in self.params

    @property
    def resumes(self) -> bool:
        """Whether another batch can go on from the prompt and the tokens so far."""
        counts_from_start = self.setting("min_new_tokens") or self.setting("max_time")
        return not (self.images or self.loaded.seq2seq or counts_from_start)

    @property
    def keeps_past(self) -> bool:
        own_cache = self.setting("use_cache") is False or self.setting("cache_implementation")
        usual = self.resumes and not (self.alone or own_cache) and len(self.prompt) > 1
        return usual and self.loaded.has_plain_cache

    @property
    def kind(self) -> tuple[Any, ...]:
        """Rows of one kind can share a batch."""
        limit = None if self.resumes else self.limit
        return self.loaded, self.params, bool(self.images), self.processor_kwargs, limit

    def setting(self, name: str) -> Any:
        return self.params.get(name, getattr(self.loaded.model.generation_config, name, None))

    def has_ended(self) -> bool:
        """Whether the last token ends the reply, or completes a stop text."""
        if self.new[-1] in self.ends or not self.stops:
            return self.new[-1] in self.ends
        longest = max(len(stop.encode()) for stop in self.stops)  # a token has a byte or more
        tail = self.loaded.tokenizer.decode(self.new[-longest - 1 :])
        return any(stop in tail for stop in self.stops)

    def is_done(self) -> bool:
        return len(self.new) >= self.limit or self.has_ended()

    def reply(self) -> Reply:
        text = self.loaded.tokenizer.decode(
            self.new[:-1] if self.new[-1] in self.ends else self.new
        )
        for stop in self.stops:
            text = text.partition(stop)[0]
        # Many models mark their thinking with special tokens, so those are dropped only now.
        said, thought = split_thinking(text, self.opened)
        calls: list[ToolCall] = []
        if self.tools:
            said, calls = tools.read(self.loaded, self.text, text, said, self.tools)
        said, thought = (self.loaded.special_tokens.sub("", part) for part in (said, thought))
        reason = "stop" if self.has_ended() else "length"
        return Reply(said, reason, len(self.prompt), len(self.new), thought, tool_calls=calls)


def row_of(loaded: Loaded, body: Body) -> Row:
    params, messages = params_of(body), body["messages"]
    params.pop("dtype", None)
    images = images_in(messages)
    if images and not loaded.sees:
        raise takes_no_images(loaded.name)
    for_template, for_processor = (
        _keywords(loaded, params, name) for name in ("chat_template_kwargs", "processor_kwargs")
    )
    offered = params.pop("tools", None) or []
    text, opened = _render(loaded, messages, for_template, offered)
    if images:
        prompt = process(loaded, [text], [images], for_processor)["input_ids"][0].tolist()
    else:  # a template writes the special tokens itself
        prompt = loaded.tokenizer(text, add_special_tokens=opened is None)["input_ids"]
    room = _room(loaded, len(prompt))
    limit = min(params.pop("max_new_tokens", params.pop("max_tokens", room)), room)
    # The prompt is mixed in, or every problem would be sampled with the same luck.
    seed = params.pop("seed") if "seed" in params else secrets.token_hex()
    seed = int(digest([seed, canonical(messages)])[:12], 16)
    stops = params.pop("stop_strings", params.pop("stop", []))
    stops = [stop for stop in ([stops] if isinstance(stops, str) else stops) if stop]
    ends = params.setdefault("eos_token_id", loaded.ends)
    ends = ends if isinstance(ends, list) else [ends]
    facts = loaded, text, images, for_processor, bool(opened), prompt, limit, seed, stops, ends
    return Row(*facts, params, offered)


def process(loaded: Loaded, texts: list[str], images: list[list[Image]], keywords: Body) -> Any:
    """A vision model's inputs, for prompts that each hold pictures."""
    start = loaded.tokenizer.bos_token
    return loaded.processor(
        text=texts,
        images=[[_on_white(image) for image in row] for row in images],
        add_special_tokens=not (start and texts[0].startswith(start)),
        padding=True,
        padding_side="right" if loaded.seq2seq else "left",
        return_tensors="pt",
        **keywords,
    )


def _render(
    loaded: Loaded, messages: Sequence[Message], keywords: Body, offered: list[Body]
) -> tuple[str, bool | None]:
    """The prompt, and whether it leaves the model thinking. That is None without a template."""
    writer, turns = loaded.tokenizer, [dict(message) for message in messages]
    if loaded.sees and (images_in(messages) or not writer.chat_template):
        writer, turns = loaded.processor, template_messages(messages)
    if offered:
        tools.require(loaded, writer, offered)
        turns, keywords = tools.for_template(turns), keywords | {"tools": offered}
    if not getattr(writer, "chat_template", None):
        if images_in(messages):
            raise Halt(f"{loaded.name} has no chat template to say where its pictures go")
        return as_text(messages), None
    asked, text = (
        writer.apply_chat_template(turns, tokenize=False, add_generation_prompt=add, **keywords)
        for add in (False, True)
    )
    opening = text.removeprefix(asked) if text.startswith(asked) else text[-_OPENING:]
    return text, not split_thinking(f"{opening}\0")[0].endswith("\0")


def _on_white(image: Image) -> Any:
    """Some processors drop transparency, which would turn a clear background black."""
    import PIL.Image

    picture = image.to_pillow().convert("RGBA")
    white = PIL.Image.new("RGBA", picture.size, "white")
    return PIL.Image.alpha_composite(white, picture).convert("RGB")


def _keywords(loaded: Loaded, params: Body, name: str) -> Body:
    keywords = params.pop(name, {})
    if not isinstance(keywords, dict):
        raise Halt(f"""{loaded.name}: {name}= is a JSON object in quotes, as in '{{"a": false}}'""")
    return keywords


def _room(loaded: Loaded, length: int) -> int:
    """How many tokens the reply may have."""
    context = getattr(loaded.model.config.get_text_config(), "max_position_embeddings", None)
    if not context:  # T5's positions are relative, so it has no hard limit
        return _UNKNOWN_CONTEXT
    if length >= context:
        raise Overflow(f"the prompt has {length:,} tokens; {loaded.name} reads {context:,}")
    return int(context if loaded.seq2seq else context - length)
