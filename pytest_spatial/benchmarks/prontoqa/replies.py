"""True or False, from a reply."""

import re
from collections.abc import Iterator
from dataclasses import replace

from pytest_spatial.benchmarks.prontoqa.problems import Problem
from pytest_spatial.benchmarks.prontoqa.proof.claims import read_claims
from pytest_spatial.benchmarks.prontoqa.prover import verdicts
from pytest_spatial.benchmarks.prontoqa.theory import Statement, Theory, read_theory
from pytest_spatial.core.conversation.llm import Reply
from pytest_spatial.core.text import plain_typography
from pytest_spatial.reading.answers import no_answer, read_answer
from pytest_spatial.reading.choices import choice_kind
from pytest_spatial.reading.kinds import Found, Kind, by_sentence
from pytest_spatial.reading.marks import sentence_at, sentence_spans

_TAIL = 1000  # characters; enough to hold a conclusion and what leads up to it
_WORDS = choice_kind(["True", "False"])
_SPELLINGS = choice_kind({"True": ["yes", "A"], "False": ["no", "B"]})  # A and B as in Logic-LLM
_HEADING = r"(?:Statements|Context|Q)\W{0,2}:"
_ANSWERED = re.compile(
    r"(?:answer\W{1,8}|option is\W{1,8}|^\W{0,4}|\. )(?:true|false|[AB])\W{0,4}$", re.I | re.M
)
_NEXT_PROBLEM = re.compile(rf"^\W{{0,4}}{_HEADING}", re.M)
_A_FOR_ANSWER = re.compile(r"^A(?=:\W{0,6}(?:true|false|yes|no)\b)", re.I | re.M)
_BOTH = re.compile(r"\b(?:true ?(?:or|/) ?false|false ?(?:or|/) ?true)\b", re.I)
# "True" in these is not a verdict on the query.
_ASIDE = re.compile(
    r"\b(?:if(?! we )|whether|unless|assum\w+|suppos\w+|to be|would be)\b"
    r"[^,.;:]{0,120}?\b(?:true|false)\b"
    r"|\b(?:true|false) (?:that|of|for|if|only if|in (?:the )?real\w*|statements|facts|premises?)\b"
    r"|\b(?:(?:statement|rule|fact|premise|step) \d+|(?:first|second|third|\w+th) statement|rule)"
    r" is (?:\w+ )?(?:true|false)\b"
    r"|\b(?:are|were) (?:all |both )?(?:true|false)\b",
    re.I,
)
_FOUND_TO_BE = re.compile(r"\b(found|shown|proved|proven|determined|has|out) to be\b", re.I)
_JUDGED = re.compile(
    r"[\"'](?P<quoted>[^\"'\n]{1,60} (?:is|are) [^\"'\n]{1,60})[\"'] is (?P<verdict>true|false)\b",
    re.I,
)
_JUDGEMENT = re.compile(
    r"(?:(?:so|thus|hence|therefore),? )?the (?:statement|query|claim) (?:(?P<yes>is correct|holds)"
    r"|is (?:not correct|incorrect|untrue)|does(?: not|n't) hold)\.?",
    re.I,
)


def parse(problem: Problem, reply: Reply, picks_premises: bool = False) -> str:
    theory = read_theory(problem)
    if picks_premises:
        # A copy of the problem as it was posed holds every statement, but picks none.
        text = own_part(reply.text).replace(f"{problem.context}\nQuery: {problem.query}", "")
        return _decide(replace(reply, text=text), theory)
    reply = replace(reply, text=_A_FOR_ANSWER.sub("Answer", reply.text))
    return read_answer(reply, _kind(theory), next_problem=_HEADING, posed=problem.context)


def own_part(text: str) -> str:
    """Without a further problem that a model makes up after it has answered this one."""
    answered = _ANSWERED.search(text)
    heading = answered and _NEXT_PROBLEM.search(text, answered.end())
    return text[: heading.start()] if heading else text


def _kind(theory: Theory) -> Kind[str]:
    query, opposite = (_bare(theory.say(s)) for s in (theory.query, theory.query.opposite()))

    def values(text: str) -> Iterator[Found[str]]:
        for number, value in enumerate(_SPELLINGS.values(text)):
            # "No, Max is not sour" agrees with the query "Max is not sour".
            rest = sentence_at(text[value.end : value.end + 200], 0)
            short = text[value.start : value.end].lower() in ("yes", "no") and not number
            restated = short and re.match(r", \w+ is", rest) and _asserted(rest, theory)
            yield replace(value, answers=restated) if restated else value

    def judged(match: re.Match[str]) -> str:
        """A verdict on a quoted statement is one on the query only if that is what it quotes."""
        quoted = _bare(match["quoted"])
        verb = "is" if quoted.endswith(query) else "is not" if quoted.endswith(opposite) else ""
        return verb and f"{verb} {match['verdict']}"

    def says(sentence: str) -> set[str]:
        if judgement := _JUDGEMENT.fullmatch(sentence):
            return {str(bool(judgement["yes"]))}
        sentence = _JUDGED.sub(judged, _FOUND_TO_BE.sub("is", _BOTH.sub("", sentence)))
        return {a for value in _WORDS.values(_ASIDE.sub("", sentence)) for a in value.answers}

    def stated(kind: Kind[str], text: str) -> list[Found[str]]:
        """With no "true" or "false", a reply may end on the query or its opposite."""
        found = list(by_sentence(says)(kind, text))
        for start, last in [] if found else sentence_spans(text)[-1:]:
            # The sentence is read in its place too, where it may prove to echo the question.
            if answers := _asserted(last, theory) and _asserted(text, theory):
                found.append(Found(start, start + len(last), answers))
        return found

    return Kind(values, stated)


def _bare(sentence: str) -> str:
    return " ".join(plain_typography(sentence).lower().replace("n't", " not").strip(" .,").split())


def _asserted(text: str, theory: Theory) -> set[str]:
    """The answers that the text's last claims give, by being the query or its opposite."""
    last = [s for sentence in read_claims(text[-_TAIL:], theory)[-1:] for s in sentence]
    return {str(s == theory.query) for s in last if s in (theory.query, theory.query.opposite())}


def picks(reply: Reply, theory: Theory) -> list[Statement]:
    """Only the theory's own statements reach the solver, or a model could assert its answer."""
    return [s for claims in read_claims(reply.said, theory) for s in claims if s in theory.given]


def _decide(reply: Reply, theory: Theory) -> str:
    found = verdicts(picks(reply, theory), theory.query)
    if len(found) != 1:
        raise no_answer(reply, "the statements that the model picked do not decide the query")
    return str(found.pop())
