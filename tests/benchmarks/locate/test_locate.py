import json
import math
from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_spatial import NoAnswer, Reply, locate, problems
from pytest_spatial.benchmarks.locate import prompts, voxels
from pytest_spatial.benchmarks.locate.oracle import truth
from pytest_spatial.benchmarks.locate.problems import Frame, Sighting, Survey
from pytest_spatial.benchmarks.locate.replies import read_crit, read_distribution
from pytest_spatial.benchmarks.locate.strategies import estimate
from pytest_spatial.benchmarks.robot.office import Office, Pose, Thing
from pytest_spatial.core.items import Item
from tests.benchmarks.robot.support import generated
from tests.support.cases import run_case, says

# From (1.25, 1.25), facing +y, the horse is 2 m to the right: at (3.25, 1.25, 0.7).
SURVEY = Survey(
    "white horse",
    (Frame(Pose(1.25, 1.25, 90), (Sighting("white horse", 2, -90, 0.7),)),),
    Office(Pose(1, 1, 0), (), (Thing("white horse", 3.25, 1.25),)),
)
U, V, W = (6, 2, 1), (7, 2, 1), (10, 2, 1)
VIEW = {U: 0.7, V: 0.3}


def answer(view, reasons=""):
    return f"{reasons}\nAnswer:\n" + "\n".join(f"{voxel}: {p}" for voxel, p in view.items())


def rating(side, validity, credibility):
    return f"{side}: frame 1 | validity: {validity} | credibility: {credibility}\n"


def debate(a, b, judge=(), **options):
    scripts = {"subject": list(a), "rival": list(b), "judge": list(judge)}
    case = run_case(
        locate, "evince", lambda _, role: scripts[role].pop(0), problem=SURVEY, options=options
    )
    assert not any(scripts.values())
    return case, [call["messages"][0]["content"] for call in case["transcript"]]


def test_one_round_by_hand():
    """A has 1 bit, so it keeps 1/2 of its view. B has 1.5 bits, so it keeps 2/5."""
    case, asked = debate(
        [answer({U: 0.5, V: 0.5}, "A-OPENS"), answer({U: 0.6, V: 0.4}, "A-CLOSES")],
        [answer({W: 0.5, V: 0.25, U: 0.25}, "B-OPENS"), answer({V: 0.55, U: 0.45}, "B-CLOSES")],
        [
            rating("Reason", 8, 5) + rating("Reason", 10, 8) + rating("Rival", 5, 10),
            rating("Reason", 5, 6),
        ],
    )
    assert f"{V}: 0.400\n{U}: 0.400\n{W}: 0.200" in asked[2]  # 2/5 B + 3/5 A
    assert f"{U}: 0.375\n{V}: 0.375\n{W}: 0.250" in asked[3]  # 1/2 A + 1/2 B
    assert all("A-OPENS" in text and "B-OPENS" in text for text in asked[2:4])
    assert "A-OPENS" not in asked[1]
    assert "A-CLOSES" not in asked[3]
    assert asked[4].index("A-CLOSES") < asked[4].index("B-CLOSES")
    # 0.15 of the mass moves 0.5 m, which is under epsilon.
    assert (case["metrics"]["wasserstein"], case["metrics"]["rounds"]) == (0.075, 1)
    # The weights are 0.6 * (1 - 0.5 / 2) = 0.45 and 0.3, so U has 0.6 * 0.6 + 0.4 * 0.45 = 0.54.
    assert [read_crit(Reply(call["reply"])) for call in case["transcript"][4:]] == pytest.approx(
        [0.45, 0.3]
    )
    assert voxels.mix({U: 0.6, V: 0.4}, {V: 0.55, U: 0.45}, 0.6) == pytest.approx(
        {U: 0.54, V: 0.46}
    )
    assert (case["answer"], case["score"]) == (list(U), 1)


@pytest.mark.parametrize(("a", "b", "winner"), [(9, 8, U), (8, 9, W), (2, "high", U)])
def test_without_agreement_the_debate_cools_and_the_judge_decides(a, b, winner):
    verdicts = [rating("Reason", a, 5), rating("Reason", b, 5)]
    case, asked = debate([answer({U: 1})] * 4, [answer({W: 1})] * 4, verdicts)
    shown = [text.split("Contentiousness is ")[1][:3] for text in asked[:8:2]]
    assert shown == ["90%", "90%", "72%", "58%"]
    assert (case["answer"], case["metrics"]["wasserstein"]) == (list(winner), 2)
    assert case["metrics"]["unread_verdicts"] == (b == "high")


