"""Replies that arrive in parts: streams, and Gemini's continuations."""

import base64
import json
import struct
import time
import zlib

import pytest

from pytest_spatial import Reply
from pytest_spatial.core.errors import CallError, Halt
from pytest_spatial.models.providers import anthropic, clouds, google, openai
from tests.models.support import LEFT, sent
from tests.support.server import Raw, error, stream, wire


def chunk(reason=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}


def piece(text, thought=False, **rest):
    return {"candidates": [{"content": {"parts": [{"text": text, "thought": thought}]}, **rest}]}


def block(**delta):
    return {"type": "content_block_delta", "index": 0, "delta": delta}


THOUGHT = {"type": "reasoning", "summary": [{"text": "hm"}]}
WHOLE = wire("/responses", "Answer: left")
STREAMS = {
    "openai/x": [
        chunk(reasoning_content="hm"),
        chunk(content="Answer: "),
        chunk(content="left"),
        chunk("stop"),
        {"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": 3}},
        "data: [DONE]",
    ],
    "openai/gpt-5.5-pro": [
        {"type": "response.created", "response": {"status": "in_progress", "output": []}},
        *[{"type": "response.output_text.delta", "delta": text} for text in ("Answer: ", "left")],
        {"type": "response.completed", "response": WHOLE | {"output": [THOUGHT, *WHOLE["output"]]}},
    ],
    "anthropic/claude-x": [
        {"type": "message_start", "message": {"usage": {"input_tokens": 10, "output_tokens": 1}}},
        block(thinking="hm"),
        block(text="Answer: left"),
        {
            "type": "message_delta",
            "delta": {"stop_reason": "end_turn"},
            "usage": {"input_tokens": None, "output_tokens": 3},
        },
        {"type": "message_stop"},
    ],
    "google/gemini-x": [
        piece("hm", thought=True),
        piece("Answer: "),
        piece("left"),
        piece("", finishReason="STOP")
        | {"usageMetadata": {"promptTokenCount": 10, "candidatesTokenCount": 3}},
    ],
}
STREAMED = [Reply("Answer: left", "stop", 10, 3, "hm")]


def streams(request):
    return bool(request.body.get("stream")) or "streamGenerate" in request.path


@pytest.mark.parametrize("model", STREAMS)
def test_a_long_reply_is_streamed_and_replays_either_way(ask, server, model):
    server.respond = lambda request: stream(*STREAMS[model])
    assert ask(model, max_tokens=50_000, timeout=600) == STREAMED
    assert streams(server.requests[0])
    assert ask(model, max_tokens=50_000, stream=False, mode="none") == STREAMED


@pytest.mark.parametrize("model", STREAMS)
def test_a_broken_stream_is_retried_and_never_scored(ask, server, model):
    start = STREAMS[model][:3]
    dropped = stream(*start)
    dropped.headers["content-length"] = "99999"
    failed = {"error": {"code": 503, "message": "Overloaded"}}
    failed |= {"type": "error"} if "type" in start[0] else {}
    broken = [stream(*start), dropped, stream(*start, failed), stream(*start, 'data: {"cho')]
    server.respond = lambda request: broken[request.number % 4]
    with pytest.raises(CallError, match="gave no reply"):
        ask(model, stream=True)
    assert (len(server.requests), ask.path.exists()) == (7, False)


@pytest.mark.parametrize("model", STREAMS)
def test_a_timeout_turns_streaming_on(ask, server, model):
    server.respond = lambda r: stream(*STREAMS[model]) if streams(r) else time.sleep(5)
    limit = {"max_tokens": 1}
    assert ask(model, timeout=0.5, **limit) == STREAMED
    assert [streams(request) for request in server.requests][:2] == [False, True]


@pytest.mark.parametrize("model", STREAMS)
def test_a_server_that_cannot_stream_is_asked_plainly(ask, server, model):
    refusal = error(400, "Your organization must be verified to stream this model.")
    server.respond = lambda request: refusal if streams(request) else "Answer: left"
    assert ask(model, max_tokens=50_000) == LEFT


