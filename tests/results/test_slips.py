import csv
import itertools
import json

import pytest

from pytest_spatial import evaluate
from pytest_spatial.benchmarks.stepgame.oracle import solve
from pytest_spatial.benchmarks.stepgame.story.relations import Fact
from pytest_spatial.results.stats.slips import slip_tables
from tests.support.stepgame import right_answer, story_in, wrong_answer


def case(k, step=0, kind="sum", outcome="", **level):
    outcome = outcome or ("wrong" if step else "correct")
    slip = {"first_error": {"step": step, "of": k, "kind": kind}} if step else {}
    return {
        "benchmark": "b",
        "model": "m",
        "strategy": "s",
        "options": {},
        "level": {"k": k, **level},
        "outcome": outcome,
        "score": float(outcome == "correct"),
        "metrics": {"steps": k, **slip},
    }


def risks(table):
    return [(row["slipped"], row["at_risk"]) for row in table["counts"]]


def test_right_cases_and_wrong_conclusions_survive_their_steps():
    cases = [case(1), case(3), case(3, 1), case(3, 2), case(3, 3, "conclusion")]
    hazard, kinds = slip_tables([*cases, case(3, outcome="wrong"), case(3, outcome="truncated")])
    assert risks(hazard) == [(1, 5), (1, 3), (0, 2)]
    assert [row[1] for row in hazard["rows"]] == pytest.approx([1 / 5, 1 / 3, 0])
    assert "leaves out 2 misses" in hazard["note"]
    assert kinds["columns"] == ["k", "conclusion", "sum", "not followed", "truncated"]
    assert kinds["rows"] == [["1 (n=1)", 0, 0, 0, 0], ["3 (n=6)", 1 / 6, 2 / 6, 1 / 6, 1 / 6]]


def test_many_steps_and_sizes_are_pooled():
    hazard, kinds = slip_tables([*map(case, range(3, 20)), case(20, 18)])
    assert [row[0] for row in hazard["rows"]] == ["1", "2", "3-4", "5-8", "9-16", "17-19"]
    assert risks(hazard)[-1] == (1, 1 + 2 + 3 + 2)
    assert [row["n"] for row in kinds["counts"]] == [2, 4, 8, 4]


def test_a_right_case_without_steps_takes_those_of_its_levels_misses():
    bare = [{**case(k), "metrics": {}} for k in (2, 5)]
    hazard, _ = slip_tables([*bare, case(2, 2)])
    assert risks(hazard) == [(0, 2), (1, 2)]
    assert hazard["left_out"] == {"misses": 0, "right": 1}


def test_forms_are_not_pooled():
    tables = slip_tables([case(2, 1, form="hard"), case(2, 2, form="plain"), case(2, form="other")])
    assert [t["title"][-10:] for t in tables][::2] == [" form=hard", "form=plain"]


@pytest.mark.parametrize("value", ["step 3", {"step": 3}, {"step": 4, "of": 3, "kind": "a"}, [1]])
def test_another_value_under_the_name_is_no_slip(value):
    assert not list(slip_tables([{**case(3, 1), "metrics": {"first_error": value}}]))


def slipping(prompt):
    """Misreads the third sentence of any chain of over five, and gives up on those over 40."""
    facts = [hop.fact for hop in solve(story_in(prompt)).hops]
    if len(facts) <= 5:
        return f"Answer: {solve(story_in(prompt)).relation}"
    facts[2] = Fact(facts[2].reference, facts[2].relation, facts[2].subject)
    return ". ".join([*map(str, facts if len(facts) <= 40 else []), wrong_answer(prompt)])


def test_a_search_has_the_tables():
    results = evaluate("stepgame", slipping, strategy="cot", horizon=True, horizon_cases=20)
    (hazard,) = (table for table in results.tables if table.get("slips") == "hazard")
    assert [row["from"] for row in hazard["counts"] if row["slipped"]] == [3]


def test_each_samples_slip_reaches_the_tables_and_the_export(cli, tmp_path):
    calls, path = itertools.count(), tmp_path / "results.json"

    def model(prompt):
        return slipping(prompt) if next(calls) % 2 else right_answer(prompt)

    size = {"items": 1, "trials": 1, "samples": 4, "set": {"k": 6}, "concurrency": 1}
    results = evaluate("stepgame", model, strategy="cot", json=path, **size)
    assert risks(results.tables[0]) == [(0, 4), (0, 4), (2, 4), (0, 2), (0, 2), (0, 2)]
    assert "first_error" not in results.summary[0]["metrics"]
    cli("export", str(path), "--to", str(tmp_path / "cases.csv"))
    (row,) = csv.DictReader((tmp_path / "cases.csv").read_text().splitlines(keepends=True))
    assert json.loads(row["metrics.first_error"]) == {"step": 3, "of": 6, "kind": "mapping"}
