import ast
import json
import random
import re
from pathlib import Path

import networkx
import pytest

import pytest_spatial
from pytest_spatial import NoAnswer, Reply, ToolCall, evaluate, explore
from pytest_spatial.benchmarks.explore.building import Building
from pytest_spatial.benchmarks.explore.explorer import Explorer
from pytest_spatial.benchmarks.explore.oracle import Trip
from pytest_spatial.benchmarks.explore.replies import is_answer, read_moves, read_route
from pytest_spatial.core.values import digest, plain
from tests.benchmarks.explore.visitors import pacer, visitor
from tests.support.server import error

PLAN = ("o-o-o", "|   |", "o-o-o", "|", "o")
LANDMARKS = {"harp": (0, 0), "vase": (1, 2), "bell": (0, 1)}
RING = Building(PLAN, (2, 0), LANDMARKS, ("harp", "vase"))
ROUTE = ("east", "east", "south")


@pytest.fixture
def run(tmp_path):
    def run(model, strategy, rooms=8, **options):
        options = {"items": 2, "trials": 1, "cassettes": tmp_path / "cassettes", **options}
        return evaluate(explore, model, strategy=strategy, set={"rooms": [rooms]}, **options)

    return run


@pytest.mark.parametrize("rooms", [4, 5, 7, 12, 50, 500])
def test_the_reference_finds_a_route_that_networkx_calls_shortest(rooms):
    for seed in range(1 if rooms > 50 else 6):
        building = explore.generate(random.Random(seed), rooms)
        graph = networkx.Graph((a, b) for a, to in building.doors.items() for b in to.values())
        trip = explore.strategies["reference"](building, None)
        assert len(graph) == rooms <= len(graph.edges), "it has a loop"
        assert len(trip.route) == networkx.shortest_path_length(
            graph, building.origin, building.goal
        )
        assert set(building.track(building.start, trip.walk)) == set(graph)
        assert len(trip.walk) < building.moves
        assert explore.oracle(building, trip).value == 1


@pytest.mark.parametrize("guess", ["retrace", "straight", "wall", "wander"])
def test_a_guess_solves_the_smallest_buildings_but_few_large_ones(guess):
    def solved(rooms):
        options = {"rooms": [rooms], "guess": [guess]}
        ran = evaluate(explore, strategy="shortcut", set=options, items=12, trials=1)
        return sum(case["score"] for case in ran.cases)

    assert solved(60) <= 2 < solved(4)


def test_the_prompts_of_a_seed_never_change():
    prompts = []
    for name in ("tools", "text", "passive"):
        with pytest.raises(NoAnswer):
            explore.strategies[name](
                explore.generate(random.Random(0), 30),
                lambda prompt, **params: prompts.append([prompt, params]) or Reply(""),
            )
    assert digest(prompts) == "77a470b2a508e67f"


def test_a_move_shows_only_doors_and_landmarks_and_stops_at_a_wall_or_the_last_move():
    explorer = Explorer(RING)
    assert explorer.move(["north", "north", "west", "east"]).splitlines() == [
        "Went north. Doors: north, east, south.",
        "Went north. Doors: east, south. Landmark: harp.",
        "No door west, so you stopped. Doors: east, south. Landmark: harp.",
        "Moves left: 11.",
    ]
    for bad in ([], "north", ["up"], [["north"]], None):
        with pytest.raises(ValueError, match="one or more of north"):
            explorer.move(bad)
    assert len(explorer.move(["east", "west"] * 50).splitlines()) == 12
    assert explorer.move(["west"]) == "Moves left: 0. Give your answer now."
    assert len(explorer.walk) == RING.moves == 14


@pytest.mark.parametrize(
    ("route", "first_error"),
    [
        ("east east south", None),
        ("south east east", None),
        ("east south east", (2, 3, "wall")),
        ("south south north east east", (2, 3, "detour")),
        ("east east south west", (4, 4, "detour")),
        ("east east", (3, 3, "unfinished")),
    ],
)
def test_any_shortest_route_counts_and_another_has_a_first_error(route, first_error):
    score = explore.oracle(RING, Trip(tuple(route.split())))
    assert (score.value, score.expected) == (not first_error, ROUTE)
    assert tuple(score.metrics.get("first_error", {}).values()) == (first_error or ())


