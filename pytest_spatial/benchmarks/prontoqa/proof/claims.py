"""The facts and rules that a reply asserts. A question, a goal or a supposition asserts nothing.

The patterns are over the tags of `tagging`, and each is bounded, so reading takes linear time.
"""

import re
from dataclasses import dataclass, field

from pytest_spatial.benchmarks.prontoqa.proof.tagging import tag
from pytest_spatial.benchmarks.prontoqa.theory import Statement, Theory, rule_of

Claims = list[tuple[Statement, ...]]  # sentence by sentence

_SENTENCE = re.compile(r"[^.?\n]+[.?\n]*")
_NEXT = re.compile(
    r"""isba?(?P<generic>T),?t?,?[hys]b                         # if something is a wumpus, it is
      | aq(?P<judged>[YF])(?=[.,\n])                            # the statement is false
      | b(?P<asked>[Nh])(?=-?a?T)                               # is Max
      | m(?P<made>[Nh])(?=-?a?T)                                # making Max
      | (?:[cb]a(?P<role>T),)?(?P<who>N&N|[Nhy])(?:,?w)?,?[zt]?,?(?P<denied>-)?(?:b|(?=>))
      | (?P<none>0)?a?(?P<classes>(?:[TP](?:,[TP]){0,6},?&[ea]?)?[TP])
        (?:(?:,?w)?z?(?P<never>-)?b|(?=>))                      # wumpuses and rompuses are
      | (?P<cue>[-0][xkgqebY>]|Uw|[idgqzZck,:N])""",
    re.X,
)
_TERM = r"(?P<denied>[-r])?a{0,2}(?P<term>[TP])"
_FIRST = re.compile(rf"(?P<link>>b?|[|zte]?){_TERM}")
_FURTHER = re.compile(
    rf"""(?:(?P<relative>,?wz?b)|(?P<link>>b?|[,&|zZ]{{1,4}}(?:-?bz?)?|(?=r))){_TERM}
         (?!z?-?b)(?(relative)|(?!(?<=P)(?:x|,?w|&Pb)))  # unless the term opens the next clause""",
    re.X,
)
_VERDICT = re.compile(r",?w?(?P<verdict>[YFU])(?!w)|,?x?(?P<condition>i)")
_AFFIRMS = re.compile(r"[*#]?[hw]?Y(?!w)")
_QUERY_NEXT = re.compile(r"q[bw]{0,2}:?$")
_HEADING = re.compile(r"(?P<mood>[gq])[:?]\n*$")


def read_claims(text: str, theory: Theory) -> Claims:
    return _Reader(theory, *tag(text, theory), name=theory.query.subject).read()


