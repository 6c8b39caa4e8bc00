import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from pytest_spatial import Benchmark, Reply, evaluate, read_choice, read_path
from pytest_spatial.cli import main
from pytest_spatial.reading.tiers import Reading
from tests.support import IN_PROCESS

SIDES = ["left", "right"]
MARKED, PROSE = "Answer: left", "It lies to the left, I believe."


def plain(problem, llm):
    return read_choice(llm("Where?"), SIDES)


def threaded(problem, llm):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(plain, problem, llm).result()


def rebuilt(problem, llm):
    return read_choice(Reply(llm("Where?").text.lower()), SIDES)


def drafted(problem, llm):
    read_choice(Reply("It may lie to the right."), SIDES)
    return plain(problem, llm)


def run(strategy, text, **options):
    sides = Benchmark("sides", lambda rng: 0, {}, {"s": strategy}, lambda p, a: a == "left")
    return evaluate(sides, model=lambda m: text, items=1, trials=1, record="off", **options)


@pytest.mark.parametrize("strategy", [plain, threaded, rebuilt, drafted])
def test_a_case_says_which_tier_read_it(strategy):
    marked, prose = run(strategy, MARKED, reading="explicit"), run(strategy, PROSE)
    assert [(r.cases[0]["read"], r.summary[0]["inferred"]) for r in (marked, prose)] == [
        ("explicit", 0),
        ("inferred", 1),
    ]
    assert marked.cases[0]["outcome"] == prose.cases[0]["outcome"] == "correct"
    strict = run(strategy, PROSE, reading="explicit").cases[0]
    assert (strict["outcome"], strict["answer"], "read" in strict) == ("unparsed", None, False)


def test_explicit_reading_turns_down_an_inferred_path():
    reading = Reading(explicit_only=True)
    with reading.current():
        bare = read_path(Reply("(0,0) -> (0,1)"))
        inferred = read_path(Reply("We can go (0,0) -> (0,1) -> (1,1) and stop."))
    assert (bare, reading.objection(bare)) == ([(0, 0), (0, 1)], None)
    assert "no marked answer" in str(reading.objection(inferred))


@pytest.mark.parametrize(("reading", "outcome"), [("any", "correct"), ("explicit", "unparsed")])
def test_score_takes_a_reading(tmp_path, reading, outcome):
    question = "What is the relation of the agent P to the agent R?"
    row = {"story": ["P is left of R."], "question": question, "response": "So P is left of R."}
    rows, out = tmp_path / "rows.jsonl", tmp_path / "out.json"
    rows.write_text(json.dumps(row))
    main(["score", "stepgame", str(rows), "--reading", reading, "--json", str(out)])
    assert json.loads(out.read_text())["cases"][0]["outcome"] == outcome


def test_a_test_that_reads_the_reply_itself(pytester):
    pytester.makepyfile(
        chatty="def model(messages): return 'It lies to the left, I believe.'",
        test_own="""
        import pytest
        from pytest_spatial import Benchmark, read_choice

        def ask(problem, llm):
            return read_choice(llm("Where?"), ["left", "right"])

        sides = Benchmark("sides", lambda rng: 0, {}, {"ask": ask}, lambda p, a: a == "left")

        @pytest.mark.spatial(sides)
        def test_by_hand(problem, llm, oracle):
            oracle.check(problem, ask(problem, llm))
        """,
    )
    pytester.syspathinsert()
    common = ["--spatial-model=python/chatty:model", "--spatial-items=1", "--spatial-trials=1"]
    pytester.runpytest(*IN_PROCESS, *common).assert_outcomes(passed=1)
    pytester.runpytest(*IN_PROCESS, *common, "--spatial-reading=explicit").assert_outcomes(
        xfailed=1
    )
