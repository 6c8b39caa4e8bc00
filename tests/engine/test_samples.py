import itertools
from collections import Counter
from dataclasses import replace

import pytest

from pytest_spatial import evaluate
from pytest_spatial.results.stats.samples import majority, pass_at
from tests.support.ladder import ladder

SMALL = {"items": 2, "trials": 1}


def right_once_in(n):
    """Of each problem's calls, the first in every n is right."""
    asked = Counter()

    def respond(request):
        asked[request.prompt] += 1
        return request.prompt.split()[1] if asked[request.prompt] % n == 1 else "?"

    return respond


def test_samples_give_the_mean_the_majority_and_pass_at_k(server):
    server.respond = right_once_in(4)
    options = {"model": "gpt-4.1", "base_url": server.url, "concurrency": 1, **SMALL}
    two = evaluate(ladder, **options, samples=2)
    assert [case["metrics"]["majority"] for case in two.cases] == [0.5, 0.5]
    assert {request.body["temperature"] for request in server.requests} == {0.7}
    assert "samples asked for 0.7" in str(two)

    four = evaluate(ladder, **options, samples=4)
    assert len(server.requests) == 8
    case, row = four.cases[0], four.summary[-1]
    assert (case["score"], case["outcome"], case["calls"]) == (0.25, "partial", 4)
    assert sorted(s["outcome"] for s in case["samples"]) == ["correct", "wrong", "wrong", "wrong"]
    passes = {"pass@1": 0.25, "pass@2": 0.5, "pass@3": 0.75, "pass@4": 1}
    assert (row["n"], row["metrics"]) == (2, {"majority": 0, **passes})


def test_a_set_temperature_stands_and_a_seed_differs_by_sample(server):
    params = {"temperature": 1, "seed": 5}
    evaluate(ladder, "gpt-4.1", base_url=server.url, param=params, samples=3, items=1, trials=1)
    sent = sorted((r.body["temperature"], r.body["seed"]) for r in server.requests)
    assert sent == [(1, 5), (1, 6), (1, 7)]


def test_a_shard_holds_all_the_samples_of_its_cases():
    parts = [evaluate(ladder, lambda p: "?", samples=3, shard=f"{n}/2", **SMALL) for n in (1, 2)]
    assert [[len(case["samples"]) for case in part.cases] for part in parts] == [[3], [3]]


def test_pytest_samples_a_tests_own_body(spatial, pytester, server):
    pytester.makepyfile("""
        import pytest
        from tests.support.ladder import ladder

        @pytest.mark.spatial(ladder)
        def test_own(problem, llm, oracle):
            oracle.check(problem, llm(f"Repeat {problem['word']}").text)
    """)
    server.respond = right_once_in(2)
    ran = spatial(model="gpt-4.1", base_url=server.url, samples=2, **SMALL)
    assert [(c["score"], c["metrics"]["pass@2"]) for c in ran.cases] == [(0.5, 1), (0.5, 1)]


@pytest.mark.parametrize("n", range(1, 7))
def test_pass_at_k_is_the_share_of_subsets_with_a_right_sample(n):
    for right, k in itertools.product(range(n + 1), range(1, n + 1)):
        subsets = list(itertools.combinations([1] * right + [0] * (n - right), k))
        assert pass_at(k, right, n) == pytest.approx(sum(map(any, subsets)) / len(subsets))


@pytest.mark.parametrize(
    ("answers", "score"), [("aab", 1), ("abb", 0), ("ab", 0.5), ("abcd", 0.25), ([None, None], 0)]
)
def test_a_tied_vote_scores_what_drawing_lots_would(answers, score):
    assert majority([{"answer": a, "score": float(a == "a")} for a in answers]) == score


def test_a_strategy_sets_request_parameters_over_the_runs(server):
    def brief(problem, llm):
        return llm("Say it.", max_tokens=7, top_p=0.5).text

    own = replace(ladder, strategies={"brief": brief})
    evaluate(own, "ollama/m", base_url=server.url, param={"max_tokens": 99}, items=1, trials=1)
    assert [(r.body["max_tokens"], r.body["top_p"]) for r in server.requests] == [(7, 0.5)]
