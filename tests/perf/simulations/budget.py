"""How far a run passes its cap, in simulation: python -m tests.perf.simulations.budget [RUNS]"""

import statistics
import sys

from tests.support.spending import draw, simulate


def main(runs=216):
    print("max_tokens | unit | runs | passed | by over one call | most, in calls | most, of the cap"
          " | median spent")  # fmt: skip
    for max_tokens in (4096, None):
        rows = {}
        for seed in range(runs):
            concurrency, unit, cap = draw(seed)
            run = simulate(seed, concurrency, {unit: cap}, max_tokens)
            assert run.halted
            rows.setdefault(unit, []).append((run.calls_over(unit, cap), run.billed[unit] / cap))
        for unit, row in rows.items():
            over, share = zip(*row, strict=True)
            figures = [len(row), sum(o > 0 for o in over), sum(o > 1 for o in over)]
            figures += [f"{max(over):.2f}", f"{max(share):.0%}", f"{statistics.median(share):.0%}"]
            print(max_tokens, unit, *figures, sep=" | ", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
