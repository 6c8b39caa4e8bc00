"""Finds the controller in a reply. The code is only read here, never run."""

import re
import symtable
import textwrap
from collections.abc import Iterator, Sequence

from pytest_spatial.benchmarks.robot.problems import Errand
from pytest_spatial.core.conversation.llm import Reply
from pytest_spatial.core.errors import NoAnswer
from pytest_spatial.reading.answers import has_doubt, no_answer
from pytest_spatial.reading.tiers import noted

MAX_CODE = 200_000  # characters

_OPENING = re.compile(r"(?:```|~~~)[ \t]*[\w+-]*[ \t]*$")
_CLOSING = re.compile(r"^[ \t]*(?:```|~~~)|```[ \t]*$")
_DEFINES = re.compile(r"^(?:def move_robot\b|move_robot *[:=])", re.M)
_MENTIONS = re.compile(r"^[ \t]*(?:async )?def move_robot\b", re.M)
_CODE = re.compile(
    r"(?:def|class) \w+ *[(:]|import [\w.]+(?: as \w+|, ?[\w.]+)* *(?:#|$)|from [\w.]+ import "
    r"|(?:if|elif|else|for|while|try|except|finally|with)\b.*: *(?:#|$)|[#@)\]}]"
    r"""|[\w.]+(?:\[[^\]]*\])?(?:, ?[\w.]+)*(?::[^=]{1,80})? *[-+*/|]?=|[\w.]+\(|\"\"\"|'''"""
)
_FUTURE = re.compile(r"^from __future__ import .*\n", re.M)  # which must come first
_PREDEFINED = {"Vector3", "Twist", "Detection", "Sensors", "dataclass", "field", "Any"}


def parse(problem: Errand, reply: Reply, strategy: str = "") -> str:
    return read_code(reply)


def read_code(reply: Reply, draft: str = "") -> str:
    """The last block that defines move_robot, after the other blocks that it needs.

    `draft` is the code under review, whose helpers a reviewer may not trouble to repeat.
    """
    text = reply.said.replace("\r\n", "\n").replace("\xa0", " ")
    blocks, explicit = list(_fenced(text, reply.cut_off)), True
    if not (reply.cut_off or any(_MENTIONS.search(b) or _DEFINES.search(b) for b in blocks)):
        blocks, explicit = [_unfenced(text)], bool(_names(textwrap.dedent(text)))
    # A method of that name is no controller, but the sandbox can say why.
    found = [b for b in blocks if _DEFINES.search(b)] or [b for b in blocks if _MENTIONS.search(b)]
    rest = text.rpartition(found[-1].rpartition("\n")[2])[2] if found else ""
    if reply.cut_off and (not found or has_doubt(rest) or _MENTIONS.search(rest)):
        raise NoAnswer("no code: the reply was cut off before move_robot was final")
    if not found:
        raise no_answer(reply, "no code: the reply does not define move_robot")
    if len(found[-1]) > MAX_CODE:
        raise NoAnswer(f"no code: the controller is over the limit of {MAX_CODE:,} characters")
    return noted(reply, _with_helpers(found[-1], [draft, *blocks[-20:]]), explicit)


def _fenced(text: str, cut_off: bool) -> Iterator[str]:
    lines: list[str] | None = None
    for line in text.split("\n"):
        if lines is None:
            lines = [] if _OPENING.search(line.rstrip()[-40:]) else None
        elif closing := _CLOSING.search(line):
            yield textwrap.dedent("\n".join([*lines, line[: closing.start()]])).strip("\n")
            lines = None
        else:
            lines.append(line)
    if lines and not cut_off:
        yield textwrap.dedent("\n".join(lines)).strip("\n")


def _unfenced(text: str) -> str:
    """Drops the prose around bare code."""
    text = textwrap.dedent(re.sub(r"</?(?:code|pre|answer)>", "", text)).strip("\n")
    if _names(text):
        return text
    kept, in_code = [], False
    for line in text.split("\n"):
        if line[:1].strip():
            in_code = bool(_CODE.match(line[:500]))
        if in_code:
            kept.append(line)
    return "\n".join(kept).strip("\n")


def _with_helpers(code: str, blocks: Sequence[str]) -> str:
    """A block that defines nothing the controller lacks is an example or a quotation."""
    names = {block: _names(block) or (set(), set()) for block in [*blocks, code]}
    chosen, (defined, used) = {code}, names[code]
    while helpful := [b for b in blocks if names[b][0] & (used - defined - _PREDEFINED)]:
        chosen.add(helpful[-1])
        defined, used = defined | names[helpful[-1]][0], used | names[helpful[-1]][1]
    if len(chosen) == 1:
        return code
    # In the order given, where a repeated block stands at its last place.
    ordered = [block for block in dict.fromkeys(reversed([code, *blocks])) if block in chosen]
    joined = "\n\n\n".join(reversed(ordered))
    return "".join(_FUTURE.findall(joined)) + _FUTURE.sub("", joined)


def _names(code: str) -> tuple[set[str], set[str]] | None:
    """The global names that the code defines, and those that it uses. None if it is not Python."""
    if len(code) > MAX_CODE:
        return None
    try:
        # Without escapes, since a bad one would be a warning in the user's own test run.
        top = symtable.symtable(re.sub(r"\\.", "_", code), "controller", "exec")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    defined = {s.get_name() for s in top.get_symbols() if s.is_assigned() or s.is_imported()}
    used, scopes = set(), [top]
    for scope in scopes:
        used |= {s.get_name() for s in scope.get_symbols() if s.is_global() and s.is_referenced()}
        scopes += scope.get_children()
    return defined, used
