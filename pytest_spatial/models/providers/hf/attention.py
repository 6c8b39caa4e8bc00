"""Keeps keys and values, so that neither shared examples nor a new batch read a token again.

A row's `past` has a pair for each layer, each of the shape (1, heads, tokens, width).
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch.nn.functional import pad
from transformers import DynamicCache, DynamicLayer

from pytest_spatial.core.conversation.prefixes import shared_start
from pytest_spatial.models.providers.hf.rows import Row

_ROOM = 64  # tokens by which a batch's cache grows


def cache_for(rows: Sequence[Row]) -> Any:
    """Of all but each row's last token, padded on the left. The rows give up their `past`."""
    for row in sorted(rows, key=lambda row: row.prompt):  # so that neighbours share the most
        _catch_up(row)
    cache, longest = DynamicCache(), max(row.length for row in rows) - 1
    while rows[0].past:  # a layer at a time, so that memory never holds two copies
        sides = zip(*(row.past.pop(0) for row in rows), strict=True)
        padded = ([pad(t, (0, 0, longest - t.shape[2], _ROOM)) for t in side] for side in sides)
        cache.layers.append(_Layer([*map(torch.cat, padded)], longest))
    return cache


def hand_back(cache: Any, rows: Sequence[Row], starts: Sequence[int]) -> None:
    """To the rows that go on. `starts` are the columns where their padding ends."""
    going_on = [(at, row) for at, row in enumerate(rows) if not row.is_done()]
    while cache.layers:
        layer = cache.layers.pop(0)
        for at, row in going_on:
            own = slice(starts[at], starts[at] + row.length - 1)
            row.past.append([t[at, None, :, own].clone() for t in (layer.keys, layer.values)])


def _catch_up(row: Row) -> None:
    """Reads alone what neither the row nor the last one has read, so no padding is computed."""
    loaded, tokens = row.loaded, (row.prompt + row.new)[:-1]
    if row.past and row.past[0][0].shape[2] == len(tokens):
        return
    earlier, past = loaded.last_read
    known = shared_start(tokens, earlier)
    cache = DynamicCache([[t[:, :, :known] for t in pair] for pair in past] if known else None)
    if known < len(tokens):
        fresh = torch.tensor([tokens[known:]], device=loaded.model.device)
        loaded.model(input_ids=fresh, cache=cache, use_cache=True, logits_to_keep=1)
    row.past = [[layer.keys, layer.values] for layer in cache.layers]
    loaded.last_read = tokens, row.past.copy()


class _Layer(DynamicLayer):  # type: ignore[misc]
    """Has room to spare, where transformers' own copies itself for every token."""

    def __init__(self, stores: list[Any], used: int) -> None:
        super().__init__()
        self.lazy_initialization(*stores)
        self._stores = stores
        self.keys, self.values = (store[:, :, :used] for store in stores)

    def update(self, keys: Any, values: Any, *others: Any, **keywords: Any) -> tuple[Any, Any]:
        used = self.keys.shape[2]
        if (end := used + keys.shape[2]) > self._stores[0].shape[2]:
            self._stores = [pad(store, (0, 0, 0, end - used + _ROOM)) for store in self._stores]
        for store, new in zip(self._stores, (keys, values), strict=True):
            store[:, :, used:end] = new
        self.keys, self.values = (store[:, :, :end] for store in self._stores)
        return self.keys, self.values
