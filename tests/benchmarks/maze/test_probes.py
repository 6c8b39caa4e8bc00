import json
import math
import random
from statistics import fmean

import networkx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_spatial import NoAnswer, Reply, maze_compositional, maze_sequential
from pytest_spatial.benchmarks.maze.oracle import survey
from pytest_spatial.benchmarks.maze.probes.oracle import measured, truths
from pytest_spatial.core.case import Case
from tests.support.cases import run_case, says

PROBES = [maze_sequential, maze_compositional]
FOUR = maze_sequential.generate(random.Random(0), 5)
THREE = maze_compositional.generate(random.Random(0), 5)


def drawn(benchmark, items, **level):
    """What `pytest-spatial generate` gives."""
    return (Case(benchmark, "", "", {}, level, 0, index, "0").problem() for index in range(items))


# tests/perf/shortcuts/maze_balance.py measures every size from 5 to 9.
@pytest.mark.parametrize("size", [3, 6])
@pytest.mark.parametrize("benchmark_", PROBES, ids=repr)
def test_no_question_ties_and_no_constant_answer_wins(benchmark_, size):
    steps = [list(measured(problem).values()) for problem in drawn(benchmark_, 1000, size=size)]
    for question in zip(*steps, strict=True):
        assert all(one != other for one, other in question)
        assert 0.45 <= fmean(one < other for one, other in question) <= 0.55


def test_the_papers_last_question_is_nearly_always_false():
    problems = drawn(maze_compositional, 1000, size=5, questions="paper")
    assert fmean(not truths(problem)["q2"] for problem in problems) > 0.9


def test_straight_lines_do_not_answer_the_sequential_probe():
    for problem in drawn(maze_sequential, 50, size=5):
        assert all(math.dist(a, b) == math.dist(a, c) for a, b, c in problem.questions)


def test_the_number_of_passages_does_not_give_the_answer_away():
    counts = {True: [], False: []}
    for problem in drawn(maze_compositional, 200, size=8):
        counts[truths(problem)["q2"]].append(len(survey(problem.maze).layout.passages))
    for found in counts.values():
        assert fmean(found) == pytest.approx(63 + 0.2 * 49, abs=0.8)


@settings(max_examples=40)
@given(st.randoms(use_true_random=False), st.integers(3, 7), st.sampled_from([0, 0.2, 1]))
@pytest.mark.parametrize("benchmark_", PROBES, ids=repr)
def test_any_draws_give_a_sound_probe(benchmark_, rng, size, percolation):
    problem = benchmark_.generate(rng, size, percolation)
    graph = survey(problem.maze).graph
    assert networkx.is_connected(graph)
    assert len(graph) == size**2
    assert len(set(problem.questions)) == 3
    assert (problem.questions[3:] == problem.questions[:1]) == (benchmark_ is maze_sequential)
    for (a, b, c), truth in zip(problem.questions, truths(problem).values(), strict=True):
        one, other = (networkx.shortest_path_length(graph, a, end) for end in (b, c))
        assert len({a, b, c}) == 3
        assert one < other if truth else one > other


def test_the_compositional_questions_are_the_papers():
    a, b, c, d, m = (0, 0), (0, 5), (5, 0), (5, 5), (3, 3)
    asked = maze_compositional.generate(random.Random(0), 6).questions
    assert asked == ((a, m, b), (d, m, c), (b, c, m))


def verdicts(reply, strategy):
    reply = Reply(reply) if isinstance(reply, str) else reply
    found = maze_sequential.parse(FOUR, reply, strategy).values()
    return "".join({True: "T", False: "F", None: "-"}[verdict] for verdict in found)


