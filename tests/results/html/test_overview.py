from pytest_spatial.results.html.entries import Source, split
from pytest_spatial.results.html.overview import overview
from pytest_spatial.results.html.sections import sections
from tests.results.html.support import results_of, scored


def overview_of(results):
    sources = [Source("", results)]
    return overview(list(sections(sources, split(sources))))


def row_of(*runs):
    (row,) = overview_of(results_of([case for run in runs for case in run])).rows
    return row


def hits(model, n, of=40, **fields):
    return scored(model, [1] * n + [0] * (of - n), **fields)


def test_each_model_is_held_against_chance_in_words_and_numbers():
    row = row_of(hits("a", 30), hits("b", 12), hits("c", 2), hits("none", 40))
    assert [(cell.figure, cell.range, cell.words) for cell in row.cells] == [
        ("0.750", "(0.60-0.86)", "above chance (0.25)"),
        ("0.300", "(0.18-0.45)", "not clearly above chance (0.25)"),
        ("0.050", "(0.01-0.17)", "below chance (0.25)"),
    ]
    assert row.lead == "a · direct"


def test_the_best_of_many_strategies_must_clear_a_higher_bar():
    assert row_of(hits("a", 16)).cells[0].tone == "above"
    others = (hits("a", 10, strategy=name) for name in "stuvw")
    (cell,) = row_of(hits("a", 16), *others).cells
    assert (cell.tone, cell.source) == ("", "direct (best of 6), 40 cases")


def test_what_was_not_run_not_scored_or_too_small_is_said():
    cases = hits("a", 1, 3, expected=[0]) + hits("b", 0, 3) + scored("a", [None], benchmark="x")
    sums, other = overview_of(results_of(cases)).rows
    assert (sums.lead, sums.cells[0].words) == ("too few cases to rank", "1 of 3 fully right")
    assert (other.cells[0].source, other.cells[1]) == ("nothing was scored", None)


def test_a_tie_for_best_is_counted():
    runs = (hits("a", 16 if name < "w" else 10, strategy=name) for name in "stuvwxy")
    assert row_of(*runs).cells[0].source == "s (4 of 7 tie for best), 40 cases"
