"""Try a benchmark for its author: its seeds, its scoring, its axis and its shortcut."""

import argparse
import contextlib
import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from statistics import fmean
from typing import Any

from pytest_spatial.core import selection
from pytest_spatial.core.benchmark import Axis, Benchmark, as_score
from pytest_spatial.core.case import Case
from pytest_spatial.core.conversation.llm import Call, Reply, Request, text_of
from pytest_spatial.core.errors import BadInput, CallError, NoAnswer, describe
from pytest_spatial.core.parameters import call_by_name
from pytest_spatial.core.statistics import best_guess, wilson
from pytest_spatial.core.strategies import call_range
from pytest_spatial.core.text import count, printable, shorten, show, show_settings
from pytest_spatial.core.values import digest, plain
from pytest_spatial.engine.case.attempt import Transcript
from pytest_spatial.engine.case.phases import grade, solve
from pytest_spatial.engine.case.preview import first_prompt, problem_of, right_reply
from pytest_spatial.engine.selection.catalogue import find_benchmark
from pytest_spatial.engine.selection.checks import check_cases

CPU_SECONDS, WAIT_SECONDS = 3, 30  # for one problem at an end of an axis
_OFF_BALANCE, _ABOVE_CHANCE = 0.05, 0.1  # by which a whole 95% interval must miss chance to fail
# The work is bounded by counts and sizes, since a bound in time would vary the verdict.
_REPLIES, _MOST, _FEWEST, _SLOW, _CHARACTERS = 80, 200, 50, 2, 500_000
_Any = Benchmark[Any, Any]


class _Untried(Exception):
    """The benchmark lacks what the check needs, which is no fault."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("benchmark", help="a name, or module:name")


def run(options: argparse.Namespace) -> int:
    benchmark, failed = find_benchmark(options.benchmark), []
    checks: dict[str, Callable[[_Any], str]] = {
        "seeds": lambda benchmark: _seeds(benchmark, options.benchmark),
        "right reply": _right_reply,
        "empty reply": lambda benchmark: _earns_nothing(benchmark, lambda case, problem: [""]),
        "echo": lambda benchmark: _earns_nothing(benchmark, _echo),
        "all answers": _all_answers,
        "ends": _ends,
        "balance": _balance,
        "shortcut": _shortcut,
    }
    for name, check in checks.items():
        try:
            if "ends" in failed:
                raise _Untried("it needs large problems")
            verdict, detail = "ok", check(benchmark)
        except _Untried as why:
            verdict, detail = "untried", str(why)
        except Exception as error:  # whatever the author's code raises is a finding
            verdict, detail = "FAILED", str(error) if type(error) is BadInput else describe(error)
            failed.append(name)
        print(printable(f"{verdict:8}{name}: {detail}"), flush=True)
    print(printable(f"{benchmark.name}: {'failed ' + ', '.join(failed) if failed else 'passed'}"))
    return int(bool(failed))


def _firsts(benchmark: _Any, preset: str, settings: dict[str, Any]) -> list[Case]:
    """A case of each strategy, with the first of the preset's levels and options."""
    values = {name: [value] for name, value in settings.items()}
    chosen = selection.Selection(preset, list(benchmark.strategies), values, items=1, trials=1)
    firsts: dict[str, Case] = {}
    for case in selection.cases(benchmark, chosen, ["model"]):
        firsts.setdefault(case.strategy, case)
    return list(firsts.values())


def _at(benchmark: _Any, axis: Axis, size: int) -> list[Case]:
    return _firsts(benchmark, "frontier", {**axis.settings, axis.level: size})


def _small(benchmark: _Any) -> list[Case]:
    axis = benchmark.axis
    return _firsts(benchmark, "quick", {}) + (_at(benchmark, axis, axis.low) if axis else [])


