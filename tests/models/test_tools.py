"""Tools with a function as the model: schemas, the loop, and how an episode ends."""

import json
from functools import partial
from typing import Literal

import pytest

from pytest_spatial import Benchmark, Reply, ToolCall, act, evaluate, load, read_choice, traits
from pytest_spatial.core.conversation.tools import offered
from tests.support.server import error


class Corridor:
    def __init__(self):
        self.at, self.peek = 0, lambda: "the answer"

    @property
    def secret(self):
        raise AssertionError

    def move(self, direction: Literal["east", "west"], steps: int = 1) -> str:
        """Walk, and say where you are."""
        if steps > 5:
            raise ValueError("too far")
        self.at += steps if direction == "east" else -steps
        return f"at {self.at}"

    def look(self):
        return {"at": self.at, "light": 1 // (self.at + 1)}


def benchmark(strategy):
    return Benchmark("walk", lambda rng: 2, {}, {"own": strategy}, lambda p, a: a == f"at {p}")


WALK = benchmark(lambda problem, llm: act(llm, "Go two east.", Corridor(), turns=3).text)


def calling(*calls):
    """A model that makes these calls at once, and then repeats the last result."""

    def model(messages, tools):
        if messages[-1]["role"] == "user" and len(messages) == 1:
            return Reply("", tool_calls=calls)
        return messages[-1]["content"]

    return model


@pytest.fixture
def run(tmp_path):
    def run(model, benchmark=WALK, **options):
        (case,) = evaluate(benchmark, model, items=1, trials=1, cassettes=tmp_path, **options).cases
        return case

    return run


def test_a_schema_comes_from_the_signature_and_the_docstring():
    def say(world, title: str):
        pass

    look, move, said = offered({"tools": [Corridor(), partial(say, world="hidden")]})["tools"]
    assert move["function"] == {
        "name": "move",
        "description": "Walk, and say where you are.",
        "parameters": {
            "type": "object",
            "properties": {
                "direction": {"enum": ["east", "west"], "type": "string"},
                "steps": {"default": 1, "type": "integer"},
            },
            "required": ["direction"],
            "additionalProperties": False,
        },
    }
    assert look["function"]["parameters"]["properties"] == {}
    assert said["function"]["parameters"]["properties"] == {"title": {"type": "string"}}
    raw = {"tools": [{"type": "web_search"}]}
    assert offered(raw) is raw


def test_an_episode_is_recorded_replayed_and_written(run, tmp_path):
    east, asked = ToolCall("move", {"direction": "east"}), []

    def model(messages, tools):
        asked.append(messages)
        return calling(east, east)(messages, tools)

    live = run(model, record="new", json=tmp_path / "out.json")
    assert (live["outcome"], live["calls"]) == ("correct", 2)
    _, turn, first, second = asked[1]
    assert [call["function"] for call in turn["tool_calls"]] == [east.in_chat_form["function"]] * 2
    assert [c["id"] for c in turn["tool_calls"]] == [m["tool_call_id"] for m in (first, second)]
    assert first["tool_call_id"] != second["tool_call_id"]
    assert live["transcript"][0]["tool_calls"][0]["arguments"] == {"direction": "east"}
    assert live["transcript"][1]["messages"] == asked[1]
    assert (run(model, record="none"), len(asked)) == (live, 2)
    assert load(tmp_path / "out.json").cases[0]["transcript"] == live["transcript"]


@pytest.mark.parametrize(
    ("call", "result"),
    [
        (ToolCall("fly"), "Error: there is no tool 'fly'. The tools are look, move."),
        (ToolCall("move", '{"dir'), 'Error: the arguments are not a JSON object: {"dir'),
        (ToolCall("move", {}), "Error: the argument direction is missing."),
        (ToolCall("look", {"x": 1}), "Error: there is no argument x."),
        (
            ToolCall("move", {"direction": "up"}),
            "Error: the argument direction does not fit the tool's schema.",
        ),
        (ToolCall("move", {"direction": "east", "steps": "9"}), "Error: too far"),
        (ToolCall("", broken="?"), "Error: your tool call could not be read."),
        (ToolCall("look", ""), json.dumps({"at": 0, "light": 1})),
    ],
)
def test_what_came_of_a_call_goes_back_to_the_model(run, call, result):
    case = run(calling(call))
    assert (case["outcome"], case["answer"]) == ("wrong", result)


def test_any_other_exception_is_an_error(run):
    case = run(calling(ToolCall("move", {"direction": "west"}), ToolCall("look")))
    assert (case["outcome"], case["why"][:17]) == ("error", "ZeroDivisionError")


def test_an_endless_caller_is_truncated(run):
    case = run(lambda messages, tools: Reply("", tool_calls=[ToolCall("look")]))
    assert (case["outcome"], case["score"], case["calls"]) == ("truncated", 0, 3)


def test_a_call_that_nobody_runs_is_said_plainly(run):
    once = benchmark(lambda problem, llm: read_choice(llm("Go.", tools=Corridor()), ["a", "b"]))
    case = run(calling(ToolCall("look")), once)
    assert (case["outcome"], case["why"]) == ("unparsed", "the reply calls look, which nobody ran")


def talk(problem, llm):
    return llm([llm("Go.").message, {"role": "user", "content": "On."}]).text


@pytest.mark.parametrize(
    ("strategy", "turn", "outcome"),
    [
        (talk, 1, "overflow"),
        (traits(episode=True)(lambda problem, llm: talk(problem, llm)), 0, "overflow"),
        (traits(episode=True)(lambda problem, llm: talk(problem, llm)), 1, "truncated"),
    ],
)
def test_a_text_episode_that_fills_its_context_has_missed(run, server, strategy, turn, outcome):
    server.respond = lambda r: "east" if r.number < turn else error(400, "prompt is too long")
    assert run("openai/x", benchmark(strategy), base_url=server.url)["outcome"] == outcome
