"""Each check of `pytest-spatial check` fails on a benchmark with just that fault."""

import random
import time
from dataclasses import dataclass, replace

import pytest

from pytest_spatial import Axis, Benchmark, NoAnswer, Score, calls, evaluate, read_choice
from pytest_spatial.cli import check
from pytest_spatial.engine.selection.catalogue import installed

COMPASS = ["north", "east", "south", "west"]


@dataclass(frozen=True)
class Walk:
    turns: tuple[int, ...]


def generate(rng, turns):
    return Walk(tuple(rng.choice([1, 2, 3]) for _ in range(turns)))


def truth(problem):
    return COMPASS[sum(problem.turns) % 4]


def asks(read, prompt=lambda problem: f"You face north and turn by {problem.turns}. And now?"):
    return {"direct": lambda problem, llm: read(problem, llm(prompt(problem)))}


def choice(problem, reply):
    return read_choice(reply, COMPASS)


def mentioned(problem, reply):
    if truth(problem) not in reply.text:
        raise NoAnswer
    return truth(problem)


def question(problem):
    return f"You start as usual and turn by {problem.turns}. And now?"


def slow(rng, turns):
    deadline = time.thread_time() + 0.3 * (turns == 40)
    while time.thread_time() < deadline:
        pass
    return generate(rng, turns)


def bounded(rng, turns):
    if turns > 30:
        raise ValueError("too many turns")
    return generate(rng, turns)


STRATEGIES = asks(choice, question) | {"shortcut": calls(0)(lambda problem, llm: "north")}
sound = Benchmark(
    "turns",
    generate,
    {"turns": [4]},
    STRATEGIES,
    lambda problem, answer: Score(answer == truth(problem), truth(problem)),
    axis=Axis("turns", 1, 40, chance=0.25),
)
unseeded = replace(sound, generate=lambda rng, turns: generate(random.Random(), turns))
hashed = replace(sound, strategies=asks(choice, lambda p: f"{question(p)} {set('abcdefghijk')}"))
unanswerable = replace(sound, right_reply=lambda problem: "upwards")
defaulting = replace(
    sound, strategies=asks(lambda p, r: choice(p, r) if r.text else "north", question)
)
crashing = replace(sound, strategies=asks(lambda p, r: r.text.split()[0], question))
echoed = replace(sound, strategies=asks(choice))
lenient = replace(sound, strategies=asks(mentioned, question))
lingering = replace(sound, generate=slow)
short = replace(sound, generate=bounded)
understated = replace(
    sound, axis=Axis("turns", 1, 40, chance=0.1), strategies=asks(choice, question)
)
overstated = replace(sound, guess=lambda: 0.5)
leaky = replace(sound, strategies=STRATEGIES | {"shortcut": calls(0)(lambda p, llm: truth(p))})
bare = replace(sound, axis=None)


@pytest.mark.parametrize(
    ("name", "verdict", "cause"),
    [
        ("sound", "passed", "ok shortcut"),
        ("bare", "passed", "untried ends: there is no axis"),
        ("unseeded", "failed seeds", "different problems for one seed"),
        ("hashed", "failed seeds", "sort a set"),
        ("unanswerable", "failed right reply", "'upwards' scores 0"),
        ("defaulting", "failed empty reply", "'' scores 1"),
        ("crashing", "failed empty reply", "IndexError"),
        ("echoed", "failed echo", "'You face north"),
        ("lenient", "failed all answers", "scores 1"),
        ("lingering", "failed ends", "turns=40 takes over"),
        ("short", "failed ends", "too many turns"),
        ("understated", "failed balance", "chance is said to be 0.10"),
        ("overstated", "failed balance", "chance is said to be 0.50"),
        ("leaky", "failed shortcut", "it scores 1.00"),
    ],
)
def test_each_fault_fails_its_own_check(cli, monkeypatch, name, verdict, cause):
    monkeypatch.setattr(check, "CPU_SECONDS", 0.25)
    if "seeds" not in verdict and name != "sound":  # a second process costs most of the time
        monkeypatch.setattr(check, "_seeds", lambda *_: "")
    ran = cli("check", f"tests.cli.test_check:{name}")
    assert ran.ret == (verdict != "passed")
    assert ran.out.splitlines()[-1] == f"turns: {verdict}"
    assert cause in ran.text


@pytest.mark.parametrize("name", sorted(installed()))
def test_every_bundled_benchmark_passes(cli, name):
    ran = cli("check", name)
    assert (ran.ret, "ok right reply" in ran.text) == (0, True), ran.out


def test_a_preset_that_is_lacking_is_said_and_the_run_goes_on(cli, caplog):
    def notes(**options):
        results = evaluate(sound, lambda prompt: "east", items=1, record="off", **options)
        assert results.cases
        return [note for note in results.run["notes"] if "no preset" in note]

    assert notes() == []
    assert "turns has no preset frontier" in notes(preset="frontier")[0]
    assert cli("generate", "tests.cli.test_check:sound", "--preset=frontier").ret == 0
    assert "turns has no preset frontier" in caplog.text
