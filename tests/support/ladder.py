"""A benchmark with an axis, and scripted models whose horizons are known."""

import random

from pytest_spatial import Axis, Benchmark, Score


def generate(rng, rungs=1):
    return {"rungs": rungs, "word": rng.randrange(10**9)}


def echo(problem, llm):
    return llm(f"{problem['rungs']} {problem['word']}").text


def oracle(problem, answer):
    return Score(answer == str(problem["word"]))


axis = Axis("rungs", 1, 500, unit="rungs")
ladder = Benchmark("ladder", generate, {"rungs": [1]}, {"echo": echo}, oracle, axis=axis)


def breaking_at(horizon, slope=4):
    def model(prompt):
        rungs, word = prompt.split()
        right = random.Random(prompt).random() < 1 / (1 + (int(rungs) / horizon) ** slope)
        return word if right else "?"

    return model


at_10, at_40 = breaking_at(10), breaking_at(40)
