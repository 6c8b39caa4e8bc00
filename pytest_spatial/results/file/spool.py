"""Cases whose bulk waits on disk, so that a large run holds only what its statistics read."""

import pickle
import sys
import tempfile
import threading
import weakref
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, cast

from pytest_spatial.core.benchmark import Record

_BULKY = frozenset(("id", "problem", "answer", "why", "transcript", "picture", "samples"))


class Spool:
    """Its file has no name, and lasts as long as any of its cases."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._lock = threading.Lock()
        self._shared: dict[str, Any] = {}
        self.read = lru_cache(maxsize=16)(self._read)

    def keep(self, case: Record) -> Record:
        try:
            data = pickle.dumps({name: value for name, value in case.items() if name in _BULKY})
            with self._lock:
                offset = self._file.seek(0, 2)
                self._file.write(data)
                self._file.flush()
        except OSError:  # a full disk must not cost the score
            return case
        places = self._once({name: at for at, name in enumerate(case)})
        values = (None if name in _BULKY else self._once(value) for name, value in case.items())
        return cast(Record, _Spooled(self, offset, places, tuple(values)))

    def _once(self, value: Any) -> Any:
        """Levels, options and names are the same in thousands of cases."""
        if isinstance(value, dict):
            return self._shared.setdefault(repr(value), value)
        return sys.intern(value) if isinstance(value, str) else value

    def _read(self, offset: int) -> Any:
        with self._lock:
            self._file.seek(offset)
            return pickle.load(self._file)


class _Spooled(Mapping[str, Any]):
    __slots__ = ("_offset", "_places", "_spool", "_values")

    def __init__(
        self, spool: Spool, offset: int, places: dict[str, int], values: tuple[Any, ...]
    ) -> None:
        self._spool, self._offset, self._places, self._values = spool, offset, places, values

    def __getitem__(self, name: str) -> Any:
        value = self._values[self._places[name]]
        return self._spool.read(self._offset)[name] if name in _BULKY else value

    def __contains__(self, name: object) -> bool:
        return name in self._places

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

    def __or__(self, other: Mapping[str, Any]) -> dict[str, Any]:
        return {**self, **other}