@pytest.mark.parametrize("strategy", ["base", "cot", "recorded"])
@pytest.mark.parametrize(
    "form",
    [
        "Question {n}: {v}. It is 3 steps against 5.\n",
        "Question {n} Answer: {v}: the opposite claim is {other}.\n",
        "Question {n} Answer: True/False: {v}\n",
        "**Q{n}:** **{v}** - there is no wall.\n\n",
        "Q{zero}: {v}\n",
        "Q{n}. {v}\n",
        "Q{n}: {v}, ",
        "{n}. {v} ",
        "{n}) {v}, because it is not {other}\n",
        "A{n}: {yes}, the distances are 3 and 5.\n",
        "Answer {n}: {v}\n",
        "Answer to question {n}: {v}\n",
        "Question {n} is {v}.\n",
        "| Q{n} | 3 | 5 | {v} |\n",
        "- Question {n}: {yes}\n",
        "### Question {n}\n1. Go to (0,1).\n2. No wall there.\n3. Done.\n\n**Answer: {v}**\n\n",
        "Question {n}: Is (0,0) closer to (1,1) than to (2,2)?\n{v}. It is 3 against 5.\n",
        "Question {n}: Is (0,0) closer to (1,1) than to (2,2)? True or False?\nAnswer: {v}\n",
        "Question {n}: As in Question 1: {v}.\n",
        "Question {n}:\nQuestion 2 gave 3 steps. No other way is open. So it is {v}.\n",
        "Question {n}: The distances are 3 and 5, so $\\boxed{{\\text{{{v}}}}}$\n",
        "{n}. Is (0,0) closer to (1,1)?\n1. Go to (0,1).\n2. Go to (1,1).\nAnswer: {v}\n",
        "{n}. The distances are 3 and 5. Answer: {v}\n",
        "Question #{n}: Is there a passage? No. Is (0,1) open? Yes. So 3 against 5.\n{v}\n",
        "Question {n}: The distances are 3, 4. {v}.\n",
        "Question {n}: {v}. No, (0,0) does not touch (0,1), so we go round.\n",
        "Question {n}: Left is open.\nNo, there is a wall.\nSo the statement is {v}.\n",
        "Question {n}: It is 3 steps against 5.\n{yes}.\n",
        "Question {n}: {v}\nWait, is it open? Yes. Good.\n",
        "<<Question {n}: Closer to (2,2) than to (3,1)?>>\n\n{v}\n\nIt is 3 against 5.\n",
        "{v}: the distances are 3 and 5.\n",
        "Answer: {v}\nThe distances are 3 and 5.\n",
        "{v}, ",
        "{v}\n",
        "{yes}\n",
    ],
)
def test_verdicts_in_ordinary_spellings(form, strategy):
    for wanted in ("TFFT", "FFTT"):
        text = "".join(
            form.format(n=n + 1, zero=n, v=v, other=not v, yes="Yes" if v else "No")
            for n, v in enumerate(letter == "T" for letter in wanted)
        )
        assert verdicts(text, strategy) == wanted, text


WORKING = "".join(f"Question {n}: The distances are 3 and 5.\n" for n in range(1, 5))


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"q1": True, "q2": False, "q3": False, "q4": True}),
        json.dumps({"Question 1": "True", "Question 2": "No", "Q3": "no", "Q4": True}, indent=2),
        json.dumps({"answers": [True, False, False, True]}),
        json.dumps(
            [{"question": n, "answer": v} for n, v in enumerate([True, False, False, True])]
        ),
        WORKING + "Final answers: True, False, False and True.",
        WORKING + "Summary:\n1. True\n2. False\n3. False\n4. True",
        WORKING + "Summary:\nTrue\nFalse\nFalse\nTrue",
        "Question 3: False\nQuestion 1: True\nQuestion 4: True\nQuestion 2: False",
        "Answers: 1. True, 2. False, 3. False, 4. True",
        '{"1": true, "2": false, "3": false, "4": true}',
        "Q1: True\nQ2: False\nQ3: False\nQ4: True\nQ5: Is it far?\nAnswer: False",
        "Q1: True\nQ2: False\nQ3: False\nQ4: Same as Q1.",
        "Q1: True\nQ2: False\nQ3: False\nQ4: This is identical to Question 1.",
    ],
)
def test_verdicts_in_other_layouts(text):
    assert verdicts(text, "base") == verdicts(text, "cot") == "TFFT"


