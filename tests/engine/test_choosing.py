"""A value that only some of a run's benchmarks have."""

import pytest

from pytest_spatial import evaluate

SMALL = {"strategy": "cot", "items": 1, "trials": 1}


@pytest.mark.parametrize("how", [{}, {"horizon": True, "horizon_cases": 2}])
def test_a_benchmark_that_lacks_a_value_is_left_out_with_a_note(how):
    names = ["pathplan", "maze", "stepgame"]
    ran = evaluate(names, lambda prompt: "?", set={"format": "grid"}, **SMALL | how)
    assert (ran.exit_code, {case["benchmark"] for case in ran.cases}) == (0, {"maze", "stepgame"})
    assert any(note.startswith("Left out pathplan: format=grid is") for note in ran.run["notes"])


@pytest.mark.parametrize(("other", "value"), [("stepgame", "grid"), ("maze", "gird")])
def test_a_value_that_none_has_is_refused(other, value):
    with pytest.raises(ValueError, match=f"pathplan: format={value} is not known"):
        evaluate(["pathplan", other], lambda prompt: "?", set={"format": value}, **SMALL)
