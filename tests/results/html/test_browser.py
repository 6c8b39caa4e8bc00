import json
import shlex
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from pytest_spatial.core.figures import Table
from pytest_spatial.core.text import printable
from pytest_spatial.results.gate.judge import Rules, judge
from pytest_spatial.results.html import Source, cases, write_page
from tests.results.html.support import (
    call,
    cells,
    choose,
    open_case,
    results_of,
    scored,
    stepgame_cases,
)

MARKUP = "</script><img src=x onerror=alert(1)>|**b**|<!--<script>]]>&amp;{{7*7}}$x$"
AWKWARD = MARKUP + "\x1b[31m\x07\u202e"

SUITE = f"""
from dataclasses import dataclass
import pytest
from pytest_spatial import Benchmark, Picture, Score, Shape, Table

TEXT = {AWKWARD!r}

@dataclass(frozen=True)
class Echo:
    text: str

def tables(cases):
    return [Table(TEXT, [TEXT, TEXT], [[TEXT, 1]], TEXT, chart="bar")]

echo = Benchmark(
    "echo",
    lambda rng, word: Echo(word),
    {{"word": [TEXT]}},
    {{"direct": lambda problem, llm: llm(problem.text).text}},
    lambda problem, answer: Score(0, expected=TEXT, why=TEXT),
    tables=tables,
    draw=lambda: Picture(TEXT, [Shape("label", [(0, 0)], text=TEXT, legend=TEXT)], TEXT),
)

@pytest.mark.spatial(echo)
def test_echo(problem, answer, oracle):
    oracle.check(problem, answer)
"""


@pytest.fixture(scope="module")
def run():
    return [
        *stepgame_cases("strong", 0.9),
        *stepgame_cases("strong", 0.9, "cot"),
        *stepgame_cases("weak", 0.1),
        *scored("weak", [1, 0.5, None], picture={"text": "#.\n.#", "shapes": [], "caption": ""}),
    ]


@pytest.fixture(scope="module", params=["plain", "compressed"])
def report(request, run, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    tables = {"sums": lambda _: [Table("Curve", ["step", "loss"], [[1, 0.5]], chart="line")]}
    results = results_of(run, tables, complete=False, incomplete="1 error")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cases, "BLOCK", 8)
        if request.param == "compressed":
            patch.setattr(cases, "_PLAIN_SIZE", 0)
        write_page([Source("", results)], path)
    assert ("reply 2" in path.read_text()) == (request.param == "plain")
    return path


def test_filter_and_open_a_case(visit, report, run):
    page = visit(report)
    assert "INCOMPLETE: 1 error" in page.inner_text("#runs")
    assert page.locator("img").evaluate_all("all => all.map(i => i.naturalWidth > 0)") == [True] * 7
    assert (page.inner_text("#count"), page.locator(".case").count()) == ("33 of 33 cases", 25)
    page.click("#more")
    assert (page.locator(".case").count(), page.is_visible("#more")) == (33, False)
    assert not page.is_visible("[name=change]")

    wanted = [
        c for c in run if (c["model"], c["level"], c["outcome"]) == ("weak", {"k": 3}, "wrong")
    ]
    filters = {"model": "weak", "benchmark": "stepgame", "strategy": "base", "level.k": "3"}
    assert choose(page, **filters, outcome="wrong") == f"{len(wanted)} of 33 cases"
    case, truth = open_case(page, 1), wanted[1]
    for field in ("expected", "answer", "why"):
        assert case.locator(f"dd.{field}").inner_text() == truth[field]
    (made,) = truth["transcript"]
    turns = [*(message["content"] for message in made["messages"]), made["reply"]]
    assert case.locator(".turn pre").all_text_contents() == turns
    case.locator(".frame svg").wait_for()
    labels = [shape["text"] for shape in truth["picture"]["shapes"] if shape["kind"] == "label"]
    assert case.locator(".frame text").all_text_contents() == labels
    command = shlex.split(case.locator(".rerun code").inner_text())
    assert command == ["pytest", truth["id"], "--spatial-items=5"]

    page.reload()  # the address holds the filters
    page.get_by_text(f"{len(wanted)} of 33 cases").wait_for()
    page.locator("h2", has_text="sums").get_by_text("missed cases").click()
    page.get_by_text("1 of 33 cases").wait_for()
    assert page.inner_text(".picture pre") == "#.\n.#"
    page.fill("[name=text]", "no such words")
    page.get_by_text("0 of 33 cases", exact=True).wait_for()


