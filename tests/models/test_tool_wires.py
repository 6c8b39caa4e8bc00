"""An episode on each wire, against servers that refuse a turn that does not come back whole."""

import base64
import json

import pytest

from pytest_spatial import Benchmark, act, evaluate
from pytest_spatial.engine.drivers import batch
from tests.support.batch_server import BatchServer
from tests.support.server import Raw, error, stream

EAST = {"direction": "east"}


def signed(turn):
    """Its alphabet differs from the URL-safe one that Google's SDK would write."""
    return base64.b64encode(b"\xfb\xff\xfe" + bytes([turn]) * 3).decode()


def halves(text):
    return text[:3], text[3:]


class Chat:
    def turn(self, n, calls, text):
        made = [
            {"id": f"t{n}-{at}", "type": "function", "function": {"name": name, "arguments": a}}
            for at, (name, a) in enumerate(calls)
        ]
        details = [{"type": "reasoning.encrypted", "data": signed(n), "index": 0}]
        said = {"tool_calls": made} if calls else {"content": text}
        return {"role": "assistant", "reasoning_content": "hm", "reasoning_details": details} | said

    def names(self, body):
        return [tool["function"]["name"] for tool in body["tools"]]

    def rounds(self, body):
        """Each turn of the model's that came back, with the results that follow it."""
        rounds = []
        for message in body["messages"][1:]:
            if message["role"] == "assistant":
                assert all(
                    json.loads(c["function"]["arguments"]) is not None
                    for c in message["tool_calls"]
                )
                ids = [call["id"] for call in message["tool_calls"]]
                rounds.append(({k: v for k, v in message.items() if v != ""}, []))
            else:
                assert message["tool_call_id"] == ids.pop(0)
                rounds[-1][1].append(message["content"])
        return rounds

    def whole(self, turn):
        reason = "tool_calls" if "tool_calls" in turn else "stop"
        return {"choices": [{"message": {"content": None} | turn, "finish_reason": reason}]}

    def events(self, turn):
        deltas = [{name: value} for name, value in turn.items() if name != "tool_calls"]
        for at, call in enumerate(turn.get("tool_calls", ())):
            start, rest = halves(call["function"]["arguments"])
            first = call | {"index": at, "function": call["function"] | {"arguments": start}}
            deltas += [
                {"tool_calls": [c]} for c in (first, {"index": at, "function": {"arguments": rest}})
            ]
        return [
            *({"choices": [{"delta": d}]} for d in deltas),
            {"choices": [{"finish_reason": "stop"}]},
        ]


class Responses:
    def turn(self, n, calls, text):
        thought = {
            "type": "reasoning",
            "id": f"r{n}",
            "summary": [],
            "encrypted_content": signed(n),
        }
        content = [{"type": "output_text", "text": text or "I walk."}]
        phase = "commentary" if calls else "final_answer"
        made = [
            {"type": "function_call", "call_id": f"t{n}-{at}", "name": name, "arguments": a}
            for at, (name, a) in enumerate(calls)
        ]
        return [thought, {"type": "message", "phase": phase, "content": content}, *made]

    def names(self, body):
        assert (body["include"], body["store"]) == (["reasoning.encrypted_content"], False)
        return [tool["name"] for tool in body["tools"] if tool["strict"] is False]

    def rounds(self, body):
        rounds = []
        for item in body["input"][1:]:
            rounds += [([], [])] * (item["type"] == "reasoning")
            turn, results = rounds[-1]
            if item["type"] == "function_call_output":
                assert item["call_id"] == turn[2 + len(results)]["call_id"]
                results.append(item["output"])
            else:
                turn.append(item)
        return rounds

    def whole(self, turn):
        return {"status": "completed", "output": turn}

    def events(self, turn):
        return [{"type": "response.completed", "response": self.whole(turn)}]


