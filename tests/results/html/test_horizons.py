"""Searches in the terminal, on the page and in the exports."""

import copy
import html
import json
import math
import random
import re
from dataclasses import replace
from pathlib import Path

import pytest

from pytest_spatial import Axis, Reply, Table, calls, evaluate
from pytest_spatial.core.errors import BadInput
from pytest_spatial.results.export.tables import printed_tables
from pytest_spatial.results.file.format import read_results
from pytest_spatial.results.html.entries import Source, split
from pytest_spatial.results.html.headline import headline
from pytest_spatial.results.html.horizons import measures
from pytest_spatial.results.html.sections import sections
from pytest_spatial.results.text import markdown, terminal
from tests.results.test_validation import places
from tests.support.ladder import axis, breaking_at, echo, generate, ladder

OLD = Path(__file__).parents[2] / "fixtures/format-1/second-project/results/search.json"


@calls(0)
def shortcut(problem, llm):
    return str(problem["word"]) if problem["rungs"] <= 3 else "?"


LADDER = replace(
    ladder,
    strategies={"echo": echo, "again": lambda problem, llm: echo(problem, llm)},
    tables=lambda cases: [Table("Table 4", ["", "x"], [["row", 0.5]])],
)
SQUARE = replace(
    ladder,
    name="square",
    strategies={"echo": echo, "shortcut": shortcut},
    axis=replace(axis, steps=lambda size: size**2),
)


def effort(horizon):
    def model(prompt):
        rungs = int(prompt.split()[0])
        return Reply(breaking_at(horizon)(prompt), "stop", 50 + 10 * rungs, 30 * rungs)

    return model


low, medium, high, endless = map(effort, (4, 16, 50, 1e9))


def search(path, models, benchmarks=(LADDER, SQUARE), **options):
    named = [f"python/{__name__}:{name} price=10/30" for name in models.split()]
    options = {"strategy": "echo", "horizon": True, "horizon_cases": 24, "record": "off"} | options
    return evaluate(list(benchmarks), named, json=path, **options)


def short(model):
    return model.split()[0].rpartition(":")[2]


def sources_of(*paths):
    return [Source(path.name, read_results(path)) for path in paths]


def words(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())


def markdown_tables(path):
    """By title, with each cell under its row's label and its column's name."""
    tables = {}
    for title, text in re.findall(r"### (.*)\n\n((?:\|.*\n)+)", path.read_text()):
        head, _, *rows = ([*map(words, line.split("|")[1:-1])] for line in text.splitlines())
        tables[title] = [dict(zip(head, row, strict=True)) for row in rows]
    return tables


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """A gate on the ratio, with a model that never breaks."""
    folder = tmp_path_factory.mktemp("horizons")
    search(folder / "base.json", "medium")
    gate = {"baseline": folder / "base.json", "min_ratio": 0.7, "html": folder / "run.html"}
    return folder, str(search(folder / "run.json", "low medium endless", **gate))


