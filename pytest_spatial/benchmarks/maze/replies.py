"""A path, or a verdict on each of several questions, from a reply."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from pytest_spatial.benchmarks.maze.oracle import survey
from pytest_spatial.benchmarks.maze.probes.oracle import Verdicts
from pytest_spatial.benchmarks.maze.probes.questions import Probe, Question
from pytest_spatial.benchmarks.maze.problems import Maze
from pytest_spatial.core.cells import Cell
from pytest_spatial.core.conversation.llm import Reply
from pytest_spatial.reading.answers import Decision, decide, no_answer
from pytest_spatial.reading.choices import choice_kind
from pytest_spatial.reading.grid_paths import path_in
from pytest_spatial.reading.kinds import CONCLUDES, A, Found, Kind, by_sentence
from pytest_spatial.reading.marks import answer_text, lead_in, marks
from pytest_spatial.reading.tiers import noted

_NEXT_MAZE = r"Maze of \d+ by \d+ cells"
# "No" opens too many sentences about walls to count unless it stands alone.
_WORD = r"(?:(?:true|false)\b(?! ?(?:/|or\b))|(?:yes|no)\b(?= ?(?:[^\w ]|$)))"
_LEADS = r"""[\s"'\[(|:=.>\u2014-]{0,12}(?:(?:is|should be|to) )?"""
_OPENS = re.compile(rf"{_LEADS}(?P<word>{_WORD})", re.I)
_LIST = re.compile(
    r"""(?i)\b(?:true|false|yes|no)\b"""
    r"""(?:[,;.\s"']{1,12}(?:and )?(?:\(?\d["']?[.):] ?["']?)?(?:true|false|yes|no)\b)+"""
)
_TEMPLATE = re.compile(r"\btrue ?(?:/|or) ?false\b ?[:?]", re.I)
_NAME = r"(?:(?:answer (?:to|for) )?(?:question|q) ?#?|answer ?|a)(?P<n>\d)\b(?![.,]\d)"
_LINE = r"""^[ \-\u2022|<\["']{0,6}"""
_DUE = rf"""(?=[ "'|:=.)\u2014-]{{1,8}}(?:(?:answer|is|should be|to):? )?{_WORD})"""
_NAMED = re.compile(
    rf"(?im){_LINE}(?:\d[.)] )?{_NAME}"
    rf"""(?= ?(?:[:.)(|\]"'=\u2014-]|$|answer\b|is \(|(?:is )?{_WORD}))"""
)
_NUMBERED = re.compile(rf"{_LINE}\(?(?P<n>\d)(?= ?[.):|\"](?!\d))", re.M)
_DECIDED = re.compile(rf"{_LINE}\(?(?P<n>\d){_DUE}", re.I | re.M)
_INLINE = re.compile(
    r"(?i)(?:(?<=[,;.:|])|(?<=true)|(?<=false)|\b(?:correct|revis|chang|updat)\w*(?: \w+){0,3})"
    rf""" ?["'(]?(?:(?:the|my) answer (?:to|for) )?(?:question|q) ?(?P<n>\d){_DUE}"""
)
_STATED = re.compile(rf"(?:final )?answer ?:\s{{0,4}}{_WORD}", re.I)
_CONCLUDED = re.compile(r"\b(?:true|false|answer)\b", re.I)
_AS_BEFORE = re.compile(
    r"(?i)(?<!not )(?<!not the )\b(?:same(?: answer| question)? as|identical to|repeats?(?: of)?)"
    r" (?:in )?(?:question |q)[01]\b"
)
_RESTATED = re.compile(r"[:.\s]{0,4}[^?\n]{0,80}\bcloser to [^?]{1,120}\?", re.I)
_AT = r"\( ?(\d{1,3}), ?(\d{1,3}) ?\)"
_CLOSER = rf"closer to {_AT} than (?:it is )?(?:to )?{_AT}"
_CLAIM = re.compile(rf"(?:{_AT}|\bit) is( not|n't)? (?:indeed )?{_CLOSER}", re.I)
_UNASSERTED = re.compile(r"\?|\b(?:whether|if|suppose|assume)\b", re.I)
_TRUTH = choice_kind([True, False])
_VERDICT = choice_kind({True: ["yes"], False: ["no"]})


@dataclass(frozen=True)
class _Section:
    question: int
    text: str
    last: bool = False  # whether the reply ends here, which matters if it was cut off
    explicit: bool = True  # false for a verdict from a list that was only part of the prose


def parse(problem: Maze, reply: Reply, answer_first: bool = False) -> list[Cell]:
    layout = survey(problem).layout
    ends = layout.start, layout.goal
    posed = "Go from ({},{}) to ({},{}).".format(*layout.start, *layout.goal)
    return list(path_in(reply, ends, answer_first, _NEXT_MAZE, posed))


def parse_probe(problem: Probe, reply: Reply, answer_first: bool = False) -> Verdicts:
    """A reply may leave questions out, unless it was cut off and all of them are needed."""
    sections = _sections(reply, len(problem.questions), answer_first)
    found: list[Decision[bool] | None] = []
    for number, question in enumerate(problem.questions):
        own = [section for section in sections if section.question == number]
        read = (_verdict(section, question, answer_first, reply.cut_off) for section in own)
        # A later word on the question overrules an earlier one that is no more explicit.
        best = max(reversed(list(filter(None, read))), key=lambda d: d.explicit, default=None)
        repeated = number and question == problem.questions[0]
        if not best and repeated and found[0] and any(_AS_BEFORE.search(s.text) for s in own):
            best = replace(found[0], explicit=False)
        found.append(best)
    single = {n: d for n, d in enumerate(found) if d and len(d.answers) == 1}
    if not single or (problem.hard and reply.cut_off and len(single) < len(found)):
        raise no_answer(reply)
    verdicts = {f"q{n}": min(single[n].answers) if n in single else None for n in range(len(found))}
    return noted(reply, verdicts, all(decision.explicit for decision in single.values()))


def _verdict(
    section: _Section, question: Question, first: bool, cut_off: bool
) -> Decision[bool] | None:
    def says(sentence: str) -> set[bool]:
        """Reasoning says yes and no to many things, so they count only where they stand alone."""
        said = {answer for value in _TRUTH.values(sentence) for answer in value.answers}
        return said or _claimed(sentence, question)

    # A verdict straight after the heading, or after the restated question, is marked by it.
    restated = _RESTATED.match(text := section.text)
    if opening := _OPENS.match(text, restated.end() if restated else 0) or _OPENS.match(text):
        text = f"Answer: {text[opening.start('word') :]}"
    kind = replace(_VERDICT, stated=by_sentence(says))
    decision = _decide(text, kind, first, cut_off and section.last)
    return decision and replace(decision, explicit=decision.explicit and section.explicit)


def _decide(text: str, kind: Kind[A], first: bool, cut_off: bool) -> Decision[A] | None:
    """Where the verdict is asked for first, a later "Answer:" still overrules it."""
    return decide(text, kind, first and not any(m.label for m in marks(text)[1:]), cut_off)


def _claimed(sentence: str, question: Question) -> set[bool]:
    """From a sentence such as "So (0,0) is not closer to (1,1) than to (2,2)"."""
    claim = _CLAIM.search(sentence)
    if not claim or _UNASSERTED.search(sentence):
        return set()
    cells = ((int(claim[n]), int(claim[n + 1])) if claim[n] else question[0] for n in (1, 4, 6))
    cell, one, other = cells
    if (cell, one, other) == question:
        return {not claim[3]}
    return {False} if (cell, other, one) == question and not claim[3] else set()


def reasonings(problem: Probe, reply: Reply) -> list[str | None]:
    """What the reply says on each question, less the verdict. None where it says nothing."""
    sections, found = _sections(reply, len(problem.questions)), []
    for number in range(len(problem.questions)):
        own = [section for section in sections if section.question == number]
        longest = max(own, key=lambda section: len(section.text), default=None)
        # Half an argument would pass for a short one.
        whole = longest and not (longest.last and reply.cut_off)
        found.append(_without_verdict(longest.text) if longest and whole else None)
    return found


def _without_verdict(text: str) -> str:
    opening = _OPENS.match(text)
    return _STATED.sub("", text[opening.end() :] if opening else text).strip(" \n:.,-|)\"'")


def _sections(reply: Reply, total: int, first: bool = False) -> list[_Section]:
    text = _TEMPLATE.sub("", answer_text(reply, _NEXT_MAZE))
    named, decided = list(_NAMED.finditer(text)), list(_DECIDED.finditer(text))
    # Under named headings, a numbered line is a step of the reasoning unless it is a verdict.
    found = [*_INLINE.finditer(text), *decided, *(named or _numbered(text, total))]
    # The paper counts questions from 0, and its prompts from 1.
    base = int(all(match["n"] != "0" for match in (*named, *decided)))
    heads = sorted({m.end(): (m.start(), m.end(), int(m["n"]) - base) for m in found}.values())
    whole = {n for _, _, n in heads} >= {*range(total)}
    if not whole and (bare := _unnumbered(text, total, first, reply.cut_off)):
        return bare
    sections: list[_Section] = []
    stops = [start for start, _, _ in heads[1:]] + [len(text)]
    for (_, end, number), stop in zip(heads, stops, strict=False):
        body, last = text[end:stop], stop == len(text)
        sections += [_Section(number, _LIST.sub("", body) if _lists(body, total) else body, last)]
        sections += _listed(body, total, first, last and reply.cut_off)
    return sections


def _numbered(text: str, total: int) -> Iterator[re.Match[str]]:
    """The numbered lines that open a question, and not a step in a list within one."""
    question, step, end = 0, 0, 0
    for match in _NUMBERED.finditer(text):
        number, concluded = int(match["n"]), _CONCLUDED.search(text, end, match.start())
        in_list = step and number == step + 1 and not concluded
        if number == question + 1 <= total and not in_list:
            question, step = number, 0
            yield match
        else:
            step = number
        end = match.end()


def _lists(text: str, total: int) -> list[Found[tuple[bool, ...]]]:
    """Such as "True, False, True" or "1. True 2. False 3. True": a verdict for each question."""
    found = []
    for match in _LIST.finditer(text):
        words = re.findall("true|false|yes|no", match[0].lower())
        if len(words) == total:
            verdicts = tuple(word in ("true", "yes") for word in words)
            weight = bool(CONCLUDES.search(lead_in(text, match.start(), above=True)))
            found.append(Found(*match.span(), {verdicts}, weight))
    return found


def _listed(text: str, total: int, first: bool, cut_off: bool) -> list[_Section]:
    """The list that the text settles on, read as any one answer is."""
    kind = Kind(lambda part: _lists(part, total), lambda _, part: _lists(part, total))
    decision = _decide(text, kind, first, cut_off) if _lists(text, total) else None
    if not decision or len(decision.answers) != 1:
        return []
    verdicts = enumerate(min(decision.answers))
    return [_Section(n, str(verdict), explicit=decision.explicit) for n, verdict in verdicts]


def _unnumbered(text: str, total: int, first: bool, cut_off: bool) -> list[_Section]:
    """Verdicts in order. With one too few or too many, nothing says which belongs to which."""
    opening = re.split(rf"^[ \-\u2022]{{0,3}}(?={_WORD})", text, flags=re.I | re.M)[1:]
    ends = [mark.end for mark in marks(text)]
    for parts in ([text[a:b] for a, b in zip(ends, [*ends[1:], None], strict=False)], opening):
        single = not any(_LIST.match(part.lstrip().partition("\n")[0]) for part in parts)
        if len(parts) == total and all(map(_OPENS.match, parts)) and single:
            return [_Section(n, part, n == total - 1) for n, part in enumerate(parts)]
    return _listed(text, total, first, cut_off)
