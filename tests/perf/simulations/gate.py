"""How often the gate errs, by seeded simulation: python -m tests.perf.simulations.gate"""

from functools import cache

import numpy

from pytest_spatial.results.gate.judge import Rules, judge, problems_needed
from tests.results.runs import case

SIZES = (30, 100, 300, 1000)


@cache
def scored(group, problem, score):
    return case(problem, score, benchmark=f"b{group}")


@cache
def verdict(counts):
    """`counts` has each group's problems lost, gained and unchanged."""
    before, after = [], []
    for group, (lost, gained, same) in enumerate(counts):
        for problem, (a, b) in enumerate([(1, 0)] * lost + [(0, 1)] * gained + [(1, 1)] * same):
            before.append(scored(group, problem, a)), after.append(scored(group, problem, b))
    old, new = ({"cases": side, "complete": True, "run": {}} for side in (before, after))
    return judge(old, new, Rules())["verdict"]


def share(wanted, n, lost, gained, groups=1):
    """One group has few distinct outcomes, so it can have many more runs."""
    runs, rng = 20_000 if groups == 1 else 1000, numpy.random.default_rng(0)
    sizes = [len(range(group, n, groups)) for group in range(groups)]
    draws = rng.multinomial(sizes, [lost, gained, 1 - lost - gained], (runs, groups)).tolist()
    return f"{sum(verdict(tuple(map(tuple, draw))) == wanted for draw in draws) / runs:.1%}"


if __name__ == "__main__":
    print("by problems:", SIZES)
    for groups in (1, 5, 20):
        shares = [share("regressed", n, 0.15, 0.15, groups) for n in SIZES]
        print(f"no change, 30% differ, {groups} groups: regressed", shares, flush=True)
    print("5-point drop, 15% differ: regressed", [share("regressed", n, 0.1, 0.05) for n in SIZES])
    for gained in (0, 0.05, 0.125):
        shares = [share("held", n, gained + 0.05, gained) for n in SIZES]
        print(f"5-point drop, {2 * gained + 0.05:.0%} differ: held", shares, flush=True)
    for margin in (0.1, 0.05, 0.02, 0.01):
        needed = {f"{d:.0%}": problems_needed(d / 2, d / 2, margin) for d in (0, 0.05, 0.15, 0.3)}
        print(f"problems for a margin of {margin}, by share that differs", needed)
