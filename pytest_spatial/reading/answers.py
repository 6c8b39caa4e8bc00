"""The one reader behind every benchmark. docs/reference/reading.md gives its rules."""

import re
from collections.abc import Set
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile
from typing import Generic

from pytest_spatial.core.conversation.llm import Reply
from pytest_spatial.core.errors import NoAnswer
from pytest_spatial.core.text import shorten, show
from pytest_spatial.reading.kinds import ALONE, REASON, A, Kind
from pytest_spatial.reading.marks import answer_text, marks, sentence_at
from pytest_spatial.reading.tiers import noted

_THAT = r"(?:\A\W*+|\b(?:wait|hmm+|oh|no|actually|sorry|oops)\W{1,5})(?:that|this)"
_WITHDRAWN = re.compile(
    # The model takes its answer back, says that it erred, or only hesitates.
    rf"""(?P<retracts>(?:{_THAT}|\b(?:my|that)\ (?:\w+\ )?(?:answer|path))(?:'s|\ is|\ was|\ seems)
            (?:\ actually)?(?:\ wrong|\ incorrect|\ invalid|\ blocked|\ backwards|\ a\ mistake
              |(?:\ not|n't)\ (?:right|correct|valid))
          | {_THAT}\ (?:can't|cannot)\ be\ (?:right|correct) | \bI\ was\ wrong
          | \b(?:scratch|strike|ignore|disregard|I\ (?:retract|withdraw))\ (?:that|my\ \w+)\b
            (?!\ \w)
          | \bI\ take\ (?:that|it)\ back )
      | (?P<errs>\b(?:correction(?=\ ?[:,.\u2014-])|oops|my\ (?:mistake|bad)|on\ second\ thoughts?
          | I\ (?:made\ an?\ (?:mistake|error)|misread|swapped|mixed|stand\ corrected)
          | let\ me\ (?:correct|redo|fix)
          | wait\W{{1,4}}(?:(?=no\b(?!\ \w))
              | (?:that|this)\ (?:ignores|misses|fails|hits|crosses|\w+\ ?n[o']t)))\b )
      | \b(?:wait|sorry|I\ meant?|or\ rather)\b | \A\W*+no\b(?!\ \w)""",
    re.I | re.X,
)
_RECONSIDERS = re.compile(r"\b(?:hmm|on reflection|re-?(?:check|examin|consider|evaluat))", re.I)
_DOUBT = re.compile(
    r"(?i)\b(?:wait|hmm+|but|however|actually|maybe|perhaps|alternatively|unless|hold on|not sure"
    r"|let(?: me|'s)(?! explain| show| know)|re-?\w*check\w*|double|check|verify|make sure)\b|\?"
)
_ABSTAINS = (
    r"(?:cannot|can't|can not|unable to|impossible to|not possible to|no way to)"
    r" (?:\w+ ){0,2}?(?:determin|tell|say|infer|know|conclu|answer|deduc|establish)"
    r"|\b(?:unknown|undetermined|indeterminate|undefined|unclear|uncertain|ambiguous|not sure)\b"
    r"|(?:not|n't) (?:\w+ ){0,2}?(?:enough|sufficient) info|insufficient info|(?:not|n't) know"
    r"|\bnone of the (?:above|options|choices)"
)
_REFERS = r"\W*$|.{0,30}(?:\b(?:above|same|unchanged|confirmed|stands|shown|stated)\b|<|\.\.\.)"
_ENDED = re.compile(r"""["']? ?(?:[.!\n()]|$|,? ?(?:because|since|as|not|instead)\b)""")
_DANGLES = re.compile(r"(?:[^\w.\n]|\d|\b(?:or|and|not|to|the|then)\b)*+")
_RUNS_ON = re.compile(r" (?!(?:because|since|as|and|not|for|given|based|with|which|in)\b)[a-z]")
_REASONING = re.compile(r"<(reasoning|analysis)>(?:(?!<\1>).)*?</\1>", re.I | re.S)


@dataclass(frozen=True)
class Decision(Generic[A]):
    """With no answers the model said that it has none, and with several it did not choose."""

    answers: Set[A]
    explicit: bool
    end: int = 0
    draft: bool = False  # a path that is announced later takes its place


def read_answer(
    reply: Reply, kind: Kind[A], *, first: bool = False, next_problem: str = "", posed: str = ""
) -> A:
    """`first` is for strategies that ask for the answer before the reasoning."""
    decision = None
    # What follows a block of reasoning overrules it.
    for part in dict.fromkeys([_REASONING.sub("", reply.text), reply.text]):
        text = answer_text(replace(reply, text=part), next_problem, posed)
        decision = decision or decide(text, kind, first, reply.cut_off)
    if not (decision and decision.answers):
        raise no_answer(reply)
    if len(decision.answers) > 1:
        listed = ", ".join(sorted(shorten(show(answer), 40) for answer in decision.answers))
        raise NoAnswer(f"the reply gives several answers: {shorten(listed, 160)}")
    return noted(reply, next(iter(decision.answers)), decision.explicit)


def no_answer(reply: Reply, why: str = "") -> NoAnswer:
    """`why` is the reader's own account, for a reply that was not refused."""
    if reply.refused:
        return NoAnswer("the provider refused to answer")
    if why or reply.cut_off:
        return NoAnswer(why or "the reply was cut off before it gave an answer")
    last = reply.text.strip().rpartition("\n")[2]
    return NoAnswer(f"no answer in {shorten(last)!r}" if last else "the reply is empty")


