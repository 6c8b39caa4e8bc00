"""Exploring by tool calls or by text, reading a log, and two strategies that need no model."""

from dataclasses import replace
from random import Random
from typing import Any, Literal

from pytest_spatial import LLM, Message, Reply, ToolCall, act, calls, traits
from pytest_spatial.benchmarks.explore.building import Building, as_route
from pytest_spatial.benchmarks.explore.explorer import Explorer, careful_search, logged_task, task
from pytest_spatial.benchmarks.explore.guesses import GUESSES
from pytest_spatial.benchmarks.explore.oracle import Trip
from pytest_spatial.benchmarks.explore.replies import is_answer, read_moves, read_route

_Guess = Literal["retrace", "straight", "wall", "wander"]


def _turns(problem: Building) -> int:
    """One for each move, one for the answer, and a few for calls that could not be run."""
    return problem.moves + 4


def _bounds(problem: Building) -> tuple[int, int]:
    """A model that has to see each door before it takes it needs a turn for each room."""
    return len(problem.doors), _turns(problem)


@calls(_bounds)
@traits(pure=True, episode=True)
def tools(problem: Building, llm: LLM) -> Trip:
    explorer = Explorer(problem)
    reply = act(llm, task(problem), explorer, _turns(problem))
    return Trip(read_route(problem, reply), tuple(explorer.walk))


@calls(_bounds)
@traits(pure=True, episode=True)
def text(problem: Building, llm: LLM) -> Trip:
    """The loop of `tools`, in which a reply that gives no answer stands for a call."""
    explorer = Explorer(problem)

    def move(said: str) -> str:
        return explorer.move(read_moves(said))

    def without_tools(prompt: Any, **keywords: Any) -> Reply:
        sent = ((m["role"].replace("tool", "user"), m["content"]) for m in prompt)
        reply = llm([Message(role=role, content=content) for role, content in sent])
        if is_answer(reply, out_of_moves=len(explorer.walk) == problem.moves):
            return replace(reply, tool_calls=())
        return replace(reply, tool_calls=[ToolCall("move", {"said": reply.text})])

    reply = act(without_tools, task(problem, by_text=True), [move], _turns(problem))
    return Trip(read_route(problem, reply), tuple(explorer.walk))


@traits(pure=True, logged=True)
def passive(problem: Building, llm: LLM) -> Trip:
    return parse(problem, llm(logged_task(problem)))


@calls(0)
def reference(problem: Building, llm: LLM) -> Trip:
    walk, route = careful_search(problem)
    return Trip(route, walk)


@calls(0)
def shortcut(problem: Building, llm: LLM, rng: Random, guess: _Guess = "retrace") -> Trip:
    walked, route = GUESSES[guess](problem, rng)
    return Trip(route, as_route(walked))


def parse(problem: Building, reply: Reply, strategy: str = "") -> Trip:
    return Trip(read_route(problem, reply))