def _large(benchmark: _Any, axis: Axis) -> list[Case]:
    """At the smallest `frontier` size, or else mid-axis. Small problems may well be guessable."""
    grids = selection.grids(benchmark, selection.Selection("frontier"))
    sizes = [size for grid in grids for size in grid.settings.get(axis.level, ())]
    listed = sizes and "frontier" in benchmark.presets
    return _at(benchmark, axis, min(sizes) if listed else (axis.low + axis.high) // 2)


def _sample(case: Case, most: int) -> Iterator[tuple[Case, Any]]:
    size, made = 0, _made(case.benchmark, show_settings(case.level))
    for index in range(min(most, _SLOW) if case.grades_ahead else most):
        if index >= _FEWEST and size > _CHARACTERS:
            return
        if index == len(made):
            made.append(problem_of(replace(case, index=index)))
        size += len(json.dumps(plain(made[index])))
        yield replace(case, index=index), made[index]


@lru_cache(maxsize=8)
def _made(benchmark: _Any, level: str) -> list[Any]:
    """The level's problems so far, which all checks share, since they can be slow to make."""
    return []


def _named(case: Case) -> str:
    return f"{case.strategy} at {show_settings(case.level)}, problem {case.index}"


def fingerprint(benchmark: _Any) -> str:
    """Of the first problems and prompts."""
    drawn = [pair for case in _small(benchmark) if case.uses_model for pair in _sample(case, 3)]
    drawn = drawn or list(_sample(_small(benchmark)[0], 3))
    return digest([[problem, first_prompt(case, problem)] for case, problem in drawn])


def _seeds(benchmark: _Any, name: str) -> str:
    check_cases(_small(benchmark))
    code = f"from {__name__} import *; print('', fingerprint(find_benchmark(sys.argv[1])))"
    hashing = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    env = {**os.environ, "PYTHONHASHSEED": hashing, "PYTHONPATH": os.pathsep.join(sys.path)}
    own = fingerprint(benchmark)
    other = subprocess.run([sys.executable, "-c", code, name], env=env, capture_output=True)
    if other.returncode:
        raise BadInput(f"a second process failed: {other.stderr.decode(errors='replace')[-200:]}")
    if own.encode() not in other.stdout:
        raise BadInput(
            "another process gets other problems or prompts from the same seed, so every run would "
            "pay again. Draw only from rng, and sort a set before you go through it"
        )
    return "they give the same problems and prompts again, in another process too"


def _score(case: Case, problem: Any, text: str) -> float | None:
    """None where the strategy asks a second time."""
    replies = [Reply(text)]

    def ask(request: Request) -> Call:
        if not replies:
            raise CallError("a second call")
        return Call(request.messages, replies.pop())

    attempt = grade(solve(case, problem, Transcript(ask)))
    if isinstance(attempt.failure, CallError):
        return None
    if attempt.failure and not isinstance(attempt.failure, NoAnswer):
        raise BadInput(
            f"{_named(case)}: {shorten(text, 60)!r} led to {describe(attempt.failure)}. "
            "For a reply that holds no answer, raise NoAnswer"
        )
    return attempt.score.value if attempt.score else 0.0


def _scores(
    benchmark: _Any, replies: Callable[[Case, Any], Sequence[str]], due: float, advice: str
) -> str:
    tried, firsts = (
        0,
        [
            case
            for first in _small(benchmark)
            for case, problem in _sample(first, 1)
            if call_range(benchmark.strategies[case.strategy], problem, case.options) == (1, 1)
        ],
    )
    for first in firsts:
        for case, problem in _sample(first, max(8, _REPLIES // len(firsts))):
            for text in replies(case, problem):
                if (score := _score(case, problem, text)) not in (due, None):
                    said = f"{shorten(text, 60)!r} scores {score:g}"
                    raise BadInput(f"{_named(case)}: {said}. {advice}")
                tried += score is not None
    if not tried:
        raise _Untried("no strategy of one call could be given such a reply")
    return f"it scores {due:g} in {count(tried, 'case')}"


def _right_reply(benchmark: _Any) -> str:
    advice = "If the oracle's `expected` is not a reply, give the benchmark a right_reply"
    return _scores(benchmark, lambda c, p: list(filter(None, [right_reply(c, p)])), 1, advice)


def _earns_nothing(benchmark: _Any, replies: Callable[[Case, Any], Sequence[str]]) -> str:
    return _scores(benchmark, replies, 0, "It gives no one answer, so it should earn nothing")


def _echo(case: Case, problem: Any) -> list[str]:
    return [text_of(message["content"]) for message in first_prompt(case, problem)[-1:]]


def _expected(case: Case, problem: Any) -> Any:
    with contextlib.suppress(Exception):  # a user's oracle need not take None
        return plain(as_score(case.benchmark.oracle(problem, None)).expected)


def _all_answers(benchmark: _Any) -> str:
    truths = [_expected(*pair) for pair in _sample(_small(benchmark)[0], _FEWEST)]
    answers = {show(truth) for truth in truths if isinstance(truth, str | int | float)}
    if len(answers) < 2:
        raise _Untried("the oracle's `expected` is not one of several words or numbers")

    def lists(case: Case, problem: Any) -> list[str]:
        right = show(_expected(case, problem))
        last = [*sorted(answers - {right}), right]
        return [", ".join(last), "Answer: " + " or ".join(reversed(last))]

    return _earns_nothing(benchmark, lists)


def _ends(benchmark: _Any) -> str:
    if not benchmark.axis:
        raise _Untried("there is no axis")
    axes = benchmark.axis, *benchmark.other_axes
    ends = [_at(benchmark, axis, size)[0] for axis in axes for size in (axis.low, axis.high)]
    return f"the slowest takes {max(map(_timed, ends)):.2f} s of CPU to generate and solve"


def _timed(case: Case) -> float:
    ending: list[float | Exception] = []

    def make() -> None:
        try:
            _expected(case, problem_of(case))
            ending.append(time.thread_time())
        except Exception as error:
            ending.append(error)

    thread = threading.Thread(target=make, daemon=True)  # so that one which never ends is left
    thread.start()
    thread.join(WAIT_SECONDS)
    seconds = ending[0] if ending else WAIT_SECONDS
    if isinstance(seconds, Exception):
        raise seconds
    if not ending or seconds > CPU_SECONDS:
        level = show_settings(case.level)
        raise BadInput(f"{level} takes over {CPU_SECONDS} s. Speed it up, or shorten the axis")
    return seconds


def _balance(benchmark: _Any) -> str:
    axis = benchmark.axis
    case = (_large(benchmark, axis) if axis else _small(benchmark))[0]
    guess = call_by_name(benchmark.guess, **case.level) if benchmark.guess else None
    claims = [chance for chance in (axis.chance if axis else None, guess) if chance is not None]
    if not claims:
        raise _Untried("neither an axis nor `guess` says what chance is")
    if best_guess([_expected(case, problem_of(case))]) is None:
        raise _Untried("the oracle's `expected` is not a word or a number")
    sample = list(_sample(case, _MOST))
    truths = [_expected(*pair) for pair in sample]
    share = best_guess(truths, held_out=True) or 0
    if isinstance(truths[0], dict):  # only the oracle knows how several answers add up
        constant = max(truths[::2], key=truths[::2].count)
        truths = truths[1::2]
        share = fmean(as_score(benchmark.oracle(p, constant)).value for _, p in sample[1::2])
    low, high = wilson(share, len(truths))
    found = f"the best constant answer scores {share:.2f} on {_drawn(case, truths)}"
    if isinstance(truths[0], dict):  # one answer may hint at the others, so chance may be higher
        high = 1
    for chance in claims:
        if not low - _OFF_BALANCE <= chance <= high + _OFF_BALANCE:
            raise BadInput(f"{found}, but chance is said to be {chance:.2f}")
    return found


def _shortcut(benchmark: _Any) -> str:
    axis = benchmark.axis
    cases = [c for c in (_large(benchmark, axis) if axis else ()) if c.strategy == "shortcut"]
    if not axis or not cases or cases[0].uses_model:
        raise _Untried("it needs an axis, and a strategy `shortcut` with @calls(0)")
    # Near a chance of 0, scores vary so little that fewer problems tell as much.
    sample = _sample(cases[0], _MOST if axis.chance else _FEWEST)
    scores = [_score(case, problem, "") or 0 for case, problem in sample]
    mean = fmean(scores)
    found = f"it scores {mean:.2f} on {_drawn(cases[0], scores)}; chance is {axis.chance:.2f}"
    if wilson(mean, len(scores))[0] > axis.chance + _ABOVE_CHANCE:
        raise BadInput(f"{found}. The problems can be solved without reasoning")
    return found


def _drawn(case: Case, values: Sequence[Any]) -> str:
    return f"{count(len(values), 'problem')} at {show_settings(case.level)}"