def test_a_malformed_turn_keeps_the_last_view():
    case, _ = debate([answer(VIEW), "(6, 2, 1): -1"], ["Hm.", answer(VIEW)], ["", ""])
    assert (case["score"], case["metrics"]["malformed"]) == (1, 2)


def test_a_debater_without_a_view_abstains():
    assert debate(["Hm."] * 2, [answer({V: 1})] * 2, rounds=1)[0]["score"] == 0.5
    case, _ = debate(["Hm."] * 2, ["Answer: (99, 0, 0): 1"] * 2, rounds=1)
    assert (case["outcome"], case["expected"]) == ("unparsed", list(U))


@pytest.mark.parametrize(
    "text",
    [
        answer(VIEW, "Frames 1, 2, 3 and (4, 5, 1): 0.9 at first."),
        answer({V: 0.3, U: 0.7}) + "\n\nAn outlier at (1, 1, 1) has 0.99 of nothing.",
        answer({W: 1}) + "\nWait, that is wrong." + answer(VIEW),
        "**Answer:**\n- **(6,2,1)**: 70%\n- **(7,2,1)**: 30%",
        "Answer:\n1. (6, 2, 1): 0.7 (frames 1, 2, 3)\n2. (7, 2, 1): 0.3 (near (8, 2, 1))",
        "Answer: (7, 2, 1): 0.3, (6, 2, 1): 0.7.",
        "Answer:\n(i=6, j=2, k=1) -> p = 7/10\n(i=7, j=2, k=1) - 3e-1",
        "Answer:\nVoxel [7, 2, 1] with probability .3\nVoxel [6, 2, 1] with probability .7",
        "Answer:\n(7, 2, 1):\n0.3\n(6, 2, 1):\n0.7",
        "Answer:\n- Voxel: (7, 2, 1)\n- Probability: 0.3\n- Voxel: (6, 2, 1)\n- Probability: 0.7",
        json.dumps([{"probability": 0.3, "voxel": V}, {"probability": 0.7, "voxel": U}], indent=2),
        "Answer:\n(7, 2, 1): 0.3\n  From frame 2 alone.\n(6, 2, 1): 0.7\n  From the rest.",
        "Answer:\n30%: (7, 2, 1)\n70%: (6, 2, 1)",
        "Answer:\n(6, 2, 1): 7\n(7, 2, 1): 3\n(9, 9, 9): 0",
        "Answer: from frames (3, 4, 1) I get\n(7, 2, 1): 0.3\n(6, 2, 1): 0.7",
        "Answer:\n```\n(7, 2, 1): 0.3\n(6, 2, 1): 0.7\n```",
        "Answer:\n\\((7, 2, 1)\\): \\(0.3\\)\n\n\\((6, 2, 1)\\): \\(0.7\\)",
        "| Voxel | Probability |\n|---|---|\n| (7, 2, 1) | 0.3 |\n| (6, 2, 1) | 0.7 |",
        "It is at (3.25, 1.25, 0.7).\n(7, 2, 1): 0.3\n(6, 2, 1): 0.7",
        json.dumps({"answer": {"7,2,1": 0.3, "6,2,1": 0.7}}),
        json.dumps([{"voxel": V, "probability": 0.3}, {"voxel": U, "probability": 0.7}], indent=2),
        json.dumps([{"p": 0.3, "voxel": V}, {"p": 0.7, "voxel": U}]),
        json.dumps([{"i": 7, "j": 2, "k": 1, "p": 0.3}, {"i": 6, "j": 2, "k": 1, "p": 0.7}]),
    ],
)
def test_spellings_of_a_distribution(text):
    assert read_distribution(Reply(text)) == pytest.approx(VIEW)


