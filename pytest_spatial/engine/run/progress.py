"""The status of a live run in one line: cases, spending and time left."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from datetime import timedelta

from pytest_spatial.engine.run.session import RunState


@contextlib.contextmanager
def showing_progress(state: RunState, draw: Callable[[str], None]) -> Iterator[None]:
    """Calls `draw` four times a second, from the first live call on."""
    over = threading.Event()
    thread = threading.Thread(target=_tick, args=(state, draw, over), daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()


def _tick(state: RunState, draw: Callable[[str], None], over: threading.Event) -> None:
    ledger, log, first_live = state.ledger, state.log, None
    while not over.wait(0.25):
        done, total = len(log.cases), log.most_cases
        if not log.selected or not (ledger.in_flight or ledger.live_calls):
            continue
        # Replayed cases are no guide to the pace, so it is taken from the first live call on.
        began, before = first_live = first_live or (time.monotonic(), done)
        parts = [
            f"{done:,}/{total:,} cases" if total else f"{done:,} cases",
            f"{ledger.live_calls:,} calls ({ledger.in_flight} in flight)",
            f"{ledger.spent['tokens']:,.0f} tokens",
        ]
        if ledger.spent["dollars"]:
            parts.append(f"${ledger.spent['dollars']:,.2f}")
        if total and done > before:
            left = (time.monotonic() - began) / (done - before) * max(0, total - done)
            parts.append(f"{timedelta(seconds=round(left))} left")
        draw(", ".join(parts))
