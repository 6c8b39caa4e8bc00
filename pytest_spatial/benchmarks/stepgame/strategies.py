"""The paper's methods."""

import re
from collections.abc import Callable
from typing import Annotated

from pytest_spatial.benchmarks.stepgame import prompts
from pytest_spatial.benchmarks.stepgame.oracle import solve
from pytest_spatial.benchmarks.stepgame.problems import Story
from pytest_spatial.benchmarks.stepgame.prompts import Examples, Shots, Style
from pytest_spatial.benchmarks.stepgame.replies import parse, read_label
from pytest_spatial.benchmarks.stepgame.story.relations import OFFSETS, Fact, relation_at, sign
from pytest_spatial.benchmarks.stepgame.story.sentences import read_question, read_sentence
from pytest_spatial.benchmarks.stepgame.story.solver import deduce
from pytest_spatial.benchmarks.stepgame.tree import find_chain
from pytest_spatial.core.conversation.llm import LLM, Reply, together
from pytest_spatial.core.errors import NoAnswer, Unreadable, Unsolvable
from pytest_spatial.core.parameters import Between
from pytest_spatial.core.strategies import calls, traits
from pytest_spatial.reading.marks import answer_text, sentences

Few = Annotated[int, Between(1, 20)]
_NAME = r""" ?["']?(?:(?i:agent|object) )?([A-Za-z]{1,3}\d*)["']? ?"""
_ATOM = re.compile(
    rf"(?<![A-Za-z])((?:[A-Za-z]{{1,20}}[ -])?[A-Za-z]{{1,20}}) ?\({_NAME},{_NAME}\)"
)


def _one_call(method: str, summary: str) -> Callable[..., str]:
    """These differ only in the prompt."""

    def ask(
        problem: Story,
        llm: LLM,
        shots: Shots = "5shot-separate",
        unit_steps: bool = True,
        signs: bool = False,
        examples: Examples = "clean",
    ) -> str:
        style = Style(shots, unit_steps, signs, examples)
        return parse(problem, llm(prompts.ask(method, problem, style)))

    ask.__doc__ = summary
    return ask


base = _one_call("base", "The answer alone.")
cot = _one_call("cot", "Link, map and calculate, one hop at a time.")
link_cot = _one_call("link-cot", "Appendix B: the relations of the chain, with no coordinates.")


def _tot_calls(problem: Story, proposals: int, breadth: int, votes: int) -> tuple[int, int]:
    """From a search that never strays to one that tries every sentence at every chance."""
    size, hops = len(problem.story), len(solve(problem).hops)
    return 3 + hops * (proposals + votes), 3 + size * (proposals + breadth * votes)


@traits(rounds=lambda problem: (3 + 2 * len(solve(problem).hops), 3 + 2 * len(problem.story)))
@calls(_tot_calls)
def tot(
    problem: Story,
    llm: LLM,
    shots: Shots = "5shot-separate",
    unit_steps: bool = True,
    proposals: Few = 2,
    breadth: Few = 3,
    votes: Few = 3,
    signs: bool = False,
    examples: Examples = "clean",
) -> str:
    """The role `linker` searches for the chain, and the model under test reasons along it."""
    chain = find_chain(problem, llm, proposals, breadth, votes)
    style = Style(shots, unit_steps, signs, examples)
    return parse(problem, llm(prompts.ask("along-chain", problem, style, chain)))


@traits(extracts_facts=True, rounds=1)
@calls(lambda problem: (len(problem.story), len(problem.story)))
def llm_asp(problem: Story, llm: LLM) -> str:
    """The model turns each sentence into a fact, and clingo reasons over them."""
    facts = together(lambda sentence: read_fact(llm(prompts.extract(sentence))), problem.story)
    source, target = read_question(problem.question)
    try:
        return deduce([fact for fact in facts if fact], source, target)
    except Unsolvable as error:
        raise NoAnswer(f"the model's facts are {error.status}") from None


@calls(0)
def map_asp(problem: Story, llm: LLM) -> str:
    story = solve(problem)
    return deduce(story.facts, story.source, story.target)


@calls(0)
def shortcut(problem: Story, llm: LLM) -> str:
    """A guess that follows no chain, from the parity of the moves and two steps at each end."""
    source, target = read_question(problem.question)
    facts = [read_sentence(sentence) for sentence in problem.story]

    def around(agent: str) -> list[Fact]:
        return [f.about(agent) for f in facts if agent in (f.subject, f.reference)]

    def further(agent: str) -> list[Fact]:
        return [f for near in around(agent) for f in around(near.reference) if f.reference != agent]

    def along(axis: int) -> int:
        lean = sum(
            direction * OFFSETS[fact.relation][axis]
            for direction, end in ((1, source), (-1, target))
            for fact in around(end) + further(end)
        )
        odd = sum(OFFSETS[fact.relation][axis] for fact in facts) % 2
        # An odd number of moves cannot cancel, and an even number most often does.
        return (sign(lean) or 1) if odd else sign(lean) * (abs(lean) > 1)

    return relation_at(along(0), along(1))


def read_fact(reply: Reply) -> Fact | None:
    """`left(A, B)`, or the same in words. What a model adds after it is left out."""
    text = re.split(r"(?<=\))\W{0,40}\n ?Sentence:", answer_text(reply))[0]
    for name, subject, reference in reversed(_ATOM.findall(text)):
        if relation := read_label(name):
            return Fact(subject.upper(), relation, reference.upper())
    try:
        said = sentences(text)
        return (
            read_sentence(said[0].removeprefix("Fact:"))
            if len(said) == 1 and not reply.cut_off
            else None
        )
    except Unreadable:
        return None
