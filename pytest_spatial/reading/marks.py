"""A reply as plain text, and the places where it marks an answer."""

import contextlib
import itertools
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pytest_spatial.core.conversation.llm import Reply
from pytest_spatial.core.text import plain_typography

NEGATION = (
    r"\b(?:not|never|neither|nor|cannot|unlikely|rather than|instead of|as opposed to)\b|n't\b"
)
# What a reply says of a path or a move, straight after it.
REJECTED = re.compile(
    r"(?i) ?\?|[^\n.\w]{0,6}(?:(?:which|but|this|it|is|was|would|be|an?|hits?|leads? to) ){0,4}"
    r"(?:long(?:er)?|dead.?end|invalid|blocked|not (?:valid|open|possible|useful)|impossible|wall"
    r"|crosses)\b| (?:would )?(?:takes?|leads?|goes) (?:me |us )?(?:away|back|nowhere|f[au]rther)\b"
)
PRAISED = re.compile(r"(?i)[, ]*(?:\w+ )?(?:is|seems) (?:the |my )?(?:best|better|shorter|only)\b")
_OBJECT = re.compile(r'\{\s*"')
_MOST_OBJECTS = 1000  # each try may read to the end of the text
_KEYS = ("final_answer", "finalanswer", "answer")
_OUTER_KEYS = ("relation", "label", "result", "verdict", "conclusion", "direction", "path", "moves")
_BOXED = re.compile(r"\\(?:boxed|fbox) ?\{((?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+)\}")
_TAGGED = re.compile(
    r"(?is)<(final[ _-]?answer|answer|result|solution|path)(?:_start)?>"
    r"((?:(?!<\1(?:_start)?>).)*?)<(?:/\1|\1_end)>"
)
_END_TOKEN = re.compile(  # of the model's turn, which some servers leave in and run past
    r"(?i)<(?:\|?(?:im.end|eo[stm](?:.id)?|end.?of.?(?:text|turn|sentence)\w*)\|?|turn\|)>"
    r"|</s>(?=\s*(?:$|<|\[))|\[eos\]"
)
_ENCLOSED = re.compile("\x01([^\x01\x02]*)\x02")
_HEDGED = re.compile(r"\x02[\s$*\\()\[\],]{0,12}(?:or|/)[\s$*\\()\[\]]{0,12}\x01")
_MARKUP = re.compile(
    r"(?m)\\(?:(?:text|math)[a-z]*|emph|operatorname)\b|\\(?:left|right)(?=[(\[)\]])|\\[()\[\],;!]"
    r"|</?(?:b|i|u|p|em|strong|code)>|~~[^~\n]{1,200}~~|^ *(?:`{3}\w*|#+|>)|[*`${}\\]"
)
_MARK = re.compile(
    r"""(?imx)\b(?P<final>(?:final|correct(?:ed)?|revised|updated)\ (?:\w+\ )??)?
        (?:answers?|verdict|(?(final)(?:result|relation|conclusion|option|choice
          |(?P<path>path|route|solution))|(?!)))
        (?P<about>\ (?:to|for|from)\ [^.:\n]{0,80}?)?(?:["'](?!s\b))?\ ?
        (?: :|=|-?>|\u2192|\u2014|-\ |$|\|(?=[^|\n]{1,200}\|\ ?$(?!\n\|[ :]*-))
          | (?P<verb>'s|is|should\ be|must\ be|would\ be|remains)\b\ ?:? )
      | <path\ start>"""
)
# All that may stand in a sentence before a firm mark.
_CONNECTIVES = re.compile(
    r"(?i)(?:[^\w\"']|\d|\b(?:the|my|our|so|thus|hence|then|and|but|now|finally|actually|no|yes"
    r"|ok(?:ay)?|overall|in (?:short|summary|conclusion)|i (?:think|believe)|here(?:'s| is)"
    r"|therefore|step)\b)*"
)
_CONDITION = re.compile(r"\b(?:if|otherwise|unless|suppose|were|had)\b", re.I)
_UNMEANT = re.compile(
    r"(?i)\b(?:if|whether|maybe|perhaps|might|hope|thought|check|checking|verify|verifying|why)\b"
    r"(?:(?!\b(?:so|but|then|and)\b)[^,;:)])*$"
    r"|\b(?:wrong|incorrect|previous|earlier|tempting|naive|example|sample|common) $"
)
_SENTENCE = re.compile(r"""(?:[^\n.!?]++|[.!?]++(?!["')]*+(?:\s|$)))*+[.!?]*+["')]*+""")
_STOP = re.compile(r"""[.!?]["')]*\s|\n""")


@dataclass(frozen=True)
class Mark:
    """A firm mark opens its sentence or says "final". A loose one may be part of a remark."""

    start: int
    end: int
    firm: bool
    label: bool  # as in "Answer:", which unlike "the answer is" can only announce one
    of_path: bool  # as in "Correct path:", which a reply also says of its drafts


