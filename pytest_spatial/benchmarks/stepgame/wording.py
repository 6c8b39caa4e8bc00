"""Sentences for generated stories. A change here orphans every recording."""

import random

from pytest_spatial.benchmarks.stepgame.story.relations import Fact, opposite

_PLAIN = {
    "left": ("to the left of", "immediately left of", "off to the left of"),
    "right": ("to the right of", "immediately right of", "off to the right of"),
    "above": ("above", "straight above", "just over"),
    "below": ("below", "straight below", "just beneath"),
    "upper-left": ("up and to the left from", "to the upper left of", "both above and left of"),
    "upper-right": ("up and to the right from", "to the upper right of", "both above and right of"),
    "lower-left": ("down and to the left from", "to the lower left of", "both below and left of"),
    "lower-right": (
        "down and to the right from",
        "to the lower right of",
        "both below and right of",
    ),
}
_SIDE = {"above": "top", "below": "bottom"}
_COMPASS = {
    "left": "west",
    "right": "east",
    "above": "north",
    "below": "south",
    "upper-left": "north-west",
    "upper-right": "north-east",
    "lower-left": "south-west",
    "lower-right": "south-east",
}
_HOURS = {
    "left": (9,),
    "right": (3,),
    "above": (12,),
    "below": (6,),
    "upper-left": (10, 11),
    "upper-right": (1, 2),
    "lower-left": (7, 8),
    "lower-right": (4, 5),
}
# Plainest first, since a failing story shrinks towards the first.
_FORMS = (
    "{a} sits {plain} {b}.",
    "{a} stands {plain} {b}.",
    "You will find {a} {plain} {b}.",
    "Seen from {b}, {a} lies towards the {side}.",
    "{b} has {a} as its neighbour on the {side} side.",
    "Of this pair, {a} takes the {side} spot and {b} the {other_side} one.",
    "{a} lies {compass} of {b}.",
    "On a map, {a} would be {compass} of {b}.",
    "Heading {compass} from {b}, you reach {a}.",
    "From {b}, {a} is in the {hour} o'clock direction.",
    "On a clock centred on {b}, {a} is at {hour} o'clock.",
    "{a} can be seen at {b}'s {hour} o'clock.",
)


def sentence(rng: random.Random, fact: Fact) -> str:
    relation, other = fact.relation, opposite(fact.relation)
    return rng.choice(_FORMS).format(
        a=fact.subject,
        b=fact.reference,
        plain=rng.choice(_PLAIN[relation]),
        side=_SIDE.get(relation, relation),
        other_side=_SIDE.get(other, other),
        compass=_COMPASS[relation],
        hour=rng.choice(_HOURS[relation]),
    )


def question(source: str, target: str) -> str:
    return f"Where is agent {source} relative to agent {target}?"
