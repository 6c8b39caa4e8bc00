"""What the page shows of a gate, a hunt, samples, images and pictures."""

import base64

import numpy
import pytest

from pytest_spatial import Image, Picture, Shape
from pytest_spatial.core.figures import plain_picture
from pytest_spatial.results.file.format import write_results
from pytest_spatial.results.html import Source, write_page
from pytest_spatial.results.stats.samples import join_samples
from pytest_spatial.results.text.explain import as_text
from tests.results.html.support import call, cells, choose, episode, open_case, results_of, scored
from tests.support.stepgame import wrong_answer


@pytest.fixture
def page_of(visit, tmp_path):
    def page_of(cases, **options):
        write_page([Source("", results_of(cases))], tmp_path / "r.html")
        return visit(tmp_path / "r.html", **options)

    return page_of


def test_files_of_different_days_against_a_baseline(visit, cli, tmp_path):
    days = {"01": [1] * 30, "08": [0] * 20 + [1] * 10, "15": [1] * 23 + [0] * 7}
    paths = [tmp_path / day / "results.json" for day in days]
    for path, scores in zip(paths, days.values(), strict=True):
        write_results(results_of(scored("a", [1] * 30) + scored("m", scores)), path)
    assert cli("report", *paths, "--baseline", paths[0], "--html", tmp_path / "r.html").ret == 0
    page = visit(tmp_path / "r.html")
    assert cells(page, ".status")[:2] == [
        "01/results.json: 60 cases complete",
        "08/results.json: 60 cases complete gate: regressed",
    ]
    assert cells(page, "#run-2 .gate h3") == ["The gate, against results.json"]
    assert [title.split()[0] for title in cells(page, "#run-2 .gate [open] summary")] == [
        "m",
        "Where",
    ]

    page.get_by_text("7 cases lost").click()
    page.get_by_text("7 of 180 cases").wait_for()
    case = open_case(page)
    # The list is in order of size, so problem 24 comes before 23. Its answer is 24 % 4.
    assert case.locator("dd.baseline").inner_text() == "m was correct: 0"
    reply = case.locator(".call", has_text="baseline's reply").locator("pre")
    assert reply.text_content() == "reply 24"

    page.click("#clear")
    both = {"model": "m (08/results.json)", "versus": "m (15/results.json)"}
    assert choose(page, **both) == "27 of 180 cases"


SUITE = """
import pytest
from pytest_spatial import stepgame

@pytest.mark.spatial(stepgame)
def test_story(problem, answer, oracle):
    oracle.check(problem, answer)
"""


def test_a_hunts_find_has_its_prompt_its_picture_and_its_command(visit, spatial, server, pytester):
    server.respond = lambda request: wrong_answer(request.prompt)
    pytester.makepyfile(test_story=SUITE)
    options = {"model": "openai/m", "strategy": "base", "hunt": True, "hunt_calls": 3}
    spatial(**options, base_url=server.url, html="r.html")
    page = visit(pytester.path / "r.html")
    page.locator(".hunt .frame svg").wait_for()
    assert "No case was run" not in page.inner_text("main")
    prompt, reply = page.locator(".hunt .call > .turn pre").all_text_contents()
    assert reply == wrong_answer(prompt)
    assert page.inner_text(".hunt .rerun code").startswith("pytest test_story.py -k ")


def test_a_case_opens_on_the_models_own_call_and_shows_the_image_that_it_saw(page_of):
    image = Image.from_pixels(numpy.zeros((30, 40), "uint8"))
    seen = ["Look.", {"image": image.digest, "png": image.base64}, "Where?"]
    calls = [call(seen, "a plan"), call("Write it.", "code"), call("Check.", "ok", role="critic")]
    problem = {"office": {"objects": [{"name": "red cat", "x": 1.5}]}}
    case = open_case(page_of(scored("a", [0], transcript=calls, problem=problem)))
    assert cells(case, ".call[open] .reply pre") == ["code"]
    assert cells(case, "dd.problem") == ["office: objects: name: red cat, x: 1.5"]
    shown = case.locator("figure", has_text="What the model saw").locator("img")
    assert base64.b64decode(shown.get_attribute("src").partition(",")[2]) == image.png
    assert shown.evaluate("image => image.decode().then(() => image.naturalWidth)") == 40
    parts = case.locator(".call .turn").first.locator("pre, img")
    assert parts.evaluate_all("all => all.map(part => part.tagName)") == ["PRE", "IMG", "PRE"]


