"""The model setting `tools=python`."""

import json
import sys

import pytest

from pytest_spatial import Benchmark, Reply, ToolCall, act, evaluate
from pytest_spatial.engine.case.coding import TURNS
from pytest_spatial.engine.drivers import batch
from tests.models.test_tool_wires import MAKERS, STEP, WALK, WIRES
from tests.support import ladder
from tests.support.batch_server import BatchServer
from tests.support.server import Raw, wire

COPY = "print(prompt.split()[1])"


def python(code):
    return ToolCall("python", {"code": code})


def solver(messages, tools=()):
    """Code takes it from about 8 rungs to about 80. Its first try has a bug."""
    task, last = messages[0]["content"], messages[-1]["content"]
    if not tools:
        return ladder.breaking_at(8)(task)
    if len(messages) == 1 or "NameError" in last:
        return Reply("Let me see.", tool_calls=[python(COPY if len(messages) > 1 else "promt")])
    return last.strip() if ladder.breaking_at(80)(task) != "?" else "I give up."


def endless(messages, tools):
    return Reply("", tool_calls=[python("1")])


def mixer(messages, tools):
    """It runs code, then code and the strategy's tool at once, then lists every result."""
    turns = [[python("6 * 7")], [ToolCall("look"), python("2 + 3")]]
    if (turn := sum(m["role"] == "assistant" for m in messages)) < 2:
        return Reply("", tool_calls=turns[turn])
    return " ".join(sorted(m["content"].strip() for m in messages if m["role"] == "tool"))


def tool_names(messages, tools=()):
    return " ".join(tool["function"]["name"] for tool in tools) or "none"


def named(function, settings=" tools=python"):
    return f"python/{__name__}:{function.__name__}{settings}"


def run(strategy, model, **parts):
    benchmark = Benchmark("own", lambda rng: 1, {}, {"own": strategy}, lambda p, a: True, **parts)
    return evaluate(benchmark, model, items=1, trials=1).cases[0]


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_search_gives_the_ratio_and_runs_again_from_its_file(cli):
    models = [named(solver, ""), named(solver)]
    evaluate(ladder.ladder, models, horizon=True, horizon_cases=40, record="new", json="first.json")
    with open("first.json") as file:
        results = json.load(file)
    assert [each["model"] for each in results["horizons"]] == models
    low, high = results["horizon_ratios"][0]["interval"]
    assert 1 < low < 10 < high
    ran = cli("rerun", "first.json", "--benchmark", "tests.support.ladder:ladder")
    assert (ran.ret, "Reproduced: all" in ran.out, "never saw" in ran.text) == (0, True, False), (
        ran.out
    )


def test_over_a_wire_it_is_planned_recorded_and_replayed(server, spatial):
    def respond(request):
        body = wire(request.path, "Answer: left")
        if request.body["messages"][-1]["role"] != "tool":
            call = ToolCall("python", {"code": "len(prompt)"}, "call_1").in_chat_form
            body["choices"][0]["message"] |= {"content": None, "tool_calls": [call]}
        return Raw(200, body)

    server.respond = respond
    options = {"model": "gpt-4o tools=python", "base_url": server.url, "strategy": "cot"}
    options |= {"suite": "stepgame", "set": "k=2", "items": 1, "trials": 1}
    assert f" 1-{TURNS} " in spatial(**options, plan=True).text
    runs = [spatial(**options), spatial(**options, record="none")]
    assert [(r.results["run"]["live_calls"], r.cases[0]["calls"]) for r in runs] == [(2, 2), (0, 2)]
    *task, _, result = server.requests[1].turns  # the examples are turns too
    assert int(result) == len("\n\n".join(task))
    assert runs[1].cases[0]["answer"] == "left"


@pytest.mark.parametrize("model", MAKERS)
def test_signed_turns_come_back_whole_and_in_order_through_batches(model, monkeypatch):
    code = ("python", json.dumps({"code": "6 * 7"}))
    script, wire = [[code], [STEP, code, STEP], [code], [STEP]], WIRES[model]

    def respond(request):
        assert wire.names(request.body) == ["move", "python"]
        rounds = wire.rounds(request.body)
        assert [turn for turn, _ in rounds] == [
            wire.turn(n, script[n], "") for n in range(len(rounds))
        ]
        if script[(n := len(rounds)) :]:
            return Raw(200, wire.whole(wire.turn(n, script[n], "")))
        assert rounds[1][1] == ["at 1", "42\n", "at 2"]
        return Raw(200, wire.whole(wire.turn(n, [], rounds[-1][1][-1])))

    monkeypatch.setattr(batch, "FIRST_PAUSE", 0.01)
    server = BatchServer(respond)
    options = {"base_url": server.url, "items": 1, "trials": 1, "batch": True}
    try:
        (case,) = evaluate(WALK, f"{model} tools=python stream=false", **options).cases
    finally:
        server.stop()
    assert (case["outcome"], case["calls"]) == ("correct", 5), case["why"]


def test_an_endless_caller_has_missed():
    case = run(lambda problem, llm: llm("Go.").text, named(endless))
    assert (case["outcome"], case["calls"]) == ("truncated", TURNS)


def test_only_the_subject_has_it():
    case = run(lambda p, llm: [llm("Go.").text, llm("Go.", role="critic").text], named(tool_names))
    assert case["answer"] == ["python", "none"]


def test_it_joins_a_strategys_tools_and_metrics_see_only_the_strategys_calls():
    def look():
        return "wall"

    metrics = {"asked": lambda transcript: len(transcript)}
    case = run(lambda problem, llm: act(llm, "Go.", [look]).text, named(mixer), metrics=metrics)
    assert (case["answer"], case["calls"], case["metrics"]) == ("42 5 wall", 3, {"asked": 2})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "gpt-4o tools=pyton"}, "tools= is python, or"),
        ({"model": "gpt-4o", "param": {"tools": "python"}}, "--spatial-model 'NAME tools="),
        ({"model": "gpt-4o tools=python", "param": {"tools": [{}]}}, "cannot join"),
        ({"model": "gpt-4o", "role": {"critic": "gpt-4o tools=python"}}, "not for the critic"),
    ],
)
def test_a_mistaken_setting_is_refused(options, message, server):
    with pytest.raises(ValueError, match=message):
        evaluate("robot", **options, base_url=server.url)


def test_a_missing_extra_is_named_before_any_call(monkeypatch, server):
    monkeypatch.setitem(sys.modules, "wasmtime", None)
    with pytest.raises(ValueError, match=r"pip install .*\[sandbox\]"):
        evaluate("stepgame", "gpt-4o tools=python", base_url=server.url)
    assert not server.requests
