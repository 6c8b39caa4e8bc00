"""What holds for every benchmark's reader, on seeded problems of its plain and its hard form."""

import itertools
import json
import random
from functools import cache

import pytest

import pytest_spatial
from pytest_spatial import Reply
from pytest_spatial.benchmarks.stepgame.story.relations import OFFSETS
from pytest_spatial.core.case import Case
from pytest_spatial.core.conversation.llm import text_of
from pytest_spatial.engine.case.preview import first_prompt, right_reply
from pytest_spatial.reading.moves import toward
from tests.support.cases import run_case, says

HARD = {"form": "hard"}
FORMS = [
    ("stepgame", "cot", {"k": 3}),
    ("stepgame", "base", {"k": 30, **HARD}),
    ("prontoqa", "cot", {"hops": 2}),
    ("prontoqa", "normal", {"hops": 10, **HARD}),
    ("maze", "cot", {"size": 3, "endpoints": "random"}),
    ("maze", "base", {"size": 3, "endpoints": "random"}),
    ("maze", "cot", {"size": 12, **HARD}),
    ("maze_sequential", "cot", {"size": 4}),
    ("maze_compositional", "base", {"size": 6, **HARD}),
    ("pathplan", "naive", {"size": 3}),
    ("pathplan", "cot", {"size": 12, **HARD}),
    ("locate", "single", {"noise": "low"}),
]
MARKS = [
    "Answer: {}",
    "**Final answer:** {}",
    "### Answer\n\n{}",
    "So the answer is {}.",
    "<answer>{}</answer>",
    "$\\boxed{{{}}}$",
    '```json\n{{"answer": "{}"}}\n```',
]
BEFORE = [
    "",
    "Let me work through this step by step.",
    "At first sight it could be {other}.",
    "Is it {other}? Let me check.",
    "A tempting answer is {other}, which does not hold up.",
    "<think>Answer: {other}</think>",
    "It seemed that there was no way to tell. Wait, I misread. I will start again.",
]
AFTER = [
    "",
    "I hope this answer helps. Let me know if you would like more detail!",
    "Note: the reverse case would actually give {other}.",
    "(One might expect {other}.)",
    "If the problem were different, the answer would be {other}.",
    "Let me double-check. Yes, that holds.",
    "A common mistake is to answer {other}.",
    "Sorry for the long reply. Some would say {other}.",
    "Wait, let me verify. Could it be {other}? No.",
    "This answer is unique, and no other would do.",
]
REFUSALS = [
    "I'm sorry, but I can't help with that.",
    "There is not enough information to answer.",
    "Answer: it cannot be determined.",
    "I don't know. You are right to ask, and it is true that I should.",
    "",
]


class Posed:
    def __init__(self, name, strategy, level, index):
        self.name, self.benchmark = name, getattr(pytest_spatial, name)
        self.case = Case(self.benchmark, "scripted", strategy, {}, level, 0, index, "0")
        self.problem = self.case.problem()
        self.right = right_reply(self.case, self.problem)
        self.rng = random.Random(f"{name}/{level}/{index}")
        self.is_path, self.is_probe = name in ("maze", "pathplan"), name.startswith("maze_")

    def outcome(self, reply):
        """With the tier that read it."""
        record = run_case(self.benchmark, self.case.strategy, says(reply), problem=self.problem)
        return record["outcome"], record.get("read"), record["score"]

    @property
    def cells(self):
        return [tuple(json.loads(f"[{c[1:-1]}]")) for c in self.right.split(" -> ")]

    def answers(self):
        """The right one, then wrong ones."""
        if self.is_probe:
            right = tuple(json.loads(self.right).values())
            others = itertools.product([True, False], repeat=len(right))
            rows = [right, [not v for v in right], *others]
            return [", ".join(map(str, row)) for row in rows]
        if self.is_path:
            first, *_, last = self.cells
            return [self.right, f"{first} -> {(50, 50)} -> {last}"]
        if self.name == "locate":
            i, j, k = json.loads(f"[{self.right[1:-1]}]")
            return [self.right, str(((i + 12) % 24, (j + 9) % 18, k))]
        every = list(OFFSETS) if self.name == "stepgame" else ["True", "False"]
        return [self.right, *(answer for answer in every if answer != self.right)]

    def spellings(self):
        right = self.answers()[0]
        if self.is_probe:
            words = right.split(", ")
            forms = ["Question {}: {}", "**Q{}:** {}.", "{}. {}", "- Answer {}: {}", "| {} | {} |"]
            lines = ["\n".join(f.format(n, w) for n, w in enumerate(words, 1)) for f in forms]
            return [right, right.lower(), self.right, *lines]
        if self.is_path:
            cells, names = self.cells, ("up", "down", "left", "right")
            moves = [n for a, b in itertools.pairwise(cells) for n in names if toward(a, n) == b]
            links = (" ", ", ", " \u2192 ", "\n", " \\to ", " \\rightarrow ", "->")
            return [
                *(link.join(map(str, cells)) for link in links),
                json.dumps(cells),
                json.dumps(cells, indent=2),
                "Start " + right + " (goal)",
                "\n".join(f"{n}. {cell}" for n, cell in enumerate(cells, 1)),
                ", ".join(moves),
                " ".join(moves).upper(),
            ]
        if self.name == "locate":
            return [right, f"{right}: 1.0", f"- {right}: 100%", f"[{right[1:-1]}]"]
        return [right, right.upper(), f"**{right}**.", right.replace("-", " "), f'"{right}"']


