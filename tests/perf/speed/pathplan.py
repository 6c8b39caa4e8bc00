"""CPU time to generate mazes and to read long replies: python -m tests.perf.speed.pathplan"""

import contextlib
import random
import time

from pytest_spatial import NoAnswer, Reply
from pytest_spatial.benchmarks.pathplan.descriptions import read_description
from pytest_spatial.benchmarks.pathplan.grid import BadGrid
from pytest_spatial.benchmarks.pathplan.oracle import solve
from pytest_spatial.benchmarks.pathplan.problems import generate
from pytest_spatial.benchmarks.pathplan.replies import parse, read_grid, read_move
from pytest_spatial.benchmarks.pathplan.views import View

REPEATS = ["A -> ", "(0, 1) -> ", "(0, 1), ", "down 2 ", "Action: B\n", '{"a": ', "\n", "1", "to "]


def seconds(function, *arguments):
    start = time.process_time()
    with contextlib.suppress(NoAnswer, BadGrid):
        function(*arguments)
    return time.process_time() - start


if __name__ == "__main__":
    maze = generate(random.Random(0), 5)
    for size in (5, 10, 30, 100):
        took = seconds(lambda size: solve(generate(random.Random(1), size)), size)
        print(f"generate and solve, size {size}: {1000 * took:.0f} ms")
    view = View(maze.grid, maze.description, s2r=True)
    readers = {
        "path": lambda text: parse(maze, Reply(text)),
        "move": lambda text: read_move(view, maze.grid.start, Reply(text)),
        "JSON": lambda text: read_grid(Reply(text)),
        "description": lambda text: read_description(f"5 by 5. {text}"),
    }
    for name, reader in readers.items():
        for length in (20_000, 80_000):
            took, unit = max((seconds(reader, u * (length // len(u))), u) for u in REPEATS)
            print(f"{name}, {length:,} characters: {took:.2f} s at worst, on {unit!r}")
