import base64
from xml.etree import ElementTree

import matplotlib
import pytest

from pytest_spatial.core.statistics import wilson
from pytest_spatial.results.html import charts
from pytest_spatial.results.html.entries import Source, split
from pytest_spatial.results.html.sections import sections
from tests.results.html.support import results_of, scored


def texts(chart):
    svg = ElementTree.fromstring(base64.b64decode(chart.image.partition(",")[2]))
    return [node.text for node in svg.iter("{http://www.w3.org/2000/svg}text")]


def section(cases):
    sources = [Source("", results_of(cases))]
    (only,) = sections(sources, split(sources))
    return only


def chart_of(kind, columns, rows):
    with charts.style():
        return charts.of_table({"chart": kind, "columns": columns, "rows": rows})


def test_the_curve_has_each_levels_accuracy_interval_and_guess(monkeypatch):
    drawn = []
    monkeypatch.setattr(charts, "by_level", lambda *arguments: drawn.append(arguments))
    section(scored("a", [1, 0, 1, 0, 1, 1, 0, 0, None]))
    ((name, ticks, [(_, points)], guesses, joined),) = drawn
    assert (name, ticks, joined) == ("size", {1: "1", 2: "2"}, True)
    assert points == [charts.Point(x, y, *wilson(y, 4)) for x, y in ((1, 0.75), (2, 0.25))]
    assert guesses == {1: 0.5, 2: 0.5}


def test_each_level_that_varies_has_a_chart_and_an_unset_one_is_the_default():
    noisy = scored("a", [1, 0], 10, level={"size": 1, "noise": "loud"})
    by_size, by_noise, *_ = section(scored("a", [1, 0]) + noisy).charts
    assert by_size.title == "Accuracy against size"
    assert "Pooled over noise" in by_size.note
    assert texts(by_noise.chart)[:2] == ["default", "loud"]


def test_many_entries_are_split_by_model():
    cases = [c for m in "ab" for s in "wxyz" for c in scored(m, [1, 0], strategy=s)]
    first, second, *_ = section(cases).charts
    assert (first.title, second.title) == ("Accuracy against size: a", "Accuracy against size: b")
    assert [key.label for key in second.chart.legend[:2]] == ["b · w", "b · x"]


def test_paths_have_no_guess_line_and_a_free_run_no_token_chart():
    cases = scored("a", [1, 0], expected=[1], prompt_tokens=0, completion_tokens=0, level={})
    curve, outcomes = section(cases).charts
    assert [key.label for key in curve.chart.legend] == ["direct"]
    assert [key.label for key in outcomes.chart.legend] == ["correct", "wrong"]


def test_a_heatmap_leaves_an_undefined_cell_undefined():
    chart = chart_of("heatmap", ["", "x", "y"], [["x", 1.0, None], ["y", -0.5, 0.0]])
    assert texts(chart)[-4:] == ["1.00", "-", "-0.50", "0.00"]


@pytest.mark.parametrize("kind", ["line", "bar", "heatmap"])
def test_any_cells_and_names_can_be_plotted(kind):
    rows = [["$\\frac{$", 1, "n/a"], ["<b>\x1b猫", None], [None, 2.5, None, 7]]
    with matplotlib.rc_context({"text.usetex": True}):
        shown = texts(chart_of(kind, ["", "_a", "b"], rows))
    assert {"$\\frac{$", "<b>\\x1b猫"} <= set(shown)
    assert chart_of(kind, ["", "a"], [["x", "text"], ["y", None]]) is None
