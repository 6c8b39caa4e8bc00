"""Rows written as a table: CSV, TSV or Parquet."""

import csv
import io
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pytest_spatial.core.system.files import write_output
from pytest_spatial.data.parquet import parquet_bytes

ENDINGS = (".csv", ".tsv", ".parquet")
_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r]")


def write_sheet(
    path: Path, rows: Sequence[Mapping[str, Any]], for_spreadsheet: bool = False
) -> None:
    """A list or an object becomes JSON text.

    For a spreadsheet, a BOM names the encoding, and an apostrophe goes before any text that
    would be taken for a formula. Parquet needs neither.
    """
    names = dict.fromkeys(name for row in rows for name in row)
    columns = {_encodable(name): _of_one_type([row.get(name) for row in rows]) for name in names}
    if path.suffix.lower() == ".parquet":
        write_output(path, parquet_bytes(columns, path))
        return

    def safe(cell: Any) -> Any:
        if not (for_spreadsheet and isinstance(cell, str)):
            return cell
        return "'" * bool(_FORMULA.match(cell)) + cell.replace("\0", "\\x00")

    file = io.StringIO()
    # With every text in quotes, a spreadsheet that splits at semicolons starts no cell inside one.
    separator = "\t" if path.suffix.lower() == ".tsv" else ","
    writer = csv.writer(file, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(map(safe, row) for row in (columns, *zip(*columns.values(), strict=True)))
    write_output(path, "\ufeff" * for_spreadsheet + file.getvalue())


def _of_one_type(values: Sequence[Any]) -> Sequence[Any]:
    kinds = {type(value) for value in values if value is not None}
    if kinds == {bool}:
        return values
    if kinds <= {int, float, bool} and all(abs(value or 0) < 2**53 for value in values):
        kind = float if float in kinds else int
        return [None if value is None else kind(value) for value in values]
    texts = (v if isinstance(v, str | None) else json.dumps(v, ensure_ascii=False) for v in values)
    return [text and _encodable(text) for text in texts]


def _encodable(text: str) -> str:
    """A reply may hold half of a surrogate pair."""
    return text.encode(errors="backslashreplace").decode()
