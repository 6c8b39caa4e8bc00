import random
from statistics import fmean

import pytest

from pytest_spatial import Reply, prontoqa
from pytest_spatial.benchmarks.prontoqa import prompts
from pytest_spatial.benchmarks.prontoqa.oracle import solve
from pytest_spatial.benchmarks.prontoqa.problems import generate
from pytest_spatial.benchmarks.prontoqa.tables import guess_spread
from pytest_spatial.core.statistics import spread
from tests.support.cases import run_case, says


def case(kind, hops=2, trial=0, strategy="bottom-up"):
    problem = generate(random.Random(0), hops)
    wrong = f"Answer: {solve(problem).label == 'False'}"
    text = {
        "proved": prompts.worked("bottom-up", problem),
        "proved but wrong": f"{prompts.worked('bottom-up', problem)}\n{wrong}",
        "wrong": wrong,
    }[kind]
    record = run_case(prontoqa, strategy, says(Reply(text, completion_tokens=10)), problem=problem)
    return {**record, "trial": trial, "level": {"hops": hops}}


def rows(cases, name):
    (table,) = (table for table in prontoqa.tables(cases) if name in table.title)
    return {label: cells for label, *cells in table.rows}


def test_the_guess_for_three_trials_of_100_is_the_papers():
    one = case("proved")
    cases = [{**one, "trial": trial} for trial in range(3) for _ in range(100)]
    assert rows(cases, "Table 2")["random guess"] == ["0.500 ± 0.042"]
    as_in_the_paper = [case("proved", hops) for hops in (1, 2, 3)] * 100
    assert rows(as_in_the_paper, "Table 2")["random guess"] == ["0.500 [0.042]"]


@pytest.mark.parametrize(("n", "trials"), [(1, 3), (10, 2), (30, 5), (50, 12)])
def test_the_guess_agrees_with_tossing_coins(n, trials):
    rng = random.Random(0)
    tossed = fmean(
        spread([rng.getrandbits(n).bit_count() / n for _ in range(trials)]) for _ in range(3000)
    )
    assert guess_spread(n, trials) == pytest.approx(tossed, rel=0.04)


def test_table_2_has_the_spread_of_trials_and_of_hops():
    cases = [case("proved", 1, 0), case("proved", 1, 1), case("proved", 1, 2), case("wrong", 2, 2)]
    assert rows(cases, "Table 2")["bottom-up"] == ["0.750 ± 0.250 (10.0) [0.500]"]


def test_table_3_splits_by_answer_and_counts_the_dropped():
    cases = [case("proved"), case("proved"), case("proved but wrong"), case("wrong")]
    table = rows([*cases, case("wrong", strategy="normal")], "Table 3")
    assert list(table) == ["bottom-up"]
    right, recall, _, wrong, wrong_recall, _, dropped = table["bottom-up"]
    assert (right, recall, wrong, wrong_recall) == ("2 (67%)", "1.00 ± 0.00", "1 (33%)", "1.00")
    assert dropped == 1


def test_correlations_are_undefined_where_a_column_is_constant():
    cases = [case("proved"), case("proved but wrong")]
    assert rows(cases, "Figure 5")["right answer"] == [None, None, 1]
    assert rows([*cases, case("wrong")], "Figure 5")["all steps"] == pytest.approx([1, 1, 0.5])


def test_ontologies_are_not_pooled():
    cases = [case("proved"), {**case("wrong"), "level": {"hops": 2, "ontology": "true"}}]
    assert rows(cases, "Table 2): ontology=true")["bottom-up"] == ["0.000 (10.0)"]


def test_the_reasoning_table_leads_with_sound_proofs_and_has_only_replies():
    guess = {**case("wrong"), "model": "none", "strategy": "shortcut"}
    table = rows([case("proved"), case("wrong"), guess], "Reasoning")
    assert list(table) == ["bottom-up"]
    assert table["bottom-up"][0] == 0.5
