import pytest

from pytest_spatial import NoAnswer, Reply, prontoqa
from pytest_spatial.benchmarks.prontoqa.problems import Problem

CONTEXT = "Florps are zubs. Zubs are not sour. Gleeps are sour. Mia is a florp. Leo is a gleep."


def parse(text, query="Mia is sour.", finish="stop", strategy="cot"):
    try:
        return prontoqa.parse(Problem(CONTEXT, query), Reply(text, finish), strategy)
    except NoAnswer:
        return None


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("false", "False"),
        ("**TRUE**", "True"),
        (r"\boxed{\text{False}}", "False"),
        ('{"reasoning": "true of zubs", "answer": false}', "False"),
        ("Mia is a zub. Mia is not sour. False", "False"),
        ("False. It is true that Mia is a zub.", "False"),
        ("True or false: Mia is sour.\n\nFalse, because zubs are not sour.", "False"),
        ("The statement is not true.", "False"),
        ('So "Mia is sour" is false.', "False"),
        ('So "Mia is not sour" is true.', "False"),
        ('"Mia is not sour" is true, so the query is false.', "False"),
        ('The query is false. Note that "Leo is sour" is true.', "False"),
        ("The query is false. If Mia were a gleep, it would be true.", "False"),
        ("The query turns out to be false.", "False"),
        ("The answer for this query is false.", "False"),
        ("So the result for Mia is false.", "False"),
        ("If we follow the rules the query is false.", "False"),
        ("Assuming that the statements are true, the query is false.", "False"),
        ("It is false that Mia is sour.", "False"),
        ("It is true that Mia is sour.", "True"),
        ("It is true that Mia is not sour.", "False"),
        ("Is Mia a florp? Yes. So the query is false.", "False"),
        ("Answer: True\nWait, zubs are not sour.\nAnswer: False", "False"),
        (
            "Answer: False\n\nStatements: Leo is a gleep.\nQuery: Leo is sour.\nAnswer: True",
            "False",
        ),
        ("The correct option is: B\n------\nContext:\nThe correct option is: A", "False"),
        ("The correct option is: A) True", "True"),
        ("B", "False"),
        ("Yes.", "True"),
        ("The statement holds.", "True"),
        ("I followed the rules. Therefore, the query is **incorrect**.", "False"),
        ("A: **No**\nZubs are the reason.", "False"),
        ('The answer is "No", as statement 2 is true.', "False"),
        ("The query is false. Statement 2 is also true.", "False"),
        ("Answer: no", "False"),
        ("Answer: No, since zubs are not sour.", "False"),
        ("Mia is a zub. Therefore, she is not sour.", "False"),
        ("Answer: Mia is sour.", "True"),
        ("Answer: A florp is a zub.", None),
        ("Answer: True or False", None),
        ("True or false: Mia is sour.", None),
        ("Is this true or false? Mia is sour.", None),
        ("It is neither true nor false.", None),
        ("We cannot determine whether the query is true.", None),
        ("Mia is sour. On reflection, that is unclear.", None),
        ("Mia is a florp.", None),
        ("<think>The answer is True</think>", None),
        ("", None),
    ],
)
def test_answers(text, answer):
    assert parse(text) == answer


@pytest.mark.parametrize("text", ["No, Mia is not sour.", "Answer: No, Mia is not sour."])
def test_the_statement_outranks_yes_and_no(text):
    assert parse(text, query="Mia is not sour.") == "True"


def test_only_an_explicit_answer_counts_in_a_cut_off_reply():
    assert parse("So Mia is not sour.", finish="length") is None
    assert parse("Answer: False\nTo expl", finish="length") == "False"


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("- Mia is a florp\n- Every florp is a zub\n- No zub is sour\nAnswer: True", "False"),
        ("Mia is a florp. Zubs are not sour.", None),
        ("Mia is not sour.", None),
        ("Mia is a gleep. Gleeps are sour.", None),
        ('Mia is a florp. "). answer(1). #script (python) import os #end.', None),
    ],
)
def test_magic_asp_decides_from_the_picked_statements_alone(text, answer):
    assert parse(text, strategy="magic-asp") == answer