def decide(text: str, kind: Kind[A], first: bool, cut_off: bool) -> Decision[A] | None:
    """None if the text neither gives an answer nor says that there is none."""
    if not cut_off and (bare := kind.alone(text)):
        return Decision(bare.answers, True)
    lead = first and not cut_off and kind.alone(text.strip().partition("\n")[0])
    marked = _marked(f"Answer: {text}" if lead else text, kind, first, cut_off)
    if not marked:
        return None if cut_off else _inferred(text, kind, first)
    rest = text[marked.end - len("Answer: ") * bool(lead) :]
    if cut_off:
        return None if has_doubt(rest) or not marked.explicit else marked
    later = kind.stated(kind, text) if marked.draft and kind.last_stands and not first else ()
    if any(f.weight > 1 and f.start > marked.end and f.answers != marked.answers for f in later):
        return _inferred(text, kind, first)
    return _corrected(rest, kind) or marked


def has_doubt(text: str) -> bool:
    return bool(_DOUBT.search(text) or _WITHDRAWN.search(text))


def _marked(text: str, kind: Kind[A], first: bool, cut_off: bool) -> Decision[A] | None:
    """The last marked answer. One within a remark overrules a firm one only on second thoughts."""
    best, firm, doubted, slot, found = None, False, False, "", marks(text)
    for mark, stop in zip(found, [*(m.start for m in found[1:]), len(text)], strict=False):
        earlier, slot = slot, text[mark.end : stop]
        doubted = doubted or bool(_WITHDRAWN.search(earlier) or _RECONSIDERS.search(earlier))
        value = kind.opening(slot)
        cut = cut_off and stop == len(text) and _DANGLES.fullmatch(slot, value.end if value else 0)
        said = slot[value.start :] if value and not slot[value.end :] else ""
        if cut and (not (value and said) or kind.goes_on(said, value.answers)):
            return best if earlier.strip().startswith(slot.strip()) else None
        is_firm = mark.firm and (mark.label or not (value and _RUNS_ON.match(slot, value.end)))
        if best and not doubted and (first or (firm and not is_firm)):
            continue
        held = Decision(value.answers, True, value.end) if value else _held(slot, kind, mark.label)
        if held and (held.answers or held.explicit or not best):
            best, doubted = replace(held, end=mark.end + held.end, draft=mark.of_path), False
            firm = is_firm and held.explicit
    return best


def _held(slot: str, kind: Kind[A], label: bool) -> Decision[A] | None:
    """What a mark holds that does not open with a value: a sentence, a refusal, or reasoning."""
    start = len(slot) - len(slot.lstrip())
    head = sentence_at(slot, start)
    end = start + len(head)
    if _abstains(REASON.split(head)[0].partition(",")[0], kind.none):
        return Decision(set(), True, end)
    if not (label or head.startswith("that ")):
        return None
    if stated := [found.answers for found in kind.stated(kind, head)]:
        return Decision(set().union(*stated), True, end)
    if re.match(f"{_REFERS}|{kind.other}", head[:200], re.I):
        return None
    inferred = _inferred(slot, kind, False)
    # A word or two that are no value, such as "diagonal", are an answer all the same.
    short = not inferred and len(head.split()) < 4
    return replace(inferred, end=len(slot)) if inferred else Decision(set(), short, end)


def _corrected(rest: str, kind: Kind[A]) -> Decision[A] | None:
    """What the model puts in the place of the answer that this text follows."""
    decision, erred = None, False
    for cue, following in pairwise([*_WITHDRAWN.finditer(rest), None]):
        assert cue
        part = rest[cue.end() : following.start() if following else None]
        erred = erred or bool(cue["retracts"] or cue["errs"])
        if (value := kind.opening(part)) and _ENDED.match(part, value.end):
            decision, erred = Decision(value.answers, True), False
        # After a mere "wait", only what the model says in the same breath is a correction.
        elif inferred := _concluded(part if erred else _in_one_breath(part), kind, False):
            decision = inferred
        elif cue["retracts"]:
            decision = Decision(set(), True)
    return decision


def _in_one_breath(text: str) -> str:
    said = sentence_at(text, 0)
    return "" if _DOUBT.search(said) or _abstains(said) else said


def _inferred(text: str, kind: Kind[A], first: bool) -> Decision[A] | None:
    since = max((f.start for f in kind.stated(kind, text)), default=0) if kind.last_stands else 0
    cue = next((cue for cue in _WITHDRAWN.finditer(text) if cue.start() > since), None)
    corrected = cue and _corrected(text[cue.start() :], kind)
    return replace(corrected, explicit=False) if corrected else _concluded(text, kind, first)


def _concluded(text: str, kind: Kind[A], first: bool) -> Decision[A] | None:
    """The candidates in prose must agree, except that a conclusion outweighs what led to it."""
    found = list(kind.stated(kind, text))
    found = found[:1] if first else found
    if _abstains(text[found[-1].end if found else 0 :], kind.none):
        return Decision(set(), False)
    if not found:
        return None
    closing = takewhile(lambda f: f.answers == found[-1].answers, reversed(found))
    least = max(1 if f.weight == ALONE else f.weight for f in closing)
    least = least or ALONE * any(f.weight == ALONE for f in found)
    return Decision(set().union(*(f.answers for f in found if f.weight >= least)), False)


def _abstains(text: str, none: str = "(?!)") -> bool:
    return bool(re.search(f"{_ABSTAINS}|{none}", text, re.I))
