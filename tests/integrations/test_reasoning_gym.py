import dataclasses
import random

import pytest

from pytest_spatial import NoAnswer, Reply, evaluate, reward, tasks
from pytest_spatial.integrations.reasoning_gym import from_reasoning_gym, parse

SOKOBAN = {"max_w": 6, "max_h": 6, "max_depth": 12}


@pytest.fixture
def _gym(tmp_path, monkeypatch):
    pytest.importorskip("reasoning_gym")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("Not <answer>1</answer> but <answer> 2 </answer>, in <answer></answer> tags.", "2"),
        ("<answer>\n```\n1 2\n3 4\n```\n</answer>", "1 2\n3 4"),
        ("So.\n**Final answer:** **LDRU**", "LDRU"),
        ("Answer: <answer>* -</answer>", "* -"),
        ("Answer:\n1 2\n3 4", "1 2\n3 4"),
        ("Answer: $\\boxed{\\text{UU}}$", "UU"),
        ("42", "42"),
    ],
)
def test_the_last_marked_answer_is_read(text, answer):
    assert parse(None, Reply(text)) == answer


def test_prose_and_half_an_answer_are_no_answer():
    for reply in (Reply("It is 4 or 5."), Reply("Answer: 12", "length"), Reply("4", "refused")):
        with pytest.raises(NoAnswer):
            parse(None, reply)


@pytest.mark.usefixtures("_gym")
@pytest.mark.parametrize(
    ("task", "axis", "ends", "config", "skill"),
    [("sokoban", "boxes", (1, 5), SOKOBAN, 3), ("chain_sum", "terms", (2, 300), {}, 30)],
)
def test_a_task_gets_a_horizon_and_replays(server, task, axis, ends, config, skill):
    made, known = from_reasoning_gym(task, axis, *ends, **config), {}

    def generate(rng, **level):
        problem = made.generate(rng, **level)
        known[problem.question.rstrip()] = problem
        return problem

    def respond(request):
        problem, rng = known[request.prompt.rpartition("\n\n")[0]], random.Random(request.prompt)
        right = rng.random() < 0.97 / (1 + (problem.size / skill) ** 8)
        return made.right_reply(problem) if right else rng.choice(["Answer: U", "I am lost."])

    server.respond = respond
    run = {"model": "openai/m", "base_url": server.url, "horizon": True, "horizon_cases": 48}
    live = evaluate(dataclasses.replace(made, generate=generate), **run)
    (found,) = live.horizons
    print(live)
    low, high = found["interval"]
    assert low < skill < high <= 2 * low  # for 3 boxes, 2 to 4 is as narrow as whole sizes allow
    again = evaluate(from_reasoning_gym(task, axis, *ends, **config), record="none", **run)
    assert again.complete
    assert again.horizons == live.horizons
    assert len(server.requests) == len(live.cases)


@pytest.mark.usefixtures("_gym")
def test_only_a_full_score_counts():
    row = next(tasks(from_reasoning_gym("simple_equations", "terms", 2, 9), "base"))
    hedged = row["answer"].replace("</", " or 7</")
    assert reward([row["answer"], hedged, "<answer></answer>"], **row) == [1, 0, 0]


@pytest.mark.usefixtures("_gym")
@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        (("sokobn", "boxes", 1, 4), "unknown task"),
        (("sokoban", "crates", 1, 4), "unknown parameter of sokoban 'crates'"),
        (("sokoban", "w", 6, 99), "does not take w=99"),
        (("countdown", "numbers", 2, 6), "would run the model's answer as code"),
    ],
)
def test_what_cannot_work_is_refused_at_once(arguments, why):
    with pytest.raises(ValueError, match=why):
        from_reasoning_gym(*arguments)
