"""Scripted models that know StepGame. Each reads the problem from the text of its prompt."""

import re

from pytest_spatial.benchmarks.stepgame.oracle import solve
from pytest_spatial.benchmarks.stepgame.problems import Story


def story_in(prompt):
    text = prompt.rpartition("Story:\n")[2]
    story = tuple(re.findall(r"^\d+\. (.*)", text, re.M))
    return Story(story, re.search(r"Question: (.*)", text)[1], len(story))


def right_answer(prompt):
    return f"Answer: {solve(story_in(prompt)).relation}"


def wrong_answer(prompt):
    return "Answer: right" if right_answer(prompt) == "Answer: left" else "Answer: left"
