"""The hard form's theories, in which every class has a twin. A change here orphans recordings.

The rules lead from one pair of twins to the next, and an individual is in one class of each pair
that it reaches. Exchanging the twins that any one link of the proof leads to gives an equally
likely theory with the opposite answer, so a guess that skips a link can only score at chance.
"""

import itertools
import random
from collections.abc import Iterator, Sequence

from pytest_spatial.benchmarks.prontoqa import wording
from pytest_spatial.benchmarks.prontoqa.wording import Predicate

Link = tuple[int, int]  # from one pair of twins to another

_SWITCHES = 3
_SWITCHED = 1 / 3  # the share of links whose rules have two premises


def classes_needed(hops: int) -> int:
    return 2 * (3 * hops - 1 + 2 * _forks(hops))


def switch_words(hops: int) -> int:
    return 2 * min(hops, _SWITCHES)


def fewest_sentences(hops: int) -> int:
    """With the one switch that is certain: two rules for each link, two more, and the facts."""
    return (classes_needed(hops) + 2) + 2 + 2 * (1 + switch_words(hops))


def compose(
    rng: random.Random,
    hops: int,
    nouns: Sequence[str],
    adjectives: Sequence[str],
    names: Sequence[str],
    shared: Sequence[str] = (),
) -> tuple[list[str], str, bool]:
    """The sentences, the query and whether it is true. `shared` has the switches' adjectives."""
    asked, aside, *spare = [*rng.sample(adjectives, 2 + switch_words(hops) - len(shared)), *shared]
    switches = _in_pairs(spare)
    classes = _in_pairs(rng.sample(nouns, classes_needed(hops)))
    pairs: list[Sequence[Predicate]] = [*classes, *(_both_ways(rng, a) for a in (aside, asked))]
    people = rng.sample(names, 2)
    held = [{rng.choice(switch) for switch in switches} for _ in people]

    rules, lane = [], 0  # which twin the first individual is in, along the proof
    # With no switch on the proof, it would be enough to see which words are connected.
    certain = rng.randrange(hops)
    for at, (start, end) in enumerate(_links(rng, hops, len(classes))):
        switched = at == certain or rng.random() < _SWITCHED
        for side, adjective in enumerate(rng.sample(rng.choice(switches), 2) if switched else [""]):
            for twin, noun in enumerate(classes[start]):
                rules.append(wording.rule(rng, noun, pairs[end][twin ^ side], adjective))
            lane ^= side and at < hops and adjective in held[0]
    facts = [wording.fact(name, noun) for name, noun in zip(people, classes[0], strict=True)]
    for name, own in zip(people, held, strict=True):
        facts += [wording.fact(name, (adjective, adjective not in own)) for adjective in spare]
    rng.shuffle(rules)
    rng.shuffle(facts)
    label = bool(rng.randrange(2))
    return rules + facts, wording.fact(people[0], pairs[-1][lane ^ (not label)]), label


def _links(rng: random.Random, hops: int, classes: int) -> Iterator[Link]:
    """The proof's links come first. The last two pairs are an idle trait and the query's."""
    unused = itertools.count(1)
    aside, asked = classes, classes + 1
    # The proof, a way from the facts that misses the query, and a way to it that no fact starts.
    for start, end in ((0, asked), (0, aside), (None, asked)):
        first = next(unused) if start is None else start
        yield from itertools.pairwise([first, *itertools.islice(unused, hops - 1), end])
    # Shorter dead ends fork off those three and off each other, forwards and backwards.
    for forwards in [True, False] * _forks(hops):
        twig = next(unused)
        root = rng.randrange(twig)
        yield (root, twig) if forwards else (twig, root)


def _forks(hops: int) -> int:
    """In each direction."""
    return hops // 4


def _in_pairs(words: Sequence[str]) -> list[Sequence[str]]:
    return [words[at : at + 2] for at in range(0, len(words), 2)]


def _both_ways(rng: random.Random, adjective: str) -> list[Predicate]:
    return [(adjective, denied) for denied in rng.sample([False, True], 2)]
