"""Ties and the best constant answer, on the 1,000 problems that `generate` gives for seed 0."""

from collections import Counter
from statistics import fmean

import networkx

from pytest_spatial import maze, maze_compositional, maze_sequential
from pytest_spatial.benchmarks.maze.oracle import survey
from pytest_spatial.benchmarks.maze.probes.oracle import measured
from pytest_spatial.core.case import Case

for endpoints in ("corners", "random"):
    for size in (3, 4, 5, 7, 9):
        right = Counter()
        for n in range(1000):
            level = {"size": size, "endpoints": endpoints}
            found = survey(Case(maze, "", "", {}, level, 0, n, "0").problem())
            ends = found.layout.start, found.layout.goal
            right.update(map(tuple, networkx.all_shortest_paths(found.graph, *ends)))
        print(f"maze {endpoints} {size}x{size}: one constant path {max(right.values()) / 1000}")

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
