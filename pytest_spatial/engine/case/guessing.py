"""What the best constant answer scores on a level's problems, in expectation."""

import json
import threading
from dataclasses import replace
from typing import Any

from pytest_spatial.core.benchmark import as_score
from pytest_spatial.core.case import Case
from pytest_spatial.core.parameters import call_by_name
from pytest_spatial.core.statistics import best_guess
from pytest_spatial.core.values import plain

# Large problems are slow to make, so their size limits the count. Time would vary by machine.
_PROBLEMS, _FEWEST, _CHARACTERS = 400, 40, 300_000
_known: dict[tuple[object, object, str], float | None] = {}
_lock = threading.Lock()


def expected_guess(case: Case, expected: Any, answer: Any) -> float | None:
    """None for a file's problems, paths and code. `expected` and `answer` are of one case."""
    benchmark, axis = case.benchmark, case.benchmark.axis
    if case.item or best_guess([plain(expected)]) is None:
        return None
    if benchmark.guess and (declared := call_by_name(benchmark.guess, **case.level)) is not None:
        return declared
    if axis and axis.chance and all(case.level.get(n) == v for n, v in axis.settings.items()):
        return axis.chance
    key = benchmark.generate, benchmark.oracle, f"{benchmark.name} {case.level}"
    with _lock:
        if key not in _known:
            _known[key] = _estimate(case, answer)
        return _known[key]


def _estimate(case: Case, answer: Any) -> float | None:
    """From problems of its own: fitted to a run's few, a guess would look better than it is."""
    truths, size = [], 0
    try:
        for index in range(_PROBLEMS):
            problem = replace(case, seed="guess", trial=0, index=index).problem()
            truths.append(plain(as_score(case.benchmark.oracle(problem, answer)).expected))
            size += len(json.dumps(plain(problem)))
            if len(truths) >= _FEWEST and size > _CHARACTERS:
                break
    except Exception:  # an oracle need not take another problem's answer
        return None
    return best_guess(truths, held_out=True)
