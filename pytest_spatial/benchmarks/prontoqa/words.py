"""English number and articles, by rule. Trained lemmatisers get made-up nouns wrong."""

import re

_IRREGULAR = {
    "child": "children",
    "foot": "feet",
    "goose": "geese",
    "man": "men",
    "mouse": "mice",
    "ox": "oxen",
    "person": "people",
    "tooth": "teeth",
    "woman": "women",
}
_SINGULAR = {many: one for one, many in _IRREGULAR.items()}
# Singular and plural endings, the likelier reading of a plural first.
_ENDINGS = (
    ("y", "ies"),
    ("us", "uses"),
    ("ss", "sses"),
    ("x", "xes"),
    ("ch", "ches"),
    ("sh", "shes"),
    ("lf", "lves"),
    ("", "s"),
    ("", "es"),
    ("f", "ves"),
    ("fe", "ves"),
)
_LATIN = (("us", "i"), ("on", "a"), ("um", "a"), ("a", "ae"), ("ex", "ices"), ("ix", "ices"))


def with_article(noun: str) -> str:
    return f"an {noun}" if re.match(r"(?!eu|uni)[aeiou]", noun, re.I) else f"a {noun}"


def plural(noun: str) -> str:
    """For the generator's own nouns, which are all regular."""
    return noun + ("es" if noun.endswith(("s", "x", "ch", "sh")) else "s")


def plurals(noun: str) -> list[str]:
    """Every way in which the plural might be written."""
    head, space, last = noun.rpartition(" ")
    forms = [last.removesuffix(a) + b for a, b in _ENDINGS + _LATIN if last.endswith(a)]
    forms += [_IRREGULAR[last]] if last in _IRREGULAR else []
    return [head + space + form for form in forms]


def singulars(word: str) -> list[str]:
    """What the word might be the plural of, the likeliest first."""
    head, space, last = word.rpartition(" ")
    if last in _SINGULAR:
        return [head + space + _SINGULAR[last]]
    if last.endswith(("us", "ss", "is")):  # "luminous" is no plural
        return []
    return [word.removesuffix(b) + a for a, b in _ENDINGS if last.endswith(b) and last != b]
