"""The words that theories are made of. A change here changes every problem."""

import itertools
import random
from collections.abc import Sequence
from dataclasses import dataclass

Trait = tuple[str, bool]  # an adjective, and whether it is denied


def _list(text: str) -> tuple[str, ...]:
    return tuple(word.strip() for word in text.split(","))


NAMES = _list("Ada, Bruno, Clara, Dev, Elif, Felix, Greta, Hugo, Ines, Jonas, Kira, Milo, Nadia")

# No animal here is a kind of another, so every rule between two of them is false.
ANIMALS = _list("""
    alpaca, badger, bat, bear, beaver, beetle, camel, cheetah, clam, cobra, coyote, crab, cricket,
    crocodile, crow, dolphin, donkey, duck, eagle, earthworm, eel, elephant, falcon, ferret, finch,
    flamingo, fox, frog, gazelle, gecko, gerbil, giraffe, goat, gorilla, gull, hamster, hedgehog,
    heron, horse, hyena, iguana, jackal, kangaroo, koala, lemur, leopard, lion, lobster, magpie,
    mole, newt, ostrich, otter, owl, oyster, panda, parrot, pelican, penguin, pig, pigeon, puffin,
    rabbit, raccoon, rat, robin, scorpion, shark, skunk, sloth, snail, sparrow, squirrel, stork,
    swan, tapir, tiger, turtle, walrus, wasp, wombat, zebra""")
_STARTS = _list("bl, dr, fl, gr, kl, pr, sk, sn, tr, zw")
_ENDS = _list("abbet, arnok, eldin, emmit, ilvar, indle, ollop, orvat, uzzet")
INVENTED = tuple(start + end for start in _STARTS for end in _ENDS)
# For theories with more classes than those lists have words.
_HABITATS = _list("""
    alpine, canyon, cave, cliff, desert, dune, forest, garden, heath, island, jungle, lake, marsh,
    meadow, mountain, prairie, reef, river, tundra, valley""")
_SYLLABLES = _list("ba, do, fe, gu, ha, jo, ki, lu, me, na, pi, ro, su, ta, vo, wi, ye, zo")
_NAME_ENDS = _list("dra, lia, lin, mir, mund, nor, ric, sha, ska, tho, vik, zel")
MANY_NAMES = tuple((start + end).title() for start in _SYLLABLES for end in _NAME_ENDS)
ADJECTIVES = _list("""
    bold, brave, brittle, calm, cheerful, clumsy, crimson, curious, damp, dusty, eager, fluffy,
    fragile, gentle, glossy, golden, greedy, grumpy, heavy, hollow, humble, hungry, jolly, lazy,
    loyal, lucky, magnetic, muddy, narrow, nimble, noisy, pale, patient, polite, proud, purple,
    rusty, salty, sleepy, smooth, sticky, striped, thirsty, tidy, timid, wealthy""")


@dataclass(frozen=True)
class Family:
    """Two real lineages with no member in common, each from its narrowest class to its widest."""

    lineages: tuple[tuple[str, ...], tuple[str, ...]]
    marks: tuple[tuple[str, ...], tuple[str, ...]]  # true of all of one lineage, none of the other
    kinds: tuple[str, ...]  # classes that hold both lineages
    traits: tuple[Trait, ...]  # true of both lineages and of the kinds

    @property
    def depth(self) -> int:
        return min(map(len, self.lineages))


