"""The relation that a reply gives."""

import re
from collections.abc import Collection, Iterator
from functools import cache, lru_cache

from pytest_spatial.benchmarks.stepgame.problems import Story
from pytest_spatial.benchmarks.stepgame.story import language
from pytest_spatial.benchmarks.stepgame.story.language import Claim
from pytest_spatial.benchmarks.stepgame.story.relations import OFFSETS, opposite, relation_at
from pytest_spatial.benchmarks.stepgame.story.sentences import read_question
from pytest_spatial.core.conversation.llm import Reply
from pytest_spatial.core.text import tidy
from pytest_spatial.reading.answers import read_answer
from pytest_spatial.reading.kinds import Found, Kind, by_sentence

_AGENT = re.compile(r"\b[A-Z]{1,2}\d*\b")
_COMPASS = {"NE": "north-east", "NW": "north-west", "SE": "south-east", "SW": "south-west"}
# A sentence that names no agent answers only if it says so.
_CONCLUDES = re.compile(
    r"\b(?:relation(?:ship)?|result|direction|position|answer|option|choice|output)\b.{0,40}"
    r"(?:\bis\b|\bbe\b|:)|\b(?:it(?:'s| is| \w+ be)|they(?:'re| are| overlap| coincide)|therefore"
    r"|thus|hence|so|overall|conclusion|is (?:correct|the answer)|not \S+ but"
    r"|i(?:'d| would|'ll| will)? (?:say|think|choose|pick|guess|go with|meant?))\b",
    re.I,
)
_ATOM = re.compile(r"\b((?:[a-z]+[ -])?[a-z]+)\(([A-Z]\d*), ?([A-Z]\d*)\)")
# "A -> C: left" and "relation(A, C) = left" head an answer with its pair of agents.
_PAIR_HEADING = re.compile(r"\(?\b(\w+) ?(?:->|\u2192|,) ?(\w+)\)? ?[:=]")
_LONGEST_SENTENCE = 2000  # characters that are read of one; only a model in a loop writes more
_PRONOUN = re.compile(
    r"I(?:'| (?:think|thought|believe|would|will|am|have|mean|meant|made|can|need|say)\b)"
)
_HALF = re.compile(r"\b(?:upper|lower|top|bottom|north|south|up|down)$", re.I)
_NEXT_PROBLEM = r"Story(?: \d+)?:|Example \d*:|(?:Next|New) (?:story|problem)"


def parse(problem: Story, reply: Reply, strategy: str = "") -> str:
    plain = reply.text.strip().removeprefix("Answer: ")
    if plain in OFFSETS and reply.finish_reason == "stop":  # as the prompt asks for it
        return plain
    source, target = read_question(problem.question)
    agents = cache(lambda: agents_of(problem))

    def values(text: str) -> Iterator[Found[str]]:
        for value in language.PHRASE.finditer(text):
            if value["of"] in (None, target):  # "left of M" is about another pair
                yield Found(*value.span(), _meanings(value["words"]))

    def heading(pair: re.Match[str]) -> str:
        return f" {source} relative to {target}:" if pair.groups() == (source, target) else pair[0]

    def says(sentence: str) -> set[str]:
        found: set[str] = set()
        sentence = _PAIR_HEADING.sub(heading, sentence)
        alone = (agents() - {source, target, "I"}).isdisjoint(_AGENT.findall(sentence))
        for claim in read_claims(sentence, agents()):
            pair = {claim.subject, claim.reference}
            concludes = None not in pair or (alone and _is_conclusion(sentence, claim, target))
            if pair <= {source, target, None} and concludes and not claim.denied:
                back = claim.subject == target or (not claim.subject and claim.reference == source)
                found.update(opposite(r) if back else r for r in relations(claim))
        return found

    kind = Kind(
        values,
        by_sentence(says),
        other=r"[^a-z]*\d",  # coordinates
        goes_on=lambda said, _: bool(_HALF.search(said)),
    )
    return read_answer(reply, kind, next_problem=_NEXT_PROBLEM, posed=problem.question)


@lru_cache(maxsize=1024)
def _meanings(words: str) -> frozenset[str]:
    return frozenset(r for claim in read_claims(words, ()) for r in relations(claim))


@lru_cache(maxsize=1024)
def read_label(text: str) -> str | None:
    """A relation in any ordinary spelling, such as `Upper Left`, `top_left` or `NW`."""
    claims = read_claims(tidy(text).replace("_", " ").strip(" .\"'"), ())
    found = {None if claim.denied else r for claim in claims for r in relations(claim)}
    return found.pop() if len(found) == 1 else None


def agents_of(problem: Story) -> set[str]:
    words = _AGENT.findall(" ".join(problem.story))
    return {*words, *read_question(problem.question)}


def read_claims(sentence: str, agents: Collection[str]) -> list[Claim]:
    def is_agent(word: re.Match[str]) -> bool:
        return word[0] in agents and not _PRONOUN.match(word.string, word.start())

    sentence = re.sub(
        r"\b[NS][EW]\b", lambda w: w[0] if w[0] in agents else _COMPASS[w[0]], sentence
    )
    sentence = _ATOM.sub(r"\2 is \1 of \3", _spelled_out(sentence[:_LONGEST_SENTENCE]))
    if sentence.islower():
        sentence = re.sub(
            r"\ba(?= is|\W*$)|(?<![\w'])[b-z]\d*\b(?!'c)", lambda w: w[0].upper(), sentence
        )
    # Coordinates and offsets are working, not claims.
    sentence = re.sub(r"offset ?\([^()]*\)|\([-+\d ,]+\)", "", sentence)
    return language.read(sentence, is_agent).claims


def relations(claim: Claim) -> Iterator[str]:
    """ "Above and left" is one relation. "Above, upper-left" is two, and so no single answer."""
    straight = [step for step in claim.steps if not all(step)]
    joined = language.combined(straight) if straight else None
    for step in [joined] if joined else straight:
        yield relation_at(*step)
    yield from (relation_at(*step) for step in claim.steps if all(step))


def _spelled_out(text: str) -> str:
    return _COMPASS.get(text.strip(" .").replace(".", "").upper(), text)


def _is_conclusion(text: str, claim: Claim, target: str) -> bool:
    if claim.subject == target:
        return False  # a step of the working: "then B is to the left"
    short = len(text.split()) <= 8 and (claim.subject or claim.reference == target)
    return bool(short or _CONCLUDES.search(text))
