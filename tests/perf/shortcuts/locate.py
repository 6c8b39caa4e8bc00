"""What guesses that do not triangulate score on `locate`, and what its largest problem costs.

Run: python -m tests.perf.shortcuts.locate [LEGS]
"""

import sys
import time
from collections import Counter, defaultdict
from dataclasses import replace
from statistics import fmean, median

from pytest_spatial import locate
from pytest_spatial.benchmarks.locate.oracle import truth
from pytest_spatial.benchmarks.locate.reckoning import rays, triangulate
from pytest_spatial.benchmarks.locate.strategies import estimate
from pytest_spatial.benchmarks.locate.voxels import voxel_at
from pytest_spatial.benchmarks.robot.office import Pose
from pytest_spatial.core.errors import Unsolvable
from tests.perf.shortcuts import classifiers, problems, report

HARD = {"form": "hard", "noise": "medium"}


def middle(ray):
    points = ray.inside() or [ray.pose.point]
    return *points[len(points) // 2], ray.height


def crossing(journey):
    try:
        return triangulate(rays(journey))
    except Unsolvable:
        return 6, 4.5, journey.legs[-1].height


def guesses(journey):
    """Places. Those of one sighting are given the true poses, which already takes every leg."""
    seen, height = rays(journey), journey.legs[-1].height
    middles, ending = [middle(ray) for ray in seen], journey.legs[seen[0].frame - 1 :]
    nearest = min(seen, key=lambda ray: abs(ray.pose.x - 6) + abs(ray.pose.y - 4.5))
    return {
        "the middle of the voxels": (6, 4.5, height),
        "the first sighting alone": middles[0],
        "the sighting from nearest the middle": middle(nearest),
        "the last sighting, 5 m along": (*seen[-1].at(5), height),
        "the mean of the sightings' middles": map(fmean, zip(*middles, strict=True)),
        "the median of the sightings' middles": map(median, zip(*middles, strict=True)),
        "the mean of the places sighted from": (
            fmean(ray.pose.x for ray in seen),
            fmean(ray.pose.y for ray in seen),
            height,
        ),
        "triangulation without the blind legs": crossing(replace(journey, legs=ending)),
        "the same, from the middle": crossing(
            replace(journey, legs=ending, start=Pose(6, 4.5, journey.start.heading))
        ),
        "triangulation without the first leg": crossing(replace(journey, legs=journey.legs[1:])),
    }


def features(journey):
    start, seen = journey.start, [leg for leg in journey.legs if leg.bearing is not None]
    row = Counter({"x": start.x, "y": start.y, f"heading {start.heading}": 1})
    for at, leg in enumerate(journey.legs):
        row[f"turns {leg.turn}"] += 1
        row[f"length {leg.turn} {at % 2}"] += leg.length
    for at, leg in enumerate([*journey.legs[:3], *journey.legs[-13:]]):
        row |= {f"turn {at}": 180 + leg.turn, f"length {at}": leg.length}
    return {**row, **{f"bearing {at}": leg.bearing for at, leg in enumerate(seen)}}


def learnt(journeys):
    """i and j in steps of three voxels, which is as near as half a score needs. k is given."""
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.model_selection import KFold, cross_val_predict

    rows = DictVectorizer(sparse=False).fit_transform(map(features, journeys))
    truths, scores = list(map(truth, journeys)), {}
    for name in ("linear", "tree"):
        i, j = (
            cross_val_predict(classifiers()[name], rows, [t[a] // 3 for t in truths], cv=KFold(4))
            for a in (0, 1)
        )
        scores[name] = fmean(
            locate.oracle(journey, (3 * a + 1, 3 * b + 1, right[2])).value
            for journey, a, b, right in zip(journeys, i, j, truths, strict=True)
        )
    return scores


def scores(journeys):
    values = defaultdict(list)
    for journey in journeys:
        answers = {f"`{n}`": locate.strategies[n](journey, None) for n in ("geometric", "shortcut")}
        answers |= {name: voxel_at(place) for name, place in guesses(journey).items()}
        for name, answer in answers.items():
            values[name].append(locate.oracle(journey, answer).value)
    return {name: fmean(each) for name, each in values.items()}


def seconds(legs):
    start = time.process_time()
    for journey in problems(locate, {**HARD, "legs": legs}, 20):
        assert estimate(journey) == truth(journey)
    return (time.process_time() - start) / 20


if __name__ == "__main__":
    legs = int(sys.argv[1]) if sys.argv[1:] else 20
    journeys = problems(locate, {**HARD, "legs": legs})
    report(f"legs={legs}", scores(journeys) | learnt(journeys))
    report("seconds to generate and solve", {n: seconds(n) for n in (20, 250, 500, 1000)})
