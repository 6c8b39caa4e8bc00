import base64
from xml.etree import ElementTree

import matplotlib
import pytest

from pytest_spatial import Table, evaluate
from pytest_spatial.core.statistics import wilson
from pytest_spatial.results.file.format import read_results
from pytest_spatial.results.html import levels
from pytest_spatial.results.html.charts import accuracy as accuracy_charts
from pytest_spatial.results.html.charts import drawing as charts
from pytest_spatial.results.html.charts.tables import of_table
from pytest_spatial.results.html.entries import Source, split
from pytest_spatial.results.html.sections import sections
from tests.results.html.support import results_of, scored
from tests.support.ladder import breaking_at, ladder


def texts(chart):
    svg = ElementTree.fromstring(base64.b64decode(chart.image.partition(",")[2]))
    return [node.text for node in svg.iter("{http://www.w3.org/2000/svg}text")]


def section(cases):
    sources = [Source("", results_of(cases))]
    (only,) = sections(sources, split(sources))
    return only


def chart_of(kind, columns, rows):
    with charts.style():
        return of_table({"chart": kind, "columns": columns, "rows": rows}, {})


def test_the_curve_has_each_levels_accuracy_interval_and_guess(monkeypatch):
    drawn = []
    monkeypatch.setattr(levels, "by_level", lambda *arguments: drawn.append(arguments))
    section(scored("a", [1, 0, 1, 0, 1, 1, 0, 0, None]))
    ((name, ticks, [(_, points)], guesses, joined),) = drawn
    assert (name, ticks, joined) == ("size", {1: "1", 2: "2"}, True)
    link = "#cases?benchmark=sums&model=a&strategy=direct&level.size={}".format
    expected = ((1, 0.75), (2, 0.25))
    assert points == [accuracy_charts.Point(x, y, *wilson(y, 4), link(x)) for x, y in expected]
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


@pytest.mark.parametrize("models", ["a", "abc"])
def test_a_strategy_has_one_colour_in_every_chart(models):
    runs = {"sums": "xyz", "more": "wz"}
    cases = [
        case
        for model in models
        for benchmark, strategies in runs.items()
        for strategy in strategies
        for case in scored(model, [1, 0], strategy=strategy, benchmark=benchmark)
    ]
    columns = ["", "other", "z" if models == "a" else "b z"]
    tables = {"sums": lambda _: [Table("Paper's", columns, [["row", 1, 2]], chart="bar")]}
    sources = [Source("", results_of(cases, tables))]
    shown = sections(sources, split(sources))
    legends = [panel.chart.legend for each in shown for panel in (*each.charts, *each.tables)]
    colours = [key.colour for legend in legends for key in legend if key.label.endswith("z")]
    assert (len(colours) >= 5, len(set(colours))) == (True, 1)
    for legend in legends:
        assert len({(key.colour, key.glyph) for key in legend}) == len(legend)


def test_a_horizon_has_its_points_curve_band_chance_and_shortcut(tmp_path):
    evaluate(ladder, breaking_at(20), horizon=True, horizon_cases=40).save(tmp_path / "r.json")
    results = read_results(tmp_path / "r.json")
    (horizon,) = results["horizons"]
    horizon.update(chance=0.25, shortcut=[[2, 0.3], [30, 0.2]])
    sources = [Source("", results)]
    (only,) = sections(sources, split(sources))
    panel, _outcomes = only.charts
    assert only.standings == []
    (axes,) = panel.chart.figure.axes
    lines = [line.get_xydata().tolist() for line in axes.lines]
    tried = [point["size"] for point in horizon["points"]]
    within = [row for row in horizon["curve"] if tried[0] <= row[0] <= tried[-1]]
    assert [lines[0][0][0], lines[0][-1][0]] == [tried[0], tried[-1]]
    assert all([size, middle] in lines[0] for size, _, middle, _ in within)
    assert all([[p["size"], p["accuracy"]]] in lines for p in horizon["points"])
    assert horizon["shortcut"] in lines
    assert [[0, 0.25], [1, 0.25]] in lines
    band = axes.collections[0].get_paths()[0].vertices.tolist()
    assert all([x, low] in band and [x, high] in band for x, low, _, high in within)
    assert len(panel.chart.spots) == len(horizon["points"])


def test_sampled_cases_show_pass_at_k_and_the_majority():
    metrics = {"pass@1": 0.25, "pass@2": 0.5, "pass@3": 0.75, "majority": 0.125}
    panels = {p.title: p for p in section(scored("a", [0.25] * 4, metrics=metrics)).charts}
    curve = panels["pass@k"].chart.figure.axes[0].lines[0]
    assert curve.get_xydata().tolist() == [[1, 0.25], [2, 0.5], [3, 0.75]]
    table = panels["pass@k and the majority"].table
    assert table["rows"] == [["direct", 0.25, 0.5, 0.75, "0.125 (0.01-0.60)"]]


@pytest.mark.parametrize("limit", [12, 28, 56])
def test_labels_that_would_be_cut_to_the_same_are_told_apart(limit):
    names = [f"{'org/model-' * 6}{size} {'x' * 60} {way}" for size in (7, 70) for way in "ab"]
    labels = charts.told_apart([*names, "short"], limit)
    assert (len(set(labels)), labels[-1]) == (5, "short")
    assert max(map(len, labels)) <= limit


def test_slips_have_a_band_and_their_kinds_keep_their_colours():
    def slipped(model, kind):
        error = {"first_error": {"step": 2, "of": 3, "kind": kind}}
        return scored(model, [0, 0], metrics=error) + scored(model, [0, 1], 2)

    hazard, first, _, second = section(slipped("a", "sign") + slipped("b", "sum")).tables
    (axes,) = hazard.chart.figure.axes
    assert axes.lines[0].get_ydata().tolist() == [row[1] for row in hazard.table["rows"]]
    assert [1, hazard.table["rows"][1][2]] in axes.collections[0].get_paths()[0].vertices.tolist()
    bars = [(bar.get_x(), bar.get_width()) for bar in first.chart.figure.axes[0].patches]
    assert bars == [(0, 0.5), (0, 0.5), (0.5, 0.5), (0.5, 0)]
    (sign, lost), (total, also_lost) = first.chart.legend, second.chart.legend
    assert (sign.colour != total.colour, lost) == (True, also_lost)


def test_the_curve_takes_the_expected_guess_and_counts_one_prompt_once(monkeypatch):
    drawn = []
    monkeypatch.setattr(levels, "by_level", lambda *arguments: drawn.append(arguments))
    cases = scored("a", [1, 0, 1, 0, 1, 0, 1, 0])
    section([case | {"guess": 0.11, "prompt_id": str(case["level"])} for case in cases])
    ((_, _, [(_, points)], guesses, _),) = drawn
    assert guesses == {1: 0.11, 2: 0.11}
    assert [(point.low, point.high) for point in points] == [wilson(1, 1), wilson(0, 1)]
