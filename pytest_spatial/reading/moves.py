"""Moves, such as "left down down" or "up 2, then right", and whether a reply stands by one."""

import re

from pytest_spatial.core.cells import Cell
from pytest_spatial.reading.marks import NEGATION, PRAISED, REJECTED, last_clause, lead_in

_STEPS = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}
_STEPS |= dict(zip(("north", "south", "west", "east"), list(_STEPS.values()), strict=True))
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_COUNTS = {"once": 1, "twice": 2} | {word: n for n, word in enumerate(_NUMBERS, 1)}
_COUNT = rf"(\d{{1,2}}|{'|'.join(_COUNTS)})"
_BEFORE = rf"(?:{_COUNT} (?:(?:steps?|cells?|times|moves?) )?(?:to the )?)?"
_AFTER = rf"(?: \(?(?:[x\xd7] ?|by )?{_COUNT})?"
DIRECTION = re.compile(rf"\b({'|'.join(_STEPS)})\b", re.I)
# In "2 down 2 right" and "down 2 right 2", only one reading leaves no number over.
_STRIDES = [
    re.compile(rf"\b{before}{DIRECTION.pattern}{after}\b", re.I)
    for before, after in (("()", _AFTER), (_BEFORE, "()"), (_BEFORE, _AFTER))
]
_NUMBERING = r"\b(?:step )?\d{1,4}[.):]"
_GLUE = r"\b(?:and|then|finally|again|go|move|steps?|cells?|times|rightarrow)\b"
_STRIDE = rf"\b{_BEFORE}{DIRECTION.pattern}"
_STRIDE += rf"(?:{_AFTER}\b(?![.):] ?(?:{DIRECTION.pattern})|,\d|, \d\)))?"
# Moves that follow each other, with no end of a sentence or a paragraph between.
MOVES = re.compile(
    rf"(?i){_STRIDE}(?:(?:[^\w.!?\n/(]|\n(?!\n)|{_GLUE}|{_NUMBERING}){{1,20}}?{_STRIDE})*+"
    r"(?: (?:steps?|cells?|times)\b)?"
)
_VERB = r"(?:mov(?:e|ing)|go(?:ing)?|step\w*|head\w*|continu\w+|proceed|choose|take|pick)"
_CHOICE = r"(?:move|direction|step|choice|option|action|decision|way|path|route)"
_DECIDES = re.compile(
    rf"""(?ix)(?: \b(?:I|we|let|should|must|best|better)\W(?:[\w']+,?\ ){{0,3}}?{_VERB}
      | ^\W*(?:(?:next,?\ |now,?\ )?(?!step){_VERB}|(?:the\ )?{_CHOICE}\ ?(?::|-|is\b))
      | \b(?:next|my|our|only|best|optimal|correct|chosen|final|shortest|whole)\ (?:\w+\ )?
        (?:{_CHOICE}|cell|node)\b[^;:]{{0,40}}?(?:\b(?:is|be|consists\ of|involves)\b|:) )
    (?:[\W\d]|\b(?:{_VERB}|to|towards?|from|the|an?|one|single|just|simply|cell|node)\b)*+$"""
)
_MERELY = rf"(?i){NEGATION}|\b(?:if|can|could|may\w*|might|after|later|\w*other|last|previous)\b"
_STOPS = r"[.!,;(\u2014]|$|\b(?:to\w*|from|because|since|as|and|next|now|instead)\b"
_ENDS = re.compile(rf"(?![^.\n]{{0,200}}\b(?:or|but)\b)\W{{0,2}}?(?:{_STOPS})", re.I | re.M)


def is_chosen(text: str, start: int, end: int) -> bool:
    """Whether the one move in this place is decided on, and not only mentioned or weighed."""
    lead, line = last_clause(lead_in(text, start)), text[text.rfind("\n", 0, start) + 1 : start]
    alone = not re.search(r"[\w-]", line) and not re.search(r"\w", text[end : end + 200])
    meant = alone or PRAISED.match(text, end) or (_DECIDES.search(lead) and _ENDS.match(text, end))
    return bool(meant) and not (re.search(_MERELY, lead) or REJECTED.match(text, end))


def toward(cell: Cell, direction: str) -> Cell:
    rows, columns = _STEPS[direction.lower()]
    return cell[0] + rows, cell[1] + columns


def follow(text: str, start: Cell) -> tuple[Cell, ...]:
    """The cells of a text that is moves and nothing else; none for any other text."""
    total = rf"^(\D+) \({len(DIRECTION.findall(text))}(?: steps)?$"  # "up, left (2 steps)"
    text = re.sub(rf"(?i){_NUMBERING}(?= ?[a-z])", ",", re.sub(total, r"\1", text))
    rests = (re.sub(rf"(?i){_GLUE}|\W", "", stride.sub(" ", text)) for stride in _STRIDES)
    stride = next((s for s, rest in zip(_STRIDES, rests, strict=True) if not rest), None)
    path = [start]
    for before, direction, after in stride.findall(text) if stride else ():
        count = (before or after or "1").lower()
        for _ in range(_COUNTS.get(count) or int(count)):
            path.append(toward(path[-1], direction))
    return tuple(path) if len(path) > 1 else ()