def test_nothing_runs_off_a_phones_screen(visit, tmp_path):
    long = "x" * 300
    wide = {"sums": lambda _: [Table(long, ["", *"abcdefghijklmnop"], [[long, *range(16)]])]}
    picture = {"text": long, "shapes": [], "caption": long}
    run = scored(long, [0, 1], why=long, transcript=[call(long, long)], picture=picture)
    results, before = results_of(run, wide), results_of(scored(long, [1, 1]))
    results["gate"] = judge({**before, "name": long}, results, Rules())
    results["hunts"] = [{"id": long, "benchmark": "sums", "tried": 1, "case": run[0]}]
    results["hunts"][0] |= {"calls": 1, "error": None}
    write_page([Source(long, results)], tmp_path / "r.html")
    page = visit(tmp_path / "r.html", width=360)
    open_case(page)
    figures = page.locator(".gate td").all()
    assert figures
    assert all(box["x"] + box["width"] < 360 for box in (f.bounding_box() for f in figures))
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_an_empty_run_says_so(visit, tmp_path):
    write_page([Source("", results_of([], complete=False))], tmp_path / "r.html")
    page = visit(tmp_path / "r.html")
    assert "No case was run." in page.inner_text("#overview")
    assert cells(page, "#runs .tag") == ["incomplete"]


def test_scored_replies_have_no_rerun_command(visit, cli, tmp_path):
    row = json.loads(cli("generate", "stepgame", "--set", "k=1", "--items", 1).out)
    (tmp_path / "replies.jsonl").write_text(json.dumps({**row, "response": "Answer: overlap"}))
    cli("score", "stepgame", tmp_path / "replies.jsonl", "--json", tmp_path / "r.json")
    assert cli("report", tmp_path / "r.json", "--html", tmp_path / "r.html").ret == 0
    case = open_case(visit(tmp_path / "r.html"))
    assert case.locator(".turn pre").all_inner_texts() == ["Answer: overlap"]
    assert case.locator(".rerun").count() == 0


@pytest.mark.parametrize("strict", [True, None])
def test_awkward_text_stays_text_everywhere(visit, spatial, server, pytester, monkeypatch, strict):
    reply = f"{AWKWARD}\n::error::{AWKWARD}"
    server.respond = lambda request: reply
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(pytester.path / "summary.md"))
    pytester.makepyfile(test_echo=SUITE)
    model, text = shlex.quote(f"openai/{AWKWARD}"), printable(AWKWARD)
    options = {"model": model, "base_url": server.url, "items": 1, "trials": 1, "strict": strict}
    ran = spatial("-vv", "-ra", "--junitxml=junit.xml", **options, html="r.html")
    assert (ran.ret, ran.outcomes) == (int(bool(strict)), ["wrong"])

    assert ran.out == printable(ran.out)
    assert f"problem:  text: {text}\n" in ran.out
    assert f"reply:\n  | {text}\n  | \\::error::{text}\n" in ran.out
    assert "\n::" not in ran.out

    junit = ElementTree.parse("junit.xml")
    assert MARKUP in junit.find(".//failure" if strict else ".//skipped").get("message")

    markdown = (pytester.path / "summary.md").read_text()
    rendered = MarkdownIt("commonmark").enable("table").render(markdown)
    summary = ElementTree.fromstring(f"<div>{rendered}</div>")
    assert not {node.tag for node in summary.iter()} & {"img", "script", "strong", "a"}
    first = [cell.text for cell in summary.find(".//tbody/tr")]
    assert first[:5] == [f"openai/{text}", "echo", "direct", f"word={text}", "1"]

    page = visit(pytester.path / "r.html")
    assert choose(page, model=f"openai/{text}") == "1 of 1 cases"
    case = open_case(page)
    assert case.locator(".turn pre").all_inner_texts() == [text, printable(reply)]
    for selector in ("dd.why", "dd.expected", "dd.problem", ".frame text", "figcaption"):
        assert text in case.locator(selector).text_content()
    assert cells(page, ".board td.name") == [f"openai/{text} · direct"]
    assert page.locator("h3", has_text=text).count() == 1
    assert page.text_content("main") == printable(page.text_content("main"))
    assert page.locator("img:not([src^='data:']), main script").count() == 0
