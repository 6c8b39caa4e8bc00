"""Ties and the best constant answer, on the 1,000 problems that `generate` gives for seed 0."""

from statistics import fmean

from pytest_spatial import maze_compositional, maze_sequential
from pytest_spatial.benchmarks.maze.probe_oracle import measured
from pytest_spatial.core.case import Case

for benchmark in (maze_sequential, maze_compositional):
    for questions in ("balanced", "paper"):
        for size in range(5, 10):
            level = {"size": size, "questions": questions}
            problems = (
                Case(benchmark, "", "", {}, level, 0, n, "0").problem() for n in range(1000)
            )
            steps = list(zip(*(measured(problem).values() for problem in problems), strict=True))
            ties = fmean(one == other for question in steps for one, other in question)
            false = " ".join(f"{fmean(a >= b for a, b in question):.3f}" for question in steps)
            print(f"{benchmark.name} {questions} {size}x{size}: ties {ties:.3f}, False {false}")
