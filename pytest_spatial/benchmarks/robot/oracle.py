"""The paper's rubric, applied to an episode by rule."""

from pytest_spatial.benchmarks.robot.office import Thing, distance
from pytest_spatial.benchmarks.robot.problems import Errand, walled_off
from pytest_spatial.benchmarks.robot.simulation.episode import Episode, episode_of
from pytest_spatial.benchmarks.robot.simulation.hardware import FIELD_OF_VIEW
from pytest_spatial.core.benchmark import Score
from pytest_spatial.core.strategies import traits

TOLERANCE = 0.1  # m beyond the radius that still count as inside it
NEAR = 1.0  # m beyond the radius that earn half
CAUSES = (
    "no code",
    "code error",
    "module not available",
    "never moved",
    "wrong object",
    "stopped outside the radius",
    "out of time",
)


@traits(runs_ahead=True)  # its episodes are slow, and are kept for when the test asks
def oracle(problem: Errand, answer: str | None) -> Score:
    if not isinstance(answer, str) or not answer.strip():
        return Score(0, why="no code", metrics={"cause": "no code"})
    episode = episode_of(problem, answer)
    gap = distance(episode.track[-1].point, problem.office.find(problem.target).point)
    value, cause, detail = _judge(problem, episode, gap)
    metrics = {
        "simulated_time": episode.seconds,
        "final_distance": round(gap, 3),
        "collisions": len(episode.collisions),
        "cause": cause,
    }
    return Score(value, why=f"{cause}: {detail}" if cause else "", metrics=metrics)


def _judge(problem: Errand, episode: Episode, gap: float) -> tuple[float, str | None, str]:
    if episode.error:
        return 0, episode.ending, episode.error
    where = f"{gap:.2f} m from the {problem.target}"
    if episode.ending == "never moved":
        return 0, episode.ending, where
    stopped = episode.ending == "stopped"
    cause = "stopped outside the radius" if stopped else "out of time"
    if walled_off(problem, episode.track[-1].point):
        return 0, cause, f"{where}, behind a wall"
    if stopped and gap <= problem.radius + TOLERANCE:
        return 1, None, ""
    if stopped and (other := _mistaken(problem, episode, gap)):
        return 0, "wrong object", f"stopped at the {other.name}, {where}"
    if problem.target not in episode.seen:
        return 0, cause, f"{where}, which it never saw"
    return (0.5 if gap <= problem.radius + NEAR else 0), cause, where


def _mistaken(problem: Errand, episode: Episode, gap: float) -> Thing | None:
    """Another object that the robot faces, from within the radius and from nearer."""
    end = episode.track[-1]
    faced = [t for t in problem.office.objects if abs(end.bearing(t.point)) <= FIELD_OF_VIEW / 2]
    nearest = min(faced, key=lambda thing: distance(end.point, thing.point), default=None)
    reach = min(problem.radius + TOLERANCE, gap)
    return nearest if nearest and distance(end.point, nearest.point) < reach else None