def test_a_sampled_case_lists_its_samples_and_opens_on_the_one_that_it_explains(page_of):
    samples = [
        case
        for n, score in enumerate([1, 0, 1])
        for case in scored("a", [score], sample=n, transcript=[call("q", f"reply {n}")])
    ]
    case = open_case(page_of(join_samples(samples)))
    assert cells(case, "dd.samples") == ["1. correct: 0 2. wrong: -1 3. correct: 0"]
    assert cells(case, ".call[open] > summary") == ["Calls 1 to 3 of 3, with one prompt"]
    assert cells(case, ".turn pre") == ["q", "reply 0", "reply 1", "reply 2"]
    assert cells(case, ".reply b")[:2] == ["reply, sample 1", "reply, sample 2, explained above"]


def test_an_episode_reads_turn_by_turn_with_its_track(page_of):
    (ran,) = episode(10)
    case = open_case(page_of([ran]))
    turns = len(ran["transcript"])
    assert cells(case, ".step > b") == [
        f"Turn {n}" for n in (1, 2, 3, 4, *range(turns - 3, turns + 1))
    ]
    case.get_by_text(f"Turns 5 to {turns - 4}").click()
    case.get_by_text("Turn 5", exact=True).wait_for()
    told = [m["content"] for m in ran["transcript"][-1]["messages"] if m["role"] == "tool"]
    wanted = [
        text
        for made, result in zip(ran["transcript"], told, strict=False)
        for text in (made["reply"], as_text(made["tool_calls"][0]["arguments"]), result)
    ]
    assert case.locator(".step pre").all_text_contents() == [*wanted, "Answer: north"]
    assert cells(case, ".step .turn b")[:3] == ["reply", "calls move", "result"]
    assert "the model's track" in cells(case, ".legend li")


def test_a_large_problem_shows_its_question_and_its_whole_picture(page_of):
    problem = {"story": [f"Sentence {n} of it." for n in range(99)], "question": "Where is X?"}
    shapes = [Shape("line", [(0, 0), (100, 100)]), Shape("cross", [(90, 80)], "fault")]
    picture = plain_picture(Picture("", shapes, scale=(22, 56)))
    page = page_of(scored("a", [0], problem=problem, picture=picture), width=390)
    assert cells(open_case(page), "dd.asked") == ["question: Where is X?"]
    frame, hidden = (
        page.locator(".frame"),
        "f => f.scrollWidth + f.scrollHeight - f.clientWidth - f.clientHeight",
    )
    page.locator(".frame .halo").wait_for()
    assert frame.evaluate(hidden) == 0
    page.get_by_role("button", name="Zoom in").click()
    assert frame.evaluate(hidden) > 3000
    view, fault = frame.bounding_box(), page.locator(".frame .fault").bounding_box()
    assert 0 < fault["x"] - view["x"] < view["width"]
    assert 0 < fault["y"] - view["y"] < view["height"]
    page.get_by_role("button", name="Show whole").click()
    assert frame.evaluate(hidden) == 0


def test_labels_do_not_cover_each_other_or_leave_the_picture(page_of):
    names = ["white horse", "green bottle", "red bottle", "black chair"]
    shapes = [Shape("label", [(n / 4, 0)], text=name) for n, name in enumerate(names)]
    picture = plain_picture(Picture("", shapes, scale=(20, 20)))
    page = page_of(scored("a", [0], picture=picture))
    frame = page.locator(".frame svg").bounding_box()
    tops = sorted(label.bounding_box()["y"] for label in page.locator(".frame text").all())
    assert len(tops) == 4
    assert min(numpy.diff(tops)) >= 13
    assert frame["y"] <= tops[0] < tops[-1] + 13 <= frame["y"] + frame["height"]


def test_a_picture_keeps_the_size_of_its_text_on_a_phone_and_follows_the_theme(page_of):
    shapes = [
        Shape("arrow", [(0, 0), (40, 0)], "answer", legend="the way"),
        Shape("cross", [(40, 0)], "fault", legend="the wall"),
        Shape("ring", [], legend="not drawn"),
        Shape("label", [(0, 1)], text="S"),
    ]
    picture = plain_picture(Picture("", shapes, scale=(20, 50)))
    page = page_of(scored("a", [0], picture=picture), width=390)
    assert page.locator(".frame text").bounding_box()["height"] >= 13
    assert cells(page, ".picture .legend li") == ["the way", "the wall"]
    assert 0 < page.locator(".frame .fault").bounding_box()["x"] < 390

    def lightness():
        colours = "n => [getComputedStyle(n).fill, getComputedStyle(document.body).backgroundColor]"
        return [
            int(c[4:].split(",")[0]) > 128 for c in page.locator(".frame text").evaluate(colours)
        ]

    assert lightness() == [False, True]
    page.emulate_media(color_scheme="dark")
    assert lightness() == [True, False]
