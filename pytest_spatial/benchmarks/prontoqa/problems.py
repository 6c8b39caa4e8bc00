"""Theories: a chain of rules from a fact to the query, hidden among distractors."""

import math
import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Literal

from pytest_spatial.benchmarks.prontoqa import ontologies, twins, wording
from pytest_spatial.benchmarks.prontoqa.ontologies import Cast, Trait
from pytest_spatial.benchmarks.prontoqa.wording import Predicate
from pytest_spatial.core.errors import BadInput
from pytest_spatial.core.parameters import Between

MAX_HOPS = 200
MAX_PADDING = 3000  # sentences

Form = Literal["standard", "hard"]
Ontology = Literal["true", "fictional", "false"]
Distractors = Literal["none", "paper", "mirrored"]
Pair = tuple[str, Predicate]


@dataclass(frozen=True)
class Problem:
    context: str
    query: str
    padding: int = field(default=0, repr=False, compare=False)  # no part of its identity


def generate(
    rng: random.Random,
    hops: Annotated[int, Between(1, MAX_HOPS)],
    ontology: Ontology = "false",
    distractors: Distractors = "mirrored",
    form: Form = "standard",
    padding: Annotated[int, Between(0, MAX_PADDING)] = 0,
) -> Problem:
    return labelled_problem(rng, hops, ontology, distractors, form, padding)[0]


def labelled_problem(
    rng: random.Random,
    hops: int,
    ontology: Ontology,
    distractors: Distractors,
    form: Form = "standard",
    padding: int = 0,
) -> tuple[Problem, bool]:
    """The label is a fair coin. Scoring uses the oracle's own."""
    if not 1 <= hops <= MAX_HOPS:
        raise ValueError(f"hops must be from 1 to {MAX_HOPS}, not {hops}")
    if not 0 <= padding <= MAX_PADDING:
        raise ValueError(f"padding must be from 0 to {MAX_PADDING}, not {padding}")
    if ontology == "true":
        if padding:
            raise BadInput("ontology=true has too few words for padding; choose false or fictional")
        if form == "hard" or hops > ontologies.REAL_DEPTH:
            raise BadInput(
                f"ontology=true has real lineages only for form=standard and up to "
                f"{ontologies.REAL_DEPTH} hops; choose ontology=false or fictional"
            )
        return compose(rng, ontologies.real(rng, hops), distractors)
    if form == "hard" and distractors != "mirrored":
        raise BadInput(f"form=hard has its own distractors; leave out distractors={distractors}")
    if padding:
        return _padded(rng, hops, ontology, distractors, form, padding)
    if form == "standard":
        nouns = ontologies.nouns(ontology, 2 * hops + ontologies.spare(hops))
        return compose(rng, ontologies.arbitrary(rng, hops, nouns), distractors)
    return hard_problem(rng, hops, ontologies.nouns(ontology, twins.classes_needed(hops)))


def _padded(
    rng: random.Random,
    hops: int,
    ontology: Ontology,
    distractors: Distractors,
    form: Form,
    padding: int,
) -> tuple[Problem, bool]:
    """The padding is further theories of the same make, so only the query singles one out.

    They share adjectives. Each has its own classes and individuals, so none changes another's
    answer or lengthens its dead ends.
    """
    if form == "hard":
        size, least = twins.classes_needed(hops), twins.fewest_sentences(hops)
    else:
        size = 2 * hops + ontologies.spare(hops)
        least = hops + 1 if distractors == "none" else 4 * hops + 2
    count = 1 + math.ceil(padding / least)
    pool = ontologies.nouns(ontology, count * size)
    if count > (most := min(len(pool) // size, len(ontologies.MANY_NAMES) // 2)):
        raise BadInput(
            f"form={form} at hops={hops} has words for a padding of up to {(most - 1) * least}"
        )
    nouns, names = rng.sample(pool, count * size), rng.sample(ontologies.MANY_NAMES, 2 * count)
    switches = rng.sample(ontologies.ADJECTIVES, twins.switch_words(hops))
    traits = [word for word in ontologies.ADJECTIVES if word not in switches]

    def theory(at: int) -> tuple[list[str], str, bool]:
        classes, people = nouns[at * size : (at + 1) * size], names[2 * at : 2 * at + 2]
        if form == "hard":
            return twins.compose(rng, hops, classes, traits, people, switches)
        cast = ontologies.arbitrary(rng, hops, classes, names=people)
        problem, label = compose(rng, cast, distractors)
        return re.split(r"(?<=\.) ", problem.context), problem.query, label

    sentences, query, label = theory(0)
    wanted, others = len(sentences) + padding, map(theory, range(1, count))
    while room := wanted - len(sentences):
        more = next(others)[0]
        sentences += rng.sample(more, min(room, len(more)))
    rng.shuffle(sentences)
    people = set(names)
    sentences.sort(key=lambda sentence: sentence.partition(" ")[0] in people)  # facts follow rules
    return Problem(" ".join(sentences), query, padding), label


def hard_problem(
    rng: random.Random,
    hops: int,
    nouns: Sequence[str],
    adjectives: Sequence[str] = ontologies.ADJECTIVES,
    names: Sequence[str] = ontologies.NAMES,
) -> tuple[Problem, bool]:
    sentences, query, label = twins.compose(rng, hops, nouns, adjectives, names)
    return Problem(" ".join(sentences), query), label


def compose(rng: random.Random, cast: Cast, distractors: Distractors) -> tuple[Problem, bool]:
    name, other = cast.names
    opposite = (cast.trait[0], not cast.trait[1])
    rules = _chain(cast.chain, cast.trait)
    facts: list[Pair] = [(name, cast.chain[0])]
    if distractors == "mirrored":
        # Another individual has a chain of the same shape that ends in the opposite. Nothing but
        # following a chain to its individual tells the two apart.
        rules += [*_chain(cast.mirror, opposite), *_mirrored_branches(rng, cast)]
        facts.append((other, cast.mirror[0]))
    elif distractors == "paper":
        rules += [(cast.mirror[-1], opposite), *_paper_branches(cast)]
        facts.append((name, cast.kinds[-1]))
    sentences = [wording.rule(rng, *rule) for rule in dict.fromkeys(rules)]
    rng.shuffle(sentences)
    rng.shuffle(facts)
    sentences += [wording.fact(*fact) for fact in facts]
    label = bool(rng.randrange(2))
    return Problem(
        " ".join(sentences), wording.fact(name, cast.trait if label else opposite)
    ), label


def _chain(classes: Sequence[str], end: Trait) -> list[Pair]:
    predicates: list[Predicate] = [*classes[1:], end]
    return list(zip(classes, predicates, strict=True))


def _mirrored_branches(rng: random.Random, cast: Cast) -> Iterator[Pair]:
    """One dead end from each class, of the same sort in both chains."""
    kinds, traits = iter(cast.kinds), iter(cast.traits)
    for pair in zip(cast.chain, cast.mirror, strict=True):
        ends: Iterator[Predicate] = kinds if rng.randrange(2) else traits
        yield from ((noun, next(ends)) for noun in pair)


def _paper_branches(cast: Cast) -> Iterator[Pair]:
    """Each class has a trait, and a second parent with a trait of its own."""
    traits = iter(cast.traits)
    for noun, kind in zip(cast.chain, cast.kinds, strict=False):
        yield noun, next(traits)
        yield noun, kind
        yield kind, next(traits)
    yield cast.kinds[-1], next(traits)
