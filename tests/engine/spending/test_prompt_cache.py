"""Whole runs against a server that keeps a prompt cache by Anthropic's documented rules."""

import io
import json
import threading
import time

import PIL.Image
import pytest

from pytest_spatial import Image, evaluate
from pytest_spatial.benchmarks.shared.prompting import few_shot
from pytest_spatial.models.calls import sender
from pytest_spatial.models.names import adapter_for
from pytest_spatial.models.providers import prompt_cache
from tests.support.server import Raw, error, stream, wire

CLAUDE = "claude-opus-5-5"
LONG = "Go left. " * 400


class Cache:
    """An entry can be read once the reply that wrote it has begun. A token is 4 characters."""

    def __init__(self):
        self.entries = set()

    def __call__(self, request):
        prefix = json.dumps(request.body["messages"][: max(marks(request), default=0)])
        cached = len(prefix) // 4 if marks(request) else 0
        hit = prefix in self.entries
        time.sleep(0 if hit else 0.1)
        self.entries.add(prefix)
        kind = "cache_read_input_tokens" if hit else "cache_creation_input_tokens"
        usage = {"input_tokens": 100, "output_tokens": 10, kind: cached}
        return Raw(200, wire(request.path, "Answer: left") | {"usage": usage})


def marks(request):
    """The number of turns up to each mark."""
    parts = [request.body.get("system"), *request.body["messages"]]
    return [turns for turns, part in enumerate(parts) if "cache_control" in json.dumps(part)]


def run(server, model=CLAUDE, strategy="cot", **options):
    options = {"set": {"k": 5}, "items": 12, "trials": 1, "base_url": server.url} | options
    return evaluate("stepgame", model, strategy=strategy, **options)


def test_shared_examples_are_written_once_and_the_saving_is_shown(server, monkeypatch):
    monkeypatch.setattr(prompt_cache, "GATHERING", 30)
    monkeypatch.setattr(prompt_cache, "PATIENCE", 120)  # the first call also imports the SDK
    server.respond = Cache()
    results = run(server, f"{CLAUDE} price=5/25/0.5")
    assert all(marks(r) == [len(r.body["messages"]) - 1] for r in server.requests)
    (line,) = results.run["spending"].values()
    prefix = line["cache_write_tokens"]
    assert (line["calls"], line["cached_tokens"]) == (12, 11 * prefix)
    assert line["saved_dollars"] == pytest.approx(prefix * (11 * 4.5 - 1.25) / 1e6, abs=1e-6)
    shown = " ".join(str(results).split())
    assert f"{11 * prefix:,} of {line['prompt_tokens']:,} prompt tokens came from a cache" in shown
    assert f"saved ${line['saved_dollars']:.2f}" in shown
    # The recordings are those of a run with no marks.
    assert run(server, f"{CLAUDE} cache_control=null", record="none").complete


@pytest.mark.parametrize(
    "options",
    [
        {"items": 1},
        {"strategy": "base", "set": {"k": 1}},
        {"model": "claude-haiku-4-5"},
        {"model": f"{CLAUDE} cache_control=null"},
        {"model": "gpt-5.5"},
    ],
    ids=["used once", "short", "short for this model", "turned off", "another provider"],
)
def test_nothing_is_marked_where_it_cannot_pay(server, options):
    assert run(server, **{"items": 3} | options).complete
    assert not any(map(marks, server.requests))


def test_one_call_at_a_time_is_marked_from_the_second_use(server):
    run(server, items=3, concurrency=1)
    assert [bool(marks(request)) for request in server.requests] == [False, True, True]


def test_a_server_that_refuses_the_mark_is_asked_without_it(server):
    refusal = error(400, "messages.9.content.0.cache_control: Extra inputs are not permitted")
    server.respond = lambda request: refusal if marks(request) else "Answer: left"
    assert run(server).complete
    assert sum(bool(marks(request)) for request in server.requests) == 1


def test_another_call_writes_where_the_first_fails(server, monkeypatch):
    monkeypatch.setattr(prompt_cache, "GATHERING", 30)
    cache = Cache()
    server.respond = lambda request: cache(request) if request.number else error(400, "Nope")
    (line,) = run(server).run["spending"].values()
    assert line["cached_tokens"] == 10 * line["cache_write_tokens"]


def send(server, prompts, **params):
    adapter = adapter_for(f"anthropic/{CLAUDE}", params, server.url, 600)
    calls = sender.Sender(adapter, threading.Event())
    for prompt in prompts:
        calls.send(adapter.build(prompt, params))
    return [marks(request) for request in server.requests]


def test_the_longest_shared_start_is_marked(server):
    system = {"role": "system", "content": LONG}
    examples = [[("a", "b")], [("c", "d")], [("c", "d")], [("c", "d"), ("e", "f")]]
    prompts = [[system, *few_shot("Task", each, f"Q{at}")] for at, each in enumerate(examples)]
    assert send(server, prompts) == [[], [0], [2], [2]]


def test_pictures_count_toward_the_length(server):
    PIL.Image.new("L", (900, 900)).save(png := io.BytesIO(), "PNG")
    examples = [([Image(png.getvalue())], "left")]
    assert send(server, [few_shot("Task", examples, q) for q in "ab"]) == [[], [2]]


def test_a_prefix_that_the_provider_has_dropped_counts_as_new(server, monkeypatch):
    monkeypatch.setattr(prompt_cache, "LIFETIME", 0)
    assert send(server, [few_shot(LONG, [("a", "b")], q) for q in "abc"]) == [[], [], []]


def test_the_others_go_when_a_streamed_reply_begins(server, monkeypatch):
    monkeypatch.setattr(prompt_cache, "GATHERING", 30)
    monkeypatch.setattr(prompt_cache, "PATIENCE", 60)
    second, overlapped, watched = threading.Event(), [], prompt_cache.watched
    end = {"type": "message_delta", "delta": {"stop_reason": "end_turn"}}
    events = {"type": "message_start", "message": {}}, end, {"type": "message_stop"}

    def slowly(events):
        for event in watched(events):
            yield event
            overlapped.append(second.wait(20))

    def respond(request):
        if request.number:
            second.set()
        return stream(*events)

    monkeypatch.setattr(prompt_cache, "watched", slowly)
    server.respond = respond
    run(server, items=2)
    assert overlapped
    assert all(overlapped)
