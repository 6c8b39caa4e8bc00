"""What a kind of answer brings to the reader: a parser for its values, and rules for prose."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Set
from dataclasses import dataclass
from typing import Generic, TypeVar

from pytest_spatial.reading.marks import sentence_spans

A = TypeVar("A", bound=Hashable)

ALONE = 3  # a candidate in prose weighs 1 for a "so" and 1 for being announced, or this
CONCLUDES = re.compile(r"\b(?:so|thus|hence|therefore|overall|conclu\w+|final(?:ly)?)\b", re.I)
REASON = re.compile(r"\b(?:because|since|as|given|although|though)\b|;| - |\u2014|\((?=[a-z.,]+ )")
_ANNOUNCES = re.compile(r"\bthe (?:result|answer|query|statement|relation)\b", re.I)
_TURNS = re.compile(r"\b(?:so|thus|hence|therefore|but|however)\b", re.I)
_HEADING = r"(?i:\W*+(?:(?:a|final|solution|response|output|result|relation|path|route) ?:\W*+)?"
_HEADING += r"(?:(?:step )?[01][.):] )?)"
_LEAD = re.compile(
    rf"(?i){_HEADING}(?:\W|\d[.)] |\b(?:(?:it|that)(?:'s| is| (?:should|must|would) be)|should be"
    r"|the|an?|option|choice|letter|i (?:think|believe|meant?)|i(?:'d| would) say|actually|clearly"
    r"|definitely|most|probably"
    r"|likely|indeed|simply|just|therefore|thus|so|then|still|obviously|certainly)\b)*+"
)
_OR = re.compile(
    r"(?i)[^\n.]*\b(?:or|otherwise|else|alternatively|maybe|perhaps|possibly)\b[^\n.]{0,16}\n?\W*"
    r"|\W*(?:or|alternatively)\b[^\n.]{0,16}|[ \"']*[/|][ \"']*"
)
_BESIDE = re.compile(r"(?:\W|\band\b|\d+[.)])*+")
_SET_OFF = re.compile(r"[\"']? ?[,;:(\u2014-]")
_GIVEN_UP = re.compile(
    r"(?i)\bI (?:\w+ )?(?:thought|said|wrote|was going to say)\b"
    r"|\b(?:one|you|some) (?:might|may|would) (?:think|say|expect|answer)\b"
)


@dataclass(frozen=True)
class Found(Generic[A]):
    """A value and its place. Words such as "left, right" give several answers at once."""

    start: int
    end: int
    answers: Set[A]
    weight: int = 0


@dataclass(frozen=True)
class Kind(Generic[A]):
    values: Callable[[str], Iterable[Found[A]]]  # each value that is spelt out, in order
    stated: Callable[["Kind[A]", str], Iterable[Found[A]]]  # those that prose asserts
    lead: str = ""  # further words that may stand between a mark and its value
    none: str = "(?!)"  # how a reply says that there is no such value
    other: str = "(?!)"  # what a mark may hold that answers another question
    goes_on: Callable[[str, Set[A]], bool] = lambda said, answers: False  # if it was cut off here
    last_stands: bool = False  # whether `stated` gives the last word, whatever doubts came before

    def opening(self, text: str) -> Found[A] | None:
        """The value that the text opens with, together with any that is offered beside it."""
        values = iter(self.values(text))
        found = next(values, None)
        lead = text[: found.start] if found else ""
        if not found or len(lead) > 200 or not _LEAD.fullmatch(re.sub(self.lead, "", lead)):
            return None
        for value in values:
            if value.start < found.end:
                continue
            gap, after = text[found.end : value.start], text[value.end : value.end + 12]
            ended = r"[^\w ,?']" if re.search("[\n.]", gap) else r"[^\w ?']|or |and "
            listed = re.match(rf" ?(?:{ended}|$)|, ?\w+,| otherwise", after)
            beside = listed and (_BESIDE.fullmatch(gap) or after.startswith(" otherwise"))
            if len(gap) > 200 or not (beside or _OR.fullmatch(gap)):
                break
            found = Found(found.start, value.end, {*found.answers, *value.answers})
        return found

    def alone(self, text: str) -> Found[A] | None:
        """The value, if the text is nothing else."""
        found = self.opening(text)
        headed = found and re.fullmatch(_HEADING, text[: found.start])
        return found if found and headed and not re.search(r"[\w?]", text[found.end :]) else None


def by_sentence(says: Callable[[str], Set[A]]) -> Callable[[Kind[A], str], Iterator[Found[A]]]:
    """Prose rules, from a function that gives the answers which one sentence asserts."""

    def stated(kind: Kind[A], text: str) -> Iterator[Found[A]]:
        spans, asked = sentence_spans(text), False
        for number, (start, whole) in enumerate(spans):
            sentence = whole[-2000:].strip()  # only a model in a loop writes a longer one
            if given_up := _GIVEN_UP.search(sentence):
                sentence = "".join(re.split(r"\b(?:but|(?=so))", sentence[given_up.end() :])[1:])
            replies, asked = asked, sentence.rstrip("\"')").endswith("?")
            if asked or (replies and number + 1 < len(spans) and len(sentence) < 5):
                continue  # a question on the way, or the yes or no to it
            alone = kind.alone(sentence)
            if alone and sentence.startswith("- ") and spans[1:]:
                continue  # the list of options
            main = REASON.split(sentence)[0]
            turns = _TURNS.search(re.sub(r"\([^()]*\)", "", sentence[len(main) :]))
            answers = alone.answers if alone else (not turns and says(main)) or says(sentence)
            opens = not number and len(answers) != 1 and kind.opening(sentence)
            if opens and len(opens.answers) == 1 and _SET_OFF.match(sentence, opens.end):
                alone, answers = opens, opens.answers
            if answers:
                weight = bool(CONCLUDES.search(sentence)) + bool(_ANNOUNCES.search(sentence))
                yield Found(start, start + len(whole), answers, ALONE if alone else weight)

    return stated
