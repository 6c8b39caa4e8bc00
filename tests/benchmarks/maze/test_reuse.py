import random
import sys

import pytest

from pytest_spatial import Reply, maze_compositional, maze_sequential
from pytest_spatial.benchmarks.maze.probes import embedding, reuse
from tests.support.cases import run_case, says

LEVEL = {"size": 4}
REPLY = (
    "Question 1: True. The way left takes three steps.\nQuestion 2: False. A wall is there.\n"
    "Question 3: True. It is near.\nQuestion 4: True. The way takes three steps, as before."
)


def test_rouge_l_equals_rouge_scores():
    from rouge_score.rouge_scorer import RougeScorer

    scorer, rng = RougeScorer(["rougeL"]), random.Random(0)
    words = ["(0,1)", "->", "Path", "path", "is", "3.5", "don't", "a_b", "\n", "café", "İ", "x", ""]
    for _ in range(300):
        one, other = (" ".join(rng.choices(words, k=rng.randrange(40))) for _ in range(2))
        expected = scorer.score(one, other)["rougeL"].fmeasure
        assert reuse.rouge_l(one, other) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (REPLY, 2 * 5 / (6 + 7)),
        (REPLY.rpartition(" The way")[0], 0),
        ("True, False, True, True", None),
        (REPLY.rpartition("\n")[0], None),
        (Reply(REPLY, "length"), None),
    ],
)
def test_the_repeated_question_is_compared_with_the_first(reply, expected):
    case = run_case(maze_sequential, "base", says(reply), level=LEVEL)
    assert case["metrics"]["rouge_l"] == expected


def test_the_last_compositional_question_is_compared_with_both_others():
    reply = "Q1: one two\nAnswer: True\nQ2: three four\nAnswer: True\nQ3: one two\nAnswer: True"
    case = run_case(maze_compositional, "cot", says(reply), level=LEVEL)
    assert case["metrics"]["rouge_l"] == 0.5


def judged(benchmark, judgement, strategy="base"):
    def model(messages, role):
        return judgement if role == "judge" else REPLY

    return run_case(benchmark, strategy, model, level=LEVEL, metrics=["judge"])


@pytest.mark.parametrize(
    ("judgement", "expected"),
    [
        ('{"score": 85, "reused": ["three steps"]}', 85),
        ('```json\n{\n  "score": "0",\n  "reused": [(0,1)]\n}\n```', 0),
        ("**Score:** 72.5/100", 72.5),
        (Reply('{"score": 90, "reused": ["thr', "length"), 90),
        (Reply('{"score": 9', "length"), None),
        ('{"score": 850}', None),
        ('{"score": -5}', None),
        ('{"score": null}', None),
        ('{"score": "8/10"}', None),
        ("Score: 8 out of 10", None),
        ('{"score": "0 to 100"}', None),
        ("It reuses 3 steps.", None),
        (Reply("", "refused"), None),
    ],
)
def test_an_unreadable_judgement_is_missing(judgement, expected):
    assert judged(maze_sequential, judgement)["metrics"]["judge"] == expected


def test_the_judge_sees_the_texts_and_is_not_counted_as_the_subject():
    case = judged(maze_compositional, '{"from_first": 10, "from_second": 20, "score": 30}')
    scores = [case["metrics"][f"judge{part}"] for part in ("_from_q0", "_from_q1", "")]
    assert (scores, case["calls"]) == ([10, 20, 30], 1)
    asked = case["transcript"][-1]
    assert asked["role"] == "judge"
    assert "<later>\nIt is near\n</later>" in asked["messages"][0]["content"]
    assert judged(maze_compositional, "", strategy="bfs")["transcript"] == []


@pytest.fixture
def unloaded():
    embedding._load.cache_clear()
    yield
    embedding._load.cache_clear()


def test_semantic_coverage_with_the_real_model(download, monkeypatch, unloaded):
    monkeypatch.setattr(embedding, "MODEL", str(download(embedding.MODEL)))

    def case(first, last):
        reply = f"Q1: True. {first}\nQ2: True\nQ3: True\nQ4: True. {last}"
        metrics = ["semantic_coverage"]
        return run_case(maze_sequential, "base", says(reply), level=LEVEL, metrics=metrics)

    def coverage(first, last):
        return case(first, last)["metrics"]["semantic_coverage"]

    maze, cake = "The path goes round the wall. ", "Bake the cake with butter and eggs. "
    assert coverage(maze, maze) == pytest.approx(1)
    assert coverage(maze, "The route passes the barrier.") > coverage(maze, cake) + 0.1
    # These agree for longer than the model reads at once.
    assert coverage(maze * 80, maze * 40 + cake * 40) < 0.95
    unrelated = reuse.unrelated_coverage([case(maze, maze), case(cake, cake)])
    assert unrelated == pytest.approx(coverage(maze, cake), abs=1e-3)


def test_semantic_coverage_names_the_missing_extra(monkeypatch, unloaded):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(RuntimeError, match="extra 'local'"):
        embedding.embed("a wall")
