"""Cassette files: vcrpy's JSON format, written so that no kill or crash loses a reply.

A case's first reply goes straight into its cassette. Later ones are appended to a journal, which
is folded in when the case ends. Reading takes both, so a case that was cut short resumes.
"""

import base64
import contextlib
import json
import os
import re
import secrets
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol, TypedDict

from pytest_spatial.core.errors import CallError, Halt
from pytest_spatial.core.system.files import write_atomically
from pytest_spatial.models.adapter import public
from pytest_spatial.models.batches.pending import batch_files, pending_batches
from pytest_spatial.models.calls.parts import reference
from pytest_spatial.models.cassettes import claims
from pytest_spatial.models.cassettes.recording import (
    Recording,
    as_recording,
    by_digest,
    call_of,
    identity,
    whole,
)

FORMAT = 2  # only a recording that `shares` needs more than 1
IMAGES = "_images"  # the folder of the pictures that requests name by digest
_IN_USE = 512  # paths that are remembered, since a live call needs its own a dozen times
_OPTIONAL = ("changes", "label", "twins", "listed", "shares")

Mark = list[int]  # how far a cassette has been read: its file's stamp, and its journal's length


class Claim(TypedDict):
    news: list[Recording]  # since the caller's mark, and perhaps older ones
    mark: Mark
    in_a_batch: bool
    is_fresh: bool  # this run has already made the call afresh


def canonical(body: Any) -> str:
    return json.dumps(body, sort_keys=True, default=reference)


class Store(Protocol):
    """What a case needs of it. Arguments and results are plain data, so they can cross hosts."""

    folder: Path

    def load(self, name: str) -> list[Recording]: ...
    def claim(self, name: str, call: str, since: Mark) -> Claim | None: ...
    def release(self, name: str, call: str, is_fresh: bool = False) -> None: ...
    def append(self, name: str, recording: Recording, first: bool) -> None: ...
    def keep_image(self, digest: str, png: str) -> None: ...
    def fold(self, name: str) -> None: ...
    def mark_used(self, name: str, identities: Iterable[str]) -> None: ...


