"""Rows from data files as people save them: JSON, tables, a text format, or a folder."""

import dataclasses
import gzip
import io
import json
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pytest_spatial.core.errors import BadInput
from pytest_spatial.data import parquet
from pytest_spatial.data.delimited import Header, find_header, records, value_of

MAX_BYTES = 256 * 2**20
MAX_NESTING = 32

_JSON = (".json", ".jsonl", ".ndjson")
_DELIMITED = (".csv", ".tsv")
_ENDINGS = (*_JSON, ".txt", *_DELIMITED, ".parquet")
_WRAPPERS = ("data", "rows", "items", "examples", "problems")
_NOT_SPACE = re.compile(r"[^\s,\x1a\ufeff]")


@dataclass(frozen=True)
class Row:
    fields: Mapping[str, Any]
    path: Path
    place: str
    source: str = ""
    cells: Mapping[str, str] = dataclasses.field(default_factory=dict)  # a table's own texts

    @property
    def where(self) -> str:
        return f"{self.path}, {self.place}"

    def get(self, *names: str) -> Any:
        """The first of these fields that is there and not null."""
        return field(self.fields, *names)

    def require(self, *names: str) -> Any:
        value = self.get(*names)
        if value is None:
            found = ", ".join(list(self.fields)[:12]) or "none"
            raise self.error(f"the field {names[0]!r} is missing (its fields: {found})")
        return value

    def error(self, cause: str) -> BadInput:
        return BadInput(f"{self.where}: {cause}")


TextFormat = Callable[[str, Path], Iterable[Row]]


def field(fields: Mapping[str, Any], *names: str) -> Any:
    """Finds `k_hop` under `K-Hop` too."""
    for name in names:
        if fields.get(name) is not None:
            return fields[name]
        for key, value in fields.items():
            if value is not None and plain_name(key) == name:
                return value
    return None


def plain_name(key: str) -> str:
    return re.sub(r"[\s-]+", "_", key.strip().lower())


def read_rows(path: str | Path) -> Iterator[Row]:
    """The rows of a data file, or of a folder, in any format of docs/reference/data.md."""
    return rows(Path(path))


def rows(path: Path, text_format: TextFormat | None = None) -> Iterator[Row]:
    """`text_format` reads a benchmark's own format, for files that are neither JSON nor tables."""
    for file in files_in(path, *_ENDINGS):
        content, ending = _bytes(file), Path(_unpacked_name(file)).suffix
        if content.startswith(parquet.MAGIC) or ending == ".parquet":
            found = enumerate(parquet.read_parquet(content, file, MAX_BYTES), 1)
            yield from (_flat_row(fields, file, f"row {number}") for number, fields in found)
        else:
            yield from _text_rows(_text(content, file), file, ending, text_format)


def _text_rows(text: str, path: Path, ending: str, own: TextFormat | None) -> Iterable[Row]:
    if ending in _JSON or text.lstrip()[:1] in ("{", "["):
        return _json(text, path)
    header = find_header(text)
    if not header and ending in _DELIMITED and not own:  # a table of one column
        header = Header("," if ending == ".csv" else "\t", 1, fits=True)
    if header and (header.fits or ending in _DELIMITED):
        found = records(text, path, header)
        return (_flat_row(cells, path, f"line {line}", typed=False) for line, cells in found)
    return (own or _json)(text, path)


def _flat_row(cells: Mapping[str, Any], path: Path, place: str, typed: bool = True) -> Row:
    """A table holds a list as text, and Parquet may too. A model's response is always text."""
    texts = {name: cell for name, cell in cells.items() if isinstance(cell, str)}
    values = {n: value_of(cell) for n, cell in texts.items() if plain_name(n) != "response"}
    values = {n: v for n, v in values.items() if not typed or isinstance(v, list | dict)}
    if _deeper_than(values, MAX_NESTING):
        raise BadInput(f"{path}, {place}: nested over the limit of {MAX_NESTING} levels")
    return Row({**cells, **values}, path, place, cells=texts)


def _unpacked_name(path: Path) -> str:
    return path.name.lower().removesuffix(".gz")


def files_in(path: Path, *endings: str) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = [
        file
        for file in path.rglob("*")
        if _unpacked_name(file).endswith(endings)
        and file.is_file()
        and not file.name.lower().startswith(("readme", "license"))
        and not any(part.startswith((".", "__")) for part in file.relative_to(path).parts)
    ]
    if not found:
        raise BadInput(f"{path} holds no {', '.join(endings) or 'data'} file")
    # qa2 comes before qa10.
    return sorted(found, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(12), file.as_posix()))


def _bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size <= MAX_BYTES:
            with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
                if len(content := file.read(MAX_BYTES + 1)) <= MAX_BYTES:
                    return bytes(content)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise BadInput(f"{path} is not a whole gzip file ({error})") from None
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None
    raise BadInput(f"{path} is over the limit of {MAX_BYTES // 2**20} MB; split it")


def _text(content: bytes, path: Path) -> str:
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise BadInput(f"{path} is a workbook; save its sheet as CSV in UTF-8")
    try:
        text = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{path}, line {line}: not UTF-8 text; save the file as UTF-8") from None
    if "\0" in text:
        raise BadInput(f"{path} is not UTF-8 text (it holds NUL bytes); save the file as UTF-8")
    return text


def _json(text: str, path: Path) -> Iterator[Row]:
    """JSON Lines and JSON alike are a run of documents."""
    decoder, counted, end, line = json.JSONDecoder(), 0, 0, 1
    while start := _NOT_SPACE.search(text, end):
        line += text.count("\n", counted, start.start())
        counted = start.start()
        try:
            document, end = decoder.raw_decode(text, counted)
            too_deep = _deeper_than(document, MAX_NESTING)
        except RecursionError:
            too_deep = True
        except json.JSONDecodeError as error:
            row = "" if error.lineno == line else f", in the value that starts on line {line}"
            raise BadInput(f"{path}, line {error.lineno}: not JSON ({error.msg}{row})") from None
        except ValueError as error:  # a number of thousands of digits
            raise BadInput(f"{path}, line {line}: {error}") from None
        if too_deep:
            raise BadInput(f"{path}, line {line}: nested over the limit of {MAX_NESTING} levels")
        for place, fields in _members(document, f"line {line}"):
            if not isinstance(fields, dict):
                raise BadInput(f"{path}, {place}: expected an object with the problem's fields")
            yield Row(fields, path, place)


def _members(document: Any, place: str) -> Iterable[tuple[str, Any]]:
    if isinstance(document, dict):
        if document and all(isinstance(value, dict) for value in document.values()):
            return [(f"item {key!r}", value) for key, value in document.items()]
        inner = field(document, *_WRAPPERS)
        if isinstance(inner, list) and inner and all(isinstance(row, dict) for row in inner):
            document = inner
    if isinstance(document, list):
        return [(f"item {number}", value) for number, value in enumerate(document, 1)]
    return [(place, document)]


def _deeper_than(value: Any, limit: int) -> bool:
    layer = [value]
    for _ in range(limit + 1):
        containers = [v for v in layer if isinstance(v, dict | list)]
        if not containers:
            return False
        layer = [item for v in containers for item in (v.values() if isinstance(v, dict) else v)]
    return True
