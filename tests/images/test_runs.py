"""Runs with pictures, by scripted models."""

import json
import re

import PIL.Image
import pytest

from pytest_spatial import Image, evaluate, load
from pytest_spatial.benchmarks.maze import images
from pytest_spatial.core.conversation.images import LONGEST_SIDE, MOST_BYTES
from pytest_spatial.core.conversation.llm import images_in, text_of
from tests.images.test_pixels import Look

FEW = {"items": 4, "trials": 1}
WORLD = [[2, 1, 3], [0, 1, 0], [0, 0, 0]]


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def seen(messages):
    look = Look(images_in(messages)[-1])
    every = Look.passages(Look(images.Board(look.size, look.size).image()))
    fields = {"size": look.size, "obstacles": look.cells(look.black)}
    fields["walls"] = sorted(every - look.passages())
    for name, mask in {"start": look.green, "goal": look.red}.items():
        fields |= {name: cells[0]} if (cells := look.cells(mask)) else {}
    return fields


@pytest.mark.parametrize("name", ["maze", "maze-sequential", "maze-compositional", "pathplan"])
def test_a_model_that_sees_well_passes_the_perception_check(name):
    ran = evaluate(name, lambda messages: json.dumps(seen(messages)), strategy="perceive", **FEW)
    assert [case["outcome"] for case in ran.cases] == ["correct"] * 4


def test_a_wall_that_was_missed_is_counted():
    def blind(messages):
        return json.dumps({**seen(messages), "walls": []})

    ran = evaluate("maze", blind, strategy="perceive", set={"size": [9]}, **FEW)
    assert {case["outcome"] for case in ran.cases} == {"wrong"}
    assert all(case["metrics"]["walls_missed"] > 20 for case in ran.cases)


@pytest.mark.parametrize(
    ("name", "strategy"),
    [("maze", "base"), ("maze", "cot"), ("maze", "post-hoc"), ("pathplan", "naive")],
)
def test_the_text_gives_nothing_away_and_examples_are_pictures(name, strategy):
    prompts = []

    def model(messages):
        prompts.append(messages)
        return ""

    settings = {"format": ["image"], "shots": [3], "size": [4, 7]}
    settings |= {"s2r": [False]} if name == "pathplan" else {}
    evaluate(name, model, strategy=strategy, set=settings, **FEW)
    assert {len(images_in(messages)) for messages in prompts} == {4}
    asked = {tuple(text_of(m["content"]) for m in messages[::2]) for messages in prompts}
    assert (len(prompts), len(asked)) == (8, 1)


def test_a_results_file_holds_each_picture_once_and_the_gap(tmp_path):
    settings = {"format": ["adjacency", "image", "image+text"], "shots": [3]}
    evaluate("maze", lambda messages: "", strategy="base", set=settings, json="r.json", **FEW)
    text = (tmp_path / "r.json").read_text()
    assert text.count("iVBOR") == len(json.loads(text)["images"]) == 3 + 4
    titles = {table["title"] for table in json.loads(text)["tables"]}
    assert {f"The gap between the formats: {name}" for name in ("image", "image+text")} <= titles
    load("r.json").save("again.json")
    assert json.loads((tmp_path / "again.json").read_text())["images"] == json.loads(text)["images"]


def test_a_function_that_takes_a_text_is_told_once_that_it_takes_no_images():
    ran = evaluate("maze", lambda prompt: "", strategy="perceive", **FEW)
    assert not ran.complete
    assert " ".join(str(ran).split()).count("takes no images") == 1


def test_the_plan_counts_a_picture():
    def tokens(size):
        settings = {"format": ["image"], "size": [size]}
        plan = evaluate("maze", "gpt-5.5", strategy="base", set=settings, plan=True, **FEW)
        return 1000 * int(re.search(r"total.* (\d+)k", str(plan))[1])

    assert tokens(30) - tokens(3) == pytest.approx(4 * (1024**2 - 256**2) / 750, abs=1000)


def test_a_size_past_the_limit_is_refused_before_any_call():
    with pytest.raises(ValueError, match=r"format=image.* size of at most 30, not 31"):
        evaluate("maze", "gpt-5.5", strategy="cot", set={"format": ["image"], "size": [5, 31]})


def test_show_and_generate_write_the_pictures(cli, tmp_path):
    shown = cli("show", "maze", "--set=format=image", "--set=shots=0", "--images", "a")
    (file,) = (tmp_path / "a").iterdir()
    assert f"a/{file.name}" in shown.out
    row = json.loads(cli("generate", "maze", "--items=1", "--images", "b").out)
    assert Image((tmp_path / row["images"][0]).read_bytes()) == Image(file.read_bytes())
    assert "add --set format=image" in cli("show", "maze", "--images", "a").out


def run_rows(folder, name, prompts=None, **settings):
    def model(messages):
        prompts.append(messages)
        return "Answer: (0, 0) (1, 0) (2, 0) (2, 1) (2, 2) (1, 2) (0, 2)"

    row = {"world": WORLD, "image": name, "legend": "Red is lava."}
    (folder / "rows.jsonl").write_text(json.dumps(row))
    settings = {"shots": [0], "s2r": [False], **settings}
    return evaluate("pathplan", model, strategy="naive", data=folder / "rows.jsonl", set=settings)


def test_a_row_shows_its_own_picture(tmp_path):
    (tmp_path / "below").mkdir()
    PIL.Image.new("RGB", (9, 9), "red").save(file := tmp_path / "below/a.png")
    ran = run_rows(tmp_path, "below\\a.png", prompts := [], format=["image"])
    assert [case["outcome"] for case in ran.cases] == ["correct"]
    assert images_in(prompts[0]) == [Image(file.read_bytes())]
    assert "Red is lava." in text_of(prompts[0][0]["content"])
    assert "pictures were not shown" in " ".join(run_rows(tmp_path, "below/a.png", []).run["notes"])


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("../outside.png", "beside its data file or below it"),
        ("link.png", "beside its data file or below it"),
        ("missing.png", "no such file"),
        ("photo.jpg", "save it as PNG"),
        ("wide.png", "the limit is 2,000 a side"),
        ("heavy.png", "more than 3,750,000 bytes"),
    ],
)
def test_a_picture_that_may_not_be_sent_is_refused(tmp_path, name, message):
    (folder := tmp_path / "data").mkdir()
    PIL.Image.new("L", (9, 9)).save(tmp_path / "outside.png")
    PIL.Image.new("L", (9, 9)).save(folder / "photo.jpg")
    PIL.Image.new("L", (LONGEST_SIDE + 1, 1)).save(folder / "wide.png")
    (folder / "link.png").symlink_to(tmp_path / "outside.png")
    (folder / "heavy.png").write_bytes((folder / "wide.png").read_bytes().ljust(MOST_BYTES + 1))
    with pytest.raises(ValueError, match=f"rows.jsonl.*{message}"):
        run_rows(folder, name)


def test_the_published_pictures_are_shown(reference):
    folder, shown = reference / "pathplan/vsp", set()

    def model(messages):
        shown.add(images_in(messages)[-1])
        return ""

    assert evaluate("pathplan", model, strategy="perceive", data=folder / "rows.jsonl").complete
    assert shown == {Image(file.read_bytes()) for file in folder.glob("*.png")}
