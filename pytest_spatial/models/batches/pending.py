"""The batches that are not yet collected: one file each, beside the cassettes."""

import contextlib
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from pytest_spatial.core.errors import Halt
from pytest_spatial.core.system.files import write_atomically
from pytest_spatial.models.cassettes.recording import Recording, as_recording, identity

FOLDER, FORMAT = "_batches", 2


@dataclass(frozen=True)
class Item:
    """One call, with all that is needed to record its reply."""

    cassette: str
    recording: Recording  # with no response yet
    shape: dict[str, Any]  # the body that was sent, less its prompt
    tries: int = 0  # batches in which it has failed
    quote: dict[str, Any] = field(default_factory=dict)  # what it is counted at

    @cached_property
    def key(self) -> tuple[str, str]:
        return self.cassette, identity(self.recording)


@dataclass(frozen=True)
class Batch:
    token: str  # ours, which the ids of its items start with
    model: str  # provider/model
    endpoint: str | None  # a hash, as in a cassette
    key_env: str | None
    learnt: list[str]  # what live calls had shown of the model
    created: float
    items: list[Item]
    id: str | None = None  # the provider's, once it has confirmed the batch
    job: str = ""  # the same for the runs that go on from each other, which share one budget
    settled: dict[str, float] = field(default_factory=dict)  # what those have spent

    def item_id(self, at: int) -> str:
        return f"{self.token}-{at}"

    def path(self, cassettes: Path) -> Path:
        return cassettes / FOLDER / f"{self.token}.json"

    def save(self, cassettes: Path) -> None:
        try:
            write_atomically(self.path(cassettes), json.dumps({"format": FORMAT, **asdict(self)}))
        except OSError as error:
            raise Halt(f"cannot write {self.path(cassettes)}: {error.strerror}") from None


@contextlib.contextmanager
def folder_lock(cassettes: Path) -> Iterator[None]:
    """Runs that share the cassettes take turns, or two might send the same call."""
    from filelock import FileLock

    path = cassettes / FOLDER / "lock"
    with FileLock(path):
        try:
            yield
        finally:
            with contextlib.suppress(OSError):  # filelock notices, and a waiter takes a new file
                path.unlink()


def pending_batches(cassettes: Path) -> list[Batch]:
    """Oldest first."""
    return sorted(_read(cassettes), key=lambda batch: batch.created)


def batch_files(cassettes: Path) -> list[Path]:
    folder = cassettes / FOLDER
    return sorted(folder.glob("*.json")) if folder.is_dir() else []


def _batch(fields: dict[str, Any], path: Path) -> Batch:
    """The folder may be a stranger's, so a batch names no other file and no code."""
    items = [
        Item(
            item["cassette"],
            as_recording(item["recording"]),
            dict(item["shape"]),
            int(item["tries"]),
            dict(item.get("quote", {})),
        )
        for item in fields["items"]
    ]
    fields["items"] = items
    batch = Batch(**fields)
    if batch.token != path.stem:
        raise ValueError("its token is not its name")
    if batch.model.partition("/")[0] in ("python", "hf"):
        raise ValueError("its model has no batch API")
    return batch


def _read(cassettes: Path) -> Iterator[Batch]:
    for path in batch_files(cassettes):
        try:
            fields = json.loads(path.read_bytes())
            if fields.pop("format") > FORMAT:
                raise Halt(f"the batch {path} is from a newer pytest-spatial; upgrade")
            yield _batch(fields, path)
        except FileNotFoundError:  # another run has just collected it
            continue
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise Halt(
                f"the batch {path} cannot be read ({error}). Restore it, or delete it and pay "
                "for its calls again"
            ) from None
