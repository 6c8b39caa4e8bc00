import pytest

from pytest_spatial import NoAnswer, Reply, robot
from pytest_spatial.benchmarks.robot.replies import read_code
from tests.benchmarks.robot.support import ERRAND, fenced, seeker
from tests.support.cases import run_case

CODE = "import math\n\ndef move_robot(sensors):\n    return Twist()"
DRAFT = "def move_robot(sensors):\n    pass"
USES = "def move_robot(sensors):\n    global n\n    n += 1\n    return go(n)"
HELPER = "def go(n):\n    return Twist(Vector3(x=SPEED))"


def indented(text):
    return "\n".join("   " + line if line else "" for line in text.split("\n"))


@pytest.mark.parametrize(
    "reply",
    [
        CODE,
        indented(CODE),
        fenced(CODE),
        fenced(CODE).replace("\n", "\r\n"),
        f"```\n{CODE}\n```",
        f"~~~py\n{CODE}\n~~~",
        f"````Python3\n{CODE}\n````",
        f"Here it is: ```python\n{CODE}```",
        f"```python\n{CODE}",
        f"<code>\n{CODE}\n</code>",
        f"1. The code:\n{indented(fenced(CODE))}\n2. Done.",
        f"Here is the code:\n\n{CODE}\n\nIt stops (for now) at once.\n  - Nothing else.",
        f"<think>{fenced(DRAFT)}</think>{fenced(CODE)}",
        f"{fenced(DRAFT)}\nNo, better:\n{fenced(CODE)}",
        f"{fenced(CODE)}\nUse it so:\n{fenced('while True: move_robot(read())')}",
        f"```sh\npip install x\n```\n{fenced('twist = sensors.x')}\n{fenced(CODE)}",
        f"{fenced('class Twist: ...')}\n{fenced(CODE)}",
    ],
)
def test_the_controller_is_found(reply):
    assert read_code(Reply(reply)) == CODE


def test_blocks_that_the_controller_needs_are_joined_in_order():
    blocks = ["SPEED = 1", "n = 0", "print(1 / 0)", USES, HELPER]
    reply = Reply("\nThen:\n".join(map(fenced, blocks)))
    assert read_code(reply).split("\n\n\n") == ["SPEED = 1", "n = 0", USES, HELPER]


def test_a_future_import_stays_first():
    future = "from __future__ import annotations\n"
    assert read_code(Reply(f"{fenced('n = 0')}\n{fenced(future + USES)}")).startswith(future)


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        (Reply(""), "does not define"),
        (Reply(fenced("x = 1")), "does not define"),
        (Reply(f"```python\n{CODE}", "length"), "cut off"),
        (Reply(CODE, "length"), "cut off"),
        (Reply(fenced(CODE), "refused"), "refused"),
        (Reply(fenced(CODE + "\n#" * 100_000)), "over the limit"),
        (Reply("```\n" * 50_000), "does not define"),
        (Reply(" " * 500_000 + "(" * 100_000), "does not define"),
    ],
    ids=range(8),
)
def test_no_controller(reply, why):
    with pytest.raises(NoAnswer, match=why):
        read_code(reply)


def test_a_whole_block_counts_in_a_reply_that_was_cut_off():
    assert read_code(Reply(f"{fenced(CODE)}\nThis first", "length")) == CODE


def scripted(strategy, *replies, **options):
    rest = iter(replies)
    case = run_case(robot, strategy, lambda *_: next(rest), problem=ERRAND, options=options)
    assert case["calls"] == len(replies)
    return case, [call["messages"][0]["content"] for call in case["transcript"]]


def test_cot_passes_its_plan_on():
    case, asked = scripted("cot", "1. PLAN", fenced(seeker()))
    assert "move_robot" not in asked[0]
    assert "1. PLAN" in asked[1]
    assert case["score"] == 1


def test_socracot_revises_the_plan_and_then_the_code():
    case, asked = scripted("socracot", "FIRST", "SECOND", fenced(DRAFT), fenced(seeker()))
    assert [call["role"] for call in case["transcript"]] == ["subject", "critic"] * 2
    assert "FIRST" in asked[1]
    assert "SECOND" in asked[2]
    assert "FIRST" not in asked[2]
    assert DRAFT in asked[3]
    assert case["score"] == 1


def test_further_rounds_swap_the_roles():
    replies = "P1", "P2", "P3", fenced(DRAFT), fenced(CODE), fenced(seeker())
    case, asked = scripted("socracot", *replies, rounds=2)
    assert [call["role"] for call in case["transcript"]] == ["subject", "critic", "subject"] * 2
    assert ("P2" in asked[2], "P3" in asked[3], CODE in asked[5]) == (True, True, True)
    assert case["score"] == 1


@pytest.mark.parametrize(
    ("draft", "review", "outcome"),
    [
        (fenced(seeker()), "It is right as it stands.", "correct"),
        (fenced(seeker()), Reply("```python\ndef move_robot(s):", "length"), "truncated"),
        (fenced(seeker()), Reply("", "refused"), "refused"),
        ("I cannot.", fenced(seeker()), "correct"),
        ("I cannot.", "Nor can I.", "unparsed"),
        (fenced(f"STOP = 1\n{DRAFT}"), fenced(seeker("STOP")), "correct"),
    ],
    ids=["approved", "cut off", "refused", "rescued", "no code", "helpers kept"],
)
def test_what_a_review_leaves(draft, review, outcome):
    assert scripted("socracot", "plan", "plan", draft, review)[0]["outcome"] == outcome
