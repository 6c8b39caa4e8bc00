import json

from tests.support.stepgame import right_answer


def row(story, label, agents="BC"):
    question = f"Where is agent {agents[0]} relative to agent {agents[1]}?"
    return json.dumps({"story": story, "question": question, "label": label}) + "\n"


ROWS = [
    row(["B sits above C."], "above"),
    row(["B sits below C."], "above"),
    row(["B sits above D."], "above"),
    row(["B sits above C.", "C sits above B."], "above"),
    row(["B lies east of C."], "right"),
    row(["B lies west of C."], "left"),
]


def test_wrong_labels_are_overruled_and_unsolvable_problems_left_out(spatial, server, pytester):
    server.respond = lambda request: right_answer(request.prompt)
    (pytester.path / "rows.jsonl").write_text("".join(ROWS))
    options = {"suite": "stepgame", "model": "gpt-4", "strategy": "base", "data": "rows.jsonl"}
    ran = spatial(**options, base_url=server.url)
    assert ran.outcomes == ["correct"] * 4
    assert [case["trial"] for case in ran.cases] == [0, 0, 1, 2]
    assert "the file has 1 wrong label" in ran.text
    assert "left out 2 problems with no single answer (1 contradictory, 1 disconnected)" in ran.text

    (pytester.path / "rows.jsonl").write_text("".join(reversed(ROWS)))
    dealt_anew = spatial(**options, trials=2, items=1, record="none")
    assert [case["expected"] for case in dealt_anew.cases] == ["left", "right"]
    assert dealt_anew.ret == 0


def test_a_larger_run_extends_a_smaller_one(spatial):
    options = {"suite": "stepgame", "strategy": "map-asp"}
    small = spatial(**options, set="k=4", items=2, trials=2)
    large = spatial(**options, set=["k=3,4", "noise=none"], items=3)
    assert {case["key"] for case in small.cases} < {case["key"] for case in large.cases}
    assert len({case["problem_id"] for case in large.cases}) == 18
