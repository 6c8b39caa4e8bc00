"""Long conversations: their size on disk, and how they go with kills, caps, samples and batches."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from pytest_spatial import Reply, ToolCall, act, evaluate, load, stepgame

ONE = {"strategy": "own", "set": {"k": 1}, "items": 1, "trials": 1, "record": "new"}


def look(turn: int) -> str:
    """Says what is here."""
    return f"Room {turn * 7919 % 1000} has doors to the north and the west."


def with_tools(problem, llm, turns: int = 30):
    return act(llm, f"Look {turns} times.", [look], turns=turns + 1).text


def in_messages(problem, llm, turns: int = 30):
    messages = [{"role": "user", "content": "Walk."}]
    for turn in range(turns):
        messages += [llm(messages).message, {"role": "user", "content": look(turn)}]
    return "left"


def in_one_prompt(problem, llm, turns: int = 30):
    log = "Walk."
    for turn in range(turns):
        log += f"\n{llm(log + ' What now?').text}\n{look(turn)}"
    return "left"


def walker(messages, tools=()):
    turn = len(messages) // 2
    if tools and turn < int(messages[0]["content"].split()[1]):
        return Reply("", tool_calls=[ToolCall("look", {"turn": turn})])
    return "left" if tools else f"I go north, for time {turn}."


def run(strategy, model=walker, turns=30, **options):
    own = replace(stepgame, strategies={"own": strategy}, presets={}, metrics={}, levels={})
    return evaluate(own, model, **ONE | {"set": {"k": 1, "turns": turns}} | options)


def transcripts(results):
    return [case["transcript"] for case in results.cases]


@pytest.mark.parametrize("strategy", [with_tools, in_messages, in_one_prompt])
def test_the_files_grow_with_the_turns_and_hold_the_whole_episode(strategy):
    sizes = []
    for turns in (60, 120):
        live = run(strategy, turns=turns, cassettes=str(turns), json="run.json")
        (cassette,) = (path for path in Path(str(turns)).rglob("*") if path.is_file())
        sizes.append([cassette.stat().st_size, Path("run.json").stat().st_size])
    assert all(long <= 2.1 * short for short, long in zip(*sizes, strict=True)), sizes
    replay = run(strategy, turns=120, cassettes="120", record="none")
    assert transcripts(load("run.json")) == transcripts(live) == transcripts(replay)
    assert look(118) in json.dumps(load("run.json").cases[0]["transcript"][-1]["messages"])


def test_samples_resume_mid_way_under_a_cap():
    runs = [run(with_tools, samples=2, budget="calls=25") for _ in range(3)]
    assert [(r.run["live_calls"], r.complete) for r in runs] == [(25, False)] * 2 + [(12, True)]
    assert transcripts(runs[-1]) == transcripts(run(with_tools, samples=2, record="off"))
    assert not any("paid for again" in note for r in runs for note in r.run["notes"])


def test_pruning_keeps_whole_a_request_whose_earlier_one_goes():
    def last_only(problem, llm, turns: int = 30):
        asked = []
        in_messages(problem, lambda m: asked.append([*m]) or Reply(walker(m)), turns)
        return llm(asked[-1]).text

    run(in_messages)
    assert run(last_only, stale="prune").run["live_calls"] == 0
    (kept,) = json.loads(next(Path("cassettes").rglob("*.json")).read_text())["interactions"]
    assert len(json.loads(kept["request"]["body"])["messages"]) == 59


@pytest.mark.parametrize("turn", [2, 20])
def test_a_replay_that_leaves_its_recording_says_why(turn):
    def changed(problem, llm, turns: int = 30):
        def ask(messages):
            return llm(messages[1:] if len(messages) > 2 * turn else messages)

        return in_messages(problem, ask, turns)

    told = "the reading of a reply or the strategy has changed since it was recorded"
    run(in_messages, budget={"calls": turn + 1})
    run(in_messages, param={"max_tokens": 5})
    assert "no recording of this call" in run(in_messages, record="none").cases[0]["why"]
    run(in_messages)
    assert told in run(changed, record="none").cases[0]["why"]
    assert any(told in note for note in run(changed).run["notes"])