class Claude:
    def turn(self, n, calls, text):
        made = [
            {"type": "tool_use", "id": f"t{n}-{at}", "name": name, "input": parsed(a)}
            for at, (name, a) in enumerate(calls)
        ]
        thought = {"type": "thinking", "thinking": "hm, so", "signature": signed(n)}
        hidden = {"type": "redacted_thinking", "data": "x"}
        return [thought, hidden, *(made or [{"type": "text", "text": text}])]

    def names(self, body):
        return [tool["name"] for tool in body["tools"] if tool["input_schema"]["type"] == "object"]

    def rounds(self, body):
        turns = [message["content"] for message in body["messages"]]
        pairs = list(zip(turns[1::2], turns[2::2], strict=True))
        assert all([b["id"] for b in t[2:]] == [r["tool_use_id"] for r in rs] for t, rs in pairs)
        return [(turn, [result["content"] for result in results]) for turn, results in pairs]

    def whole(self, turn):
        return {"content": turn, "stop_reason": "tool_use" if "id" in turn[-1] else "end_turn"}

    def events(self, turn):
        events = [{"type": "message_start", "message": {}}]
        for at, block in enumerate(turn):
            texts = {k: v for k, v in block.items() if k in ("text", "thinking", "signature")}
            start = block | dict.fromkeys(texts, "")
            if "input" in block:
                start["input"], texts = {}, {"partial_json": json.dumps(block["input"])}
            events.append({"type": "content_block_start", "index": at, "content_block": start})
            deltas = [{name: half} for name, text in texts.items() for half in halves(text)]
            events += [{"type": "content_block_delta", "index": at, "delta": d} for d in deltas]
        end = {"stop_reason": self.whole(turn)["stop_reason"]}
        return [*events, {"type": "message_delta", "delta": end}, {"type": "message_stop"}]


class Gemini:
    def turn(self, n, calls, text):
        first, *rest = [
            {"functionCall": {"name": name, "args": parsed(a)}} for name, a in calls
        ] or [{"text": text}]
        return [{"text": "hm", "thought": True}, first | {"thoughtSignature": signed(n)}, *rest]

    def names(self, body):
        (tool,) = body["tools"]
        return [f["name"] for f in tool["functionDeclarations"] if f["parametersJsonSchema"]]

    def rounds(self, body):
        turns, rounds = [content["parts"] for content in body["contents"]], []
        for turn, parts in zip(turns[1::2], turns[2::2], strict=True):
            results = [part["functionResponse"] for part in parts]
            assert [r["name"] for r in results] == [p["functionCall"]["name"] for p in turn[1:]]
            rounds.append((turn, [result["response"]["output"] for result in results]))
        return rounds

    def whole(self, turn):
        return {
            "candidates": [{"content": {"role": "model", "parts": turn}, "finishReason": "STOP"}]
        }

    def events(self, turn):
        *first, last = turn
        return [*({"candidates": [{"content": {"parts": [p]}}]} for p in first), self.whole([last])]


def parsed(arguments):
    """Claude and Gemini give an object whatever the model wrote."""
    return json.loads(arguments) if arguments.endswith("}") else {}


WIRES = {
    "openai/x": Chat(),
    "deepseek/deepseek-flash": Chat(),
    "azure/ours": Chat(),
    "openai/gpt-5.5 reasoning_effort=high": Responses(),
    "anthropic/claude-opus-5-5": Claude(),
    "vertex/claude-opus-5-5": Claude(),
    "bedrock/claude-opus-5-5": Claude(),
    "google/gemini-3.8-flash": Gemini(),
    "vertex/gemini-3.8-flash": Gemini(),
}
GPT, RESPONSES, CLAUDE, GEMINI = MAKERS = [[*WIRES][at] for at in (0, 3, 4, 7)]
STEP = ("move", json.dumps(EAST))


def acting(wire, script):
    """Makes each round of calls in `script`, and then repeats the last result."""

    def respond(request):
        assert wire.names(request.body) == ["move"]
        rounds = wire.rounds(request.body)
        for n, (turn, results) in enumerate(rounds):
            mended = [(name, json.dumps(parsed(a))) for name, a in script[n]]
            if turn != wire.turn(n, mended, "") or len(results) != len(mended):
                return error(400, "A signature is not valid")
        n = len(rounds)
        turn = wire.turn(n, script[n], "") if script[n:] else wire.turn(n, [], rounds[-1][1][-1])
        if request.body.get("stream") or "stream" in request.path:
            return stream(*wire.events(turn))
        return Raw(200, wire.whole(turn))

    return respond


def walk(problem, llm):
    steps = []

    def move(direction: str) -> str:
        """Take a step."""
        steps.append(direction)
        return f"at {len(steps)}"

    return act(llm, f"Go three east, {problem}.", [move], turns=4).text


