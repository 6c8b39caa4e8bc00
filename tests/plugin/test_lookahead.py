import threading

import pytest

from tests.support.stepgame import right_answer, wrong_answer

BASE = {"model": "gpt-4", "strategy": "base", "set": "k=3", "trials": 1}
SUITE = """
import pytest, threading
from pytest_spatial import stepgame
{}
@pytest.mark.spatial(stepgame)
def test_it({}):
    {}
"""


def suite(
    pytester, prelude="", fixtures="problem, answer, oracle", body="oracle.check(problem, answer)"
):
    pytester.makepyfile(test_it=SUITE.format(prelude, fixtures, body))


def hold_until(server, calls):
    """No call is answered until so many are in flight."""
    full = threading.Event()

    def respond(request):
        if server.in_flight >= calls:
            threading.Timer(0.3, full.set).start()  # time for one call too many to arrive
        full.wait(30)
        full.set()
        return right_answer(request.prompt)

    server.respond = respond


@pytest.mark.parametrize(("workers", "limit"), [(0, 64), (2, 64), (2, 1), (0, 128)])
def test_the_concurrency_is_reached_and_holds_for_the_whole_run(spatial, server, workers, limit):
    hold_until(server, limit)
    items = limit + 20
    ran = spatial(
        f"-n{workers}",
        suite="stepgame",
        **BASE,
        items=items,
        concurrency=limit,
        base_url=server.url,
    )
    assert ran.counts == {"passed": items}
    assert (server.peak, len(server.requests), ran.results["run"]["live_calls"]) == (
        limit,
        items,
        items,
    )


def test_results_are_the_same_with_workers(spatial, server):
    server.respond = lambda r: (right_answer if len(r.prompt) % 2 else wrong_answer)(r.prompt)
    options = {
        "suite": "stepgame",
        "model": "gpt-4",
        "items": 4,
        "set": "k=1,2,3",
        "base_url": server.url,
    }
    shared = spatial("-n2", **options)
    alone = spatial(**options)
    assert {"correct", "wrong"} == set(alone.outcomes)
    for part in ("cases", "summary", "tables", "texts", "complete"):
        assert shared.results[part] == alone.results[part]
    assert shared.results["run"]["live_calls"] == alone.results["run"]["replayed_calls"] == 72


def test_workers_share_a_fresh_seed(spatial):
    options = {"suite": "stepgame", "strategy": "map-asp", "set": "k=4"}
    fresh = spatial("-n2", **options, seed="fresh")
    seed = fresh.results["run"]["seed"]
    assert f"Seed {seed}" in fresh.out
    assert spatial(**options, seed=seed).cases == fresh.cases != spatial(**options).cases


@pytest.mark.parametrize("workers", [0, 2])
def test_only_selected_cases_are_called(spatial, server, pytester, workers):
    pytester.makeconftest("""
        import pytest
        def pytest_collection_modifyitems(items):
            for item in items:
                if "003" in item.name:
                    item.add_marker(pytest.mark.skipif("True", reason="no"))
    """)
    ran = spatial(
        f"-n{workers}", "-k", "t0-00", suite="stepgame", **BASE, items=40, base_url=server.url
    )
    assert (len(ran.cases), len(server.requests), ran.results["complete"]) == (9, 9, True)


def test_a_fixture_that_skips_saves_its_calls(spatial, server, pytester):
    suite(pytester)
    skipping = "@pytest.fixture(autouse=True)\ndef absent(): pytest.skip('no')"
    pytester.makepyfile(test_later=SUITE.format(skipping, "answer", "pass"))
    ran = spatial(**{**BASE, "items": 5}, base_url=server.url, record="off")
    assert (ran.counts["skipped"], len(server.requests)) == (5, 5)


def test_two_tests_of_one_case_pay_once(spatial, server, pytester):
    suite(pytester)
    pytester.makepyfile(
        test_again=SUITE.format("", "problem, answer, oracle", "oracle.check(problem, answer)")
    )
    ran = spatial(**BASE, items=5, base_url=server.url)
    assert (len(ran.cases), len(server.requests)) == (10, 5)


@pytest.mark.parametrize(("scope", "inline"), [("function", True), ("module", False)])
def test_an_own_llm_needs_no_model(spatial, pytester, scope, inline):
    suite(
        pytester,
        f"""
@pytest.fixture(scope={scope!r})
def llm():
    def model(prompt):
        assert (threading.current_thread() is threading.main_thread()) is {inline}
        return "Answer: left"
    return model
""",
    )
    ran = spatial(strategy="base", items=9, trials=1, set="k=1")
    assert set(ran.outcomes) == {"correct", "wrong"}
    assert {(case["model"], case["calls"]) for case in ran.cases} == {("fixture/llm", 1)}


def test_an_override_that_wraps_ours_is_recorded_once(spatial, server, pytester):
    suite(pytester, "@pytest.fixture\ndef llm(llm): return lambda prompt: llm('Be brief.')")
    ran = spatial(**BASE, items=3, base_url=server.url)
    assert [request.prompt for request in server.requests] == ["Be brief."] * 3
    assert [case["calls"] for case in ran.cases] == [1] * 3


def test_a_test_may_call_the_strategy_itself(spatial, server, pytester):
    server.respond = lambda request: (
        "Who knows?" if request.number else right_answer(request.prompt)
    )
    suite(
        pytester,
        "",
        "problem, llm, strategy, oracle",
        "oracle.check(problem, strategy(problem, llm))",
    )
    ran = spatial(**BASE, items=2, base_url=server.url)
    assert (ran.ret, ran.outcomes) == (0, ["correct", "unparsed"])
    assert spatial(**BASE, items=2, record="none").cases == ran.cases


def test_pdb_runs_inline(spatial, server):
    server.respond, server.delay = lambda request: right_answer(request.prompt), 0.05
    ran = spatial("--pdb", suite="stepgame", **BASE, items=4, base_url=server.url)
    assert (ran.ret, server.peak) == (0, 1)


def test_llm_works_without_the_marker(spatial, server, pytester):
    pytester.makepyfile("def test_hello(llm): assert llm('Hello').text == 'Answer: left'")
    assert spatial().counts == {"skipped": 1}
    assert spatial(model="gpt-4", base_url=server.url).counts == {"passed": 1}
    assert spatial(model="gpt-4", record="none").results["run"]["replayed_calls"] == 1
