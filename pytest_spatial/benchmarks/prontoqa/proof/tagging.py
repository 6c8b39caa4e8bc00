"""A reply as a string of one-letter tags, on which `claims` runs its grammar.

spaCy's blank English pipeline splits the words and matches the problem's own names and terms, so
nothing is downloaded and made-up nouns are read as well as real ones. N is a name, T a term, P a
term in the plural and x any other word. `_CUES` has the rest.
"""

import re
import threading
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from typing import Any

from pytest_spatial.benchmarks.prontoqa.theory import Theory
from pytest_spatial.benchmarks.prontoqa.words import singulars
from pytest_spatial.core.text import plain_typography


def _each(template: str, words: str) -> str:
    return "|".join(template.format(word) for word in words.split("|"))


_KNOWN = "given|a given|a fact|a known fact|stated|known|proved|proven|established|among the facts"
_SORTS = "type|kind|sort|member|subset|subclass|subtype|subcategory|instance|example|form"
_CUES = {
    "b": "is|are|be|being|'s|becomes|belongs to|belong to|falls under|fall under",
    "-": "not|never|non|neg|lnot|¬",
    "a": "a|an|the",
    "e": "every|each|all|any",
    "0": "no|none of",
    "&": "and|as well as|land|wedge|∧",
    "|": "or|either",
    "r": "nor|neither",
    ">": "→|implies|imply|rightarrow|longrightarrow",
    "m": "makes|making",
    "h": "he|she|it|him|her",
    "y": "they",
    "s": "something|someone|anything|x|an entity|an individual",
    "w": "which|who|that|this",
    "t": "then",
    # What follows is supposed (i), doubted or denied (d), a goal (g) or the query (q).
    "i": "if|unless|suppose|supposing|assume|assuming|were",
    "d": "whether|nothing|some|most|unclear|unknown|maybe|perhaps|possible that|"
    + _each("{} if", "check|checking|determine|see|know|verify|out|ask|asks|asking|decide|tell"),
    "g": "goal|goals|suffices|new query|hypothesis|need|needs|want|try|requires|require"
    "|negation|opposite|prove|proving|verify|check that|to show|must show|to establish|to conclude",
    "q": "query|question|statement|claim|sentence|assertion|proposition|true or false|asked about"
    "|contradicts|contradicting|contrary to|" + _each("query {}", "says|states|claims|asserts"),
    # What follows is asserted again: as a result (z), a contrast (Z), a reason (c) or known (k).
    "z": "so|therefore|thus|hence|consequently|to conclude,",
    "Z": "but|however|;",
    "c": "because|since|as",
    "k": "fact|facts|given|we know|note|derive|derived|"
    + _each("{} to conclude", "us|this|enough|sufficient|safe|able"),
    # What came before is affirmed (Y), denied (F) or left open (U).
    "Y": "yes|holds|✓|is true|is correct|matches a fact|matches the fact|" + _each("is {}", _KNOWN),
    "F": "is false|is incorrect|is wrong|is not true|is not the case|does not hold|can not be true",
    "U": "✗|is true or false|is unknown|is uncertain|is undetermined|does not follow|fails|"
    + _each("is not {}", f"{_KNOWN}|supported|derivable|provable|in the facts|mentioned|found")
    + "|"
    + _each("can not be {}", "determined|proved|proven|derived|inferred|concluded|established"),
    ".": ".|!",
    "?": "?",
    ",": ",",
    ":": ":",
    "\n": "¶",
    "*": "•",
    "#": "§",
    "": "must|will|can|rather|has to|have to|both|things|thing|classified as|considered|"
    + "known to be|"
    + _each("{} of", f"{_SORTS}|types|kinds|members|instances|part")
    + "|"
    + _each("the {} of", "class|category|set|group"),
}
# A reply that talks about its own reasoning invents no class by doing so.
_SHOP_TALK = re.compile(
    r"(?:rule|premise|conclusion|step|answer|result|contradiction|match|class|categor|type|kind|set"
    r"|group|name|noun|term|word|individual|entit|person|subject|instance|member|example|propert"
    r"|trait|attribute|adjective|concept|constant|variable|statement|one|other|these|those|there)"
    r"(?:e?s|y|ies)?"
)
_UNKNOWN_NOUN = re.compile(
    r"(?<=ba)x(?=[.,&\n])|(?<=b-a)x(?=[.,&\n])|(?<=e)x(?=b-?(?:a?[TP]|ax[.\n]))"
    r"|(?P<plural>(?<=Pb)x(?=[.\n])|(?<![^.:*#\n])x(?=b-?[TP]))"
)
# "florps that are brave", "a florp and brave" or "brave florps", where a verb or an arrow follows.
_JOINT = re.compile(r"(?<![Nh]b)(?<![Nh]ba)(?=([TP](?:wb|&h?b?)?a?[TP])(?:z?-?b|>|,?t?[hys]b))")
_REWRITES = [
    (re.compile(pattern, re.M), replacement)
    for pattern, replacement in [
        (r"[¶•§]", "-"),
        (r"[-=]{1,3}>|[⇒⟶⟹➔⊆⊂]|\\to\b", " → "),
        (r"[✔✅]", "✓"),
        (r"^[ \t>]{0,12}[-*+][ \t]", "• "),
        (r"^[ \t>#*]{0,12}\(?\d{1,3}(?:\.\)|[.):])(?!\d)", "§ "),
        (r"[*_`$\\{}]|\b(?:also|indeed|in turn|in fact|actually|definitely|clearly|already"
         r"|(?<!not )(?:always|necessarily)|directly|explicitly"
         r"|itself|themselves|text)\b", " "),
        (r"\.(?=[\"']{1,2} {1,3}(?:is|cannot|holds)\b)", ""),  # '"Max is sour." is false'
        (r"\b(?:sub-?)?goal(?: \d[\d.]{0,8})?", "goal"),
        (r"❌", "✗"),
        (r"(?<=\w)\([xy]\)", ""),
        (r"\((?:a )?(?:given|fact|given fact|known|proved|proven)\)", " ✓ "),
        (r"\((?:goal|query|unknown|to prove|\?)\)", " ✗ "),
        (r"\((?![^()\n]{0,60}(?:\b(?:is|are)\b|→))[^()\n]{0,60}\)", " "),
        (r"[()—]|(?<=\w) - ", ","),
    ]
]  # fmt: skip
_ATOM = re.compile(r"(¬ ?|\bnot |\\neg )?\b(\w{1,40})\((\w{1,40})\)")
_LIST = re.compile(
    r"\b(is|are) {0,3}:((?:\s{1,4}[•§](?![^\n]{0,40}\b(?:is|are)\b).{1,40}$)+)", re.M
)
# spaCy takes quadratic time on a long run of punctuation, so it gets short pieces only.
_PIECE = re.compile(r"[^\W_]{1,40}(?:'[a-z]{1,2}\b)?|[.,:;?!→¬∧✓✗•§¶]")
_LOCK = threading.Lock()  # a spaCy vocabulary must not grow on two threads at once


