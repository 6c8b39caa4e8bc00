"""Kills batch runs at random moments, resumes them, and counts the calls that were paid for twice.

Run: python -m tests.perf.simulations.batch_kills [KILLS]
"""

import io
import itertools
import json
import multiprocessing
import random
import sys
import tempfile
import time
from collections import Counter

from pytest_spatial import evaluate
from pytest_spatial.engine.drivers import batch as batching
from pytest_spatial.models.batches import collecting
from tests.support.batch_server import BatchServer
from tests.support.stepgame import knowing

MODELS = ["gpt-5.5", "claude-sonnet-4-5", "gemini-3-pro"]
OPTIONS = {"strategy": ["cot", "tot"], "set": {"k": 2}, "items": 3, "trials": 1, "batch": True}


def run(model, url, folder):
    batching.FIRST_PAUSE, collecting.SETTLING = 0.01, 0.2
    sys.stderr = io.StringIO()
    sys.exit(evaluate("stepgame", model, base_url=url, cassettes=folder, **OPTIONS).exit_code)


def trial(context, model, lifetimes):
    """The requests of a run that is resumed until it ends, the live ones, and its kills."""
    server, kills = BatchServer(knowing), 0
    server.on_create = lambda job: time.sleep(0.05)  # the batch exists, and the client cannot know
    with tempfile.TemporaryDirectory() as folder:
        for lifetime in lifetimes:
            (process := context.Process(target=run, args=(model, server.url, folder))).start()
            process.join(lifetime)
            if process.exitcode is not None:
                break
            process.kill()
            process.join()
            kills += 1
    server.stop()
    assert process.exitcode == 0
    return bodies([*server.requests, *server.items]), bodies(server.requests), kills


def bodies(requests):
    return Counter(json.dumps(request.body, sort_keys=True) for request in requests)


def main(kills=100):
    context, rng = multiprocessing.get_context("forkserver"), random.Random(0)
    context.set_forkserver_preload(["openai", "anthropic", "google.genai", "vcr", "clingo"])
    for model in MODELS:
        trial(context, model, [None])
        start = time.perf_counter()
        needed, _, _ = trial(context, model, [None])
        whole, killed, twice, live_twice = time.perf_counter() - start, 0, 0, 0
        while killed < int(kills):
            lifetimes = (rng.uniform(0.2, 1) * whole for _ in range(5))
            paid, live, count = trial(context, model, itertools.chain(lifetimes, [None]))
            assert not needed - paid
            killed, twice = killed + count, twice + (paid - needed).total()
            live_twice += ((paid - needed) & live).total()
        print(f"{model}: {killed} kills, {twice} calls paid twice, {live_twice} of them live")


if __name__ == "__main__":
    main(*sys.argv[1:])
