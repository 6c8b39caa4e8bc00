"""`topology` and `dice` against independent solvers, and with one slip planted in each reply.

Run: python -m tests.perf.simulations.spaces
"""

import time

from pytest_spatial import dice, topology
from tests.benchmarks import test_dice, test_topology
from tests.perf.shortcuts import problems

COUNT = 200

if __name__ == "__main__":
    trials = {
        "topology, real geometry": lambda n: test_topology.agrees_with_geometry(
            n, 1 + n % 25, ("mixed", "hard")[n % 2]
        ),
        "dice, rotation matrices": lambda n: test_dice.agrees_with_matrices(n, 1 + n % 20 * 10),
        "topology, planted slips": lambda n: test_topology.slip_is_found(n, 2 + n % 19),
        "dice, planted slips": lambda n: test_dice.slip_is_found(n, 1 + n % 50),
    }
    for name, trial in trials.items():
        print(f"{name}: {sum(bool(trial(n)) for n in range(COUNT))} of {COUNT}", flush=True)
    for benchmark in (topology, dice):
        axis, seconds = benchmark.axis, []
        for seed in range(10):
            start = time.process_time()
            (problem,) = problems(benchmark, {**axis.settings, axis.level: axis.high}, 1, str(seed))
            benchmark.oracle(problem, None)
            seconds.append(time.process_time() - start)
        print(f"{benchmark.name}: the slowest of 10 largest problems takes {max(seconds):.2f} s")
