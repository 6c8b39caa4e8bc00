"""Writing a file so that a reader sees the old one or the new one, never a part."""

import os
from collections.abc import Iterable
from pathlib import Path

from pytest_spatial.core.errors import BadInput


def write_atomically(path: Path, text: str | bytes | Iterable[str]) -> None:
    if path.exists() and not path.is_file():  # such as /dev/stdout, which must not be replaced
        _write(path, text)
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        _write(temporary, text)
        os.replace(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)


def _write(path: Path, text: str | bytes | Iterable[str]) -> None:
    if isinstance(text, bytes):
        path.write_bytes(text)
        return
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
        file.writelines([text] if isinstance(text, str) else text)


def check_writable(path: Path) -> None:
    """For an output that is written after the calls are paid for."""
    nearest = next(p for p in (path, *path.absolute().parents) if p.exists())
    if path.is_dir() or (nearest != path and not nearest.is_dir()):
        raise BadInput(
            f"cannot write {path}: {nearest} is a {'folder' if path.is_dir() else 'file'}"
        )
    if not os.access(nearest, os.W_OK):
        raise BadInput(f"cannot write {path}: {nearest} is read-only")


def write_output(path: Path, text: str | bytes | Iterable[str]) -> None:
    try:
        write_atomically(path, text)
    except OSError as error:
        raise BadInput(f"cannot write {path}: {error.strerror}") from None


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path]) -> None:
    """No output may replace an input or another output."""
    taken = {path.resolve() for path in inputs}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise BadInput(f"{path} is named twice; writing it would lose what it holds")
        taken.add(path.resolve())
        check_writable(path)


def relative(path: Path, start: Path) -> str:
    return (Path(os.path.relpath(path, start)) if path.anchor == start.anchor else path).as_posix()
