"""Whether an errand can be done at all, by a search that knows nothing of the generator."""

from pytest_spatial.benchmarks.robot.office import DEPTH, WIDTH, distance
from pytest_spatial.benchmarks.robot.problems import Errand, walled_off
from pytest_spatial.benchmarks.robot.simulation.hardware import RADIUS
from pytest_spatial.benchmarks.robot.simulation.rules import NEAR
from pytest_spatial.core.items import Finding, Item

_STEP = 0.05  # m


def audit(item: Item[Errand]) -> Finding:
    """An errand has no label, so `agree` says that there is a way."""
    import numpy as np
    from scipy import ndimage

    errand, office = item.problem, item.problem.office
    goal = office.find(errand.target)
    x, y = np.mgrid[0:WIDTH:_STEP, 0:DEPTH:_STEP]
    room = np.minimum(np.minimum(x, WIDTH - x), np.minimum(y, DEPTH - y))
    for box in office.obstacles:
        outside = abs(x - box.x) - box.width / 2, abs(y - box.y) - box.depth / 2
        room = np.minimum(room, np.hypot(*np.maximum(outside, 0)))
    regions, _ = ndimage.label(room > RADIUS + _STEP)
    home = regions.flat[np.hypot(x - office.start.x, y - office.start.y).argmin()]
    if not home:
        return Finding("contradictory", "the robot starts against a wall, furniture or an object")
    near = distance(office.start.point, goal.point) <= errand.radius + NEAR
    if near and not walled_off(errand, office.start.point):
        return Finding("contradictory", f"the robot starts at the {errand.target}")
    if not (np.hypot(x - goal.x, y - goal.y)[regions == home] <= errand.radius).any():
        return Finding("disconnected", f"no way leads within {errand.radius:g} m of the target")
    return Finding("agree")