@pytest.mark.parametrize(
    "reply",
    [
        Reply("Answer: (6, 2, 1)"),
        Reply("Answer: (6, 2, 1)\nThe runner-up (7, 2, 1) has 0.1."),
        Reply("From frames 1, 2, 3 it is in voxel \\boxed{(6, 2, 1)}."),
        Reply("Not in (1, 1, 1), I think. It must be in (6, 2, 1)."),
        Reply("Answer:\n(6, 2, 1): 0.6\n(7, 2", "length"),
    ],
)
def test_one_voxel(reply):
    assert read_distribution(reply) == {U: 1}


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        (Reply("Answer:\n(i, j, k): probability"), "no answer"),
        (Reply("Answer: (3.25, 1.25, 0.7): 1"), "no answer"),
        (Reply("Answer: (6, 2, 1), (7, 2, 1)"), "several voxels"),
        (Reply("Answer: (6, 2, 1) or (7, 2, 1)"), "several voxels"),
        (Reply("Answer: (6, 2, 1): 0"), "every probability is 0"),
        (Reply("Answer: (6, 2, 1): -0.5"), "is -0.5"),
        (Reply("Answer: (6, 2, 1): NaN"), "is nan"),
        (Reply("Answer: (6, 2, 1): 1e999"), "is inf"),
        (Reply("Answer: (6, 18, 1): 1"), "outside the room"),
        (Reply("Answer: (-6, 2, 1): 1"), "outside the room"),
        (Reply("Answer:\n(6, 2, 1): 0.2\n(7, 2", "length"), "cut off"),
        (Reply("Perhaps (6, 2, 1): 0.9\nbut", "length"), "cut off"),
        (Reply("1.5," * 100_000 + " " * 100_000 + "(" * 100_000), "no answer"),
    ],
    ids=range(13),
)
def test_a_malformed_distribution_is_no_answer(reply, why):
    with pytest.raises(NoAnswer, match=why):
        read_distribution(reply)


PIECES = [*"(),:%/-. \n", "Answer:", "(1, 2, 3)", "0.5", "0", "1e-999", "nan", "99", "Reason"]


@given(st.lists(st.sampled_from(PIECES)).map("".join), st.sampled_from(["stop", "length"]))
def test_no_reply_crashes_a_debate(text, finish):
    case = run_case(locate, "evince", says(Reply(text, finish)), problem=SURVEY)
    assert case["score"] == 0


def test_a_distribution_over_the_whole_room_keeps_its_likeliest():
    view = {(i, j, 1): 0.001 for i in range(24) for j in range(18)} | {U: 0.5}
    kept = read_distribution(Reply(answer(view)))
    assert (len(kept), voxels.likeliest(kept), sum(kept.values())) == (50, U, pytest.approx(1))


@pytest.mark.parametrize(
    ("text", "weight"),
    [
        ("**Reasons:**\n1. Near. Validity: 8/10, Credibility: 5/10\n", 0.4),
        ("Reason 1: a\n - validity = 8\n - credibility = 5\n" + rating("- Rival", 10, 10), 0.2),
        (rating("Reason", 8, 5) + "Rival reasons:\n1. b | validity: 5 | credibility: 10", 0.3),
        (rating("Reason", 80, 5), None),
        (rating("Rival", 8, 5), None),
    ],
)
def test_spellings_of_a_verdict(text, weight):
    assert read_crit(Reply(text)) == pytest.approx(weight)


@pytest.mark.parametrize(
    ("voxel", "score", "metres"),
    [(U, 1, 0), (V, 0.5, 0.5), ((5, 1, 0), 0.5, math.sqrt(3) / 2), ((8, 2, 1), 0, 1)],
)
def test_a_voxel_is_scored_by_its_distance(voxel, score, metres):
    case = run_case(locate, "single", says(answer({voxel: 0.9, W: 0.1})), problem=SURVEY)
    assert case["score"] == score
    assert case["metrics"] == {"distance": pytest.approx(metres, abs=0.001)}


@pytest.mark.parametrize("noise", locate.levels["noise"])
def test_geometry_finds_the_voxel_and_a_constant_guess_does_not(noise):
    surveys = generated(locate, 100, noise=noise)
    assert sum(estimate(survey) == truth(survey) for survey in surveys) >= 95
    assert max(Counter(map(truth, surveys)).values()) <= 10


def test_neither_geometry_nor_a_prompt_sees_the_office():
    blind = replace(SURVEY, office=None)
    assert estimate(blind) == U
    assert "heading 90: white horse 2 m, bearing -90, z 0.7" in prompts.predict(blind)


@settings(max_examples=40)
@given(problems(locate))
def test_every_survey_sees_its_target(survey):
    assert locate.audit(Item(survey, truth(survey))).status == "agree"
    assert locate.oracle(survey, estimate(survey)).value >= 0.5