def tag(text: str, theory: Theory) -> tuple[str, list[str]]:
    """The tags, and for each the name, term or word that it stands for."""
    entries = {form: ("T" if form == term else "P", term) for form, term in theory.terms.items()}
    entries |= {name: ("N", name) for name in theory.names}
    tags, values = _longest_matches(_pieces(_tidy(text, theory)) + " ¶", entries)
    for unknown in _UNKNOWN_NOUN.finditer("".join(tags)):
        at = unknown.start()
        nouns = singulars(values[at]) if unknown["plural"] else [values[at]]
        cut_off = at == len(tags) - 2  # the reply's last word, with no full stop, may be a stump
        if nouns and nouns[0].isalpha() and not cut_off and not _SHOP_TALK.fullmatch(values[at]):
            tags[at], values[at] = "P" if unknown["plural"] else "T", nouns[0]
    # The two premises of one of the theory's rules become one term, "brave&florp".
    pairs = {frozenset(rule.classes) for rule in theory.given if rule.also}
    for at, end in (joint.span(1) for joint in _JOINT.finditer("".join(tags))):
        if {values[at], values[end - 1]} in pairs:
            values[at] += f"&{values[end - 1]}"
            tags[at + 1 : end] = [""] * (end - at - 1)
    values = [value for value, letter in zip(values, tags, strict=True) if letter]
    return "".join(tags), values


def _tidy(text: str, theory: Theory) -> str:
    def atom(match: re.Match[str]) -> str:
        denied, term, name = match.groups()
        return f"{name} is {'not ' * bool(denied)}{term}" if name in theory.names else match[0]

    text = _ATOM.sub(atom, plain_typography(text).lower().replace("\r", ""))
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    text = _LIST.sub(lambda m: f"{m[1]} " + ",".join(re.findall(r"[•§]([^\n.]*)", m[2])), text)
    return text.replace("\n", "¶")


def _pieces(text: str) -> str:
    return " ".join(_PIECE.findall(text))


def _longest_matches(
    text: str, entries: Mapping[str, tuple[str, str]]
) -> tuple[list[str], list[str]]:
    """So "prime number" is not read as "prime". The problem's own words win a tie with a cue."""
    with _LOCK:
        tokenizer, cues = _english()
        doc, strings = tokenizer(text), tokenizer.vocab.strings
        present = set(text.split())
        own = _matcher((form, [form]) for form in entries if _first_word(form) in present)
        found: dict[int, tuple[int, str, str]] = {}
        for matcher, meaning in ((cues, _cue), (own, entries.__getitem__)):
            for key, start, end in matcher(doc) if len(matcher) else ():
                if end >= found.get(start, (0,))[0]:
                    found[start] = (end, *meaning(strings[key]))
        tags, values, at = [], [], 0
        while at < len(doc):
            at, letter, value = found.get(at) or (at + 1, "x", doc[at].text)
            if letter:
                tags.append(letter)
                values.append(value)
    return tags, values


def _cue(key: str) -> tuple[str, str]:
    return key.removeprefix("cue "), ""


@lru_cache(maxsize=4096)
def _first_word(form: str) -> str:
    return _pieces(form).partition(" ")[0]


@cache
def _tokenizer() -> Any:
    import spacy

    tokenizer = spacy.blank("en").tokenizer
    # Only its contractions are wanted. Abbreviations and emoticons would be searched for in vain.
    tokenizer.rules = {k: v for k, v in tokenizer.rules.items() if k.replace("'", "").isalpha()}
    return tokenizer


@cache
def _english() -> tuple[Any, Any]:
    return _tokenizer(), _matcher((f"cue {k}", cues.split("|")) for k, cues in _CUES.items())


def _matcher(phrases: Iterable[tuple[str, list[str]]]) -> Any:
    from spacy.matcher import PhraseMatcher

    matcher = PhraseMatcher(_tokenizer().vocab, attr="NORM")  # NORM reads "isn't" as "is not"
    for key, spellings in phrases:
        matcher.add(key, [_tokenizer()(s if s == "'s" else _pieces(s)) for s in spellings])
    return matcher