def test_a_route_is_no_answer_without_a_search_that_found_its_ends():
    found = ("north", "north", *ROUTE)
    assert explore.oracle(RING, Trip(ROUTE, found)).value == 1
    assert explore.oracle(RING, Trip(ROUTE, found[:-1])).why == "the search never found the vase"
    assert explore.oracle(RING, Trip(ROUTE, ("west",) * 10 + found)).value == 0, "too late"


@pytest.mark.parametrize(
    "text",
    [
        "east, east, south",
        "**Answer:** East -> East -> South",
        "Answer: E, E, S",
        "Answer: east, east, south (3 steps)",
        "Answer: EES",
        "Answer: east 2, then south",
        'Answer: ["east", "east", "south"]',
        "Answer:\n1. east\n2. east\n3. south",
        "Answer: harp -> east -> bell -> east -> south -> vase",
        "Answer: From the harp, go east, east, then south to the vase.",
        "Answer: east (bell), east, south (vase)",
        "Answer: east to (1, 2), east to (2, 2), south to (2, 1)",
        "The harp is at (0,2): north, north.\nThe vase is at (2,1).\n\nAnswer: east east south",
        "Answer: south, south. Wait, that is wrong.\nAnswer: east, east, south",
        r"\boxed{\text{east, east, south}}",
        "So the shortest route is east, east, south.",
    ],
)
def test_a_route_is_read_however_it_is_spelt(text):
    assert read_route(RING, Reply(text)) == ROUTE


@pytest.mark.parametrize(
    "reply",
    [
        Reply("Answer: (0,0) -> (0,1) -> (0,2) -> (1,2)"),
        Reply("Answer: 0,0 -> 0,1 -> 0,2 -> 1,2"),
        Reply("Answer: east, east, south or south, east, south"),
        Reply("I never found the vase."),
        Reply("Answer: east, east", "length"),
    ],
)
def test_coordinates_a_hedge_or_half_a_route_are_no_answer(reply):
    with pytest.raises(NoAnswer):
        read_route(RING, reply)


@pytest.mark.parametrize(
    ("text", "moves"),
    [
        ("I cannot answer yet.\nMove: north, then East.", "north east"),
        ("Answer: not yet.\n**Move:** N, E", "north east"),
        ("Move: west\nNo, that was a wall.\nMove: south (to a new room)", "south"),
        ("Move:\n- north\n- east\n\nThen we shall see.", "north east"),
        ("north", "north"),
        ("Move: north 2", None),
        ("Move: north or east", None),
        ("Let me think about the door to the north.", None),
    ],
)
def test_moves_in_text_are_read_or_sent_back(text, moves):
    assert not is_answer(Reply(text), out_of_moves=False)
    if moves:
        assert read_moves(text) == moves.split()
    else:
        with pytest.raises(ValueError, match="one word for each move"):
            read_moves(text)


def test_a_run_explores_both_ways_replays_and_gives_the_gap_to_reading(run):
    strategies = ["passive", "text", "tools"]
    ran = run(visitor(slips=0.1), strategies, reading="explicit", record="new")
    assert [case["outcome"] for case in ran.cases] == ["correct"] * 6
    by = {name: [c for c in ran.cases if c["strategy"] == name] for name in strategies}
    assert all(case["metrics"]["explored"] == 1 for case in by["text"] + by["tools"])
    assert all(case["calls"] == 1 and "explored" not in case["metrics"] for case in by["passive"])
    assert not any("tool" in json.dumps(case["transcript"]) for case in by["text"])
    assert run(visitor(slips=0.1), strategies, record="none").complete

    def reader(messages, tools=None):
        return pacer(messages, tools) if tools else visitor()(messages)

    ran = run(reader, ["passive", "tools"])
    (gap,) = ran.strategy_comparisons
    assert (gap["before_strategy"], gap["n"], gap["difference"]) == ("passive", 2, -1)
    assert "explore passive, tools" in str(ran)
    assert all(case["metrics"]["circling"] > 0.5 for case in ran.cases if case["calls"] > 1)


