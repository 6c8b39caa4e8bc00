"""Exploring by tool calls or by text, reading a log, and two strategies that need no model."""

from dataclasses import replace
from random import Random
from typing import Annotated, Any, Literal

from pytest_spatial import LLM, Between, Message, Reply, ToolCall, act, calls, traits
from pytest_spatial.benchmarks.explore.building import Building, as_route
from pytest_spatial.benchmarks.explore.explorer import Explorer, careful_search, logged_task, task
from pytest_spatial.benchmarks.explore.guesses import GUESSES
from pytest_spatial.benchmarks.explore.oracle import Trip
from pytest_spatial.benchmarks.explore.replies import is_answer, read_moves, read_route

_Guess = Literal["retrace", "straight", "wall", "wander"]
_Turns = Annotated[int, Between(1, 2000)]


def _bounds(problem: Building, turns: int) -> tuple[int, int]:
    """A turn for each room; or one for each move, one for the answer, and a few for bad calls."""
    return min(turns, len(problem.doors)), min(turns, problem.moves + 4)


@calls(_bounds)
@traits(pure=True, episode=True, demo=True)
def tools(problem: Building, llm: LLM, turns: _Turns = 2000) -> Trip:
    explorer = Explorer(problem)
    reply = act(llm, task(problem), explorer, _bounds(problem, turns)[1])
    return Trip(read_route(problem, reply), tuple(explorer.walk))


@calls(_bounds)
@traits(pure=True, episode=True)
def text(problem: Building, llm: LLM, turns: _Turns = 2000) -> Trip:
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

    reply = act(without_tools, task(problem, by_text=True), [move], _bounds(problem, turns)[1])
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
