"""Spatial English: who is said to be in which direction from whom.

Stories and replies are both read here, by what their words mean. An agent that follows a
preposition is a reference; any other is a subject, and the directions after it are its own.
"""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from pytest_spatial.benchmarks.stepgame.story.relations import AGENT, Step, sign
from pytest_spatial.reading.marks import NEGATION

_UP = "above|upper|top|north|higher|up|over|atop|overhead|front"
_DOWN = "below|lower|bottom|south|down|under|underneath|beneath|behind"
_ENDING = r"(?:ern|erly|wards?|most|[ -]?hand)?"
_VERTICAL = rf"(?:{_UP}|{_DOWN}){_ENDING}"
_SIDEWAYS = rf"(?:left|west|right|east){_ENDING}"
_NUMBERS = "one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_HOUR = rf"(?:1[0-2]|0?[1-9]|{'|'.join(_NUMBERS)})\b"
_OCLOCK = r"(?:[ -]?o'?[ ]?clock|:00)"
_TITLE = r"(?:(?:the|agents?|objects?|points?|label+ed|marked|called|named) )*"

# Words that look like directions and are not.
_IDIOMS = re.compile(
    r"\b(?:over (?:there|here)|off[ -]cent(?:er|re)|"
    r"(?:a )?(?:45|forty[ -]five)(?:[ -]?degrees?|\u00b0)"
    r"|(?<!the )(?<!'s )(?<!its )right (?=above|below|over|under|beneath|on top|next|beside|at )"
    r"|(?:that'?s|that is|all|you're|you are) right\b(?! of)|right (?=answer|now|away)"
    r"|(?<=, )right(?=\?)|^right(?=, (?:so|then|now),? (?:agent )?[a-z]\d* )"
    r"|left (?=with|out|over\b)|(?:sums?|ends?|set|adds?|adding|summing|lines?|lined) up"
    r"|break (?:\w+ )?down|(?:as|see|shown|steps|given|stated|the) (?:above|below)(?=[,:.)]|$))",
    re.I,
)
_TOKEN = re.compile(
    rf"""(?P<between>between\ (?:the\ )?(?P<start>{_HOUR}){_OCLOCK}?
            \ and\ (?:the\ )?(?P<end>{_HOUR}){_OCLOCK}?)
      | \b(?P<hour>{_HOUR})(?:{_OCLOCK}|(?P<half>:30)|\ (?:position|mark)|\ on\ \w+\ (?:clock|dial))
      | \b(?P<direction>{_VERTICAL}[ -]{{0,3}}{_SIDEWAYS}|{_SIDEWAYS}-{_VERTICAL}
            |{_VERTICAL}|{_SIDEWAYS})\b
      | \b(?P<overlap>overlap(?:s|ping|ped)?|coincides?|coincident|co-?located
            |(?:same|identical)\ (?:grid\ )?(?:spot|place|position|location|point|cell
                |coordinates))\b
      | (?P<negation>{NEGATION})
      | \b(?P<which>which)\b
      | \b(?P<it>it(?:\ is|'s))\b
      | (?P<choice>\bor\b|/|\|)
      | (?P<pause>[,;:()]|\b(?:but|because|since|so|therefore|thus)\b)
      | \b(?P<distance>[2-9]|\d\d+|twice|several|{"|".join(_NUMBERS[1:])})\b
      | (?<![\w'-])(?P<word>(?:[a-z]{{1,2}}|(?-i:[A-Z]{{3}}))\d{{0,3}})(?!\w|'(?!s\b)\w|-\w)
    """,
    re.I | re.X,
)
_PART = (
    r"(?:(?:to|on|at|in|the|directly|diagonally|slightly|just|\w{1,5} (?:steps?|units?)) ){0,5}"
    rf"(?:{_VERTICAL}[ -]{{0,3}}{_SIDEWAYS}|{_VERTICAL}|{_SIDEWAYS}|overlap(?:s|ping|ped)?"
    rf"|same (?:spot|place|position|location|point)|{_HOUR}{_OCLOCK})\b"
)
# A relation with no subject, as an answer gives it: "upper-left", "above and to the left of B".
PHRASE = re.compile(
    rf"(?<![\w-])(?P<words>[NS]\.?[EW]\b(?! is|'s)|{_PART}(?:(?:(?: of)?(?: (?-i:{AGENT}))?,? and "
    rf"|[ -]|, (?={_PART}(?! \w))){_PART}){{0,9}})(?: side| corner)?"
    rf"(?: (?:of|from|to|(?<!left )(?<!right ))\b ?{_TITLE}"
    rf"(?P<of>(?-i:{AGENT}))\b(?!'| (?!or )\w))?",
    re.I,
)
_TOGETHER = re.compile(
    rf"\b({AGENT}) and (?:agent )?({AGENT}) "
    r"(?:overlap|coincide|are overlapping|(?:are|share|occupy|have)"
    r" (?:\w+ )?the same (?:spot|place|position|location|point))\b"
)
_BEFORE_REFERENCE = re.compile(
    r"\b(?:of|to|from|than|above|below|over|under|underneath|beneath|atop|behind"
    r"|same \w+ as|on|around"
    rf"|overlaps?|overlapping|(?:coincides?|overlaps?|compared) with) {_TITLE}$",
    re.I,
)
_BEFORE_SUBJECT = re.compile(
    rf"\b(?:(?:relation|relationship|position|location|direction) (?:of|between)"
    rf"|(?:get|gets|come|comes|leads|you) to) {_TITLE}$",
    re.I,
)
_AFTER_REFERENCE = re.compile(
    r"'s(?! position| location| relation)| (?:is |as |at )+the (?:cent|middle)", re.I
)
_SUBJECT_FIRST = re.compile(r" (?:to|relative|with respect|in relation|from|and|compared)\b", re.I)


