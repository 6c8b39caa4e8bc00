"""CPU time to generate and solve a maze. The target is under 2 ms at 9x9."""

import random
import time

from pytest_spatial import maze, maze_compositional, maze_sequential

maze.oracle(maze.generate(random.Random(0), 3), None)  # imports networkx
for benchmark in (maze, maze_sequential, maze_compositional):
    for size, items in ((9, 1000), (50, 10)):
        start = time.process_time()
        for seed in range(items):
            benchmark.oracle(benchmark.generate(random.Random(seed), size), None)
        each = (time.process_time() - start) / items
        print(f"{benchmark.name} {size}x{size}: {each * 1000:.2f} ms")
