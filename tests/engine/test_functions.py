"""Functions as models: which of them share recordings, and how long one is waited for."""

import asyncio
import itertools
import threading
from dataclasses import dataclass
from functools import partial

import numpy
import pytest

from pytest_spatial import evaluate

ONE = {"strategy": "base", "set": {"k": 1}, "items": 1, "trials": 1, "record": "new"}
ASKED, SIDE = [], "left"


def ask(side, prompt):
    ASKED.append(prompt)
    return side


def closure(side):
    calls = 0

    def model(prompt):
        nonlocal calls
        calls += 1
        return ask(side, prompt)

    return model


def reads_a_global(prompt):
    return SIDE


def with_the_global(side):
    globals()["SIDE"] = side
    return reads_a_global


@dataclass
class Checkpoint:
    layers: dict

    def __call__(self, prompt):
        return ["left", "right"][int(self.layers["last"][0])]


def checkpoint(side):
    return Checkpoint({"lock": threading.Lock(), "last": numpy.array([side == "right"])})


def run(model, **options):
    return evaluate("stepgame", model, **ONE | options)


@pytest.mark.parametrize(
    "make",
    [
        lambda side: partial(ask, side),
        lambda side: partial(lambda prompt, config: config["side"], config={"side": side}),
        lambda side: lambda prompt, side=side: side,
        {"left": lambda prompt: "left", "right": lambda prompt: "right"}.get,
        lambda side: {f"Step {side}": lambda prompt: side},
        lambda side: checkpoint(side).__call__,
        checkpoint,
        closure,
        with_the_global,
    ],
)
def test_functions_of_one_name_keep_their_own_recordings(cli, make):
    sides = ["left", "right", "left", "right"]
    runs = [run(make(side), json=f"{side}.json") for side in sides]
    assert [each.cases[0]["answer"] for each in runs] == sides
    assert [each.run["live_calls"] for each in runs] == [1, 1, 0, 0]
    assert run(make("left"), record="none").cases[0]["answer"] == "left"
    assert (ran := cli("rerun", "left.json")).ret == 0, ran.out


def test_offline_a_function_does_not_get_another_s_replies_unsaid():
    run(closure("left"))
    assert "held other values" in str(run(closure("right"), record="none").run["notes"])
    run(closure("above"))
    assert run(closure("right"), record="none").cases[0]["outcome"] == "error"


def test_one_that_is_mended_after_an_error_resumes():
    numbers, down = itertools.count(), True

    def model(prompt):
        return 1 / 0 if next(numbers) and down else "left"

    assert not run(model, items=3).complete
    down = False
    assert run(model, items=3).run["replayed_calls"] == 1


def test_the_timeout_ends_the_wait_for_a_function():
    over = threading.Event()

    async def sleeper(prompt):
        await asyncio.sleep(60)

    for model in (lambda prompt: over.wait(60), sleeper):
        (case,) = run(model, timeout=0.05).cases
        assert (case["outcome"], "no reply in 0.05 s" in case["why"]) == ("error", True)
    over.set()
    assert run(closure("left"), timeout=60).cases[0]["answer"] == "left"


@pytest.mark.parametrize(
    "options",
    [
        {"items": 10_000, "samples": 1024, "plan": True},
        {"set": {"k": range(1, 10**9)}},
        {"set": {"k": itertools.count(1)}},
        {"set": ["k=" + ",".join(["1..999"] * 200)]},
    ],
)
def test_too_many_cases_are_refused_before_any_is_made(options):
    with pytest.raises(ValueError, match=r"at most (2,000|100),000"):
        run(closure("left"), **options)
