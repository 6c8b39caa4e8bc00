"""CPU time to generate and solve a problem, at a quarter, a half and the end of each axis.

Run: python -m tests.perf.speed.largest [FORM [COUNT]]
"""

import sys
import time
from statistics import median

from pytest_spatial import maze, maze_compositional, maze_sequential, pathplan, prontoqa, stepgame
from pytest_spatial.core.case import Case


def seconds(benchmark, size, form, index):
    level = {benchmark.axis.level: size, "form": form}
    start = time.process_time()
    problem = Case(benchmark, "", "", {}, level, 0, index, "0").problem()
    benchmark.oracle(problem, None)
    return time.process_time() - start


def main(form="hard", count=10):
    for benchmark in (stepgame, prontoqa, maze, maze_sequential, maze_compositional, pathplan):
        high = benchmark.axis.high
        seconds(benchmark, benchmark.axis.low, form, 0)  # imports the solver
        for size in (high // 4, high // 2, high):
            times = [seconds(benchmark, size, form, index) for index in range(int(count))]
            told = f"median {median(times):.3f} s, most {max(times):.3f} s"
            print(f"{benchmark.name} {form} {size}: {told}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