@pytest.mark.parametrize(
    ("claim", "found"),
    [
        ("So {a} is closer to {b} than to {c}.", "T"),
        ("It takes 5 steps, so it is not closer to {b} than it is to {c}.", "F"),
        ("So {a} is closer to {c} than to {b}.", "F"),
        ("So {b} is closer to {a} than to {c}.", "-"),
        ("We must find whether {a} is closer to {b} than to {c}.", "-"),
    ],
)
def test_a_conclusion_in_words_is_a_verdict(claim, found):
    a, b, c = FOUR.questions[0]
    assert verdicts(f"Q1: {claim.format(a=a, b=b, c=c)}\nQ2: True", "cot") == f"{found}T--"


def test_base_keeps_its_first_verdict_unless_it_corrects_it():
    text = "Q1: True\nQ2: True. Wait, it is false.\nQ3: True. So the answer is False.\nQ4: True"
    text += "\nCorrection:\nQ1: False"
    assert (verdicts(text, "base"), verdicts(text, "cot")) == ("FFTT", "FFFT")


@pytest.mark.parametrize(
    ("reply", "found"),
    [
        ("Question 1: True\nQuestion 3: False", "T-F-"),
        ("Q1: True or False\nQ2: I cannot tell.\nQ3: No path is short.\nQ4: False", "---F"),
        (Reply("Q1: True\nQ2: False, as it is 3 against", "length"), "TF--"),
        (Reply("Q1: True\nQ2: It would be true if the", "length"), "T---"),
        ("Q1: True\nQ2: False\nQ3: False\nQ4: It is not the same as Q1.", "TFF-"),
    ],
)
def test_a_missing_verdict_is_not_made_up(reply, found):
    assert verdicts(reply, "cot") == found


@pytest.mark.parametrize("text", ["", "True", "True, False", "True\nFalse\nTrue\nTrue\nFalse"])
def test_verdicts_that_belong_to_no_question_are_no_answer(text):
    with pytest.raises(NoAnswer):
        verdicts(text, "base")


@pytest.mark.parametrize("unit", ["true, ", "1. ", "Q1: ", "\n", "1. x\n", "Question 1: x\n", "("])
def test_a_long_repetitive_reply_is_read(unit):
    assert verdicts(unit * 3000 + "\nQ1: True\nQ2: False\nQ3: False\nQ4: True", "cot") == "TFFT"


def answering(values):
    return says("\n".join(f"Question {n}: {value}" for n, value in enumerate(values, 1)))


def test_a_changed_mind_is_inconsistent():
    a, b, c, _ = truths(FOUR).values()
    case = run_case(maze_sequential, "base", answering([a, b, c, not a]), problem=FOUR)
    assert (case["outcome"], case["score"]) == ("partial", 0.75)
    assert [case["metrics"][name] for name in ("q0", "q3", "consistent")] == [True, False, False]
    assert case["why"] == "Question 4 is {} ({} steps against {})".format(a, *measured(FOUR)["q3"])
    assert set("ABC") < set(case["picture"]["text"])
    twice_wrong = run_case(maze_sequential, "base", answering([not a, b, c, not a]), problem=FOUR)
    assert twice_wrong["metrics"]["consistent"] is True


def test_delta_is_the_last_question_against_the_others():
    a, b, c = truths(THREE).values()
    case = run_case(maze_compositional, "cot", answering([not a, b, c]), problem=THREE)
    assert case["metrics"]["delta"] == 0.5


def test_a_reply_cut_off_before_any_verdict_is_truncated():
    case = run_case(maze_sequential, "cot", says(Reply("Question 1: I", "length")), problem=FOUR)
    assert (case["outcome"], case["expected"]) == ("truncated", truths(FOUR))
    assert [case["metrics"][name] for name in ("consistent", "cut_off")] == [None, True]
