"""One of a few choices, such as a letter, a truth value or a vote."""

import re
from collections.abc import Iterable, Iterator, Mapping

from pytest_spatial.core.conversation.llm import Reply
from pytest_spatial.core.errors import NoAnswer
from pytest_spatial.core.text import show
from pytest_spatial.reading.answers import read_answer
from pytest_spatial.reading.kinds import A, Found, Kind, by_sentence
from pytest_spatial.reading.marks import NEGATION

WORTH = {"sure": 20, "likely": 1, "impossible": 0.001}  # of a vote, as in Tree of Thoughts
# Before most words, "a", "I" and "no" are not choices but parts of the sentence.
_GRAMMAR = re.compile(
    r"(?i:[ai]|no) (?!(?:is|and|or|because|since|as|for|given|based|seems|fits|it|they|the)\b)"
    r"[\"']?\w"
)


def read_choice(
    reply: Reply, choices: Iterable[A] | Mapping[A, Iterable[str]], *, first: bool = False
) -> A:
    """The one choice that the reply gives. A mapping lists other spellings of each choice."""
    return read_answer(reply, choice_kind(choices), first=first)


def read_vote(reply: Reply) -> float:
    """A model's vote on a state of a tree search."""
    try:
        return WORTH[read_choice(reply, list(WORTH))]
    except NoAnswer:
        return 0


def choice_kind(choices: Iterable[A] | Mapping[A, Iterable[str]]) -> Kind[A]:
    others = choices if isinstance(choices, Mapping) else dict.fromkeys(choices, ())
    spellings = {_spaced(word): c for c, words in others.items() for word in (show(c), *words)}
    longest_first = sorted(spellings, key=len, reverse=True)
    pattern = "|".join(re.escape(word).replace(r"\ ", "[ -]") for word in longest_first)
    mention = re.compile(
        rf"(?P<denied>(?:{NEGATION})(?: (?:be|to|the|a|an|option|\w{{1,20}}ly)){{0,4}} )?"
        rf"(?<![\w-])(?<!\w['.])(?P<word>{pattern})(?!\w|[-']\w|\.[a-z\d]\b|\.\d)",
        re.I,
    )

    def values(text: str) -> Iterator[Found[A]]:
        for match in mention.finditer(text):
            word, at = _spaced(match["word"]), match.start("word")
            if word not in spellings or (word in ("a", "i", "no") and _GRAMMAR.match(text, at)):
                continue
            rest = set(others) - {spellings[word]}
            if not match["denied"] or len(rest) == 1:  # to deny one of two gives the other
                yield Found(*match.span(), rest if match["denied"] else {spellings[word]})

    def says(sentence: str) -> set[A]:
        # In '"True and False" is False' the other choices are only quoted.
        verdict = re.search(r"[\"')] (?:is|evaluates to) ([\w -]{1,40})\W*$", sentence[-80:])
        found = list(values(verdict[1] if verdict else "")) or values(sentence)
        return {answer for value in found for answer in value.answers}

    return Kind(values, by_sentence(says))


def _spaced(word: str) -> str:
    return re.sub(r"(?<=\w)[\s_-]+", " ", word.strip().lower())