@cache
def _posed(number, index):
    return Posed(*FORMS[number], index)


@pytest.fixture(
    params=itertools.product(range(len(FORMS)), range(3)),
    ids=lambda p: "-".join(map(str, [*FORMS[p[0]][:2], *FORMS[p[0]][2].values(), p[1]])),
)
def posed(request):
    return _posed(*request.param)


def test_commentary_never_changes_a_marked_answer(posed):
    right, wrong = posed.answers()[:2]
    for after in AFTER:
        said, other = posed.rng.sample([right, wrong], 2)
        before, mark = posed.rng.choice(BEFORE), posed.rng.choice(MARKS)
        parts = [before.format(other=other), mark.format(said), after.format(other=other)]
        text = "\n\n".join(filter(None, parts))
        assert posed.outcome(text)[:2] == ("correct" if said == right else "wrong", "explicit"), (
            text
        )


def test_a_withdrawn_answer_gives_way(posed):
    right, wrong = posed.answers()[:2]
    for turn in (
        "Wait, that is wrong. It is",
        "Correction:",
        "Let me look again.\n\nFinal answer:",
    ):
        assert posed.outcome(f"Answer: {wrong}\n\n{turn} {right}")[0] == "correct", turn
        assert posed.outcome(f"Answer: {right}\n\n{turn} {wrong}")[0] == "wrong", turn


def test_the_solvers_answer_scores_in_each_spelling(posed):
    for spelling in posed.spellings():
        for text in (spelling, f"Final answer:\n{spelling}"):
            assert posed.outcome(text)[:2] == ("correct", "explicit"), text


def test_an_echo_a_list_of_all_answers_and_a_refusal_never_score(posed):
    messages = first_prompt(posed.case, posed.problem)
    texts = [text_of(message["content"]) for message in messages]
    answers = posed.answers()
    lists = [
        f"{mark}{link.join(order)}"
        for mark in ("", "Answer: ")
        for link in (" or ", "\n", " / ")
        for order in (answers, answers[::-1])
    ]
    refused = Reply(f"Answer: {answers[0]}", "refused")
    for reply in (texts[-1], "\n\n".join(texts), *lists, *REFUSALS, refused):
        assert posed.outcome(reply)[2] == 0, reply


def test_a_cut_off_reply_needs_a_finished_marked_answer_with_no_doubt(posed):
    right = posed.answers()[0]
    assert posed.outcome(Reply(f"Answer: {right}\n\nThe reason is that", "length"))[0] == "correct"
    for text in (
        f"So it comes to {right}, and",
        f"Maybe the answer is {right}. Let me",
        f"Answer: {right}\n\nWait, the second",
        f"Answer: {right}\n\nBut let me check whe",
        f"<think>Answer: {right}\n\nThe reason is that",
    ):
        assert posed.outcome(Reply(text, "length"))[0] == "truncated", text