@pytest.mark.parametrize("strategy", ["tools", "text"])
def test_an_endless_explorer_is_truncated_at_the_plans_most_and_still_measured(run, strategy):
    def endless(messages, tools=None):
        call = ToolCall("move", {"directions": ["north", "east"]})
        return Reply(
            "Went south. Doors: south.\nMove: north, east", tool_calls=[call] * bool(tools)
        )

    assert "8-20" in str(run(endless, strategy, items=1, plan=True))
    (case,) = run(endless, strategy, items=1).cases
    assert (case["outcome"], case["calls"]) == ("truncated", 20)
    assert case["metrics"]["circling"] >= 0.5
    assert "metric_errors" not in case
    assert "a shortest route" in {shape.get("legend") for shape in case["picture"]["shapes"]}


def test_an_explorer_that_forgets_rooms_is_lost_in_a_building_that_it_cannot_hold(run):
    def scores(memory):
        return [case["score"] for case in run(visitor(memory), "tools", rooms=20, items=3).cases]

    assert (scores(5), scores(20)) == ([0, 0, 0], [1, 1, 1])


def test_the_plan_counts_the_turns_that_an_episode_sends_again(run):
    (case,) = run(visitor(), "tools", rooms=30, items=1).cases
    sent = sum(len(json.dumps(call["messages"])) for call in case["transcript"]) / 3.5
    plan = str(run("gpt-5.5 max_tokens=1", "tools", rooms=30, items=1, plan=True))
    least, most = map(int, re.search(r"30-64 +(\d+)k-(\d+)k", plan).groups())
    assert least / 2 < sent / 1000 < most


def test_a_text_explorer_that_fills_its_context_has_missed(run, server):
    server.respond = lambda r: (
        "Move: east" if len(r.turns) < 5 else error(400, "prompt is too long")
    )
    (case,) = run("openai/x", "text", items=1, base_url=server.url).cases
    assert (case["outcome"], case["score"], case["calls"]) == ("truncated", 0, 2)


def test_the_picture_shows_the_track_and_both_routes():
    picture = explore.draw(RING, Trip(("east", "south"), ("north", "east")), ())
    assert picture.text.splitlines()[:5] == ["A-#-*", "|   |", ".-.-B", "|", "S"]
    legends = [shape.legend for shape in picture.shapes if shape.legend]
    assert legends == ["the model's track", "a shortest route", "the model's route", "a wall"]
    assert sum(shape.kind == "line" and not shape.legend for shape in picture.shapes) == 13


def test_a_file_is_audited_and_a_broken_building_is_named(cli, tmp_path):
    def audit(*rows):
        (tmp_path / "rows.jsonl").write_text("\n".join(json.dumps(plain(RING) | r) for r in rows))
        return cli("audit", "explore", tmp_path / "rows.jsonl").text

    said = audit({"label": "south, east, east"}, {"label": list(ROUTE)}, {"label": "east, south"})
    assert "2 agree" in said
    assert "step 2 runs into a wall" in said
    assert "(2, 0) cannot be reached" in audit({"plan": [*PLAN[:3], "", "o"], "start": [0, 0]})
    assert "needs a room at (2, 1)" in audit({"plan": [*PLAN[:4], "o-"]})
    assert "two of the landmarks" in audit({"ends": ["harp", "harp"]})


def test_it_imports_only_public_names():
    own = "pytest_spatial.benchmarks.explore"
    files = list((Path(pytest_spatial.__file__).parent / "benchmarks" / "explore").glob("*.py"))
    nodes = [node for file in files for node in ast.walk(ast.parse(file.read_text()))]
    names = [f"{n.module}.{a.name}" for n in nodes if type(n) is ast.ImportFrom for a in n.names]
    names += [a.name for n in nodes if type(n) is ast.Import for a in n.names]
    taken = {n for n in names if n.startswith("pytest_spatial") and not n.startswith(own)}
    assert {"pytest_spatial.act"} < taken <= {f"pytest_spatial.{n}" for n in pytest_spatial.__all__}