class LocalStore:
    """A folder of cassettes."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._journaled: set[str] = set()
        self._writable: set[Path] = set()
        self._used: dict[str, set[str]] = {}
        self._claims: dict[tuple[str, str], tuple[str, int]] = {}
        self._fresh: set[tuple[str, str]] = set()
        self._batched: tuple[list[Path], set[tuple[str, str]]] = [], set()

    def load(self, name: str) -> list[Recording]:
        """Oldest first."""
        path = self._path(name)
        try:
            # The journal first: a fold by another run moves its lines into the cassette.
            journal = _read_journal(_journal(path))
            if journal:
                self._journaled.add(name)
            return _newest([*_read_cassette(path), *journal])
        except OSError as error:
            raise CallError(f"cannot read the cassette {path}: {error.strerror}") from None

    def prepare(self, name: str) -> None:
        """Finds out that a reply could not be kept before it is paid for."""
        path = self._path(name)
        if path.parent not in self._writable:
            _vcr()
            with _naming(path):
                path.parent.mkdir(parents=True, exist_ok=True)
                if not os.access(path.parent, os.W_OK):
                    raise PermissionError(0, "the folder is read-only")
            self._writable.add(path.parent)

    def claim(self, name: str, call: str, since: Mark) -> Claim | None:
        """None while another has the call."""
        self.prepare(name)
        path = self._path(name)
        lock = f"{str(path).removesuffix('.json')}.{call}.claim"
        with _naming(path):
            if (name, call) in self._claims or (descriptor := claims.take(lock)) is None:
                return None
        self._claims[name, call] = lock, descriptor
        try:
            # The batches first, since one's file goes only after its replies are in the cassettes.
            waits = (name, call) in self._in_batches()
            news, mark = self._news(name, since)
        except BaseException:
            self.release(name, call)
            raise
        return Claim(news=news, mark=mark, in_a_batch=waits, is_fresh=(name, call) in self._fresh)

    def release(self, name: str, call: str, is_fresh: bool = False) -> None:
        if is_fresh:
            self._fresh.add((name, call))
        claims.give_up(*self._claims.pop((name, call)))

    def _news(self, name: str, since: Mark) -> tuple[list[Recording], Mark]:
        """To read it all again before each call would take the square of an episode's turns."""
        path = self._path(name)
        journaled = _journal(path).exists()
        with _writing(path) if journaled else _naming(path):
            stamp, length = _stamp(path), _stamp(_journal(path))[0] if journaled else 0
            if stamp != since[:-1] and (journaled or stamp != [0]):
                return self.load(name), [*stamp, length]
            return _read_journal(_journal(path), since[-1]) if length else [], [*stamp, length]

    def _in_batches(self) -> set[tuple[str, str]]:
        if (files := batch_files(self.folder)) != self._batched[0]:
            batches = pending_batches(self.folder)
            self._batched = files, {item.key for batch in batches for item in batch.items}
        return self._batched[1]

    def append(self, name: str, recording: Recording, first: bool) -> None:
        path = self._path(name)
        if first and name not in self._journaled and _create(path, recording):
            return
        with _writing(path):
            # Where the cassette cannot be rewritten, the journal may still take one line.
            with contextlib.suppress(OSError, CallError):
                if first:
                    self._replace(path, _newest([*self.load(name), recording]))
                    return
            self._journaled.add(name)
            with _journal(path).open("a", encoding="utf-8") as file:
                # The leading newline sets this line apart from one that a kill left unfinished.
                file.write("\n" + json.dumps(recording))

    def keep_image(self, digest: str, png: str) -> None:
        """`png` is in base64. It is kept for people to look at: a replay needs only the digest."""
        path = self._path(f"{IMAGES}/{digest}.png")
        if not path.exists():
            temporary = path.with_suffix(f".{secrets.token_hex(4)}.tmp")
            with _naming(path):
                path.parent.mkdir(parents=True, exist_ok=True)
                temporary.write_bytes(base64.b64decode(png))
                temporary.replace(path)

    def fold(self, name: str) -> None:
        if name in self._journaled:
            path = self._path(name)
            with _writing(path):
                self._replace(path, self.load(name))
            self._journaled.discard(name)

    def mark_used(self, name: str, identities: Iterable[str]) -> None:
        self._used.setdefault(name, set()).update(identities)

    def neighbours_of_used(self) -> list[str]:
        """Every cassette in a folder, so of a model and a benchmark, where one was used."""
        folders = {self._path(name).parent for name in self._used}
        files = (
            f for folder in folders for end in ("json", "journal") for f in folder.glob(f"*.{end}")
        )
        return sorted({f.with_suffix(".json").relative_to(self.folder).as_posix() for f in files})

    def unused(self, name: str, prune: bool) -> int:
        """How many of the cassette's recordings were not marked as used."""
        path = self._path(name)
        with _writing(path) if prune else contextlib.nullcontext():
            recordings = self.load(name)
            kept = [r for r in recordings if identity(r) in self._used.get(name, ())]
            if prune and len(kept) < len(recordings):
                self._replace(path, list(_standing_alone(kept, recordings)))
        return len(recordings) - len(kept)

    def _replace(self, path: Path, recordings: list[Recording]) -> None:
        if recordings:
            write_atomically(path, _serialize(recordings))
        else:
            path.unlink(missing_ok=True)
        _journal(path).unlink(missing_ok=True)

    def _path(self, name: str) -> Path:
        return _path(self.folder, name)


@lru_cache(maxsize=_IN_USE)
def _path(folder: Path, name: str) -> Path:
    if not re.fullmatch(r"[\w-][\w.-]*(/[\w-][\w.-]*)*", name):
        raise CallError(f"the cassette name {name!r} leads outside the cassette folder")
    return folder / name


def _create(path: Path, recording: Recording) -> bool:
    """The usual case needs no lock: a link is atomic, and fails if the cassette is there."""
    temporary = f"{path}.{secrets.token_hex(4)}.tmp"
    try:
        with open(temporary, "wb") as file:
            file.write(_serialize([recording]).encode())
        os.link(temporary, path)
    except OSError:
        return False
    finally:
        with contextlib.suppress(OSError):
            os.unlink(temporary)
    return True


@contextlib.contextmanager
def _writing(path: Path) -> Iterator[None]:
    """Keeps other runs off this one cassette. A lock on the folder would hold up every reply."""
    from filelock import FileLock

    lock = path.with_suffix(".lock")
    with _naming(path), FileLock(lock).acquire(poll_interval=0.002):
        try:
            yield
        finally:
            with contextlib.suppress(OSError):  # filelock notices, and a waiter takes a new file
                lock.unlink()


