"""How well the search finds a known horizon: python -m tests.perf.horizon [RUNS] [CELL...]"""

import math
import random
import sys
from statistics import fmean

import numpy

from pytest_spatial.results.stats.curve import ENDS, Curves, Fit, tally

LOW, HIGH, CASES = 1, 1000, 150
CURVES = {chance: Curves(LOW, HIGH, chance) for chance in (0, 1 / 9, 0.25, 0.5)}
# Accuracy by hops in the StepGame paper's recorded replies (Li, Hogg and Cohn).
REAL = {
    "gpt-3.5 base": (0.67, 0.47, 0.29, 0.32, 0.30, 0.26, 0.28, 0.31, 0.14, 0.18),
    "gpt-4 base": (0.93, 0.68, 0.53, 0.47, 0.38, 0.25, 0.33, 0.33, 0.30, 0.23),
    "gpt-4 cot": (0.85, 0.80, 0.86, 0.95, 0.90, 0.85, 0.90, 0.80, 0.60, 0.65),
}


def between(rng, low, high):
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def falling(top, slopes, chances=tuple(CURVES), weibull=False):
    def draw(rng):
        chance, middle, slope = rng.choice(chances), between(rng, 3, 300), between(rng, *slopes)

        def accuracy(size):
            x = min(size / middle, 1e3) ** slope
            return chance + (top - chance) * (0.5**x if weibull else 1 / (1 + x))

        return chance, accuracy

    return draw


def flat(rng):
    chance, level = rng.choice([*CURVES]), rng.uniform(0.1, 0.95)
    return chance, lambda size: chance + (1 - chance) * level


def dipping(rng):
    chance, accuracy = falling(0.97, (2, 6), (0, 1 / 9))(rng)
    start, depth = rng.choice([1, 1, 4, 8]), rng.uniform(0.2, 0.45)
    return chance, lambda size: min(accuracy(size / 3), depth if start <= size <= 2 * start else 1)


def real(name):
    def draw(rng):
        hops, accuracy = [*range(1, 11), 20, 100], [*REAL[name], 0.17, 1 / 9]
        stretch = rng.choice([1, 3, 10])
        return 1 / 9, lambda size: float(numpy.interp(size / stretch, hops, accuracy))

    return draw


CELLS = {
    "clean logistic": falling(1, (1.5, 8), [0]),
    "clean exponential": falling(1, (1, 1), [0], weibull=True),
    "clean cliff": falling(1, (60, 90), [0]),
    **{f"top {top} slow": falling(top, (0.6, 1.5)) for top in (0.7, 0.8, 0.9, 1)},
    **{f"top {top} steep": falling(top, (2, 8)) for top in (0.7, 0.8, 0.9, 1)},
    "top 0.8 at chance 0.5": falling(0.8, (1, 6), [0.5]),
    "flat": flat,
    "dip": dipping,
    **{name: real(name) for name in REAL},
}


def truth(chance, accuracy):
    """The last size at which accuracy is midway, within the axis."""
    sizes = numpy.geomspace(LOW, HIGH, 1500)
    return max((size for size in sizes if accuracy(size) >= (1 + chance) / 2), default=LOW)


def search(curves, accuracy, rng, cases=CASES):
    scores, fit = [], Fit(curves, [])
    while sizes := fit.next_sizes(fit.round)[: cases - len(scores)]:
        scores += [(size, float(rng.random() < accuracy(size))) for size in sizes]
        fit = Fit(curves, tally(scores))
    return fit


def pairs(cell, runs):
    """For two searches of one model: whether each covers it and is close, and if they differ."""
    rng = random.Random(cell)
    for _ in range(runs // 2):
        chance, accuracy = CELLS[cell](rng)
        fits, true = [search(CURVES[chance], accuracy, rng) for _ in "ab"], truth(chance, accuracy)
        low, high = numpy.quantile(fits[1].draws(1) / fits[0].draws(0), ENDS)
        on_axis = all(LOW <= fit.quantile(0.5) <= HIGH for fit in fits)
        for fit in fits:
            yield {
                "covered": fit.interval[0] / 1.005 <= true <= fit.interval[1] * 1.005,
                "within 1.3": 1 / 1.3 <= min(max(fit.quantile(0.5), LOW), HIGH) / true <= 1.3,
                "told apart": on_axis and not low <= 1 <= high,
                "misfit": bool(fit.misfit()),
                "cases": fit.cases,
            }


def main(runs="200", *cells):
    for cell in cells or CELLS:
        rows = list(pairs(cell, int(runs)))
        figures = (f"{name} {fmean(row[name] for row in rows):.3f}" for name in rows[0])
        print(f"{cell:22}", *figures, sep="  ", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