def answer_text(reply: Reply, next_problem: str = "", posed: str = "") -> str:
    """The reply without markup, and with boxes, tags and JSON rewritten as `Answer:` lines.

    `next_problem` is the heading of a problem, and `posed` is a part of this one as it was asked.
    They tell the answer from a copy of the prompt, and from a problem that the model makes up.
    """
    turn = next(filter(str.strip, _END_TOKEN.split(plain_typography(reply.said))), "")
    text = _BOXED.sub("\x01\\1\x02", _enclose_json(re.sub("[\x01\x02\r]|^<s>", "", turn)))
    text = _TAGGED.sub(lambda tag: tag[2] if "\x01" in tag[2] else f"\x01{tag[2]}\x02", text)
    text = _ENCLOSED.sub(lambda m: f"\nAnswer: {m[1].strip()}\n", _HEDGED.sub(" or ", text))
    text = re.sub(r"[ \t_]+", " ", _MARKUP.sub("", text))
    headings = re.finditer(rf"^ ?(?:{next_problem or '(?!)'})", text, re.I | re.M)
    starts, copy = [heading.start() for heading in headings], text.rfind(posed) if posed else -1
    if not starts and copy < 0:
        return text
    bare = re.match(r"\s*+[\w -]{1,15}\.?\n[\s-]*+", text)
    answered = next((mark.start for mark in marks(text) if mark.label), len(text))
    answered = 0 if bare and bare.end() in starts else answered
    later = [start for start in starts if start > answered]
    examples = later and starts[0] <= answered and later[0] <= copy
    if 0 <= copy < answered or examples:
        return answer_text(Reply(text[copy + len(posed) :]), next_problem)
    return text[: later[0]] if later else text


def marks(text: str) -> list[Mark]:
    """Those that the model means, and not one in a question, a supposition or a guess."""
    found = []
    for mark in _MARK.finditer(text):
        lead = lead_in(text, mark.start())
        rest = sentence_at(text[mark.end() : mark.end() + 200], 0) if mark["verb"] else ""
        would = (mark["verb"] or "").lower() == "would be"
        supposed = _CONDITION.search(lead + rest if would else lead)
        if _UNMEANT.search(lead) or rest.endswith("?") or (would and supposed):
            continue
        about = re.fullmatch(r"(?: \w+ (?:the|this|your) (?:question|query))?", mark["about"] or "")
        plain = about and not would and _CONNECTIVES.fullmatch(lead)
        concludes = mark["final"] or re.search(r"\b(?:so|thus|hence|therefore),? the $", lead)
        firm = bool(plain or (concludes and not supposed))
        label = firm and (not mark["verb"] or mark[0].endswith(":"))
        found.append(Mark(*mark.span(), firm, label, bool(mark["path"])))
    return found


def lead_in(text: str, at: int, above: bool = False) -> str:
    """What its sentence says before this place, or with `above` the line that heads it."""
    before = text[max(0, at - 160) : at]
    heading = before.rstrip(" \n-[0123456789.") if above else before
    heads = above and not re.search(r"(?:\D[.!?]|[)\]])\s+$", before)
    return _STOP.split(heading if heads else before)[-1]


def last_clause(lead: str) -> str:
    """Without the reasons before it, as in "since X is blocked," or "X is blocked, so"."""
    reason = r"(?:since|because|rather than|instead of)\b.*, (?=[a-z])"
    return re.split(rf"(?i)\b(?:(?:so|thus|hence|therefore|but)\b|{reason})", lead)[-1]


def sentence_at(text: str, at: int) -> str:
    return next(_SENTENCE.finditer(text, at))[0]


def sentence_spans(text: str) -> list[tuple[int, str]]:
    return [(m.start(), m[0]) for m in _SENTENCE.finditer(text) if re.search(r"\w", m[0])]


def sentences(text: str) -> list[str]:
    return [sentence.strip() for _, sentence in sentence_spans(text)]


def _enclose_json(text: str) -> str:
    """Replaces an object with its answer field, so that its other fields are not read."""
    parts, end = [], 0
    for start, value, stop in json_objects(text):
        fields = {key.lower().replace(" ", "_"): v for key, v in value.items()}
        inner = re.search(r'(?:[\[,]|":)\s*$', text[max(0, start - 20) : start])
        keys = [key for key in (_KEYS if inner else _KEYS + _OUTER_KEYS) if key in fields]
        if keys and start >= end:
            answer = fields[keys[0]]
            answer = answer if isinstance(answer, str) else json.dumps(answer)
            parts += [text[end:start], f"\x01{answer}\x02"]
            end = stop
    return "".join(parts) + text[end:]


def json_objects(text: str) -> Iterator[tuple[int, dict[str, Any], int]]:
    """Each object, nested ones too, between where it starts and where it stops."""
    for opening in itertools.islice(_OBJECT.finditer(text), _MOST_OBJECTS):
        with contextlib.suppress(ValueError, RecursionError):
            yield opening.start(), *json.JSONDecoder().raw_decode(text, opening.start())
