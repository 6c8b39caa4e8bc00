import base64
import gzip
import json
import random

import pytest

from pytest_spatial.results.html import Source, facts, write_page
from pytest_spatial.results.html.cases import pack
from pytest_spatial.results.html.entries import split
from pytest_spatial.results.html.listing import Shown, listed_cases
from tests.results.html.support import call, episode, results_of, scored

PICTURE = {"text": "drawn", "shapes": [], "caption": ""}


@pytest.fixture(scope="module")
def results():
    rng = random.Random(0)
    cases = [
        {**case, "transcript": [call("shared", rng.randbytes(2000).hex()) for _ in range(8)]}
        for case in scored("a", [1, 0] * 60, picture=PICTURE)
    ]
    return results_of(cases)


def packed(results, size):
    whole = pack(listed_cases(split([Source("", results)])), size)
    index, *blocks = (
        json.loads(text if text[0] == "{" else gzip.decompress(base64.b64decode(text)))
        for text in (whole.index, *whole.blocks)
    )
    assert len(index["rows"]) == sum(len(block["cases"]) for block in blocks) == 120
    return whole, blocks


@pytest.mark.parametrize(
    ("size", "calls", "said"),
    [
        (4_000_000, [8, 8], ""),
        (2_000_000, [0, 8], "leaves out the prompts and replies of 60 correct cases. "),
        (900_000, [0, 6], "all but 6 calls of 60 cases that were not correct; the middle of any"),
        (20_000, [0, 0], "the prompts and replies of 60 cases that were not correct"),
    ],
)
def test_what_is_left_out_to_fit_is_said(results, size, calls, said):
    whole, blocks = packed(results, size)
    assert len(whole.index) + sum(map(len, whole.blocks)) <= size
    first, last = blocks[0]["cases"][0], blocks[-1]["cases"][-1]
    assert [len(first["calls"]), len(last["calls"])] == calls
    assert (last["made"], last["picture"]["text"]) == (8, "drawn")
    assert len(whole.left_out) == bool(said)
    assert said in "".join(whole.left_out)


def test_the_first_and_last_calls_and_both_ends_of_a_reply_are_kept(results):
    _, blocks = packed(results, 900_000)
    calls = blocks[-1]["cases"][-1]["calls"]
    assert [made["number"] for made in calls] == [1, 2, 3, 6, 7, 8]
    (reply,) = results["cases"][-1]["transcript"][-1]["reply"]
    kept = blocks[-1]["texts"][calls[-1]["reply"][0]]
    assert kept == f"{reply[:1000]}\n[2,000 characters left out]\n{reply[-1000:]}"


def test_an_episode_takes_room_in_proportion_to_its_turns():
    def size(rooms):
        cases = [{**case, "picture": PICTURE} for case in episode(rooms)]
        return len(pack(listed_cases(split([Source("", results_of(cases))])), 10**7).blocks[0])

    assert size(60) < 4 * size(15)


@pytest.mark.parametrize(
    ("problem", "asked"),
    [
        ({"story": "a " * 400, "question": "Who?"}, "question: Who?"),
        ({"grid": {"walls": [1] * 400, "goal": 3}, "stops": []}, "grid: goal: 3"),
        ({"size": 5, "tokens": "a " * 400 + "\nto 4"}, "size: 5\ntokens: ...to 4"),
        ("a\n" * 40 + "Who?", "...Who?"),
        ({"question": "Who?"}, None),
    ],
)
def test_a_long_problems_question_stands_apart(problem, asked):
    (case,) = scored("a", [0], problem=problem)
    assert facts.texts(Shown(case, "", None)).get("asked") == asked


def test_every_case_is_listed_even_where_nothing_fits(results):
    whole, _ = packed(results, 1)
    assert "the pictures" in whole.left_out[0]


def test_the_limit_is_for_the_whole_file_which_is_the_same_each_time(results, tmp_path):
    paths = tmp_path / "a.html", tmp_path / "b.html"
    for path in paths:
        (said,) = write_page([Source("", results)], path, 300_000)
    assert said in paths[0].read_text()
    assert paths[0].stat().st_size <= 300_000
    assert paths[0].read_bytes() == paths[1].read_bytes()


def test_an_image_is_stored_once_and_left_out_only_where_it_does_not_fit():
    png = base64.b64encode(random.Random(0).randbytes(60_000)).decode()
    made = call(["Look.", {"image": "digest", "png": png}], "reply")
    results = results_of(scored("a", [0] * 120, transcript=[made]))
    whole, blocks = packed(results, 200_000)
    assert (whole.images, len(blocks), whole.left_out) == ([png], 2, ())
    whole, blocks = packed(results, 50_000)
    assert (whole.images, blocks[0]["texts"][:2]) == ([], ["Look.", {"image": None}])
    assert "any images that a model saw" in whole.left_out[0]