WALK = Benchmark("walk", lambda rng: rng.random(), {}, {"tools": walk}, lambda p, a: a == "at 3")


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(batch, "FIRST_PAUSE", 0.01)
    monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", "p")
    server = BatchServer()
    yield server
    server.stop()


def run(server, model, **options):
    return evaluate(WALK, model, base_url=server.url, **{"items": 1, "trials": 1} | options).cases


def outcomes(cases):
    return [(case["outcome"], case["calls"]) for case in cases]


@pytest.mark.parametrize(
    ("model", "streamed"),
    # Bedrock's framing needs botocore, and has a test of its own.
    [(m, s) for m in WIRES for s in (False, True) if not (s and m.startswith("bedrock"))],
)
def test_an_episode_runs_and_replays(server, model, streamed):
    server.respond = acting(WIRES[model], [[STEP, STEP], [STEP]])
    live = run(server, f"{model} stream={streamed}")
    assert outcomes(live) == [("correct", 3)], live[0]["why"]
    assert (run(server, model, record="none"), len(server.requests)) == (live, 3)
    assert signed(0) not in json.dumps(live)


@pytest.mark.parametrize("model", MAKERS)
def test_an_episode_that_a_cap_stopped_resumes(server, model):
    server.respond = acting(WIRES[model], [[STEP, STEP], [STEP]])
    assert "correct" not in {case["outcome"] for case in run(server, model, budget="calls=2")}
    assert (outcomes(run(server, model)), len(server.requests)) == ([("correct", 3)], 3)


@pytest.mark.parametrize("model", MAKERS)
def test_an_episode_runs_in_batches(server, model):
    server.respond = acting(WIRES[model], [[STEP, STEP], [STEP]])
    assert outcomes(run(server, model, batch=True, items=2)) == [("correct", 3)] * 2
    assert (len(server.requests), len(server.items)) == (1, 5)


@pytest.mark.parametrize("model", MAKERS)
@pytest.mark.parametrize(
    ("script", "outcome"),
    [
        ([[("move", '{"direc')], [STEP] * 3], ("correct", 3)),
        ([[("fly", "{}")]], ("wrong", 2)),
        ([[STEP]] * 9, ("truncated", 4)),
    ],
)
def test_a_model_that_misuses_its_tools_is_scored(server, model, script, outcome):
    server.respond = acting(WIRES[model], script)
    assert outcomes(run(server, f"{model} stream=true")) == [outcome]


@pytest.mark.parametrize("model", MAKERS)
@pytest.mark.parametrize(
    "full",
    ["prompt is too long", "input length and `max_tokens` exceed context limit: 9 + 99 > 100000"],
)
def test_a_model_that_fills_its_context_has_missed(server, model, full):
    scripted = acting(WIRES[model], [[STEP]] * 9)
    server.respond = lambda r: scripted(r) if r.number < 2 else error(400, full)
    model += " max_tokens=99"
    assert outcomes(run(server, model)) == [("truncated", 2)]
    assert outcomes(run(server, model, record="none")) == [("truncated", 2)]


@pytest.mark.parametrize(
    ("model", "botched"),
    [
        (GEMINI, Raw(200, {"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL"}]})),
        (GPT, error(500, "Failed to parse tool call arguments as JSON")),
    ],
)
def test_a_call_that_the_server_cannot_read_is_the_models_mistake(server, model, botched):
    server.respond = lambda request: "at 3" if request.number else botched
    assert outcomes(run(server, model)) == [("correct", 2)]
    assert server.requests[1].prompt == "Error: your tool call could not be read."


def test_claudes_cache_mark_moves_with_the_episode(server):
    server.respond = acting(Claude(), [[STEP]] * 3)
    run(server, CLAUDE)
    marks = [
        [at for at, turn in enumerate(r.body["messages"]) if "cache_control" in json.dumps(turn)]
        for r in server.requests
    ]
    assert marks == [[], [0, 2], [2, 4], [4, 6]]


@pytest.mark.parametrize("model", [GPT, CLAUDE])
def test_raw_tools_pass_through(server, model):
    raw = [{"type": "function", "function": {"name": "f"}}]
    plain = Benchmark(
        "ask", lambda rng: 1, {}, {"s": lambda p, llm: llm("Hi", tools=raw).text}, max
    )
    evaluate(plain, model, base_url=server.url, items=1, trials=1)
    assert server.requests[0].body["tools"] == raw