@dataclass
class _Reader:
    theory: Theory
    tags: str
    values: list[str]
    name: str  # whom "he", "she" and "it" mean: the individual named last
    group: str = ""  # whom "they" means, if the last statement was a rule
    open: list[Statement] = field(default_factory=list)  # what a "Yes" would affirm

    def read(self) -> Claims:
        claims = []
        heading, bullet = "", None  # "Subgoals:" covers the line or the list below it
        for sentence in _SENTENCE.finditer(self.tags):
            tags = sentence[0]
            if heading and self.tags[sentence.start() - 1] == "\n":
                if bullet is not None and not (heading == "g" and tags[0] == bullet in "*#"):
                    heading = ""
                bullet = tags[0]
            said = self.open if _AFFIRMS.match(tags) else []
            self.open = []
            said += self._sentence(*sentence.span(), "?" if "?" in tags else heading)
            if said:
                claims.append(tuple(said))
            if opened := _HEADING.search(tags[-6:]):
                heading, bullet = opened["mood"], None
            elif heading == "q" or tags.rstrip("\n").endswith(":"):
                heading = ""
        return claims

    def _sentence(self, at: int, end: int, mood: str) -> list[Statement]:
        said: list[Statement] = []
        spent = False  # whether the mood has met its clause
        while match := _NEXT.search(self.tags, at, end):
            at = match.end()
            if cue := match["cue"]:
                if cue == "N":
                    self.name = self.values[match.start()]
                elif mood == "g" and self.tags.startswith(",N", match.start()):
                    pass  # a list of goals goes on
                elif (changed := _mood(mood, cue, spent)) != mood or cue in "gd":
                    mood, spent = changed, False
                continue
            if judged := match["judged"]:
                query = self.theory.query
                said += [] if mood else [query if judged == "Y" else query.opposite()]
                continue
            statements, at = self._clause(match, end)
            if not statements:
                if match[0].endswith("-b") or self.tags[at : at + 1] == "w":
                    mood = mood or "d"
                continue
            spent = True
            after = _VERDICT.match(self.tags, at, end)
            verdict = after["verdict"] or after["condition"] if after else ""
            if self.tags.endswith("Fw", 0, match.start()):  # it is false that
                verdict = verdict or "F"
            if mood in ("i", "d") or verdict in ("i", "U"):
                self.open = statements if mood == "d" else []
            elif verdict == "F":
                said += [s.opposite() for s in statements if len(statements) == 1 and not s.rule]
            elif verdict == "Y":
                said += statements
            else:
                quoted = _QUERY_NEXT.search(self.tags, max(0, match.start() - 4), match.start())
                local = "?" if match["asked"] else mood or ("q" if quoted else "")
                self.open = [s for s in statements if self._withheld(s, local)]
                said += [s for s in statements if not self._withheld(s, local)]
        return said

    def _withheld(self, statement: Statement, mood: str) -> bool:
        if mood == "q":
            return statement == self.theory.query
        # A goal is always a fact, so a rule that is cited on the way to one is asserted.
        return mood == "?" or (mood in ("g", "I") and not statement.rule)

    def _clause(self, head: re.Match[str], end: int) -> tuple[list[Statement], int]:
        subjects, rule = self._subjects(head)
        flipped = bool(head["none"] or head["denied"] or head["never"])
        found = [Statement(s, self.values[head.start("role")]) for s in subjects if head["role"]]
        at, previous, denied = head.end(), "", False
        match = _FIRST.match(self.tags, at, end)
        while match:
            link, whole = match["link"] or "", self.values[match.start("term")]
            term = whole.partition("&")[0]  # a second premise belongs to the next arrow
            relative = bool(match.groupdict().get("relative"))
            if previous and match["term"] == "P" and not (rule or relative or ">" in link):
                break
            if previous and "|" in link and not denied:  # a choice asserts neither side
                return [], match.end()
            denied = bool(match["denied"]) or "-" in link or (denied and "|" in link)
            step = _statement(previous, term, denied, rule=True)
            chained = bool(previous) and (relative or ">" in link)
            # "Max is a wumpus, which is a rompus" cites a rule only if there is such a rule.
            if chained and (rule or not relative or step in self.theory.given):
                found.append(step)
            if not (chained and rule):
                found += [_statement(s, term, denied != flipped, rule) for s in subjects]
            at, previous = match.end(), whole
            match = _FURTHER.match(self.tags, at, end)
        if found:
            self.group = subjects[-1] if rule else ""
        return found, at

    def _subjects(self, head: re.Match[str]) -> tuple[list[str], bool]:
        """The individuals or the classes that a clause is about, and whether they are classes."""
        part = next(name for name in ("generic", "asked", "made", "who", "classes") if head[name])
        named = [self.values[at] for at in range(*head.span(part)) if self.tags[at] in "NTP"]
        if part in ("generic", "classes"):
            return named, True
        if head[part] == "y" and self.group:
            return [self.group], True
        self.name = named[-1] if named else self.name
        return named or [self.name], False


def _statement(subject: str, term: str, denied: bool, rule: bool) -> Statement:
    return rule_of(subject.split("&"), term, denied) if rule else Statement(subject, term, denied)


def _mood(mood: str, cue: str, spent: bool) -> str:
    """How a cue changes the mood: "" asserts, and I is an "if" that has gone on to give reasons."""
    if mood == "?" or cue == "q":
        return mood
    if cue == "Z":
        return ""
    if mood in ("i", "I"):
        return "I" if cue in "ck" else mood
    if len(cue) == 2 or cue in "id":
        return "i" if cue == "i" else "d"
    if mood == "d":
        return "" if cue in "zc,:" else mood
    if cue == "g":
        return "g"
    return "" if cue in "zck" or (cue == "," and spent) else mood
