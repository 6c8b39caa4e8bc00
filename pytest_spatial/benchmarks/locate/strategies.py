"""The debate of Algorithm 1, one model alone, and plain geometry."""

import math
from collections.abc import Mapping, Sequence
from statistics import median
from typing import Annotated, Any

from pytest_spatial.benchmarks.locate import prompts
from pytest_spatial.benchmarks.locate.fitting import fitted
from pytest_spatial.benchmarks.locate.problems import Log, Survey
from pytest_spatial.benchmarks.locate.reckoning import Journey, rays, triangulate
from pytest_spatial.benchmarks.locate.replies import parse, read_crit, read_distribution
from pytest_spatial.benchmarks.locate.voxels import (
    Distribution,
    Place,
    Voxel,
    blend,
    likeliest,
    mix,
    voxel_at,
    wasserstein,
)
from pytest_spatial.core.conversation.llm import LLM, SUBJECT, Call, together
from pytest_spatial.core.errors import NoAnswer
from pytest_spatial.core.parameters import Between
from pytest_spatial.core.strategies import calls, traits

CONTENTIOUSNESS, COOLING = 0.9, 0.8
_ROLES = {"A": SUBJECT, "B": "rival"}
_OTHER = {"A": "B", "B": "A"}


def single(problem: Log, llm: LLM) -> Voxel:
    return parse(problem, llm(prompts.predict(problem)))


@traits(debates=True, rounds=lambda rounds: (2, 2 + rounds))
@calls(lambda rounds: (4, 4 + 2 * rounds))
def evince(
    problem: Log,
    llm: LLM,
    rounds: Annotated[int, Between(1, 20)] = 3,
    epsilon: Annotated[float, Between(0, 15)] = 0.25,
) -> Voxel:
    """A debater whose distribution is malformed keeps its last one, or abstains if it has none."""
    views: dict[str, Distribution] = {}
    reasons: dict[str, str] = {}  # for each view
    arguments: list[tuple[str, str]] = []
    fault = None
    for turn in range(rounds + 1):  # turn 0 makes the opening predictions
        contentiousness = CONTENTIOUSNESS * COOLING ** max(turn - 1, 0)
        asked = [
            (prompts.debate(problem, name, contentiousness, arguments, _opposed(views, name)), role)
            for name, role in _ROLES.items()
        ]
        replies = together(lambda each: llm(each[0], role=each[1]), asked)
        for name, reply in zip(_ROLES, replies, strict=True):
            arguments.append((name, reply.text.strip()))
            try:
                views[name], reasons[name] = read_distribution(reply), reply.text.strip()
            except NoAnswer as error:
                fault = error
        if turn and len(views) == 2 and wasserstein(views["A"], views["B"]) < epsilon:
            break
    if not views:
        raise NoAnswer(f"neither debater gave a distribution: {fault}")
    if len(views) == 1:
        return likeliest(*views.values())
    judged = [prompts.crit(problem, views[n], reasons[n], reasons[o]) for n, o in _OTHER.items()]
    a, b = together(lambda prompt: read_crit(llm(prompt, role="judge")), judged)
    return likeliest(mix(views["A"], views["B"], a / (a + b) if a and b else 0.5))


@calls(0)
def geometric(problem: Log, llm: LLM) -> Voxel:
    return estimate(problem)


@calls(0)
def shortcut(problem: Log, llm: LLM) -> Voxel:
    """The last sighting alone, or of a journey the lines of sight without the way to them."""
    return fitted(problem) if isinstance(problem, Journey) else voxel_at(sighted(problem)[-1])


def estimate(problem: Log) -> Voxel:
    """From the log alone: the median of the sightings that lie within 1 m of the central one."""
    if isinstance(problem, Journey):
        return voxel_at(triangulate(rays(problem)))
    places = sighted(problem)
    central = min(places, key=lambda a: sum(math.dist(a, b) for b in places))
    near = [place for place in places if math.dist(place, central) <= 1]
    return voxel_at(map(median, zip(*near, strict=True)))


def sighted(problem: Survey) -> list[Place]:
    """Where each sighting of the target puts it."""
    places = []
    for frame in problem.frames:
        for seen in frame.objects:
            if seen.label == problem.target:
                pose, far = frame.odometry, seen.distance
                angle = math.radians(pose.heading + seen.bearing)
                x, y = pose.x + far * math.cos(angle), pose.y + far * math.sin(angle)
                places.append((x, y, seen.height))
    return places


def debate_metrics(transcript: Sequence[Call], traits: Mapping[str, Any]) -> dict[str, float]:
    turns = [call for call in transcript if call.role != "judge"]
    if not traits.get("debates") or len(turns) < 2:  # a reply got elsewhere has no debate
        return {}
    views, malformed = {}, 0
    for call in turns:
        try:
            views[call.role] = read_distribution(call.reply)
        except NoAnswer:
            malformed += 1
    verdicts = [read_crit(call.reply) for call in transcript if call.role == "judge"]
    metrics: dict[str, float] = {
        "rounds": len(turns) // 2 - 1,
        "malformed": malformed,
        "unread_verdicts": verdicts.count(None),
    }
    if len(views) == 2:
        metrics["wasserstein"] = wasserstein(*views.values())
    return metrics


def _opposed(views: dict[str, Distribution], name: str) -> Distribution | None:
    other = views.get(_OTHER[name])
    return other and blend(other, views.get(name, other))
