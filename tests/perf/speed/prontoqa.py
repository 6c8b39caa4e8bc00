"""CPU time to read and check PrOntoQA replies. Run: python -m tests.perf.speed.prontoqa"""

import contextlib
import random
import time

from pytest_spatial import NoAnswer, Reply, prontoqa
from pytest_spatial.benchmarks.prontoqa import prompts
from pytest_spatial.benchmarks.prontoqa.problems import Problem, generate
from pytest_spatial.benchmarks.prontoqa.proof.metrics import check
from pytest_spatial.benchmarks.prontoqa.strategies import METHODS

PROBLEM = Problem("Florps are zubs. Zubs are not sour. Mia is a florp.", "Mia is sour.")
LOOPS = [
    "Mia is a florp. Florps are zubs. So Mia is a zub. ",
    "Mia is a florp and ",
    "florp -> zub -> ",
    "florps, ",
    "Mia is ",
    "Goal:\n- Mia is a zub\n",
    "Mia is:\n- a zub\n",
    "if not ",
    "true or ",
    "Answer: No, Mia is ",
    "'Mia is sour' is ",
    "Is Mia sour? ",
    "a.",
    "(",
    "-",
    "\n",
    " ",
    "x",
]


def seconds(cases):
    start = time.process_time()
    for problem, text, method in cases:
        with contextlib.suppress(NoAnswer):
            prontoqa.parse(problem, Reply(text), method)
        check(problem, text, METHODS[method])
    return time.process_time() - start


if __name__ == "__main__":
    print(f"{seconds([(PROBLEM, 'False', 'cot')]):.2f} s  the first reply, which imports spaCy")
    cases = []
    for index in range(1000):
        problem = generate(random.Random(index), 1 + index % 5)
        method = ["bottom-up", "top-down", "magic-set"][index % 3]
        cases.append((problem, prompts.worked(method, problem), method))
    size = sum(len(text) for _, text, _ in cases) // len(cases)
    print(f"{seconds(cases):.2f} s  1,000 replies at 1 to 5 hops, of {size} characters on average")
    for loop in LOOPS:
        text = loop * (100_000 // len(loop))
        print(f"{seconds([(PROBLEM, text, 'cot')]):.2f} s  100 KB of {loop!r}")
