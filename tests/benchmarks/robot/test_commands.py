import json
import subprocess
import sys

import pytest

from pytest_spatial import evaluate, locate, robot
from pytest_spatial.benchmarks.robot import extra
from pytest_spatial.core.errors import BadInput
from pytest_spatial.core.values import plain
from tests.benchmarks.robot.support import ERRAND, fenced, generated, seeker
from tests.conftest import ROOT

HIDE_EXTRA = (
    "import sys\nsys.modules.update(dict.fromkeys(['mujoco', 'wasmtime', 'componentize_py']))\n"
)


@pytest.fixture
def saved(tmp_path):
    def save(*rows):
        path = tmp_path / "rows.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return path

    return save


@pytest.mark.parametrize(
    ("benchmark", "level"), [(robot, {"layout": "mixed"}), (locate, {"noise": "medium"})]
)
def test_generated_rows_read_back_and_pass_the_audit(benchmark, level, cli, saved):
    path = saved(*map(json.loads, cli("generate", benchmark.name, "--items", 4).out.splitlines()))
    assert [item.problem for item in benchmark.read(path)] == generated(benchmark, 4, **level)
    assert cli("audit", benchmark.name, path).ret == 0


def test_score_runs_the_controllers_and_gives_figure_7(cli, saved):
    replies = [fenced(seeker()), fenced(seeker(0.9)), fenced(seeker(1.6)), "No."]
    path = saved(*({**plain(ERRAND), "response": reply} for reply in replies))
    ran = cli("score", "robot", path, json=True)
    assert ran.outcomes == ["correct", "correct", "partial", "unparsed"]
    scores, times, _, causes = (table["rows"] for table in robot_tables(ran.cases))
    assert scores == [["green bottle (of 4)", 2.5]]
    seconds = [case["metrics"]["simulated_time"] for case in ran.cases[:2]]
    assert times == [["green bottle", pytest.approx(sum(seconds) / 2, abs=0.051)]]
    assert causes == [["no code", 1], ["stopped outside the radius", 1]]
    assert "Cumulative score by object" in ran.out


def robot_tables(cases):
    return plain(list(robot.tables(cases)))


def test_score_reads_voxels_and_audit_distrusts_labels(cli, saved):
    (row,) = map(json.loads, cli("generate", "locate", "--items", 1).out.splitlines())
    i, j, k = row["label"]
    path = saved(
        {**row, "response": f"Answer: ({i}, {j}, {k}): 1", "label": "(0, 0, 0)"},
        {**row, "response": f"Answer: ({i + 1}, {j}, {k}): 1", "strategy": "evince"},
        {**row, "response": "", "frames": []},
    )
    assert cli("score", "locate", path, json=True).outcomes == ["correct", "partial"]
    statuses = [item["status"] for item in cli("audit", "locate", path, json=True).results["items"]]
    assert statuses == ["mismatch", "agree", "disconnected"]


def test_letter_case_and_quoted_numbers_change_nothing(saved):
    text = json.dumps(plain(ERRAND)).upper().replace("GREEN BOTTLE", " Green_bottle")
    (item,) = robot.read(saved(json.loads(text.replace("4.5", '"4.5"'))))
    assert item.problem == ERRAND


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"target": "green bottle"', '"target": "white horse"', "has no white horse"),
        ('"target": "green bottle"', '"target": "<geom/>"', "target: Input should be"),
        ("blue chair", "green bottle", "more than one green bottle"),
        ('"radius": 1.0', '"radius": 9', "radius must be from 1 to 2"),
        ('"radius": 1.0,', "", "'radius' is missing"),
        ('"heading": 0.0', '"heading": NaN', "not finite"),
        ('"x": 6.0', '"x": 60', "outside the room"),
        ('"x": 6.0', '"x": "6,0"', "office.start.x"),
        ('"width": 0.7', '"width": -1', "each side"),
        ('"furniture": [', '"furniture": [' + "{}, " * 200, "over the limit of 200"),
    ],
    ids=range(10),
)
def test_a_bad_row_is_refused_with_its_line(old, new, cause, cli, saved):
    row = plain(ERRAND)
    ran = cli("audit", "robot", saved(row, json.loads(json.dumps(row).replace(old, new))))
    assert ran.ret == 4
    assert "rows.jsonl, line 2" in ran.out
    assert cause in ran.out


def test_without_the_extra_nothing_is_scored_or_paid_for(monkeypatch, cli, saved):
    monkeypatch.setitem(sys.modules, "wasmtime", None)
    ran = cli("score", "robot", saved({**plain(ERRAND), "response": fenced(seeker())}))
    assert (ran.ret, ran.out) == (4, f"pytest-spatial: {extra.INSTALL}\n")
    for name in ("direct", "cot", "socracot"):
        with pytest.raises(BadInput, match="pip install"):
            robot.strategies[name](ERRAND, lambda prompt: pytest.fail("a call was made"))


def test_without_the_extra_the_suite_skips(spatial, pytester):
    pytester.makeconftest(HIDE_EXTRA)
    ran = spatial("-rs", suite="robot", cold=True)
    assert (ran.ret, list(ran.counts)) == (0, ["skipped"])
    assert "pip install" in ran.text
    assert "[robot]" in ran.text


def test_importing_the_benchmarks_loads_nothing_heavy():
    code = (
        "import sys; from pytest_spatial import locate, robot\n"
        "assert not {'mujoco', 'numpy', 'scipy', 'wasmtime'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)


def test_the_demo_replays():
    ran = evaluate([robot, locate])
    assert (ran.complete, ran.run["live_calls"], len(ran.cases)) == (True, 0, 14)
    assert ran.run["replayed_calls"] >= 20
    ours = [case for case in ran.cases if case["strategy"] in ("reference", "geometric")]
    assert [case["outcome"] for case in ours] == ["correct"] * 4
