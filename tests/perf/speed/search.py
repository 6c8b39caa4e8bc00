"""CPU time of a search on four benchmarks, and of its replay: python -m tests.perf.speed.search

The scripted model slips on easy problems, and sometimes gives no answer.
"""

import random
import tempfile
import time
from unittest import mock

from pytest_spatial import evaluate
from pytest_spatial.core.case import Case
from pytest_spatial.core.conversation.llm import as_messages
from pytest_spatial.core.values import digest
from pytest_spatial.engine.case.preview import right_reply

HORIZONS, CASES = {"stepgame": 20, "prontoqa": 10, "maze": 6, "pathplan": 7}, 120
ASKED, SOLVE = {}, Case.solve


def solve(case, problem, llm, **options):
    def telling(prompt, **keywords):
        ASKED[as_messages(prompt)[-1]["content"]] = case, problem
        return llm(prompt, **keywords)

    return SOLVE(case, problem, telling, **options)


def model(messages):
    case, problem = ASKED.pop(messages[-1]["content"])
    axis, luck = case.benchmark.axis, random.Random(case.id).random()
    beyond = case.level[axis.level] / HORIZONS[case.benchmark.name]
    right = right_reply(case, problem)
    if luck < 0.95 / (1 + beyond**4):
        return f"Answer: {right}"
    wrong = {"stepgame": "left", "prontoqa": "True"}.get(case.benchmark.name)
    return f"Answer: {wrong or right[: len(right) // 2]}" if luck < 0.97 else "I cannot tell."


def main(*modes):
    with tempfile.TemporaryDirectory() as folder, mock.patch.object(Case, "solve", solve):
        for mode in modes or ("new", "none"):
            start, options = time.process_time(), {"horizon_cases": CASES, "cassettes": folder}
            name = f"python/{__name__}:model"
            ran = evaluate([*HORIZONS], name, horizon=True, record=mode, **options)
            seconds, found = time.process_time() - start, [h["horizon"] for h in ran.horizons]
            assert ran.complete, ran
            print(f"record={mode}: {len(ran.cases)} cases in {seconds:.1f} s of CPU; {found}")
            print("their problems:", digest([case["problem_id"] for case in ran.cases]))
            print("shortcuts:", [h["shortcut_horizon"] for h in ran.horizons], flush=True)


if __name__ == "__main__":
    main()