@dataclass
class Claim:
    """Either agent may be left unsaid, as in "it is on the left"."""

    subject: str | None
    reference: str | None = None
    steps: list[Step] = field(default_factory=list)
    denied: bool = False
    alternative: bool = False  # it follows an "or"


@dataclass
class Reading:
    claims: list[Claim] = field(default_factory=list)
    agents: list[str] = field(default_factory=list)
    has_distance: bool = False


def read(sentence: str, is_agent: Callable[[re.Match[str]], bool]) -> Reading:
    """`is_agent` decides on each word that is short enough to be an agent's name."""
    reading, claim, before_or = Reading(), Claim(None), 0
    waiting: list[Step] = []  # directions that have not met their reference yet

    def settle(following: Claim) -> Claim:
        claim.steps += waiting
        waiting.clear()
        if claim.steps:
            reading.claims.append(claim)
        return following

    sentence = _TOGETHER.sub(r"\1 overlaps \2", _IDIOMS.sub(" ", sentence))
    for kind, value in _tokens(sentence, is_agent):
        if isinstance(value, tuple):
            waiting.append(value)
        elif kind == "subject":
            reading.agents.append(value)
            if claim.subject is None and claim.reference and (claim.steps or waiting):
                claim.subject = value  # "To the left of B is A"
            else:
                fronted = claim.reference if claim.subject is None else None  # "From B, A is"
                claim, before_or = settle(Claim(value, fronted)), len(reading.claims)
        elif kind == "reference":
            reading.agents.append(value)
            if claim.reference not in (None, value):
                steps, waiting[:] = waiting[:], []
                claim = settle(Claim(claim.subject, steps=steps, denied=claim.denied))
            for option in (claim, *reading.claims[before_or:]):  # "left or right of B"
                option.reference = option.reference or value
            claim.steps += waiting
            waiting.clear()
        elif kind == "which" and claim.reference:
            claim, before_or = settle(Claim(claim.reference)), len(reading.claims)
        elif kind == "it" and claim.subject and claim.reference:
            topic = next((c.subject for c in reading.claims), claim.subject)
            claim = settle(Claim(topic, claim.reference if topic == claim.subject else None))
        elif kind == "negation" or (kind == "pause" and claim.denied):
            claim = settle(Claim(claim.subject, claim.reference, denied=kind == "negation"))
        elif kind == "choice" and (claim.steps or waiting):
            claim = settle(Claim(claim.subject, claim.reference, [], claim.denied, True))
        elif kind == "distance":
            reading.has_distance = True
    settle(claim)
    reading.agents = list(dict.fromkeys(reading.agents))
    return reading


def combined(steps: Iterable[Step]) -> Step | None:
    """ "Above" and "left" make upper-left. None if the steps are at odds."""
    steps = set(steps)
    xs, ys = ({step[axis] for step in steps} - {0} for axis in (0, 1))
    if len(xs) > 1 or len(ys) > 1 or ((0, 0) in steps and len(steps) > 1):
        return None
    return sum(xs), sum(ys)


def _tokens(
    text: str, is_agent: Callable[[re.Match[str]], bool]
) -> Iterator[tuple[str, str | Step]]:
    text = re.sub(" +", " ", text)
    for token in _TOKEN.finditer(text):
        if token["between"]:
            start, end = (_hand(_hour(token[name])) for name in ("start", "end"))
            yield "direction", (sign(start[0] + end[0]), sign(start[1] + end[1]))
        elif token["hour"]:
            x, y = _hand(_hour(token["hour"]) + (0.5 if token["half"] else 0))
            yield "direction", (sign(x), sign(y))
        elif token["direction"]:
            yield "direction", _step(token["direction"].lower())
        elif token["overlap"]:
            yield "direction", (0, 0)
        elif not token["word"]:
            yield str(token.lastgroup), ""
        elif is_agent(token):
            yield _role(text, token), token[0].upper()


def _role(text: str, agent: re.Match[str]) -> str:
    before = text[max(0, agent.start() - 60) : agent.start()]
    if opening := _BEFORE_SUBJECT.search(before):
        # "the relation of A to B" has A as its subject; "in the left direction of B" does not.
        moving = not re.match("relation|position|location|direction", opening[0], re.I)
        placed = re.search(
            rf"(?:{_VERTICAL}|{_SIDEWAYS}|clock|\d) $", before[: opening.start()], re.I
        )
        if moving or (not placed and _SUBJECT_FIRST.match(text, agent.end())):
            return "subject"
    if re.search(rf"\bbetween {_TITLE}\w+ and {_TITLE}$", before, re.I):
        return "reference"
    if _BEFORE_REFERENCE.search(before) or _AFTER_REFERENCE.match(text, agent.end()):
        return "reference"
    return "subject"


def _hour(word: str) -> int:
    return int(word) if word.isdigit() else _NUMBERS.index(word.lower()) + 1


def _hand(hour: float) -> tuple[float, float]:
    angle = hour * math.pi / 6
    return round(math.sin(angle), 6), round(math.cos(angle), 6)


def _step(words: str) -> Step:
    x = bool(re.search("right|east", words)) - bool(re.search("left|west", words))
    return x, bool(re.search(_UP, words)) - bool(re.search(_DOWN, words))
