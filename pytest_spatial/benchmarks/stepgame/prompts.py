"""The prompts, with examples that the solver works out. A change here orphans recordings."""

import itertools
import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

from pytest_spatial.benchmarks.shared.prompting import few_shot
from pytest_spatial.benchmarks.stepgame.oracle import solve
from pytest_spatial.benchmarks.stepgame.problems import Form, Noise, Query, Story, generate
from pytest_spatial.benchmarks.stepgame.story.relations import OFFSETS, Fact
from pytest_spatial.benchmarks.stepgame.story.sentences import read_sentence
from pytest_spatial.core.conversation.llm import Message

Shots = Literal["none", "5shot", "10shot", "5shot-separate"]
Examples = Literal["clean", "matched"]

_DIRECTIONS = (
    "North is above and east is right. On a clock, 12 is above, 3 is right, 6 is below, 9 is "
    "left, and the hours between them are the diagonals."
)
_TASK = (
    "A story places agents relative to each other. Work out where one agent is relative to "
    f"another. The answer is one of: {', '.join(OFFSETS)}. {_DIRECTIONS}"
)
_UNIT_STEPS = (
    "The agents stand on a square grid, and each sentence puts its two agents exactly one step "
    "apart, straight or diagonally. Two agents may share a point."
)
_SIGNS = (
    "The answer goes by direction alone, whatever the distance. An agent that is 4 steps right of "
    "another and 1 step above it is upper-right of it. The answer is left or right only for agents "
    "in the same row, above or below only for agents in the same column, and overlap only for "
    "agents on the same point."
)
_DEAD_ENDS = "The sentences are in no order, and many of them lead to dead ends."
_LAST_LINE = 'End with a line that has "Answer:" and the relation.'
_CALCULATE = (
    "Map the sentence to a relation, and calculate the next agent's (x, y), where x grows to "
    "the right and y grows upwards."
)
_METHODS = {
    "base": 'Reply with just "Answer:" and the relation.',
    "cot": "Put the first agent of the question at (0, 0) and work towards the second. At each "
    f"step, link the current agent to the next by an unused sentence. {_CALCULATE} {_LAST_LINE}",
    "link-cot": "First restate, in order, the relations that lead from the first agent of the "
    f"question to the second. {_LAST_LINE}",
    "along-chain": "Put the first agent of the question at (0, 0) and follow the given chain, one "
    f"sentence at each step. {_CALCULATE} {_LAST_LINE}",
}
_EXAMPLE_LIMIT = 10  # longer examples would teach nothing more, at many times the price


@dataclass(frozen=True)
class Style:
    """The options that shape a prompt. The hard form always has `signs` and matched examples."""

    shots: Shots
    unit_steps: bool
    signs: bool = False
    examples: Examples = "clean"


def ask(method: str, problem: Story, style: Style, chain: str = "") -> list[Message]:
    hard = problem.form == "hard"
    rules = {_UNIT_STEPS: style.unit_steps, _SIGNS: style.signs or hard, _DEAD_ENDS: hard}
    task = " ".join([_TASK, *(rule for rule, stated in rules.items() if stated), _METHODS[method]])
    stories = examples(problem, style.shots, matched=hard or style.examples == "matched")
    shown = [_shown(method, example) for example in stories]
    return few_shot(task, shown, pose(problem, chain))


@cache
def _shown(method: str, example: Story) -> tuple[str, str]:
    chain = solved_chain(example) if method == "along-chain" else ""
    return pose(example, chain), _WORKED[method](example)


def pose(problem: Story, chain: str = "") -> str:
    lines = ["Story:", *numbered(problem.story), f"Question: {problem.question}"]
    return "\n".join(lines + ([f"Chain: {chain}"] if chain else []))


def numbered(lines: Iterable[object]) -> list[str]:
    return [f"{number}. {line}" for number, line in enumerate(lines, 1)]


def show_chain(start: str, hops: Iterable[tuple[int, str]]) -> str:
    return start + "".join(f" -> {agent} (sentence {number})" for number, agent in hops)


def solved_chain(problem: Story) -> str:
    solution = solve(problem)
    return show_chain(solution.source, [(h.sentence, h.fact.subject) for h in solution.hops])


def examples(problem: Story, shots: Shots, matched: bool = False) -> list[Story]:
    """`matched` ones have the problem's noise, query and form. Others are bare chains."""
    like: tuple[Noise, Query, Form] = ("none", "ends", "standard")
    if matched:
        inner = len(solve(problem).hops) < problem.k  # a file does not say what its query is
        like = (problem.noise, "any" if inner else problem.query, problem.form)
    sizes: dict[str, Sequence[int]] = {
        "none": (),
        "5shot": (1, 3, 5, 7, 10),
        "10shot": range(1, 11),
        "5shot-separate": [min(problem.k, _EXAMPLE_LIMIT)] * 5,
    }
    chosen: list[Story] = []
    for k in sizes[shots]:
        # Differing answers, so that copying an example's answer earns nothing.
        recent = {solve(story).relation for story in chosen[-4:]}
        stream = (_example(k, index, *like) for index in itertools.count())
        fresh = (s for s in stream if s.story != problem.story and solve(s).relation not in recent)
        chosen.append(next(fresh))
    return chosen


@cache
def _example(
    k: int, index: int, noise: Noise = "none", query: Query = "ends", form: Form = "standard"
) -> Story:
    return generate(random.Random(f"examples/stepgame/{k}/{index}"), k, noise, query, form)


def worked_steps(problem: Story) -> str:
    solution = solve(problem)
    lines, position = [f"Put {solution.source} at (0, 0)."], (0, 0)
    for hop in solution.hops:
        fact = hop.fact
        lines.append(
            f"Link: sentence {hop.sentence} joins {fact.reference} and {fact.subject}. "
            f"Map: {fact}. "
            f"Calculate: {fact.subject} = {position} + {OFFSETS[fact.relation]} = {hop.position}."
        )
        position = hop.position
    conclusion = Fact(solution.source, solution.relation, solution.target)
    lines.append(
        f"{solution.source} is at (0, 0) and {solution.target} at {position}, so {conclusion}."
    )
    return "\n".join([*lines, _answer(problem)])


def _linked(problem: Story) -> str:
    links = " ".join(f"{hop.fact.reversed()}." for hop in solve(problem).hops)
    return f"{links}\n{_answer(problem)}"


def _answer(problem: Story) -> str:
    return f"Answer: {solve(problem).relation}"


_WORKED: dict[str, Callable[[Story], str]] = {
    "base": _answer,
    "cot": worked_steps,
    "link-cot": _linked,
    "along-chain": worked_steps,
}


def extract(sentence: str) -> list[Message]:
    shown = [s for index in range(4) for s in _example(2, index).story if s != sentence]
    relations = ", ".join(name.replace("-", "_") for name in OFFSETS)
    task = (
        "Turn the sentence into one fact, relation(X, Y), which says where X is relative to Y. "
        f"Use one of: {relations}. {_DIRECTIONS} Reply with just the fact."
    )
    pairs = [(f"Sentence: {s}", as_atom(read_sentence(s))) for s in shown]
    return few_shot(task, pairs, f"Sentence: {sentence}")


def as_atom(fact: Fact) -> str:
    return f"{fact.relation.replace('-', '_')}({fact.subject}, {fact.reference})"
