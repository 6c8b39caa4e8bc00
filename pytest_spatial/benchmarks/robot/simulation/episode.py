"""One run of a controller: the simulator and the sandbox in turn, until the run ends."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from pytest_spatial.benchmarks.robot import extra
from pytest_spatial.benchmarks.robot.office import Office, Point, Pose, distance, wrap
from pytest_spatial.benchmarks.robot.problems import TIME_LIMIT, Errand, has_camera, time_limit
from pytest_spatial.benchmarks.robot.simulation.controller import ControllerError, command, program
from pytest_spatial.benchmarks.robot.simulation.hardware import RATE
from pytest_spatial.sandbox.running import started

# When an episode ends. The paper leaves this to human observers.
REST = 3  # s of zero commands that make a stop
PATIENCE = 10  # s for the robot to start moving
ZERO_LINEAR, ZERO_ANGULAR = 0.01, 0.02  # a proportional controller never reaches zero itself

Ending = Literal["stopped", "never moved", "out of time", "code error", "module not available"]


@dataclass(frozen=True)
class Episode:
    ending: Ending
    error: str
    seconds: float  # up to the start of the final stop
    track: tuple[Pose, ...]  # the start, and the pose after each command
    collisions: tuple[Point, ...]
    seen: frozenset[str]


def episode_of(errand: Errand, code: str) -> Episode:
    return run_episode(errand.office, code, time_limit(errand), has_camera(errand))


@lru_cache(maxsize=512)  # a case is simulated ahead of its test, which scores and draws it
def run_episode(
    office: Office, code: str, limit: int = TIME_LIMIT, camera: bool = False
) -> Episode:
    extra.require()
    from pytest_spatial.benchmarks.robot.simulation.simulator import Simulator

    robot = Simulator(office, camera)
    track = [robot.pose]
    collisions: list[Point] = []
    seen: set[str] = set()
    ending: Ending = "out of time"
    error, moved, resting, last_touch = "", False, 0, -2 * RATE
    with started(program()) as sandbox:
        try:
            command(sandbox, "load", code)
            for tick in range(limit * RATE):
                state, scan, depth, detections = robot.sense()
                seen.update(label for label, _, _ in detections)
                readings = [tick / RATE, state, [] if camera else detections]
                linear, angular = command(sandbox, "step", readings, scan, depth, robot.image)
                if robot.drive(linear, angular):
                    if tick - last_touch > RATE:  # one long scrape is one collision
                        collisions.append(robot.pose.point)
                    last_touch = tick
                track.append(robot.pose)
                moved = moved or _differ(track[0], track[-1])
                still = abs(linear) < ZERO_LINEAR and abs(angular) < ZERO_ANGULAR
                resting = resting + 1 if still else 0
                if not moved and tick + 1 >= PATIENCE * RATE:
                    ending = "never moved"
                    break
                # A stop in the last seconds counts, though the limit cuts its rest short.
                last = tick + 1 == limit * RATE
                if moved and resting >= (1 if last else REST) * RATE:
                    ending = "stopped"
                    break
        except ControllerError as failure:
            kind, error = failure.args
            ending = "module not available" if kind == "module" else "code error"
    seconds = (len(track) - 1 - (resting if ending == "stopped" else 0)) / RATE
    return Episode(ending, error, seconds, tuple(track), tuple(collisions), frozenset(seen))


def _differ(a: Pose, b: Pose) -> bool:
    return distance(a.point, b.point) > 0.05 or abs(wrap(a.heading - b.heading)) > 5