def test_the_terminal_the_page_and_the_export_give_the_same_figures_and_verdicts(run, cli):
    folder, printed = run
    assert cli("export", folder / "run.json", "--to", folder / "run.md").ret == 0
    page, tables = (folder / "run.html").read_text(), markdown_tables(folder / "run.md")
    exported = words((folder / "run.md").read_text())

    said, spent = {}, {}
    for model, lines in re.findall(r"Horizons of (.*), with.*\n((?:  .*\n)+)", printed):
        for name, figure, cost in re.findall(r"(?m)^  (\w.*?): (.*?)(, [\d,]+ tokens.*)?$", lines):
            said[name, model], spent[name, model] = figure, cost.lstrip(", ")
    assert len(said) == 9
    bars = {
        (words(name), words(model)): (words(figure), words(cost))
        for name, rows in re.findall(r'(?s)<div class="measure.*?<h3>(.*?)<span(.*?)</div>', page)
        for model, figure, cost in re.findall(
            r'(?s)"who">(.*?)</span>.*?"figure">(.*?)</span>.*?"note">(.*?)</span>', rows
        )
    }
    assert {at: figure for at, (figure, _) in bars.items()} == said
    cells = {(n, row["model"]): row[n] for row in tables["Horizons"] for n in row if n != "model"}
    assert cells == said
    assert len(tables["Each search"]) == 6
    for row in tables["Each search"]:
        cost = "{tokens} tokens a case there ({prompt} prompt); {cases} cases, ${dollars}"
        at = row["search"], row["model"]
        assert cost.format(**row) == spent[at] == bars[at][1]

    pattern = r"(?:Over 2 benchmarks, the (index)|(\w+ echo): the horizon) of (\S+) "
    pattern += r"(?:is (\S+) times (\(.*?\))|has no ratio to) that of (\S+:\w+)"
    ratios = {
        (after, before, index or name): f"{ratio} {ends}" if ratio else "no ratio"
        for index, name, after, ratio, ends, before in re.findall(pattern, words(printed))
    }
    assert (len(ratios), list(ratios.values()).count("no ratio")) == (9, 4)
    rows = tables["Ratios of horizons"]
    assert {(r["model"], r["over"], name): r[name] for r in rows for name in [*r][2:]} == ratios
    shown = re.search(r"(?s)Ratios of horizons.*?<tbody>(.*?)</tbody>", page)[1]
    assert [*map(words, re.findall(r"<t[hd][ >].*?</t[hd]>", shown))] == [
        cell for row in rows for cell in row.values()
    ]

    results = read_results(folder / "run.json")
    gate = re.search(r"Gate: (\w+)", printed)[1]
    assert (gate, tables["The gate"]) == ("regressed", [{"verdict": "regressed"}])
    assert "gate: regressed" in page
    caveats = [caveat for horizon in results["horizons"] for caveat in horizon["caveats"]]
    for sentence in (*results["gate"]["reasons"], *caveats):
        assert all(sentence in text for text in (words(printed), words(page), exported))
    leads = re.findall(r'<h3>(.*?) <span class="note lead">(.*?)<', page)
    assert [short(lead) for _, lead in leads] == ["endless"] * 3
    assert all(f"{name}: {lead}" in exported for name, lead in leads)


def test_a_bar_is_as_long_as_the_log_of_its_horizon(run):
    page, results = (run[0] / "run.html").read_text(), read_results(run[0] / "run.json")
    decades = int(re.search(r"--decades: (\d+)", page)[1])
    shown = measures(split([Source("", results)]))
    sizes = [reach.value for measure in shown for reach in measure.reaches]
    marks = [h["shortcut_horizon"] for h in results["horizons"] if h["benchmark"] == "square"]
    for pattern, values in {
        r'<b class="\w*" style="width: ': sizes,
        '<u style="left: ': marks,
    }.items():
        assert [*map(float, re.findall(pattern + r"([\d.]+)%", page))] == pytest.approx(
            [100 * math.log10(value) / decades for value in values], abs=0.06
        )
    assert "lies past the largest size tried" in page


def test_a_search_shows_no_accuracy_but_that_by_size(tmp_path):
    options = {"strategy": "echo,again", "html": tmp_path / "r.html"}
    search(tmp_path / "r.json", "low high", [LADDER], **options)
    sources = sources_of(tmp_path / "r.json")
    results, tables = sources[0].results, printed_tables(sources)
    assert all(results[name] for name in ("comparisons", "strategy_comparisons", "tables"))
    printed, page = "\n".join(terminal.report(results)), (tmp_path / "r.html").read_text()
    for text in (printed, markdown.markdown(results), words(page.partition("<script")[0])):
        assert not re.search("paired|Table 4|· all|echo +24", text)
    assert len(re.findall(r"(?m)^   rungs=", printed)) == sum(
        len(horizon["points"]) for horizon in results["horizons"]
    )
    assert printed.index(":low") < printed.index(":high")
    assert [table.title for table in tables] == ["Horizons", "Ratios of horizons", "Each search"]
    assert [short(measure.lead) for measure in measures(split(sources))] == ["high", "high"]
    (section,) = sections(sources, split(sources))
    assert {line.get_marker() for line in section.charts[0].chart.figure.axes[0].lines} == {"None"}


