"""The first hop of the chain that a worked reply gets wrong."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pytest_spatial.benchmarks.shared.slips import Slip
from pytest_spatial.benchmarks.stepgame.oracle import Solution, solve
from pytest_spatial.benchmarks.stepgame.problems import Story
from pytest_spatial.benchmarks.stepgame.replies import agents_of
from pytest_spatial.benchmarks.stepgame.story.relations import (
    OFFSETS,
    Fact,
    Step,
    moved,
    opposite,
    relation_at,
)
from pytest_spatial.benchmarks.stepgame.story.solver import chain, explore
from pytest_spatial.benchmarks.stepgame.working import Pair, Working, read_working
from pytest_spatial.core.conversation.llm import Call
from pytest_spatial.reading.marks import answer_text

_CHECKED = 600  # characters for each hop; a worked step takes a sixth of that
_ELIDED = re.compile(r"\.\.\.|\b(?:and so on|etc|continu\w+|remaining|the rest|eventually)\b", re.I)
_COUNTS = re.compile(r"\d ?, ?[-+]?\d|\b[xy] ?[=:]")


def first_slip(
    problem: Story, answer: str | None, transcript: Sequence[Call], traits: Mapping[str, Any]
) -> tuple[Slip, Fact] | None:
    """With the true hop at which it was made. None for working that cannot be followed."""
    last = transcript[-1] if transcript and not traits.get("extracts_facts") else None
    if not last or last.role != "subject" or len(last.reply.said.split()) <= 3:
        return None
    solution = solve(problem)
    if answer == solution.relation or not solution.hops:
        return None
    text, limit = answer_text(last.reply, "Story:"), _CHECKED * max(100, len(solution.hops))
    working = read_working(text[:limit], agents_of(problem), solution.source, solution.target)
    hops = _route(solution, working)
    finished = answer is not None and len(text) <= limit
    elides, counts = (bool(pattern.search(text[:limit])) for pattern in (_ELIDED, _COUNTS))
    slip = _Check(solution, hops, _with_positions(working, hops), finished, elides, counts).first()
    if slip and slip.kind == "conclusion" and answer == opposite(solution.relation):
        slip = replace(slip, why=f"{slip.why} (it is the other way round)")
    return (slip, hops[slip.step - 1]) if slip else None


def _pair(fact: Fact) -> Pair:
    return frozenset((fact.subject, fact.reference))


def _route(solution: Solution, working: Working) -> list[Fact]:
    """The chain that the reply follows, from the end at which it starts."""
    placed = {*working.places, solution.source}
    used = [f for f in solution.facts if _pair(f) in working.facts or _pair(f) <= placed]
    reached = explore(used, solution.source)
    way = chain(reached, solution.target) if solution.target in reached else solution.hops
    hops = [hop.fact for hop in way]
    depths: dict[Any, int] = {solution.source: 0}
    for depth, hop in enumerate(hops, 1):
        depths |= {hop.subject: depth, _pair(hop): depth}
    if next(iter(working.places), None) == solution.source:
        return hops
    met = [depths[key] for key in working.places or working.facts if key in depths]
    drift = sum(b - a for a, b in itertools.pairwise(met) if abs(b - a) == 1)
    return [hop.reversed() for hop in reversed(hops)] if drift < 0 else hops


def _with_positions(working: Working, hops: Sequence[Fact]) -> Working:
    """Places an origin that went unsaid, and sets aside numbers that are not positions."""
    if not working.places:
        return working
    start, second = hops[0].reference, hops[0].subject
    places = {start: [working.bases.get(second, (0, 0))], **working.places}
    steps = [(h, OFFSETS[h.relation], places[h.subject]) for h in hops if h.subject in places]

    def fitting(up: int) -> int:
        return sum(_apart(places.get(h.reference, []), at, (x, up * y)) for h, (x, y), at in steps)

    # One slip can mirror one hop, so a mirrored reading must explain two more.
    backwards = sum((-x, -y) in at for _, (x, y), at in steps) - 1
    forwards = sum(step in at for _, step, at in steps) if not working.bases else 0
    if max(forwards, backwards) > fitting(1):  # each hop has its own move, to be added up later
        way = 1 if forwards >= backwards else -1
        moves = {
            _pair(h): replace(h, relation=relation_at(way * at[0][0], way * at[0][1]))
            for h, _, at in steps
        }
        return replace(working, facts=moves | working.facts, places={})
    return replace(working, places={} if fitting(-1) - 1 > fitting(1) else places)


def _apart(starts: Sequence[Step], ends: Sequence[Step], step: Step) -> bool:
    return not {(x + step[0], y + step[1]) for x, y in starts}.isdisjoint(ends)


@dataclass(frozen=True)
class _Check:
    solution: Solution
    hops: Sequence[Fact]
    working: Working
    finished: bool
    elides: bool  # it says that it leaves steps out
    counts: bool  # it has coordinates, whether or not they could be read

    def first(self) -> Slip | None:
        """A slip on a dead end is passed over, and one that the reply mends gives way to others."""
        places = self.working.places
        anchor, since = self.hops[0].reference, (0, 0)  # the last agent placed, and the way from it
        for step, hop in enumerate(self.hops, 1):
            since, placed = moved(since, hop.relation), hop.subject in places
            if placed and _apart(places[anchor], places[hop.subject], since):
                anchor, since = hop.subject, (0, 0)
            elif slip := self._misread(step):
                return slip
            elif placed:  # across hops with no position, the slip could be at any of them
                return self._misplaced(step) if anchor == hop.reference else None
            elif _pair(hop) not in self.working.facts and self._lost(step):
                return self._unlinked(step)
        return (next(self._misspoken(), None) or self._concluded()) if self.finished else None

    def _slip(self, step: int, kind: str, why: str) -> Slip:
        return Slip(step, len(self.hops), kind, why)

    def _sentences(self, hop: Fact) -> list[int]:
        ends = hop.subject, hop.reference
        told = enumerate(self.solution.facts, 1)
        return [number for number, f in told if f.subject in ends and f.reference in ends]

    def _misread(self, step: int) -> Slip | None:
        hop = self.hops[step - 1]
        said = self.working.facts.get(_pair(hop))
        if not said or said == (true := hop.about(said.subject)):
            return None
        why = f"sentence {self._sentences(hop)[0]} says {true}, not {said.relation}"
        return self._miscited(step) or self._slip(step, "mapping", why)

    def _miscited(self, step: int) -> Slip | None:
        pair, facts = _pair(self.hops[step - 1]), self.solution.facts
        cited = self.working.cited.get(pair)
        if not cited or (cited <= len(facts) and _pair(facts[cited - 1]) == pair):
            return None
        why = f"sentence {cited} does not join {' and '.join(sorted(pair))}"
        return self._slip(step, "link", why)

    def _misspoken(self) -> Iterator[Slip]:
        """Steps that are wrong as first written, though the reply goes on from the right place."""
        places = self.working.places
        for step, hop in enumerate(self.hops, 1):
            starts, ends = (places.get(agent, []) for agent in (hop.reference, hop.subject))
            if slip := self._misread(step) or self._miscited(step):
                yield slip
            elif starts and ends and not _apart(starts, ends[:1], OFFSETS[hop.relation]):
                yield self._misplaced(step)

    def _misplaced(self, step: int) -> Slip:
        hop, working = self.hops[step - 1], self.working
        move = working.moves.get(hop.subject)
        earlier = itertools.takewhile(lambda agent: agent != hop.subject, working.places)
        others = set(earlier) - {hop.reference, self.hops[0].reference}
        if any(frozenset((agent, hop.subject)) in working.facts for agent in others):
            return self._unlinked(step)  # it was placed from another agent
        if _pair(hop) in working.facts or move == OFFSETS[hop.relation]:
            kind = "arithmetic"
        elif self._strays(step) or (step > 1 and _pair(self.hops[step - 2]) in working.facts):
            return self._unlinked(step)
        else:
            kind = "mapping" if move else "position"
        due = moved(working.places[hop.reference][0], hop.relation)
        why = f"{hop.subject} is at {due}, not {working.places[hop.subject][0]}"
        return self._slip(step, kind, why)

    def _unlinked(self, step: int) -> Slip:
        hop = self.hops[step - 1]
        way = f"from {hop.reference} to {hop.subject}, by sentence {self._sentences(hop)[0]}"
        return self._slip(step, "link", f"the steps do not lead on {way}")

    def _strays(self, step: int) -> bool:
        """Whether the reply links the agent that it has reached to one that is not next."""
        here, start = self.hops[step - 1].reference, self.hops[0].reference
        # Where an agent lies from the start is a running total.
        expected = {start, *(hop.reference for hop in self.hops[max(0, step - 2) : step])}
        expected |= {self.hops[-1].subject} if step == 1 else set()
        return any(here in pair and not pair <= expected for pair in self.working.facts)

    def _lost(self, step: int) -> bool:
        """Whether the reply missed this hop, and did not just leave it unwritten."""
        working, later = self.working, self.hops[step - 1 :]
        if not self.finished or self.elides:
            return False
        on_chain = {agent for hop in self.hops for agent in _pair(hop)}
        if self._strays(step) or working.places.keys() - on_chain:
            return True
        goes_on = any(h.subject in working.places or _pair(h) in working.facts for h in later)
        return step > 1 and not goes_on and len(working.facts) + len(working.places) >= step - 1

    def _concluded(self) -> Slip | None:
        places, facts = self.working.places, self.working.facts
        if self.hops[-1].subject in places:
            # A second pass that differs from the first may be what the answer came from.
            followed = all(len(set(places.get(hop.reference, []))) < 2 for hop in self.hops[1:])
            why = "the coordinates are right, but the relation read from them is not"
        else:
            followed = all(_pair(hop) in facts for hop in self.hops)
            followed &= len(self.hops) == 1 or not self.counts
            why = "each sentence is read rightly, but the relation drawn from them is not"
        return self._slip(len(self.hops), "conclusion", why) if followed else None
