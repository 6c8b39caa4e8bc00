"""Runs transformers' `generate` on a batch, so that no row's reply depends on its neighbours."""

from collections.abc import Sequence
from typing import Any

from pytest_spatial.models.adapter import Body
from pytest_spatial.models.providers.hf.rows import Row, process

# In the order that transformers applies them: a setting, its class, and the value that is "off".
_WARPERS = (
    ("temperature", "TemperatureLogitsWarper", 1),
    ("top_h", "TopHLogitsWarper", None),
    ("top_k", "TopKLogitsWarper", 0),
    ("top_p", "TopPLogitsWarper", 1),
    ("min_p", "MinPLogitsWarper", 0),
    ("typical_p", "TypicalLogitsWarper", 1),
    ("epsilon_cutoff", "EpsilonLogitsWarper", 0),
    ("eta_cutoff", "EtaLogitsWarper", 0),
)
_TOP_K = 50  # transformers' own default
_MOVING = 4  # steps of a row that it costs to take its keys and values to a new batch


def generate(rows: Sequence[Row]) -> None:
    """Adds tokens to each row's `new`. A row that `resumes` may be left unfinished."""
    import torch
    from torch.nn.attention import SDPBackend, sdpa_kernel

    from pytest_spatial.models.providers.hf.attention import cache_for, hand_back

    first, model = rows[0], rows[0].loaded.model
    inputs, params = _inputs(rows), dict(first.params)
    samples = params.pop("do_sample", bool(params.get("temperature")))
    if not params.get("temperature"):
        params.pop("temperature", None)
    params |= {"max_new_tokens": min(row.limit - len(row.new) for row in rows)}
    params.setdefault("pad_token_id", _pad(first))
    if first.alone:
        torch.manual_seed(first.seed)
        params["do_sample"] = samples
        if first.stops:
            params |= {"stop_strings": first.stops, "tokenizer": first.loaded.tokenizer}
    else:
        params["do_sample"] = False
        params["stopping_criteria"] = [_Collector(rows, params["max_new_tokens"])]
        params["logits_processor"] = [*_warpers(first), _Sampler(rows)] if samples else []
    # cuDNN's attention builds a plan for each length that it meets, and each token is a new one.
    kernels = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
    with torch.inference_mode(), sdpa_kernel([*kernels, SDPBackend.OVERRIDEABLE]):
        if all(row.keeps_past for row in rows):
            starts = [inputs["input_ids"].shape[1] - row.length for row in rows]
            model.generate(**inputs, **params, cache=(cache := cache_for(rows)))
            hand_back(cache, rows, starts)
            return
        output = model.generate(**inputs, **params)
    if first.alone:
        first.new = output[0, 1 if first.loaded.seq2seq else len(first.prompt) :].tolist()


def _inputs(rows: Sequence[Row]) -> Body:
    import torch

    loaded = rows[0].loaded
    if rows[0].images:
        texts, images = [row.text for row in rows], [row.images for row in rows]
        inputs = process(loaded, texts, images, rows[0].processor_kwargs)
        return dict(inputs.to(device=loaded.model.device, dtype=loaded.model.dtype))

    def padded(lists: list[list[int]], value: int) -> Any:
        tensors, side = [*map(torch.tensor, lists)], "right" if loaded.seq2seq else "left"
        batch = torch.nn.utils.rnn.pad_sequence(tensors, True, value, side)
        return batch.to(loaded.model.device)

    return {
        "input_ids": padded([row.prompt + row.new for row in rows], _pad(rows[0])),
        "attention_mask": padded([[1] * row.length for row in rows], 0),
    }


def _pad(row: Row) -> int:
    tokens = (row.setting("pad_token_id"), row.loaded.tokenizer.pad_token_id, *row.ends, 0)
    return int(next(token for token in tokens if token is not None and token >= 0))


def _warpers(row: Row) -> list[Any]:
    import transformers as hf

    values = {name: row.setting(name) for name, _, _ in _WARPERS}
    values["temperature"] = float(values["temperature"] or 1)
    values["top_k"] = _TOP_K if values["top_k"] is None else values["top_k"]
    return [
        getattr(hf, kind)(values[name])
        for name, kind, off in _WARPERS
        if values[name] not in (None, off)
    ]


class _Sampler:
    """Draws each token from its row's seed and its place. `generate` has one stream for all."""

    def __init__(self, rows: Sequence[Row]) -> None:
        import torch

        self._rows, self._random = rows, torch.Generator(rows[0].loaded.model.device)

    def __call__(self, tokens: Any, scores: Any) -> Any:
        chosen = scores.new_full(scores.shape, float("-inf"))
        for at, (row, chances) in enumerate(zip(self._rows, scores.softmax(-1), strict=True)):
            self._random.manual_seed(row.seed + len(row.new))
            chosen[at, chances.multinomial(1, generator=self._random)] = 0
        return chosen


class _Collector:
    """A stopping criterion that gives each row its tokens, and ends a batch that is mostly idle."""

    def __init__(self, rows: Sequence[Row], steps: int) -> None:
        self._rows, self._steps_left = rows, steps
        self._live, self._idled = list(rows), 0
        self._keeps_past = all(row.keeps_past for row in rows)

    def __call__(self, tokens: Any, scores: Any, **others: Any) -> Any:
        for row, token in zip(self._rows, tokens[:, -1].tolist(), strict=True):
            if row in self._live:
                row.new.append(token)
                if row.is_done():
                    self._live.remove(row)
        self._steps_left -= 1
        # A finished row costs as much as a live one, so one reply that rambles on would hold the
        # whole batch. It goes on in another, once that costs less than the idling has and may.
        idle = len(self._rows) - len(self._live)
        self._idled += idle
        moving = sum(_MOVING if self._keeps_past else row.length for row in self._live)
        wasteful = self._rows[0].resumes and min(self._idled, idle * self._steps_left) > moving
        if wasteful or not self._steps_left:
            self._live = []
        return tokens.new_tensor([row not in self._live for row in self._rows]).bool()