def test_files_keep_their_order_and_figures_and_get_the_ratios_of_one_fit(tmp_path, cli):
    paths = [tmp_path / f"{name}.json" for name in ("low", "medium", "high")]
    runs = [search(path, path.stem) for path in paths]
    sources = sources_of(*paths)
    top = headline(split(sources))
    index, *others = top.measures
    assert [short(row[0]) for row in top.panels[0].table["rows"]] == ["low", "medium", "high"]
    assert [(reach.value, reach.interval) for reach in index.reaches] == [
        (ran.index[0]["steps"], ran.index[0]["interval"]) for ran in runs
    ]
    fitted = words(cli("horizon", *paths).out)
    assert [r.words in fitted for m in top.measures for r in m.ratios] == [True] * 9
    section, _ = sections(sources, split(sources))
    charts = {panel.title: panel.chart.figure.axes[0] for panel in section.charts}
    own = [ran.horizons[0] for ran in runs]
    for title, xs in {
        "Horizon against tokens": [horizon["tokens"] for horizon in own],
        "Horizon against dollars": [horizon["dollars"] / horizon["cases"] for horizon in own],
        "Horizon from model to model": [0, 1, 2],
    }.items():
        dots = [xy for line in charts[title].lines if len(xy := line.get_xydata()) == 1]
        assert [tuple(xy[0]) for xy in dots] == [
            (x, horizon["horizon"]) for x, horizon in zip(xs, own, strict=True)
        ]
    ticks = charts["Horizon from model to model"].get_xticklabels()
    assert [tick.get_text() for tick in ticks] == ["low", "medium", "high"]
    assert others[0].lead.startswith(own[2]["model"])


def test_a_model_is_no_clear_lead_over_itself_and_an_old_file_gets_no_index(run, tmp_path):
    (twin := tmp_path / "twin.json").write_bytes((run[0] / "base.json").read_bytes())
    shown = measures(split(sources_of(run[0] / "base.json", twin)))
    assert {measure.lead for measure in shown} == {"No model clearly reaches farthest."}
    twin.write_bytes(OLD.read_bytes())
    (measure,) = measures(split(sources_of(OLD, twin)))
    assert [ratio.ratio for ratio in measure.ratios if ratio.ratio] == [1]


def test_depth_and_length_of_two_files_stand_side_by_side(tmp_path, cli):
    padded = replace(
        ladder,
        generate=lambda rng, rungs=1, padding=0: generate(rng, rungs + padding // 10),
        other_axes=[Axis("padding", 10, 3000, settings={"rungs": 2}, unit="sentences")],
    )
    paths = [tmp_path / f"{name}.json" for name in ("rungs", "padding")]
    found = [search(path, "low", [padded], axis=path.stem).horizons[0] for path in paths]
    tables = {table.title: table for table in printed_tables(sources_of(*paths))}
    ((_, depth, deep, length, long),) = tables["ladder: Depth against length"].rows
    assert [[depth, length]] == [row[1:] for row in tables["Horizons"].rows]
    assert ("rungs" in depth, "sentences" in length) == (True, True)
    assert [deep, long] == [f"{horizon['prompt_tokens']:,}" for horizon in found]
    assert cli("export", *paths, "--to", tmp_path / "figures").ret == 0
    assert "along padding" in (tmp_path / "figures/ladder-depth-against-length.svg").read_text()


def test_no_edit_of_a_horizons_fields_gives_a_traceback(run, tmp_path):
    written = json.loads((run[0] / "run.json").read_text())
    written["cases"] = written["cases"][::20]
    written["summary"], rng, path = [], random.Random(0), tmp_path / "r.json"
    fields = {
        name: written[name] for name in ("horizons", "horizon_ratios", "index", "index_ratios")
    }
    for *outer, name in places(fields):
        edited = holder = {**written, **copy.deepcopy(fields)}
        for step in outer:
            holder = holder[step]
        holder[name] = rng.choice([None, "x", -1, 0, [], [None]])
        if rng.random() < 0.3:
            del holder[name]
        path.write_text(json.dumps(edited))
        try:
            sources = sources_of(path)
        except BadInput:
            continue
        assert terminal.report(sources[0].results)
        assert printed_tables(sources)
