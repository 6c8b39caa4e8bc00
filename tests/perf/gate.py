"""How often the gate errs, by seeded simulation: python -m tests.perf.gate [RUNS]"""

import random
import sys

from pytest_spatial.results.gate import Rules, judge, problems_needed
from tests.results.runs import case


def share(verdict, runs, n, lost, gained, groups=1):
    """Of `runs` pairs of runs of n problems, dealt over the groups, those with this verdict."""
    rng, hits = random.Random(f"{n}/{lost}/{gained}/{groups}"), 0
    made = [[case(i, s, benchmark=f"b{i % groups}") for s in (0, 1)] for i in range(n)]
    for _ in range(runs):
        sides = [], []
        for wrong, right in made:
            pair = rng.choices(
                [(right, wrong), (wrong, right), (right, right)], [lost, gained, 1 - lost - gained]
            )[0]
            sides[0].append(pair[0]), sides[1].append(pair[1])
        before, after = ({"cases": side, "complete": True, "run": {}} for side in sides)
        hits += judge(before, after, Rules())["verdict"] == verdict
    return f"{hits / runs:.1%}"


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 1000
    for n in (30, 100, 300, 1000):
        # One group comes closest to the 5% limit, so it needs the most runs to be told from it.
        shares = {
            g: share("regressed", runs * (10 if g == 1 else 1), n, 0.15, 0.15, g)
            for g in (1, 5, 20)
        }
        print(f"no change, 30% differ, n={n}: regressed, by groups", shares, flush=True)
    print("5-point drop, 15% differ, n=1000: regressed", share("regressed", runs, 1000, 0.1, 0.05))
    for n in (30, 100, 300, 1000):
        shares = {
            f"{2 * g + 0.05:.0%}": share("held", runs, n, g + 0.05, g) for g in (0, 0.05, 0.125)
        }
        print(f"drop at the margin, n={n}: held, by share that differs", shares, flush=True)
    for margin in (0.1, 0.05, 0.02, 0.01):
        needed = {f"{d:.0%}": problems_needed(d / 2, d / 2, margin) for d in (0, 0.05, 0.15, 0.3)}
        print(f"problems for a margin of {margin}, by share that differs", needed)
