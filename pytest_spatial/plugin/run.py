"""What the parts of the plugin share in one process."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pytest

from pytest_spatial.core.errors import BadInput
from pytest_spatial.core.plain import printable
from pytest_spatial.models.cassette import Models
from pytest_spatial.plugin.settings import Settings

if TYPE_CHECKING:
    from pytest_spatial.results.file import Results


@dataclass
class Board:
    """What the processes that run cases tell the one that reports. All of it is plain data."""

    selected: int | None = None  # cases; None until a process has collected some
    tables: dict[str, list[str]] = field(default_factory=dict)  # where each function is
    notes: dict[str, None] = field(default_factory=dict)

    def collected(self, selected: int, tables: dict[str, list[str]]) -> None:
        self.selected, self.tables = selected, tables

    def note(self, text: str) -> None:
        self.notes[text] = None


@dataclass
class Run:
    """On an xdist worker, `board` and the store and ledger in `models` stand for the controller's.

    `results` is set when the session finishes, where the report is made, for features to add to.
    """

    config: pytest.Config
    settings: Settings
    models: Models
    board: Board
    orphaned: threading.Event  # set on a worker whose controller has gone
    results: Results | None = None

    @property
    def is_worker(self) -> bool:
        return hasattr(self.config, "workerinput")

    @property
    def window(self) -> int:
        """How many cases are started ahead. One slow reply must not leave the pool idle."""
        maxfail: Any = self.config.getoption("maxfail")
        return self.settings.concurrency * (1 if maxfail else 16)


@contextlib.contextmanager
def usage_errors() -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        raise pytest.UsageError(printable(str(error))) from None
