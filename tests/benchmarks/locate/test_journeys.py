"""The hard form of `locate`."""

import itertools
import json
import math
import re
from dataclasses import replace

import pytest

from pytest_spatial import evaluate, locate, reward, tasks
from pytest_spatial.benchmarks.locate import prompts
from pytest_spatial.benchmarks.locate.fitting import fitted
from pytest_spatial.benchmarks.locate.oracle import truth
from pytest_spatial.benchmarks.locate.reckoning import Journey, Leg
from pytest_spatial.benchmarks.locate.strategies import estimate
from pytest_spatial.benchmarks.robot.office import Pose
from pytest_spatial.core.errors import BadInput
from pytest_spatial.core.items import Item
from pytest_spatial.core.values import digest
from tests.benchmarks.robot.support import generated
from tests.perf.shortcuts.locate import HARD, scores

# It sights the cat from (1.25, 0.25), (5.25, 2.25) and (3.25, 4.25), and errs from (5.25, 0.25).
JOURNEY = Journey(
    "orange cat",
    Pose(0.25, 0.25, 90),
    (
        Leg(-90, 1, 45, 0.7),
        Leg(0, 4, 30, 1.9),
        Leg(90, 2, 90, 0.8),
        Leg(0, 2),
        Leg(90, 2, 90, 0.75),
    ),
    (3.25, 2.25, 0.75),
)


def from_the_prompt(prompt):
    """A second solver: the voxel of the point that misses the lines of sight by the least."""
    x, y, heading = map(float, re.search(r"= \((\S+), (\S+)\).*? of (\S+)", prompt).groups())
    lines = []
    frame = r"(left|right) (\d+), drive (\S+) m(?:.*bearing (\S+), z (\S+))?"
    for side, turn, far, bearing, z in re.findall(frame, prompt):
        heading += int(turn) if side == "left" else -int(turn)
        x += float(far) * math.cos(math.radians(heading))
        y += float(far) * math.sin(math.radians(heading))
        if bearing:
            lines.append((x, y, math.radians(heading + float(bearing)), float(z)))

    def miss(point):
        a, b = (index / 8 + 1 / 16 for index in point)
        return sum(
            min(abs((a - x) * math.sin(t) - (b - y) * math.cos(t)), 0.5) for x, y, t, _ in lines
        )

    i, j = min(itertools.product(range(96), range(72)), key=miss)
    return i // 4, j // 4, int(2 * lines[0][3])


def test_a_journey_by_hand():
    assert estimate(replace(JOURNEY, place=None)) == truth(JOURNEY) == (6, 4, 1)
    assert "1. right 90, drive 1 m: orange cat, bearing 45, z 0.7\n" in prompts.predict(JOURNEY)


@pytest.mark.parametrize(
    ("noise", "legs", "sightings"), [("low", 1, 3), ("medium", 1000, 6), ("high", 7, 12)]
)
def test_the_prompt_settles_the_voxel(noise, legs, sightings):
    for journey in generated(locate, 8, form="hard", noise=noise, legs=legs, sightings=sightings):
        assert from_the_prompt(prompts.predict(replace(journey, place=None))) == truth(journey)
        assert locate.audit(Item(journey, truth(journey))).status == "agree"
        assert [leg.bearing is None for leg in journey.legs].index(False) == legs - 1


def test_no_guess_from_one_sighting_or_some_legs_gets_far_and_prompts_differ():
    journeys = generated(locate, 100, **HARD)
    found = scores(journeys)
    assert found.pop("`geometric`") == 1
    assert found.pop("`shortcut`") == pytest.approx(locate.axis.chance, abs=0.07)
    assert {len(journey.legs) for journey in journeys} == {locate.axis.steps(20)}
    assert max(found.values()) <= 0.15
    assert len(set(map(prompts.predict, journeys))) == 100
    assert digest([journeys[:5], prompts.predict(journeys[0])]) == "8128767f16773df3"


def test_the_shortcut_needs_the_length_of_no_blind_leg():
    for journey in generated(locate, 5, **HARD):
        legs = (*(replace(leg, length=1) for leg in journey.legs[:20]), *journey.legs[20:])
        assert fitted(replace(journey, legs=legs, place=None)) == fitted(journey)


def test_the_last_sighting_gives_the_standard_form_away():
    run = evaluate(locate, strategy="shortcut", set={"noise": "low"}, items=10)
    assert run.summary[-1]["accuracy"] > 0.9


@pytest.mark.parametrize(
    ("change", "status"),
    [
        ({"legs": JOURNEY.legs[:1]}, "disconnected"),
        ({"place": (8.0, 2.25, 0.75)}, "contradictory"),
        ({"legs": (Leg(-90, 1, 45, 1), Leg(0, 4, 120, 1), Leg(0, 2, 160, 1))}, "contradictory"),
    ],
)
def test_audit_finds_logs_that_do_not_settle_it(change, status):
    assert locate.audit(Item(replace(JOURNEY, **change))).status == status


def test_rows_read_back_and_a_bad_one_is_refused(cli, tmp_path):
    path = tmp_path / "rows.jsonl"
    path.write_text(cli("generate", "locate", "--preset=frontier", "--items=3").out)
    assert generated(locate, 1, **HARD, legs=500)[0] in [i.problem for i in locate.read(path)]
    assert cli("audit", "locate", path).ret == 0
    row = json.loads(path.read_text().splitlines()[0])
    for change, cause in [
        ({"place": [20, 1, 1]}, "outside the voxels"),
        ({"legs": [{"turn": 0, "length": 1, "bearing": 3}]}, "both its bearing and its height"),
        ({"legs": row["legs"][-1:] * 31}, "limit of 30 sightings"),
    ]:
        path.write_text(json.dumps(row | change))
        assert cause in cli("audit", "locate", path).out


def test_training_rewards_the_answer_and_a_miss_is_drawn():
    (row,) = itertools.islice(tasks(locate, "single", preset="frontier"), 1)
    assert reward([row["answer"], "Answer: (0, 0, 0): 1"], "locate", "single", row["problem"]) == [
        1,
        0,
    ]
    picture = locate.draw(JOURNEY, (0, 0, 0))
    assert "frame 3: from (5.25, 2.25) towards -180.0 degrees, 0.0 off" in picture.text
    above, _ = (shape for shape in picture.shapes if shape.tone == "truth")
    assert (3, 7) in above.points


def test_legs_are_not_quietly_ignored():
    with pytest.raises(BadInput, match="form=hard"):
        generated(locate, 1, noise="low", legs=5)
