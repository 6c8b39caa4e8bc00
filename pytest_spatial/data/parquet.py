"""Parquet, by pyarrow, which is an extra."""

import io
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pytest_spatial.core.errors import BadInput
from pytest_spatial.core.system.installation import install_command
from pytest_spatial.core.text import shorten
from pytest_spatial.core.values import plain

MAGIC = b"PAR1"


def read_parquet(content: bytes, path: Path, limit: int) -> Iterator[dict[str, Any]]:
    """`limit` is in bytes, unpacked. pandas' index is left out."""
    arrow, size = _arrow(path), 0
    try:
        file = arrow.parquet.ParquetFile(arrow.BufferReader(content))
        names = [name for name in file.schema_arrow.names if not name.startswith("__index_level")]
        for batch in file.iter_batches(256, columns=names):
            if (size := size + batch.nbytes) > limit:
                raise BadInput(f"{path} unpacks to over the limit of {limit // 2**20} MB; split it")
            yield from plain(batch.to_pylist())
    except (arrow.ArrowException, OSError) as error:
        raise BadInput(f"{path} is not a whole Parquet file ({shorten(str(error), 200)})") from None


def parquet_bytes(columns: Mapping[str, Sequence[Any]], path: Path) -> bytes:
    arrow, file = _arrow(path), io.BytesIO()
    arrow.parquet.write_table(arrow.table(columns), file)
    return file.getvalue()


def _arrow(path: Path) -> Any:
    try:
        import pyarrow.parquet
    except ImportError:
        raise BadInput(
            f"{path} is Parquet, which needs pyarrow: run {install_command('parquet')}"
        ) from None
    return pyarrow