_CREATURES = _list("animal, metazoan, bilaterian")
_ALIVE = (("multicellular", False), ("organic", False), ("metallic", True), ("wooden", True))
_EVERYDAY = (
    Family(
        (
            _list("beagle, hound, dog, canine, placental mammal, mammal"),
            _list("western honeybee, honeybee, bee, hymenopteran, insect, hexapod"),
        ),
        (_list("warm-blooded, backboned"), _list("six-legged, chitinous")),
        _CREATURES,
        _ALIVE,
    ),
    Family(
        (
            _list("mallard, dabbling duck, duck, waterbird, bird"),
            _list("Indian cobra, cobra, elapid, venomous snake, snake"),
        ),
        (_list("feathered, beaked, two-legged"), _list("legless, cold-blooded")),
        _list("animal, vertebrate, amniote"),
        _ALIVE,
    ),
    Family(
        (
            _list("square, rectangle, parallelogram, quadrilateral, polygon"),
            _list("cube, cuboid, parallelepiped, prism, geometric solid"),
        ),
        (_list("flat, two-dimensional"), _list("three-dimensional")),
        _list("shape, geometric figure, mathematical object"),
        (("abstract", False), ("edible", True), ("alive", True), ("audible", True)),
    ),
)
_CLADES = Family(
    (
        _list("""
            beagle, scent hound, hound, dog, canine, caniform, carnivoran, laurasiatherian,
            boreoeutherian, placental mammal, eutherian, therian, mammal, mammaliaform, cynodont,
            therapsid, synapsid, amniote, tetrapod, jawed vertebrate, vertebrate"""),
        _list("""
            Carniolan bee, western honeybee, honeybee, corbiculate bee, apid, long-tongued bee, bee,
            apoid, aculeate, apocritan, hymenopteran, holometabolan, eumetabolan, neopteran,
            pterygote, dicondylian, insect, hexapod, pancrustacean, mandibulate, arthropod"""),
    ),
    (_list("backboned"), _list("chitinous")),
    _CREATURES,
    _ALIVE,
)


REAL_DEPTH = 20  # hops


@dataclass(frozen=True)
class Cast:
    """The words of one theory. All of `chain` has `trait`, and all of `mirror` its opposite."""

    names: Sequence[str]
    chain: Sequence[str]
    mirror: Sequence[str]
    trait: Trait
    kinds: Sequence[str]  # for rules that lead nowhere
    traits: Sequence[Trait]


def nouns(ontology: str, number: int) -> Sequence[str]:
    """The plainest kind of noun of which there are enough."""
    if ontology == "false":
        if number <= len(ANIMALS):
            return ANIMALS
        return [f"{habitat} {animal}" for habitat in _HABITATS for animal in ANIMALS]
    if number <= len(INVENTED):
        return INVENTED
    return [syllable + noun for syllable in _SYLLABLES for noun in INVENTED]


def arbitrary(
    rng: random.Random,
    hops: int,
    nouns: Sequence[str],
    adjectives: Sequence[str] = ADJECTIVES,
    names: Sequence[str] = NAMES,
) -> Cast:
    classes = rng.sample(nouns, 2 * hops + spare(hops))
    words = rng.sample(adjectives, min(spare(hops) + 1, len(adjectives)))
    trait, *others = ((word, bool(rng.randrange(2))) for word in words)
    traits = list(itertools.islice(itertools.cycle(others), spare(hops)))
    chain, mirror, kinds = classes[:hops], classes[hops : 2 * hops], classes[2 * hops :]
    return Cast(rng.sample(names, 2), chain, mirror, trait, kinds, traits)


def real(rng: random.Random, hops: int) -> Cast:
    """Little-known clades are used only where everyday words run out."""
    family = rng.choice([f for f in _EVERYDAY if f.depth >= hops] or [_CLADES])
    side, marked = rng.randrange(2), rng.randrange(2)
    chain, mirror = (
        [lineage[at] for at in sorted(rng.sample(range(len(lineage)), hops))]
        for lineage in (family.lineages[side], family.lineages[1 - side])
    )
    trait = rng.choice(family.marks[marked]), marked != side
    kinds = [rng.choice(family.kinds) for _ in range(spare(hops))]
    traits = [rng.choice(family.traits) for _ in range(spare(hops))]
    return Cast(rng.sample(NAMES, 2), chain, mirror, trait, kinds, traits)


def spare(hops: int) -> int:
    """How many classes, and how many traits, the dead ends may use."""
    return 2 * hops + 2
