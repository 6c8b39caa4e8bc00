"""How well the search finds a known horizon: python -m tests.perf.horizon [RUNS]"""

import math
import random
import sys
from statistics import fmean

from pytest_spatial.results.stats.curve import Curves, Fit

LOW, HIGH, CASES = 1, 1000, 150
# Each gives the share of the way from chance to 1, from size over horizon and a steepness.
SHAPES = {
    "logistic": lambda x, slope: 1 / (1 + x**slope),
    "exponential": lambda x, slope: 0.5**x,
    "cliff": lambda x, slope: float(x <= 1),
}
CHANCES = (0, 1 / 9, 0.25, 0.5)
CURVES = {chance: Curves(LOW, HIGH, chance) for chance in CHANCES}


def model(rng, shape, chance):
    """A true horizon, and a function that puts one problem to a model which has it."""
    horizon = math.exp(rng.uniform(math.log(3), math.log(500)))
    slope = math.exp(rng.uniform(math.log(1.5), math.log(8)))

    def score(size):
        return float(rng.random() < chance + (1 - chance) * SHAPES[shape](size / horizon, slope))

    return horizon, score


def search(curves, score, cases=CASES):
    points = []
    for round in range(cases):
        fit = Fit(curves, list(points))
        sizes = fit.next_sizes(round)[: cases - len(points)]
        if not sizes:
            break
        points += [(size, score(size)) for size in sizes]
    return fit


def grid(curves, score, cases):
    """Ten sizes, evenly spaced in log size, and fitted in the same way."""
    sizes = [round(LOW * (HIGH / LOW) ** (at / 9)) for at in range(10)]
    return Fit(curves, [(size, score(size)) for size in sizes for _ in range(cases // 10)])


def trials(shape, chance, runs, method=search, cases=CASES):
    rng = random.Random(f"{shape}/{chance}")
    for _ in range(runs):
        horizon, score = model(rng, shape, chance)
        fit = method(CURVES[chance], score, cases)
        low, high = fit.interval
        yield {
            "covered": low <= horizon <= high,
            "error": abs(math.log(fit.horizon / horizon)),
            "cases": len(fit.points),
            "tokens": sum(size for size, _ in fit.points),  # were they proportional to size
        }


def mean(rows, name):
    return fmean(row[name] for row in rows)


def main(runs):
    print("shape        chance  covered  within 1.3  mean log error")
    free = {}
    for chance in CHANCES:
        for shape in SHAPES:
            rows = list(trials(shape, chance, runs))
            free.setdefault(shape, rows)
            close = fmean(row["error"] <= math.log(1.3) for row in rows)
            figures = f"{mean(rows, 'covered'):7.3f}  {close:10.3f}  {mean(rows, 'error'):14.3f}"
            print(f"{shape:12} {chance:6.2f}  {figures}")
    for shape, rows in free.items():
        for cases in (*range(150, 1000, 50), 3000):
            even = list(trials(shape, 0, runs, grid, cases))
            if mean(even, "error") <= mean(rows, "error"):
                calls, tokens = (mean(rows, n) / mean(even, n) for n in ("cases", "tokens"))
                print(f"{shape}: a grid needs {cases}; calls {calls:.2f}, tokens {tokens:.2f}")
                break
        else:
            print(f"{shape}: no grid of up to 3,000 cases is as close")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
