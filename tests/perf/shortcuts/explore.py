"""The reference and the guesses, at three sizes: python -m tests.perf.shortcuts.explore [N]"""

import random
import sys
from statistics import fmean

from pytest_spatial import explore
from pytest_spatial.benchmarks.explore.building import as_route
from pytest_spatial.benchmarks.explore.guesses import GUESSES
from pytest_spatial.benchmarks.explore.oracle import Trip
from tests.perf.shortcuts import problems, report


def roam(building, rng):
    """No shallow guess: it turns back only at a dead end, and keeps a perfect map."""
    walked = [building.start]
    for _ in range(building.moves):
        beyond = list(building.doors[walked[-1]].values())
        walked.append(rng.choice([cell for cell in beyond if [cell] != walked[-2:-1]] or beyond))
    return walked, building.route_among(walked)


def main(count):
    rng = random.Random("other draws than the generator's")
    for rooms in explore.presets["frontier"][0].settings["rooms"]:
        buildings = problems(explore, {"rooms": rooms}, count)
        trips = {"reference": [explore.strategies["reference"](b, None) for b in buildings]}
        for name, guess in {**GUESSES, "roam": roam}.items():
            guessed = (guess(building, rng) for building in buildings)
            trips[name] = [Trip(route, as_route(walked)) for walked, route in guessed]
        scores = {
            name: fmean(score.value for score in map(explore.oracle, buildings, each))
            for name, each in trips.items()
        }
        scores["moves of the reference"] = fmean(len(trip.walk) for trip in trips["reference"])
        scores["steps of the route"] = fmean(len(trip.route) for trip in trips["reference"])
        report(f"{count} buildings of {rooms} rooms", scores)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 500)
