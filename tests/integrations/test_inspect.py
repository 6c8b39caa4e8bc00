import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

from pytest_spatial import Reply, evaluate
from pytest_spatial.benchmarks.stepgame.story.relations import OFFSETS
from pytest_spatial.engine.selection.catalogue import installed
from tests.support.server import Raw, error

inspect_ai = pytest.importorskip("inspect_ai")

from inspect_ai.log import read_eval_log  # noqa: E402
from inspect_ai.model import ModelOutput, ModelUsage, get_model  # noqa: E402

FORMS = [
    ("Answer: {}", "stop"),
    ("<think>Answer: left</think>So it is to the {} of it.", "stop"),
    ("\\boxed{{{}}}", "stop"),
    ("So the answer is {}. Wait, but maybe I have mixed up the", "length"),
    ("Answer: {}", "content_filter"),
    ("It is either left or {}.", "stop"),
    ("", "stop"),
]


@pytest.fixture(autouse=True)
def _away(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))


def untidy(prompt, answers):
    rng = random.Random(prompt)
    form, reason = rng.choice(FORMS)
    return form.format(answers[prompt] if rng.random() < 0.8 else rng.choice([*OFFSETS])), reason


def test_the_command_gives_the_scores_of_evaluate(server, tmp_path):
    chosen = {"strategy": "cot", "set": {"k": 20}, "items": 50, "trials": 2}
    blank = evaluate("stepgame", lambda prompt: Reply(""), cassettes="blank", **chosen).cases
    answers = {c["transcript"][0]["messages"][-1]["content"]: c["expected"] for c in blank}

    def respond(request):
        text, reason = untidy(request.prompt, answers)
        choice = {"index": 0, "message": {"role": "assistant", "content": text}}
        usage = {"prompt_tokens": 10, "completion_tokens": 3, "total_tokens": 13}
        body = {"id": "a", "model": "m", "choices": [{**choice, "finish_reason": reason}]}
        if request.prompt == min(answers):
            return error(400, "maximum context length is 9 tokens", "context_length_exceeded")
        return Raw(200, {**body, "usage": usage})

    server.respond = respond
    ours = evaluate("stepgame", "openai/m", base_url=server.url, **chosen)
    command = "eval pytest_spatial/stepgame -T k=20 -T items=50 -T trials=2 --display none"
    subprocess.run(
        [Path(sys.executable).with_name("inspect"), *command.split(), "--model=openai-api/local/m"],
        env={**os.environ, "LOCAL_API_KEY": "none", "LOCAL_BASE_URL": server.url},
        check=True,
    )
    log = read_eval_log(next((tmp_path / "logs").iterdir()))
    theirs = {sample.input[-1].text: sample.scores["oracle"] for sample in log.samples}
    assert len(theirs) == len(ours.cases) == 100
    for case, asked in zip(ours.cases, answers, strict=True):
        score = theirs[asked]
        assert (score.metadata or {}).get("outcome", "overflow") == case["outcome"]
        assert case["score"] in (None, score.value)
    outcomes = {case["outcome"] for case in ours.cases}
    assert outcomes == {"correct", "wrong", "unparsed", "truncated", "refused", "overflow"}
    scores = [case["score"] for case in ours.cases if case["score"] is not None]
    assert log.results.scores[0].metrics["accuracy"].value == pytest.approx(sum(scores) / 99)


@pytest.mark.parametrize(
    ("name", "settings"),
    [*((name, {}) for name in sorted(installed())), ("maze", {"format": "image"})],
)
def test_the_right_reply_scores_in_each_benchmarks_task(name, settings):
    from pytest_spatial.integrations.inspect_ai import inspect_task

    task = inspect_task(name, items=1, trials=1, **settings)
    output = ModelOutput.from_content("mockllm/model", task.dataset[0].target)
    output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
    model = get_model("mockllm/model", custom_outputs=[output])
    (log,) = inspect_ai.eval(task, model=model, limit=1, display="none")
    assert log.samples[0].scores["oracle"].value == 1
    assert isinstance(task.dataset[0].input[-1].content, list) == bool(settings)


def test_a_strategy_of_several_calls_is_refused():
    from pytest_spatial.integrations.inspect_ai import inspect_task

    for name, strategy in [("stepgame", "tot"), ("explore", "tools")]:
        with pytest.raises(ValueError, match="does not make exactly one call"):
            inspect_task(name, strategy)
