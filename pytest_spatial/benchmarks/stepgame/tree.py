"""Tree of thoughts (the paper's Algorithm 1): the model searches for the chain of sentences."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial

from pytest_spatial.benchmarks.shared.prompting import few_shot
from pytest_spatial.benchmarks.stepgame.oracle import solve
from pytest_spatial.benchmarks.stepgame.problems import Story
from pytest_spatial.benchmarks.stepgame.prompts import pose, show_chain
from pytest_spatial.benchmarks.stepgame.story.relations import AGENT
from pytest_spatial.core.conversation.llm import LLM, Reply, together
from pytest_spatial.core.errors import NoAnswer
from pytest_spatial.reading.answers import no_answer
from pytest_spatial.reading.choices import read_vote
from pytest_spatial.reading.marks import answer_text

TEMPERATURE = 0.7

_AGENT = rf"\b({AGENT})\b"
_ARROW = r"\s*(?:-+>|\u2192|=>)\s*"
_HOP = re.compile(rf"{_ARROW}{_AGENT}(?:\s*\((?i:[a-z ]*)#?(\d{{1,4}})\))?")
_LINK = re.compile(rf"(\d{{1,4}})[.:)]\s*{_AGENT}\s*(?:-+|<->|,|and)\s*{_AGENT}")

_EXAMPLE = Story(
    (
        "P sits above V.",
        "T lies east of D.",
        "On a map, V would be south of D.",
        "P stands just beneath K.",
    ),
    "Where is agent P relative to agent D?",
    2,
)
_LINKS = {1: ("P", "V"), 2: ("T", "D"), 3: ("V", "D"), 4: ("P", "K")}


@dataclass(frozen=True)
class State:
    start: str
    target: str
    links: Mapping[int, tuple[str, str]]
    hops: tuple[tuple[int, str], ...] = ()  # a sentence's number, and the agent that it reaches

    @property
    def end(self) -> str:
        return self.hops[-1][1] if self.hops else self.start

    @property
    def unused(self) -> dict[int, tuple[str, str]]:
        used = {number for number, _ in self.hops}
        return {number: pair for number, pair in self.links.items() if number not in used}

    def extended(self, number: int, agent: str) -> "State":
        return State(self.start, self.target, self.links, (*self.hops, (number, agent)))

    def __str__(self) -> str:
        unused = ", ".join(f"{number}. {a}-{b}" for number, (a, b) in self.unused.items())
        chain = show_chain(self.start, self.hops)
        return f"Chain: {chain}\nTarget: {self.target}\nUnused: {unused or 'none'}"


_START = State("P", "D", _LINKS)
_MIDDLE = _START.extended(1, "V")
_ARRIVED = _MIDDLE.extended(3, "D")

_BEGIN = (
    "Set up a search for the chain of sentences that joins the two agents of the question. The "
    "chain starts at the first agent, and the target is the second. List the two agents of every "
    "sentence as unused.",
    [(pose(_EXAMPLE), str(_START))],
)
_PROPOSE = (
    "List every way to extend the chain by one unused link that holds its last agent, one way a "
    "line.",
    [
        (str(_START), "P -> V (sentence 1)\nP -> K (sentence 4)"),
        (str(_MIDDLE), "V -> D (sentence 3)"),
    ],
)
_VOTE = (
    "Judge whether the chain can reach the target. It is sure if the chain ends at the target, "
    "likely if an unused link holds the chain's last agent, and otherwise impossible.",
    [
        (str(_MIDDLE), "Verdict: likely"),
        (str(_START.extended(4, "K")), "Verdict: impossible"),
        (str(_ARRIVED), "Verdict: sure"),
    ],
)
_CONCLUDE = (
    "The search has reached its target. Write out the chain from the first agent of the question "
    "to the second, on one line.",
    [(f"{pose(_EXAMPLE)}\n{_ARRIVED}", show_chain("P", _ARRIVED.hops))],
)


def find_chain(problem: Story, llm: LLM, proposals: int, breadth: int, votes: int) -> str:
    def ask(task: tuple[str, list[tuple[str, str]]], question: object) -> Reply:
        return llm(few_shot(*task, str(question)), role="linker", temperature=TEMPERATURE)

    def worth(state: State) -> float:
        return sum(map(read_vote, together(partial(ask, _VOTE), [state] * votes)))

    pairs = {n: {f.subject, f.reference} for n, f in enumerate(solve(problem).facts, 1)}
    states = [_read_state(ask(_BEGIN, pose(problem)))]
    visited = {states[0].start}
    for depth in range(1, len(problem.story) + 1):
        # One state per agent: a second way to the same agent would only crowd the beam.
        candidates: dict[str, State] = {}
        asked = [state for state in states for _ in range(proposals)]
        for state, reply in zip(asked, together(partial(ask, _PROPOSE), asked), strict=True):
            for number, agent in _read_proposals(reply, state):
                real = number in state.unused and pairs.get(number) == {state.end, agent}
                if real and agent not in visited:
                    candidates.setdefault(agent, state.extended(number, agent))
        if not candidates:
            raise NoAnswer(f"the search failed: no proposal at step {depth} extends a chain")
        value = dict(zip(candidates, together(worth, candidates.values()), strict=True))
        kept = sorted(candidates, key=lambda agent: -value[agent])[:breadth]
        states = [candidates[agent] for agent in kept]
        visited.update(kept)
        if arrived := next((state for state in states if state.end == state.target), None):
            return _read_chain(ask(_CONCLUDE, f"{pose(problem)}\n{arrived}"))
    raise NoAnswer("the search failed: no chain reached the target")


def _read_state(reply: Reply) -> State:
    text = answer_text(reply, "Story:")
    start, target = (
        re.search(rf"(?i:{name})\W+(?:[a-z]+ )?{_AGENT}", text) for name in ("chain", "target")
    )
    links = {
        int(n): (a, b) for n, a, b in _LINK.findall(re.split("(?i)unused", text, maxsplit=1)[-1])
    }
    if not (start and target and links):
        raise no_answer(
            reply, "the search failed: the reply sets up no chain, target and unused links"
        )
    return State(start[1], target[1], links)


def _read_proposals(reply: Reply, state: State) -> Iterator[tuple[int, str]]:
    """The hop after each mention of the chain's end, whether or not the chain is repeated."""
    text = answer_text(reply)
    for end in re.finditer(rf"\b{state.end}\b(?:\s*\([^()\n]*\))?", text):
        if hop := _HOP.match(text, end.end()):
            named = (n for n, pair in state.unused.items() if set(pair) == {state.end, hop[1]})
            yield int(hop[2]) if hop[2] else next(named, 0), hop[1]


def _read_chain(reply: Reply) -> str:
    for line in reversed(answer_text(reply, "Story:").splitlines()):
        start, hops = re.search(_AGENT + _ARROW, line), _HOP.findall(line)
        if start and hops:
            return start[1] + "".join(
                f" -> {a}" + (f" (sentence {n})" if n else "") for a, n in hops
            )
    raise no_answer(reply, "the search reached the target, but the reply writes no chain")
