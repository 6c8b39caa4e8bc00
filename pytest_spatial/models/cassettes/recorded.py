"""What one case knows of its cassette, which other threads and runs may be adding to."""

import contextlib
import json
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence

from pytest_spatial.core.conversation.prefixes import RECENT, WHOLE, closest
from pytest_spatial.models.adapter import Body, without
from pytest_spatial.models.cassettes import recording as recordings
from pytest_spatial.models.cassettes.recording import Recording, call_of, identity
from pytest_spatial.models.cassettes.store import Claim, Mark, Store

PROMPTS = ("messages", "input", "prompt", "contents", "system", "systemInstruction")
_FIRST_PAUSE, _LONGEST_PAUSE = 0.005, 0.25  # seconds between tries for a claim


class Recorded:
    def __init__(self, store: Store, name: str) -> None:
        self._store, self._name = store, name
        self._calls: dict[tuple[object, ...], list[Recording]] | None = None  # oldest first
        self._loaded: list[Recording] = []  # as the case found it
        self._used: set[tuple[object, ...]] = set()
        self._recent: deque[str] = deque(maxlen=RECENT)  # whole requests
        self._replayed: Recording | None = None  # the last, of those that it found
        self._mark: Mark = []
        self._lock = threading.Lock()

    def matches(self, wanted: Recording) -> Sequence[Recording]:
        """The recordings of its request, from any endpoint."""
        with self._lock:
            if self._calls is None:
                self._loaded, self._calls = self._store.load(self._name), {}
                self._add(self._loaded)
            return self._calls.get(call_of(wanted)[:3], [])

    def use(self, recording: Recording, request: str, replayed: bool) -> None:
        with self._lock:
            self._used.add(call_of(recording))
            self._recent.append(request)
            self._replayed = recording if replayed else self._replayed

    def to_keep(self, wanted: Recording) -> Recording:
        with self._lock:
            if len(self._used) < WHOLE:
                return wanted
            earlier = self._recent[closest(self._recent, wanted["request"])[0]]
        return recordings.shortened(wanted, earlier)

    @contextlib.contextmanager
    def claimed(
        self, wanted: Recording, afresh: bool, wait: Callable[[float], None]
    ) -> Iterator[Claim]:
        """Nobody else makes the call meanwhile, and `matches` has what they made before."""
        call, pause = identity(wanted), _FIRST_PAUSE
        while not (claim := self._store.claim(self._name, call, self._mark)):
            wait(pause)
            pause = min(_LONGEST_PAUSE, pause * 1.5)
        try:
            with self._lock:
                self._add(claim["news"])
                self._mark = claim["mark"]
            yield claim
        except BaseException:
            afresh = False
            raise
        finally:
            self._store.release(self._name, call, afresh)

    def goes_on(self) -> bool:
        """Whether the recorded case went on to a call that this one has not made."""
        last, calls = self._replayed, list(map(call_of, self._loaded))
        if not last or call_of(last) not in calls:
            return False
        later = self._loaded[calls.index(call_of(last)) + 1 :]
        unused = (r for r in later if call_of(r) not in self._used)
        following = next((r for r in unused if _whose(r) == _whose(last)), None)
        # The file also holds the calls of the same model under other settings.
        return following is not None and self._settings(following) == self._settings(last)

    def _settings(self, recording: Recording) -> Body | None:
        with contextlib.suppress(ValueError):
            request = recordings.whole(recording, recordings.by_digest(self._loaded))["request"]
            return without(json.loads(request), *PROMPTS)
        return None

    def _add(self, news: Iterable[Recording]) -> None:
        assert self._calls is not None
        for r in news:
            others = self._calls.get(key := call_of(r)[:3], [])
            self._calls[key] = [*(o for o in others if o["endpoint"] != r["endpoint"]), r]


def _whose(recording: Recording) -> tuple[object, ...]:
    return recording["url"], recording["endpoint"]
