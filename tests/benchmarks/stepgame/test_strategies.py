from typing import get_args

import pytest

from pytest_spatial import stepgame
from pytest_spatial.benchmarks.stepgame import prompts
from pytest_spatial.benchmarks.stepgame.problems import Story
from pytest_spatial.benchmarks.stepgame.story.sentences import read_sentence
from pytest_spatial.core.strategies import call_range
from pytest_spatial.core.values import digest
from tests.support.cases import run_case, says
from tests.support.stepgame import right_answer, searcher, story_in

NOISY = {"k": 10, "noise": "all"}


@pytest.mark.parametrize("query", ["ends", "any"])
def test_tot_solves_noisy_stories_when_each_prompt_is_answered_well(query):
    for index in range(100 if query == "ends" else 20):
        level = {**NOISY, "query": query}
        options = {"breadth": 3 if query == "ends" else 6}  # from the middle, two ways lead off
        record = run_case(stepgame, "tot", searcher, level=level, options=options, index=index)
        assert record["outcome"] == "correct"
        assert [call["role"] for call in record["transcript"]] == ["linker"] * (
            record["calls"] - 1
        ) + ["subject"]
        problem = Story(tuple(record["problem"]["story"]), record["problem"]["question"], 10)
        least, most = call_range(stepgame.strategies["tot"], problem, options)
        assert least <= record["calls"] <= most


FORK = Story(
    ("P sits above D.", "P sits above M.", "M lies east of Q."), "Where is P relative to Q?", 2
)


def test_the_check_catches_a_false_link():
    def liar(messages, role):
        lie = "P -> Q (sentence 2)\nP -> Q (sentence 3)\n" * messages[0]["content"].startswith(
            "List"
        )
        return lie + searcher(messages, role)

    record = run_case(stepgame, "tot", liar, problem=FORK)
    assert record["transcript"][-1]["messages"][-1]["content"].endswith(
        "P -> M (sentence 2) -> Q (sentence 3)"
    )


def test_the_vote_catches_a_dead_end():
    def gullible(messages, role):
        return "likely" if messages[0]["content"].startswith("Judge") else searcher(messages, role)

    narrow = {"problem": FORK, "options": {"breadth": 1}}
    assert run_case(stepgame, "tot", searcher, **narrow)["outcome"] == "correct"
    assert "no proposal at step 2" in run_case(stepgame, "tot", gullible, **narrow)["why"]


@pytest.mark.parametrize("strategy", ["base", "cot", "link-cot", "tot", "llm-asp"])
def test_nonsense_is_the_models_mistake(strategy):
    assert run_case(stepgame, strategy, says("Hm."), level=NOISY)["outcome"] == "unparsed"


def test_llm_asp_counts_misread_sentences_by_relation():
    def extractor(messages, role):
        fact = read_sentence(messages[-1]["content"].removeprefix("Sentence: "))
        return (
            f'`west("{fact.subject}", "{fact.reference}").`'
            if fact.relation == "right"
            else prompts.as_atom(fact.reversed())
        )

    record = run_case(stepgame, "llm-asp", extractor, problem=FORK)
    assert (record["answer"], record["expected"]) == ("upper-left", "upper-right")
    assert "sentence 3 says M is right of Q" in record["why"]
    (table,) = stepgame.tables([{**record, "level": {"k": 2}}])
    assert table.rows == [("llm-asp", "1/1 (0%)", "0/2 (100%)", None, None)]


@pytest.mark.parametrize(
    ("shots", "sizes"),
    [
        ("none", []),
        ("5shot", [1, 3, 5, 7, 10]),
        ("10shot", [*range(1, 11)]),
        ("5shot-separate", [4] * 5),
    ],
)
@pytest.mark.parametrize("method", ["base", "cot", "link-cot"])
def test_examples_are_shared_by_a_level_and_rightly_answered(method, shots, sizes):
    first, second = (
        run_case(
            stepgame, method, says("left"), level={"k": 4}, options={"shots": shots}, index=index
        )["transcript"][0]["messages"][:-1]
        for index in (0, 1)
    )
    assert first == second
    assert [story_in(turn["content"]).k for turn in first[::2]] == sizes
    for question, answer in zip(first[::2], first[1::2], strict=True):
        assert answer["content"].endswith(right_answer(question["content"]))


def test_no_example_is_the_problem():
    example = prompts.examples(FORK, "5shot-separate")[0]
    assert example not in prompts.examples(example, "5shot-separate")


def test_the_prompts_are_pinned():
    asked = [
        prompts.ask(method, FORK, prompts.Style(shots, unit_steps))
        for method in ("base", "cot", "link-cot")
        for shots in get_args(prompts.Shots)
        for unit_steps in (True, False)
    ]
    search = run_case(stepgame, "tot", searcher, problem=FORK)["transcript"]
    assert digest([asked, search, prompts.extract("P sits above D.")]) == "49d8b2a1a9231749"
