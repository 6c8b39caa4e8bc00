"""What an episode costs, and how the strategies without a model score.

python -m tests.perf.speed.robot [PROBLEMS]
python -m tests.perf.speed.robot PROBLEMS reference|shortcut|seeker KEY=VALUE...
"""

import random
import sys
import time
from statistics import fmean

from pytest_spatial import locate, robot
from pytest_spatial.benchmarks.robot.simulation.episode import run_episode
from tests.benchmarks.robot.support import generated, seeker

CIRCLE = """
def move_robot(sensors):
    speed = 0.3 if sensors.time < 57 else 0
    return Twist(Vector3(x=speed * (min(sensors.scan.ranges[45:76]) > 0.6)), Vector3(z=speed))
"""
# It ignores what it sees, so it shows what luck alone earns.
WANDER = """
import random
random.seed({seed})
end = random.uniform(5, 40)
def move_robot(sensors):
    if sensors.time > end:
        return Twist()
    clear = min(sensors.scan.ranges[45:76]) > 0.8
    return Twist(Vector3(x=0.7 * clear), Vector3(z=random.uniform(-1, 1) if clear else 1.5))
"""


def episode_cost(errands):
    run_episode(errands[0].office, "")  # builds the sandbox, and imports the simulator
    costs = []
    for errand in errands[:5]:
        start = time.process_time()
        episode = run_episode(errand.office, CIRCLE)
        costs.append(time.process_time() - start)
        assert len(episode.track) == 601, episode.error
    print(f"a 60 s episode: {fmean(costs):.2f} s of CPU, at most {max(costs):.2f}")


def controller(name, errands, write):
    start = time.process_time()
    scores = [robot.oracle(errand, write(errand)) for errand in errands]
    print(
        f"{name}: of {len(scores)}, {sum(s.value == 1 for s in scores)} score 1 and "
        f"{sum(not s.metrics['collisions'] for s in scores)} have no collision; "
        f"mean score {fmean(s.value for s in scores):.2f}, "
        f"mean time {fmean(s.metrics['simulated_time'] for s in scores):.1f} s, "
        f"{(time.process_time() - start) / len(scores):.2f} s of CPU each"
    )


def geometry(n):
    for noise in locate.levels["noise"]:
        scores = [
            locate.oracle(survey, locate.strategies["geometric"](survey, None)).value
            for survey in generated(locate, n, noise=noise)
        ]
        print(
            f"geometric, {noise} noise: of {n}, {scores.count(1)} right, {scores.count(0.5)} near"
        )


def one(n, name, *settings):
    level = {k: int(v) if v.isdigit() else v for k, v in (s.split("=") for s in settings)}
    write = robot.strategies.get(name) or (lambda errand, llm: seeker(label=errand.target))
    errands = generated(robot, n, layout="mixed", **level)
    controller(f"{name} {level}", errands, lambda errand: write(errand, None))


def standard(n):
    errands, rng = generated(robot, n, layout="mixed"), random.Random(0)
    episode_cost(errands)
    controller("reference", errands, lambda errand: robot.strategies["reference"](errand, None))
    controller("wanderer", errands, lambda errand: WANDER.format(seed=rng.randrange(10**6)))
    geometry(10 * n)


if __name__ == "__main__":
    count, *chosen = sys.argv[1:] or ["100"]
    one(int(count), *chosen) if chosen else standard(int(count))
