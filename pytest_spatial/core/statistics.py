"""Intervals, spreads over trials, and the score of the best constant answer."""

import json
import math
from collections import Counter
from collections.abc import Sequence
from statistics import NormalDist, fmean, stdev
from typing import Any

_Z = NormalDist().inv_cdf(0.975)


def wilson(mean: float, n: float) -> tuple[float, float]:
    """The 95% interval. Fractional scores vary less than 0/1 ones, so for them it errs wide."""
    centre = mean + _Z**2 / (2 * n)
    half = _Z * math.sqrt(mean * (1 - mean) / n + _Z**2 / (4 * n**2))
    low, high = ((centre + sign * half) / (1 + _Z**2 / n) for sign in (-1, 1))
    return (0.0 if mean == 0 else low), (1.0 if mean == 1 else high)


def tango_bound(up: float, down: float, n: float, confidence: float = 0.95) -> float:
    """Tango's score bound (1998) with a continuity correction, for `up` and `down` of n pairs.

    It takes the variance that each candidate bound would imply and not the one observed, so it
    stays sound when few pairs differ, or none. Fractions count as that share of a pair, which
    overstates their variance.
    """
    z = NormalDist().inv_cdf(confidence)
    low, high = (up - down) / n, 1.0
    for _ in range(40):
        bound = (low + high) / 2
        b, c = (2 * n - up + down) * bound - up - down, -down * bound * (1 - bound)
        falling = (math.sqrt(max(0, b * b - 8 * n * c)) - b) / (4 * n)
        deviation = math.sqrt(max(0, n * (2 * falling + bound * (1 - bound))))
        low, high = (low, bound) if n * bound - (up - down) - 0.5 > z * deviation else (bound, high)
    return high


def spread_method(trials: int) -> str | None:
    """After McGinness and Baumgartner, section 3.4."""
    if trials < 2:
        return None
    return "range" if trials == 2 else "half-range" if trials < 10 else "standard deviation"


def spread(trials: Sequence[float]) -> float | None:
    method = spread_method(len(trials))
    if method is None:
        return None
    if method == "standard deviation":
        return stdev(trials)
    return (max(trials) - min(trials)) / (1 if method == "range" else 2)


def best_guess(expected: Sequence[Any], held_out: bool = False) -> float | None:
    """A mapping holds the answers to several questions. Paths and code have no constant answer.

    With `held_out`, each half is scored by the other's commonest answer, which removes the luck.
    """
    if not expected:
        return None
    if all(isinstance(answer, dict) and answer.keys() == expected[0].keys() for answer in expected):
        shares = [best_guess([answer[q] for answer in expected], held_out) for q in expected[0]]
        known = [share for share in shares if share is not None]
        return fmean(known) if known and len(known) == len(shares) else None
    if all(isinstance(answer, str | int | float) for answer in expected):
        answers = list(map(json.dumps, expected))
        if not held_out:
            return max(Counter(answers).values()) / len(answers)
        a, b = Counter(answers[::2]), Counter(answers[1::2])
        counts = (a + b).values()
        chi_square = sum(n * n for n in counts) * len(counts) / len(answers) - len(answers)
        if chi_square <= len(counts) - 1 + 3 * math.sqrt(2 * (len(counts) - 1)):  # they are even
            return 1 / len(counts)
        share = (a[b.most_common(1)[0][0]] + b[a.most_common(1)[0][0]]) / len(answers)
        return max(share, 1 / len(a | b))
    return None
