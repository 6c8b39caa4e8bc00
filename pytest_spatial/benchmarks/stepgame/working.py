"""What a reply's working says: how it reads sentences, and where it puts agents."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from pytest_spatial.benchmarks.stepgame.replies import read_claims, relations
from pytest_spatial.benchmarks.stepgame.story.relations import AGENT, Fact, Step, relation_at
from pytest_spatial.reading.marks import sentences

Pair = frozenset[str]

_CITED = re.compile(r"(?:sentence|according to|statement) (\d{1,4})\b", re.I)
_NUMBER = r"([-+]?\d{1,6})"
_POINT = rf"[(\[] ?{_NUMBER} ?, ?{_NUMBER} ?[)\]]"
_NAMED_POINT = re.compile(rf"\(?\bx ?[=:] ?{_NUMBER}(?:[,;]| and)? y ?[=:] ?{_NUMBER}\)?")
_TOKEN = re.compile(rf"{_POINT}|\b(?P<agent>{AGENT})\b")
_EQUATION = re.compile(rf"\b({AGENT}) ?= ?({AGENT}) ?\+ ?{_POINT}")
_OWNS = re.compile(r"\)? ?=|(?: \w+){0,2} at ?[(\[]|'s (?:position|coordinates)")
_MEASURED_FROM = re.compile(r"(?:(?:relative|respect) to|\w ?-) (?:agent )?$")
_ADDS = re.compile(r" ?(?:\+|- ?[(\[])")
# All that may stand between a move and the position that it leads to.
_LEADS_ON = re.compile(
    r"\W*+(?:(?:so|now|new|running|total(?<=running total)|position|pos|at|to|gives|giving|"
    r"we|are|is|it|this|that|which)\b\W*+)*",
    re.I,
)


@dataclass
class Working:
    """A later reading of a sentence replaces an earlier one, as a model may correct itself."""

    facts: dict[Pair, Fact] = field(default_factory=dict)
    cited: dict[Pair, int] = field(default_factory=dict)
    places: dict[str, list[Step]] = field(default_factory=dict)
    bases: dict[str, Step] = field(default_factory=dict)  # the two terms of the sum that placed it
    moves: dict[str, Step] = field(default_factory=dict)


def read_working(text: str, agents: set[str], source: str, target: str) -> Working:
    working = Working()
    placer = _Placer(working, agents, source)
    # A quoted sentence of the story is not the model's reading of it.
    text = _NAMED_POINT.sub(r"(\1, \2)", re.sub(r'"[^"\n]*"', ". ", text))
    for line in text.split("\n"):
        cited = 0
        for sentence in sentences(line):
            if citation := _CITED.search(sentence):
                cited = int(citation[1])
            for fact in _facts(sentence, agents):
                pair = frozenset((fact.subject, fact.reference))
                # What is said again of the asked pair is the conclusion.
                if pair != {source, target} or pair not in working.facts:
                    working.facts[pair] = fact
                    working.cited[pair], cited = cited, 0
            placer.read(sentence)
    for subject, reference, x, y in _EQUATION.findall(text):
        fact = Fact(subject, relation_at(int(x), int(y)), reference)
        working.facts.setdefault(frozenset((subject, reference)), fact)
    return working


def _facts(sentence: str, agents: set[str]) -> Iterator[Fact]:
    for claim in read_claims(sentence, agents):
        if claim.subject and claim.reference and not claim.denied and "?" not in sentence:
            yield Fact(claim.subject, list(relations(claim))[-1], claim.reference)


@dataclass
class _Placer:
    """Gives each pair of coordinates to the agent that it is about."""

    working: Working
    agents: set[str]
    source: str
    named: list[str] = field(default_factory=list)  # in the last sentence that named any
    placed: str = ""  # the last agent to be placed, until another is named
    gap: str = ""  # the text since the last agent or point

    def read(self, sentence: str) -> None:
        owner, end, named = "", 0, list[str]()
        for token in _TOKEN.finditer(sentence):
            if token["agent"] and token["agent"] not in self.agents:
                continue
            gap, self.gap, end = self.gap + sentence[end : token.start()], "", token.end()
            if agent := token["agent"]:
                named.append(agent)
                self.named, self.placed = named, ""
                before = sentence[max(0, token.start() - 20) : token.start()]
                if _OWNS.match(sentence, end) and not _MEASURED_FROM.search(before):
                    owner = agent
                continue
            x, y = int(token[1]), int(token[2])
            if gap.strip() == "+" or (gap.strip() == "-" and owner):
                self.working.moves[owner or self._about(None)] = (x, y) if "+" in gap else (-x, -y)
            elif _ADDS.match(sentence, end):
                self.working.bases[owner or self._about(None)] = (x, y)
            else:
                self._place((x, y), owner, gap)
                owner = ""
        self.gap = f"{self.gap}{sentence[end:]} "[-200:]

    def _place(self, point: Step, owner: str, gap: str) -> None:
        places = self.working.places
        if not self.placed:
            self.placed = owner or self._about(None if gap.strip(" ,") else point)
            if self.placed:
                places.setdefault(self.placed, []).append(point)
        elif _LEADS_ON.fullmatch(gap):  # the point before it was only the move
            self.working.moves.setdefault(self.placed, places[self.placed][-1])
            places[self.placed][-1] = point

    def _about(self, point: Step | None) -> str:
        """The last agent named that has no place, unless the point only repeats a known one."""
        known = self.working.places or {self.source: [(0, 0)]}
        if not self.named:
            return ""
        last = self.named[-1]
        if last not in known or point in known[last]:
            return last
        return next((agent for agent in reversed(self.named) if agent not in known), last)
