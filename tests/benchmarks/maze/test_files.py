import json
import random
import re

import pytest

from pytest_spatial import maze, maze_compositional, maze_sequential
from pytest_spatial.benchmarks.maze import formats
from pytest_spatial.benchmarks.maze.oracle import solve, survey
from pytest_spatial.core.errors import BadInput

PROBLEM = maze.generate(random.Random(0), 4, endpoints="random")
ROW = maze.row(PROBLEM)
TOKENS = ROW["tokens"]


@pytest.fixture
def saved(tmp_path):
    def save(*rows):
        path = tmp_path / "rows.jsonl"
        path.write_text("\n".join(map(json.dumps, rows)))
        return path

    return save


@pytest.mark.parametrize("benchmark_", [maze, maze_sequential, maze_compositional], ids=repr)
def test_generated_rows_are_read_back_and_agree(benchmark_, cli, saved):
    ran = cli("generate", benchmark_.name, "--set", "size=3,6", "--items", 5)
    rows = list(map(json.loads, ran.out.splitlines()))
    path = saved(*rows)
    again = [json.loads(json.dumps(benchmark_.row(i.problem))) for i in benchmark_.read(path)]
    sizes = [{"size": json.loads(row["level"])["size"], "level": row["level"]} for row in rows]
    assert [row | size for row, size in zip(again, sizes, strict=True)] == rows
    audit = cli("audit", benchmark_.name, path, json=True)
    assert [item["status"] for item in audit.results["items"]] == ["agree"] * 10


@pytest.mark.parametrize(
    "tokens",
    [
        TOKENS.replace(" ", ""),
        re.sub("([(),])", r" \1 ", TOKENS),
        TOKENS.replace(" ; ", "\r\n"),
        TOKENS.replace(" ", "\t\xa0").lower(),
        re.sub("<[A-Z]+_END>", "", TOKENS),
        TOKENS.split(),
    ],
)
def test_any_spacing_gives_the_same_maze(tokens, saved):
    (item,) = maze.read(saved({"tokens": tokens}))
    assert (item.problem.size, item.problem.tokens) == (4, PROBLEM.tokens)
    assert item.label == [solve(PROBLEM)]


def test_a_text_file_of_mazes(tmp_path):
    path = tmp_path / "mazes.txt"
    path.write_text("My mazes\n\n" + TOKENS.replace(";", ";\n") + f"\n\n{PROBLEM.tokens}\n")
    first, second = maze.read(path)
    assert first.problem.tokens == second.problem.tokens == PROBLEM.tokens
    assert (first.where, second.label) == (f"{path}, line 3", None)


def test_a_row_may_hold_the_grid_instead(saved):
    (item,) = maze.read(saved({"grid": formats.write_grid(survey(PROBLEM).layout)}))
    assert solve(item.problem) == solve(PROBLEM)


def test_audit_tells_the_faults_apart(cli, saved):
    ends = "<ADJLIST_END> <ORIGIN_START> (0,0) <TARGET_START> (1,1)"
    rows = [
        (ROW, "agree", ""),
        ({**ROW, "solution": ROW["solution"][:-1]}, "mismatch", "the path ends at"),
        ({**ROW, "tokens": TOKENS.replace("<PATH_END>", "(9,9)")}, "mismatch", "leaves the grid"),
        ({"tokens": PROBLEM.tokens}, "mismatch", "no solution"),
        ({"tokens": f"<ADJLIST_START> (0,0) <--> (0,1) {ends}"}, "disconnected", "no path"),
        ({"tokens": f"<ADJLIST_START> (0,0) <--> (1,1) {ends}"}, "unreadable", "not neighbours"),
        ({"tokens": f"<ADJLIST_START> (0,0) --> (0,1) {ends}"}, "unreadable", "no passage"),
        ({"tokens": "<ADJLIST_START> (0,0) <--> (0,1)"}, "unreadable", "<ORIGIN_START>"),
        ({**ROW, "grid_n": 3}, "unreadable", "off the 3x3 grid"),
        ({"tokens": "a maze"}, "unreadable", "<ADJLIST_START>"),
    ]
    ran = cli("audit", "maze", saved(*(row for row, _, _ in rows)), json=True)
    assert ran.ret == 1
    for item, (_, status, why) in zip(ran.results["items"], rows, strict=True):
        assert item["status"] == status
        assert why in item.get("why", "")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"solution": []}, "'tokens' is missing"),
        ({"tokens": 5}, "must be text"),
        ({**ROW, "grid_n": "big"}, "whole number"),
        ({**ROW, "grid_n": 51}, "limit of 50x50"),
        ({"tokens": TOKENS.replace("<ADJLIST_END>", "(9000,0)<-->(9001,0)")}, "limit of 50x50"),
        ({"tokens": TOKENS * 2000}, "limit of 500,000 characters"),
        ({**ROW, "solution": "down, right"}, "list of"),
        ({"grid": "###\n#.#"}, "2n"),
    ],
)
def test_a_bad_row_names_its_line_and_cause(row, cause, saved):
    with pytest.raises(BadInput, match=f"rows.jsonl, line 2: .*{cause}"):
        list(maze.read(saved(ROW, row)))


@pytest.mark.parametrize("probe", [maze_sequential, maze_compositional], ids=repr)
def test_a_probe_asks_its_own_questions_of_a_bare_maze(probe, saved):
    bare = {"tokens": TOKENS.partition("<ORIGIN_START>")[0]}
    apart = {"tokens": "<ADJLIST_START> (0,0) <--> (0,1)", "grid_n": 3}
    items = list(probe.read(saved(ROW, ROW, bare, apart, {"tokens": "a maze"})))
    assert items[0].problem == items[1].problem
    statuses = [probe.audit(item).status for item in items]
    assert statuses == ["mismatch"] * 3 + ["disconnected", "unreadable"]


def test_a_probes_labels_and_questions_are_checked(saved):
    row = maze_sequential.row(maze_sequential.generate(random.Random(0), 4))
    flipped = {**row, "label": [str(not value).upper() for value in row["label"]]}
    (item,) = maze_sequential.read(saved(flipped))
    assert maze_sequential.audit(item).status == "mismatch"
    with pytest.raises(BadInput, match="line 1: the label must be 4 of true or false"):
        list(maze_sequential.read(saved({**row, "label": [True]})))
    with pytest.raises(BadInput, match="line 1: this probe has 3 questions"):
        list(maze_compositional.read(saved(row)))
