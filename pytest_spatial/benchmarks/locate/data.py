"""Logs from the rows that `generate` writes."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pytest_spatial.benchmarks.locate.oracle import truth
from pytest_spatial.benchmarks.locate.problems import MAX_LEGS, Log, Survey
from pytest_spatial.benchmarks.locate.reckoning import Journey
from pytest_spatial.benchmarks.locate.voxels import SHAPE, SIZE, Voxel
from pytest_spatial.benchmarks.robot.data import in_office, read_problem
from pytest_spatial.core.items import Item
from pytest_spatial.core.text import shorten
from pytest_spatial.core.values import plain
from pytest_spatial.data.rows import Row, rows

MAX_SIGHTINGS = 30  # of a journey, whose solver tries every pair
_LONGER = {"legs": MAX_LEGS + 2 * MAX_SIGHTINGS}


def read_surveys(path: Path) -> Iterator[Item[Log]]:
    for row in rows(path):
        hard = isinstance(row.get("legs"), list)
        survey: Log = _journey(row) if hard else in_office(row, Survey)
        yield Item(survey, _label(row), {"target": survey.target.split()[1]}, row.where, row.fields)


def survey_row(problem: Log) -> dict[str, Any]:
    return {**plain(problem), "label": truth(problem)}


def _journey(row: Row) -> Journey:
    journey: Journey = read_problem(row, Journey, _LONGER)
    if any((leg.bearing is None) != (leg.height is None) for leg in journey.legs):
        raise row.error("a leg with a sighting needs both its bearing and its height")
    if sum(leg.bearing is not None for leg in journey.legs) > MAX_SIGHTINGS:
        raise row.error(f"the legs are over the limit of {MAX_SIGHTINGS} sightings")
    if not all(0 < at < SIZE * count for at, count in zip(journey.place, SHAPE, strict=True)):
        raise row.error(f"the place {journey.place} is outside the voxels")
    return journey


def _label(row: Row) -> Voxel | None:
    label = row.get("label", "answer")
    if label in (None, ""):
        return None
    text = re.sub(r"""[\s"'()\[\]]|\.0+\b""", "", str(label)[:100])
    if not (found := re.fullmatch(r"(\d+),(\d+),(\d+)", text)):
        raise row.error(f"the label {shorten(str(label))!r} is not a voxel such as [3, 7, 1]")
    return int(found[1]), int(found[2]), int(found[3])
