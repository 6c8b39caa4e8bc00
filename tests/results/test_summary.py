import pytest
from scipy import stats

from pytest_spatial.core.statistics import best_guess, wilson
from pytest_spatial.results.file.format import compact, read_results, transcript, write_results
from pytest_spatial.results.text import terminal
from tests.results.runs import case, results


def trials(*accuracies, **fields):
    return [
        case(10 * t + i, int(i < 10 * a), trial=t, **fields)
        for t, a in enumerate(accuracies)
        for i in range(10)
    ]


@pytest.mark.parametrize(
    ("accuracies", "shown", "method"),
    [
        ([0.7], "0.700 ", "One trial shows no spread"),
        ([0.7, 0.9], "0.800 ± 0.200", "whole range of 2 trials"),
        ([0.7, 0.8, 0.9], "0.800 ± 0.100", "half the range"),
        ([0.7] * 8 + [0.9], "0.722 ± 0.100", "half the range"),
        ([0.7, 0.9] * 5, "0.800 ± 0.105", "standard deviation"),
    ],
)
def test_the_table_names_its_spread(accuracies, shown, method):
    run = results(trials(*accuracies))
    assert run["summary"][0]["trials"] == accuracies
    text = "\n".join(terminal.report(run))
    assert shown in text
    assert method in text


def test_the_table_fits_100_columns():
    level = {"k": 100, "noise": "disconnected", "query": "any"}
    run = results(trials(*[0.5] * 12, level=level, prompt_tokens=98765, completion_tokens=9876))
    assert max(map(len, terminal.report(run))) <= 100


@pytest.mark.parametrize(("right", "n"), [(0, 5), (72, 90), (30, 30)])
def test_the_interval_is_wilsons(right, n):
    assert wilson(right / n, n) == pytest.approx(
        stats.binomtest(right, n).proportion_ci(method="wilson")
    )


def test_the_guess_is_the_best_constant_answer():
    assert best_guess(["a", "b", "a", "c"]) == 0.5
    assert best_guess([{"q0": True, "q1": True}, {"q0": True, "q1": False}]) == 0.75
    assert best_guess([[1, 2], [1, 2]]) is best_guess([None, "a"]) is None


def test_shared_text_is_stored_once_and_read_back_whole(tmp_path):
    calls = [
        [
            {
                "role": "subject",
                "messages": [{"role": "user", "content": f"Shared.\n\n\n{n}\ud800"}],
                "reply": "",
            }
        ]
        for n in range(3)
    ]
    path = tmp_path / "results.json"
    write_results(results([compact(case(n, 1, transcript=c)) for n, c in enumerate(calls)]), path)
    assert path.read_text().count("Shared.") == 1
    assert [transcript(case) for case in read_results(path)["cases"]] == calls
