"""Problems from the rows that `generate` writes, and whether they can be done at all."""

import dataclasses
import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from pytest_spatial.benchmarks.robot import extra
from pytest_spatial.benchmarks.robot.office import DEPTH, WIDTH, distance
from pytest_spatial.benchmarks.robot.oracle import NEAR
from pytest_spatial.benchmarks.robot.problems import (
    MAX_RADIUS,
    MIN_RADIUS,
    Errand,
    Mission,
    walled_off,
)
from pytest_spatial.benchmarks.robot.simulation.hardware import RADIUS
from pytest_spatial.core.items import Finding, Item
from pytest_spatial.core.text import shorten, tidy
from pytest_spatial.data.rows import Row, rows

MAX_LIST = 200  # pieces of furniture, frames, or sightings in a frame
MAX_NUMBER = 10_000
_STEP = 0.05  # m between the points of the audit's search


def read_errands(path: Path) -> Iterator[Item[Errand]]:
    extra.require()  # whoever reads errands is about to run them
    for row in rows(path):
        plain_errand = row.get("form") is None and row.get("perception") is None
        errand = in_office(row, Errand if plain_errand else Mission)
        if not MIN_RADIUS <= errand.radius <= MAX_RADIUS:
            raise row.error(f"the radius must be from {MIN_RADIUS} to {MAX_RADIUS} m")
        yield Item(errand, None, {"target": errand.target.split()[1]}, row.where, row.fields)


def read_problem(row: Row, kind: Any, longer: Mapping[str, int] = {}) -> Any:
    import pydantic

    adapter = _adapter(kind)
    names = [field.name for field in dataclasses.fields(kind)]
    fields = {n: _tidied(row, n, row.require(n), longer.get(n, MAX_LIST)) for n in names}
    try:
        problem = adapter.validate_python(fields)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        raise row.error(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    if not all(abs(number) <= MAX_NUMBER for number in _numbers(dataclasses.astuple(problem))):
        raise row.error(f"a number is not finite, or is over the limit of {MAX_NUMBER:,}")
    return problem


def in_office(row: Row, kind: Any) -> Any:
    problem = read_problem(row, kind)
    office = problem.office
    names = Counter(thing.name for thing in office.objects)
    if problem.target not in names:
        raise row.error(f"the office has no {problem.target}")
    if (twice := names.most_common(1)[0])[1] > 1:
        raise row.error(f"the office has more than one {twice[0]}")
    for x, y in (office.start.point, *((box.x, box.y) for box in office.obstacles)):
        if not (0 < x < WIDTH and 0 < y < DEPTH):
            raise row.error(f"({x:g}, {y:g}) is outside the room of {WIDTH} by {DEPTH} m")
    if not all(0.1 <= side <= WIDTH for f in office.furniture for side in (f.width, f.depth)):
        raise row.error(f"each side of a piece of furniture must be from 0.1 to {WIDTH} m")
    return problem


@cache
def _adapter(kind: Any) -> Any:
    import pydantic

    return pydantic.TypeAdapter(kind)


def _tidied(row: Row, name: str, value: Any, limit: int = MAX_LIST) -> Any:
    """Keys and names in lower case, with plain spaces."""
    if isinstance(value, dict):
        return {key.strip().lower(): _tidied(row, key, item) for key, item in value.items()}
    if isinstance(value, list):
        if len(value) > limit:
            raise row.error(f"{shorten(name)} is over the limit of {limit:,} entries")
        return [_tidied(row, name, item) for item in value]
    if isinstance(value, str):
        if len(value) > 100:
            raise row.error(f"{shorten(name)} is text of over 100 characters")
        return tidy(re.sub(r"(?<=[a-z])[_-](?=[a-z])", " ", value.lower()))
    return value


def _numbers(value: Any) -> Iterator[float]:
    if isinstance(value, tuple):
        for item in value:
            yield from _numbers(item)
    elif isinstance(value, float):
        yield math.inf if math.isnan(value) else value


def audit(item: Item[Errand]) -> Finding:
    """`agree` says that there is a way, by a search that knows nothing of the generator."""
    import numpy as np
    from scipy import ndimage

    errand, office = item.problem, item.problem.office
    goal = office.find(errand.target)
    x, y = np.mgrid[0:WIDTH:_STEP, 0:DEPTH:_STEP]
    room = np.minimum(np.minimum(x, WIDTH - x), np.minimum(y, DEPTH - y))
    for box in office.obstacles:
        dx = np.maximum(abs(x[:, :1] - box.x) - box.width / 2, 0)
        dy = np.maximum(abs(y[0] - box.y) - box.depth / 2, 0)
        beside = dx[:, 0] < 2 * RADIUS  # only there can it be in the way
        room[beside] = np.minimum(room[beside], np.hypot(dx[beside], dy))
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