def test_gemini_carries_a_paused_reply_on_and_pays_for_no_part_twice(ask, server):
    def paused(request):
        if "continuationToken" in request.body:
            return "left" if request.number > 1 else error(400, "not now")
        rest = piece("Answer: ", finishReason="CONTINUATION", continuationToken="dG9rZW4=")
        return Raw(200, rest | {"usageMetadata": {"promptTokenCount": 5, "thoughtsTokenCount": 90}})

    server.respond = paused
    for mode in ("new", "none"):
        with pytest.raises(CallError):
            ask("google/gemini-x", mode=mode)
    whole = [Reply("Answer: left", "stop", 15, 93)]
    assert ask("google/gemini-x") == ask("google/gemini-x", mode="none") == whole
    tokens = [request.body.get("continuationToken") for request in server.requests]
    assert tokens == [None, "dG9rZW4=", "dG9rZW4="]
    assert ask("google/gemini-x", max_tokens=90)[0].cut_off


def test_bedrock_streams_only_with_botocore(ask, server, monkeypatch):
    def frame(event):
        headers = b"".join(
            bytes([len(name)]) + name + b"\x07" + struct.pack(">H", len(value)) + value
            for name, value in [(b":event-type", b"chunk"), (b":message-type", b"event")]
        )
        load = json.dumps({"bytes": base64.b64encode(json.dumps(event).encode()).decode()}).encode()
        data = struct.pack(">II", 16 + len(headers) + len(load), len(headers))
        data += struct.pack(">I", zlib.crc32(data)) + headers + load
        return data + struct.pack(">I", zlib.crc32(data))

    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", "dummy-token-1")
    with monkeypatch.context() as patch:
        patch.setattr(clouds, "_has_botocore", lambda: False)
        assert "stream" not in sent("bedrock/claude-opus-5")
        with pytest.raises(Halt, match=r"anthropic\[bedrock\]"):
            ask("bedrock/claude-opus-5", stream=True)
    pytest.importorskip("botocore")
    frames = b"".join(map(frame, STREAMS["anthropic/claude-x"]))
    kind = {"content-type": "application/vnd.amazon.eventstream"}
    server.respond = lambda request: Raw(200, frames, kind)
    assert ask("bedrock/claude-opus-5") == STREAMED


def test_a_streamed_turn_keeps_its_blocks_and_signatures():
    def start(index, **block):
        return {"type": "content_block_start", "index": index, "content_block": block}

    def delta(index, **delta):
        return {"type": "content_block_delta", "index": index, "delta": {"type": "d", **delta}}

    call = {"type": "tool_use", "id": "t", "name": "f"}
    claude = [
        *[start(0, type="thinking", thinking=""), delta(0, signature="sig")],
        start(1, type="redacted_thinking", data="x"),
        *[start(2, **call, input={}), delta(2, partial_json='{"a"'), delta(2, partial_json=":1}")],
        {"type": "message_stop"},
    ]
    assert anthropic.wire.assemble(claude)["content"] == [
        {"type": "thinking", "thinking": "", "signature": "sig"},
        {"type": "redacted_thinking", "data": "x"},
        call | {"input": {"a": 1}},
    ]
    signed = [{"text": "", "thoughtSignature": "c2ln"}, {"functionCall": {"name": "f"}}]
    last = {"candidates": [{"content": {"parts": signed}, "finishReason": "STOP"}]}
    (turn,) = google.wire.assemble([piece("a"), piece("b"), last])["candidates"]
    assert turn["content"]["parts"] == [{"text": "ab", "thought": False}, *signed]
    pieces = [
        {"id": "a", "function": {"name": "f", "arguments": "{"}},
        {"function": {"arguments": "}"}},
        {"id": "b", "function": {"name": "g", "arguments": "{}"}},
    ]
    events = [*(chunk(tool_calls=[{"index": 0, **each}]) for each in pieces), chunk("tool_calls")]
    assert openai.chat.assemble(events)["choices"][0]["message"]["tool_calls"] == [
        {"id": "a", "function": {"name": "f", "arguments": "{}"}},
        pieces[2],
    ]
