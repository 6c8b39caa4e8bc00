import re
import shlex

import pytest

from pytest_spatial.results.text.explain import as_text, explain
from tests.results.html.support import call, scored
from tests.support.stepgame import right_answer, wrong_answer


@pytest.fixture
def one_miss(server):
    server.respond = lambda r: (right_answer if "\n2. " not in r.prompt else wrong_answer)(r.prompt)
    small = {"strategy": "base", "set": "k=1,3", "items": 1, "trials": 1}
    return {"suite": "stepgame", "model": "gpt-4", "base_url": server.url, **small}


@pytest.mark.parametrize(("flags", "strict"), [(["-vv", "-n2"], None), (["-vv"], True)])
def test_a_miss_is_explained_once_with_its_picture(spatial, one_miss, pytester, flags, strict):
    ran = spatial(*flags, "-rN", **one_miss, strict=strict, html="out/report.html")
    case = ran.cases[1]
    lines = [
        f"wrong: {case['why']}",
        *(f"  |   {sentence}" for sentence in case["problem"]["story"]),
        f"expected: {case['expected']}",
        f"answer:   {case['answer']}",
        f"reply:    Answer: {case['answer']}",
        "\n".join(["picture:", *(f"  | {row}" for row in case["picture"]["text"].split("\n"))]),
    ]
    assert [ran.out.count(f"\n{line}\n") for line in lines] == [1] * len(lines)
    assert "Traceback" not in ran.out
    assert "pytest_spatial" not in ran.out
    assert ran.out.index("rerun: ") < ran.out.index("95% CI") < ran.out.index("Report: out/report")
    assert case["why"] in (pytester.path / "out/report.html").read_text()
    assert ran.results["run"]["notes"] == []  # so the results file was written before the page


def test_the_rerun_command_runs_that_case_alone(spatial, one_miss):
    assert "rerun: " not in spatial(**one_miss).out
    ran = spatial("-vv", **one_miss)
    (command,) = re.findall(r"^rerun: pytest (.*)", ran.out, re.M)
    assert "--spatial-record=none" in command  # it lacks the endpoint, so it must not call
    again = spatial(*shlex.split(command))
    assert [(c["id"], c["why"]) for c in again.cases] == [
        (c["id"], c["why"]) for c in ran.cases[1:]
    ]


def test_a_report_that_cannot_be_written_fails_the_run_but_keeps_the_results(
    spatial, one_miss, pytester
):
    pytester.makeconftest("import os\ndef pytest_runtest_call(): os.makedirs('r', exist_ok=True)")
    ran = spatial(**one_miss, html="r")
    assert (ran.ret, ran.outcomes) == (1, ["correct", "wrong"])
    assert "ERROR: cannot write" in ran.out


def test_the_reply_is_the_strategys_last_and_a_long_one_keeps_its_ends():
    calls = [call("", "first"), call("", f"start{'.' * 10**5}end"), call("", "judged", metric=True)]
    text = explain(*scored("m", [0], transcript=calls), [])
    assert re.search(r"reply 2 \(the last\):\n  \| start\.+\n.* left out\]\n  \| \.+end\n", text)
    assert len(text) < 7000


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (["up", "up", "left"], "up, up, left"),
        (["#..", ".#."], "#..\n.#."),
        ([[0, 1], [1, 1]], "(0, 1), (1, 1)"),
        ({"story": ["A b.", "C d."], "k": 2, "x": {}}, "story:\n  A b.\n  C d.\nk: 2\nx: {}"),
    ],
)
def test_problems_and_answers_read_as_text(value, text):
    assert as_text(value) == text
