"""The colour and marker of each model and strategy, which are the same in every chart."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from pytest_spatial.results.html.entries import Entry, models_of

# Okabe and Ito's colours, which stay distinct for colour-blind readers, less the yellow.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222")
_MARKERS = (("o", "●"), ("s", "■"), ("^", "▲"), ("D", "◆"), ("v", "▼"), ("*", "★"))
GREY = "#6b7280"
OUTCOME_COLOURS = {
    "correct": "#009e73",
    "partial": "#9fd8c4",
    "wrong": "#d55e00",
    "unparsed": "#6a4fc4",
    "truncated": "#cc79a7",
    "refused": "#0072b2",
    "overflow": "#b6bcc6",
    "error": "#222222",
}
# Misses that are no slip in the working.
_GREYS = {
    "not followed": "#aab1bc",
    "truncated": "#878f9c",
    "unparsed": "#5b6270",
    "refused": "#333",
}
MOST_LINES = len(_COLOURS)  # in one chart; with more, each model has its own


@dataclass(frozen=True)
class Key:
    """One entry of a legend."""

    label: str
    colour: str
    glyph: str = "■"
    marker: str = "s"
    link: str = ""


def entry_keys(entries: Sequence[Entry]) -> dict[Entry, Key]:
    """Where colours run out, a colour stands for a strategy and a marker for a model."""
    crowded = max(Counter(entry.benchmark for entry in entries).values(), default=0) > MOST_LINES
    by_strategy = crowded and len({e.strategy for e in entries if e.uses_model}) > 1
    numbers = _numbered(entries, lambda entry: entry.strategy if by_strategy else entry.label)
    models = models_of([entry for entry in entries if entry.uses_model])

    def key(entry: Entry) -> Key:
        number = marker = numbers[entry]
        if by_strategy and entry.uses_model:
            marker = models.index(entry.model) + number // len(_COLOURS) * len(models)
        label = entry.strategy if len(models) == 1 and entry.uses_model else entry.label
        return replace(_key(label, number, marker), link=entry.link())

    return {entry: key(entry) for entry in entries}


def column_keys(names: Sequence[str], known: Mapping[str, Key]) -> list[Key]:
    """For a table's series. One that is `known` as a model's strategy keeps its key."""
    taken = {known[name].colour for name in names if name in known}
    free = (n for n in itertools.count() if n >= len(_COLOURS) or _COLOURS[n] not in taken)
    return [
        replace(known[name], label=name) if name in known else _key(name, n := next(free), n)
        for name in names
    ]


def kind_keys(kinds: Sequence[str]) -> dict[str, Key]:
    """A kind of miss has one colour for all models."""
    slips = column_keys([kind for kind in dict.fromkeys(kinds) if kind not in _GREYS], {})
    return {key.label: key for key in (*slips, *(Key(*grey) for grey in _GREYS.items()))}


def _key(label: str, colour: int, marker: int) -> Key:
    shape, glyph = _MARKERS[marker % len(_MARKERS)]
    return Key(label, _COLOURS[colour % len(_COLOURS)], glyph, shape)


def _numbered(entries: Sequence[Entry], name: Callable[[Entry], str]) -> dict[Entry, int]:
    """Each name gets the lowest number that no other has in any of its benchmarks."""
    benchmarks = defaultdict(set)
    for entry in entries:
        benchmarks[name(entry)].add(entry.benchmark)
    numbers: dict[str, int] = {}
    for each in sorted(benchmarks, key=lambda each: -len(benchmarks[each])):
        taken = {n for other, n in numbers.items() if benchmarks[other] & benchmarks[each]}
        numbers[each] = next(n for n in itertools.count() if n not in taken)
    return {entry: numbers[name(entry)] for entry in entries}