@contextlib.contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Halt(
            f"cannot write {path}: {error.strerror}. Mend that, or choose another folder "
            "with --spatial-cassettes"
        ) from None


def _vcr() -> Any:
    # The package first: threads that enter it through different modules find it half imported.
    import vcr
    import vcr.serialize
    import vcr.serializers.jsonserializer

    return vcr


@lru_cache(maxsize=_IN_USE)
def _journal(path: Path) -> Path:
    return path.with_suffix(".journal")


def _stamp(path: Path) -> list[int]:
    try:
        facts = path.stat()
    except FileNotFoundError:
        return [0]
    return [facts.st_size, facts.st_mtime_ns, facts.st_ino]


def _newest(recordings: Iterable[Recording]) -> list[Recording]:
    kept: dict[tuple[Any, ...], Recording] = {}
    for r in recordings:
        # Later requests may lean on the old one, so the new one must not lean on them.
        if (old := kept.pop(call_of(r), None)) and r.get("shares"):
            r = r | {"request": old["request"], "shares": old.get("shares", [])}
        kept[call_of(r)] = r
    return list(kept.values())


def _standing_alone(kept: list[Recording], before: list[Recording]) -> Iterator[Recording]:
    """Those whose earlier request is not kept get back what they shared with it."""
    left, others = by_digest(kept), by_digest(before)
    for r in kept:
        yield whole(r, others) if r.get("shares") and r["shares"][0] not in left else r


def _read_journal(path: Path, start: int = 0) -> list[Recording]:
    recordings = []
    with contextlib.suppress(FileNotFoundError, NotADirectoryError), path.open("rb") as file:
        file.seek(start)
        for line in file:
            # One that is unfinished or damaged is made again.
            with contextlib.suppress(ValueError, TypeError, AttributeError, RecursionError):
                recordings.append(as_recording(json.loads(line)))
    return recordings


def _read_cassette(path: Path) -> list[Recording]:
    try:
        data = path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return []
    try:
        # Without vcrpy, whose import would slow every replay.
        pairs = [(each["request"], each["response"]) for each in json.loads(data)["interactions"]]
        if any(response["spatial"]["format"] > FORMAT for _, response in pairs):
            raise CallError(f"the cassette {path} is from a newer pytest-spatial; upgrade")
        return [_recording(request, response) for request, response in pairs]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        conflict = b"\n<<<<<<< " in b"\n" + data
        cause = "has merge-conflict markers" if conflict else f"is damaged ({error})"
        raise CallError(
            f"the cassette {path} {cause}. Restore it, or delete it to record that case again"
        ) from None


def _recording(request: Any, response: Any) -> Recording:
    ours, text = response["spatial"], request["body"]
    if not ours.get("shares"):
        text = canonical(public(json.loads(text)))  # 0.1 kept the headers
    return as_recording(
        {
            **{name: ours[name] for name in (*_OPTIONAL, "digest") if name in ours},
            **{name: ours[name] for name in ("repeat", "endpoint", "seconds")},
            "url": request["uri"],
            "request": text,
            "status": response["status"]["code"],
            "response": response["body"]["string"],
        }
    )


def _serialize(recordings: list[Recording]) -> str:
    vcr = _vcr()
    kind = "application/json"
    requests = [
        vcr.Request("POST", r["url"], r["request"], {"content-type": kind}) for r in recordings
    ]
    responses = [
        {
            "status": {"code": r["status"], "message": "OK" if r["status"] == 200 else "Declined"},
            "headers": {"content-type": [kind]},
            "body": {"string": r["response"]},
            "spatial": {
                "format": FORMAT if r.get("shares") else 1,
                "repeat": r["repeat"],
                "endpoint": r["endpoint"],
                "seconds": r["seconds"],
                **{name: r.get(name) for name in _OPTIONAL if r.get(name)},
                **({"digest": r["digest"]} if r.get("shares") else {}),
            },
        }
        for r in recordings
    ]
    cassette = {"requests": requests, "responses": responses}
    return str(vcr.serialize.serialize(cassette, vcr.serializers.jsonserializer))
