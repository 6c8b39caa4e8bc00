from tests.support.server import error
from tests.support.stepgame import right_answer, story_in, wrong_answer

HUNT = {"suite": "stepgame", "model": "gpt-4", "strategy": "base", "hunt": True}


def failing(condition):
    return lambda r: (wrong_answer if condition(story_in(r.prompt)) else right_answer)(r.prompt)


def test_the_hunt_ends_on_one_clock_sentence_and_saves_it(spatial, server):
    server.respond = failing(lambda problem: "o'clock" in " ".join(problem.story))
    ran = spatial("-n2", **HUNT, base_url=server.url)
    (hunt,) = ran.results["hunts"]
    (sentence,) = hunt["row"]["story"]
    assert (ran.ret, ran.counts) == (0, {"xfailed": 1})
    assert (
        len({request.prompt for request in server.requests})
        == len(server.requests)
        == hunt["calls"]
        <= 150
    )
    for text in (f"Tried {hunt['tried']} problems", sentence, "| Answer: ", "Right answer: "):
        assert text in ran.out
    again = spatial(**{**HUNT, "hunt": None}, data=hunt["file"], record="none", strict=True)
    assert (again.ret, again.outcomes) == (1, ["wrong"])


def test_calls_are_capped(spatial, server):
    server.respond = failing(lambda problem: False)
    ran = spatial(**HUNT, hunt_calls=20, base_url=server.url)
    assert (ran.counts, len(server.requests)) == ({"passed": 1}, 20)


def test_an_api_error_is_not_a_failure_to_shrink(spatial, server):
    server.respond = lambda r: error(400, "bad") if r.number == 3 else right_answer(r.prompt)
    ran = spatial(**HUNT, base_url=server.url)
    assert (ran.ret, len(server.requests), ran.results["complete"]) == (1, 4, False)
    assert "row" not in ran.results["hunts"][0]


def test_llm_works_under_given(spatial, server, pytester):
    server.respond, server.delay = lambda request: str(request.number), 0.25
    pytester.makepyfile("""
        from hypothesis import given, settings
        from pytest_spatial import problems, stepgame

        @settings(max_examples=3)
        @given(problem=problems(stepgame, k=[2, 3], noise="none"))
        def test_steady(llm, problem):
            assert len(problem.story) in (2, 3)
            assert llm(str(problem)) == llm(str(problem))
    """)
    assert spatial(model="gpt-4", base_url=server.url).counts == {"passed": 1}
