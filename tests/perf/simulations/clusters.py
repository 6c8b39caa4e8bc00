"""Two equal models on the robot's four prompts: python -m tests.perf.simulations.clusters

Each prompt gets one controller, whose chance on an office is drawn from a beta distribution.
"""

import random
from statistics import fmean

from pytest_spatial import robot
from pytest_spatial.benchmarks.robot import prompts
from pytest_spatial.core.values import digest
from pytest_spatial.results.gate.judge import Rules, judge
from tests.benchmarks.robot.support import generated
from tests.results.runs import case, results

PAIRS = 2000


def run(rng, asked, shape):
    skill = {prompt: rng.betavariate(shape, shape) for prompt in dict.fromkeys(asked)}
    scores = (int(rng.random() < skill[prompt]) for prompt in asked)
    return results([case(n, score, prompt_id=asked[n]) for n, score in enumerate(scores)])


if __name__ == "__main__":
    rng = random.Random(0)
    asked = [digest(prompts.write_code(errand)) for errand in generated(robot, 20, layout="mixed")]
    for name, shape in (("all or nothing", 0.02), ("any chance", 1), ("alike", 50)):
        pairs = [(run(rng, asked, shape), run(rng, asked, shape)) for _ in range(PAIRS)]
        regressed = fmean(judge(*pair, Rules())["verdict"] == "regressed" for pair in pairs)
        intervals = (first["summary"][-1]["interval"] for first, _ in pairs)
        covered = fmean(low <= 0.5 <= high for low, high in intervals)
        print(f"{name}: regressed {regressed:.1%}, covered {covered:.1%}")
