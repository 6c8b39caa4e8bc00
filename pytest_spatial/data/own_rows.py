"""The problems of a benchmark that has no reader: a row holds the fields of its dataclass."""

import contextlib
import json
import random
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pytest_spatial.core.benchmark import Benchmark, as_score
from pytest_spatial.core.items import Item
from pytest_spatial.core.selection import Selection, grids, levels
from pytest_spatial.core.text import shorten
from pytest_spatial.core.values import plain
from pytest_spatial.data.rows import Row, plain_name, rows

_TRUTHS = {"true": True, "false": False, "yes": True, "no": False, "1": True, "0": False}


def own_items(benchmark: Benchmark[Any, Any], path: Path) -> Iterator[Item[Any]]:
    import pydantic

    selection = Selection()
    level = levels(benchmark, grids(benchmark, selection)[0], selection)[0]
    sample = benchmark.generate(random.Random(0), **level)
    adapter: Any = pydantic.TypeAdapter(type(sample))
    own, label = plain(sample), None
    with contextlib.suppress(Exception):  # a user's oracle need not take None
        label = plain(as_score(benchmark.oracle(sample, None)).expected)
    like = {"problem": own, "label": label, **(own if isinstance(own, dict) else {})}
    parts = {name: getattr(sample, name, None) for name in like}
    mappings = [
        n for n, part in parts.items() if isinstance(part, dict) and None not in part.values()
    ]
    for row in rows(path):
        fields = _like(row, like)
        for name in (name for name in mappings if isinstance(fields.get(name), dict)):
            # Arrow gives each row the keys of all rows, with nulls.
            fields[name] = {k: v for k, v in fields[name].items() if v is not None}
        nested = not isinstance(own, dict) or "problem" in fields.keys() - own.keys()
        if nested:
            row.require("problem")
        given = fields["problem"] if nested else fields
        if row.cells and not nested and isinstance(sample, dict):  # which checks none of its keys
            for name in own.keys() - fields.keys():
                row.require(name)
            given = {n: v for n, v in fields.items() if n != "label" or n in own}
        try:
            problem = adapter.validate_python(given)
        except pydantic.ValidationError as error:
            first = error.errors()[0]
            raise row.error(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None
        yield Item(problem, fields.get("label"), where=row.where, row=fields)


def _like(row: Row, sample: Mapping[str, Any]) -> dict[str, Any]:
    """A table has no types and spells its names freely, so both come from a generated problem."""
    names = {plain_name(name): name for name in sample if name not in row.fields}
    fields = {}
    for key, value in row.fields.items():
        name, text = names.get(plain_name(key), key), row.cells.get(key)
        like = sample.get(name)
        if text is None or like is None or (value is None and name == "label"):
            fields[name] = value
        elif isinstance(like, str):
            fields[name] = text.strip() if name == "label" else text
        else:
            fields[name] = _typed(row, name, value, like)
    return fields


def _typed(row: Row, name: str, value: Any, like: Any) -> Any:
    if isinstance(like, bool):
        value = _TRUTHS.get(str(value).strip().lower(), value)
    elif isinstance(like, int) and isinstance(value, float) and value.is_integer():
        value = int(value)  # pandas writes 3.0 in a column that has a gap
    if isinstance(value, str) and name != "label":
        example = shorten(json.dumps(like), 60)
        raise row.error(f"{name} is {shorten(value, 60)!r}; write it as JSON, such as {example}")
    return value
