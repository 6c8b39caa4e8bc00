"""A story's sentences and its question as facts. What is not certain is refused, not guessed."""

import re
import string
from collections.abc import Callable
from functools import lru_cache

from pytest_spatial.benchmarks.stepgame.story import language
from pytest_spatial.benchmarks.stepgame.story.relations import Fact, Step, relation_at
from pytest_spatial.core.errors import Unreadable
from pytest_spatial.core.text import tidy

_PLAIN_AGENT = re.compile(r"(?<![\w'-])([B-Z]\d{0,3})(?=[ .,?]|'s\b|$)")
_TWO_LETTER_WORDS = re.compile(r"is|of|to|on|at|in|it|if|as|by|up|so|or|be|an|no", re.I)
_THREE_LETTER_WORDS = re.compile(r"AND|THE|ARE|HAS|ITS|FAR|OFF|ONE|YOU")
_AFTER_AGENT = re.compile(
    r"$|\W\W|\W$|'s| (?:\w+s|and|are|on|at|to|in|with|above|below|over|under|\w+ly|relative)\b",
    re.I,
)


def read_sentence(sentence: str) -> Fact:
    form, real = _form(sentence)
    fact = _read_fact(form)
    subject, reference = (real.get(agent, agent) for agent in (fact.subject, fact.reference))
    return Fact(subject, fact.relation, reference)


def read_question(question: str) -> tuple[str, str]:
    """The agent asked about, and the one that it is placed against."""
    form, real = _form(question)
    source, target = _read_question(form)
    return real.get(source, source), real.get(target, target)


def _form(text: str) -> tuple[str, dict[str, str]]:
    """Stories reuse a few hundred forms, so each is read once, with stand-ins for its agents."""
    parts = _PLAIN_AGENT.split(text)
    agents = list(dict.fromkeys(parts[1::2]))
    if len(agents) != 2 or text.isupper():
        return text, {}
    parts[1::2] = ["PQ"[agents.index(agent)] for agent in parts[1::2]]
    return "".join(parts), dict(zip("PQ", agents, strict=True))


@lru_cache(maxsize=8192)
def _read_fact(sentence: str) -> Fact:
    reading = _read(sentence)
    if not 1 <= len(reading.agents) <= 2:
        raise Unreadable(f"it names {len(reading.agents)} agents, not 2")
    if any(claim.denied or claim.alternative for claim in reading.claims):
        raise Unreadable("it denies a relation or leaves a choice")
    if reading.has_distance:
        raise Unreadable("it gives a distance, and a sentence is one step")
    if not reading.claims:
        raise Unreadable("it names no direction")
    first, second = reading.agents[0], reading.agents[-1]
    if first == second and not any(c.subject == c.reference for c in reading.claims):
        raise Unreadable("it names 1 agent, not 2")

    steps: dict[str, list[Step]] = {}
    for claim in reading.claims:
        if claim.subject is None and claim.reference is None:
            raise Unreadable("it does not say whose direction it gives")
        subject = claim.subject or (second if claim.reference == first else first)
        steps.setdefault(subject, []).extend(claim.steps)
    facts = set()
    for subject, own in steps.items():
        step = language.combined(own)
        if step is None:
            raise Unreadable("its directions are at odds")
        facts.add(
            Fact(subject, relation_at(*step), second if subject == first else first).about(first)
        )
    if len(facts) > 1:
        raise Unreadable("its directions are at odds")
    return facts.pop().about(next(iter(steps)))


@lru_cache(maxsize=8192)
def _read_question(question: str) -> tuple[str, str]:
    agents = _read(question).agents
    if not 1 <= len(agents) <= 2:
        raise Unreadable(f"it names {len(agents)} agents, not 2")
    if re.match(r"\W*(?:(?:as )?seen )?(?:from|relative to|with respect to)\b", question, re.I):
        return agents[-1], agents[0]
    return agents[0], agents[-1]


def _read(text: str) -> language.Reading:
    text = tidy(text).replace("_", " ")
    return language.read(text, _agent_test(text))


def _agent_test(text: str) -> Callable[[re.Match[str]], bool]:
    capitals_mark_agents = not (text.islower() or text.isupper())

    def is_agent(word: re.Match[str]) -> bool:
        if capitals_mark_agents and not word[0].isupper():
            return False
        if len(word[0].rstrip(string.digits)) == 3:
            return capitals_mark_agents and not _THREE_LETTER_WORDS.fullmatch(word[0])
        if word[0] in "Aa" and (word.start() == 0 or not capitals_mark_agents):
            return bool(_AFTER_AGENT.match(word.string, word.end()))  # else it is the article
        return capitals_mark_agents or not _TWO_LETTER_WORDS.fullmatch(word[0])

    return is_agent
