"""Reads a distribution over voxels, and a judge's ratings."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean

from pytest_spatial.benchmarks.locate.problems import Log
from pytest_spatial.benchmarks.locate.voxels import SHAPE, Distribution, Voxel, likeliest
from pytest_spatial.core.conversation.llm import Reply
from pytest_spatial.core.errors import NoAnswer
from pytest_spatial.reading.answers import has_doubt, no_answer, read_answer
from pytest_spatial.reading.kinds import CONCLUDES, Found, Kind
from pytest_spatial.reading.marks import NEGATION, answer_text, lead_in

MAX_VOXELS = 50  # the likeliest are kept, since the Wasserstein distance is slow on many

_INDEX = r"""(?:"?[ijk]"? ?[=:] ?)?(-?\d{1,6})(?:\.0+)?"""
_VOXEL = re.compile(
    rf"(?i)(?<![\w.-])(?<!\d,)(?<!\d, )(?<!frames )(?<!frames \()"
    rf"{_INDEX} ?[,|] ?{_INDEX} ?[,|] ?{_INDEX}(?!\.?\d)"
)
_SHARE = re.compile(
    r"""(?ix)(?: [ "'\])(\[:=|,~&\u2192\u2248\u2014] | -> | -\  | \n(?=[ "-]{0,3}p|\ ?0?\.\d)
          | \b(?:with|has|at|an?|of|is|about|approx|p|prob|probability|confidence|weight|likelihood)
            \b\.?
        ){0,30}
        (?!-?\d{1,6}\ ?,\ ?-?\d{1,6}\ ?,\ ?-?\d)  # the next voxel
        (-?(?:\d{1,9}(?:\.\d*)?|\.\d+)(?:e-?\d{1,3})?|nan\b|-?inf(?:inity)?\b)
        (?:\ ?/\ ?([1-9]\d{0,8}))? (\ ?%)?"""
)
_SHARE_FIRST = re.compile(  # as in `70%: (1, 2, 3)` and `{"p": 0.7, "voxel": [1, 2, 3]}`
    r"""(?imx)(^[ *|-]{0,8}|\{\s{0,40}"p[a-z]{0,10}":\ ?)(\d?\.\d{1,9}|\d{1,3}%|[01](?=,))
        (?:[ *|:,>=-]|\n(?=\ {0,40}"voxel)|"?voxel"?|for){1,40}([(\[][\d\s,]{5,120}[)\]])"""
)
_RATING = r"\W{0,8}(?:(?:is|of|rating|score)\W{1,4})?(\d{1,3}(?:\.\d+)?)"
_RATED = re.compile(rf"validity{_RATING}.{{0,300}}?credibility{_RATING}", re.I | re.S)
_SIDE = re.compile(
    r"""^[^a-z\n]{0,12}(?:(rival|counter|against|reasons? against)|reason|support)""", re.I | re.M
)

_LEAD = r"(?i)^(?:(?!\bnot\b)[^.\n]){0,100}\n|\b(?:voxels?|probability|index|in|at|is|object)\b"

Entries = tuple[tuple[Voxel, float | None], ...]


def parse(problem: Log, reply: Reply, strategy: str = "") -> Voxel:
    return likeliest(read_distribution(reply))


def read_distribution(reply: Reply) -> Distribution:
    text = _SHARE_FIRST.sub(r"\1\3: \2", reply.text)
    text = re.sub(r"(?<=[\[,])\s+(?=[\d\"])|(?<=\d)\s+(?=\])", " ", text)  # indented JSON
    if reply.cut_off:  # an unfinished line may hold half a probability, but its doubt counts
        whole, _, last = text.rpartition("\n")
        text = f"{whole}\n{last if has_doubt(last) else ''}"
    entries = read_answer(replace(reply, text=text), Kind(_lists, _stated, _LEAD))
    shares = [1 if share is None else share for _, share in entries]
    # The likeliest voxel may have been cut off, unless too little probability is left for it.
    if reply.cut_off and max(shares) < 1 - sum(shares):
        raise no_answer(reply)
    return _distribution(entries)


def read_crit(reply: Reply) -> float | None:
    """The mean product of the reasons' ratings, of which the rivals' takes away up to half."""
    text = answer_text(reply)
    sides = list(_SIDE.finditer(text))
    products: dict[bool, list[float]] = {False: [], True: []}
    for side, end in zip(sides, [*(s.start() for s in sides[1:]), len(text)], strict=False):
        for rated in _RATED.finditer(text, side.end(), end):
            validity, credibility = float(rated[1]), float(rated[2])
            if 1 <= validity <= 10 and 1 <= credibility <= 10:
                products[bool(side[1])].append(validity * credibility / 100)
    if not products[False]:
        return None
    return fmean(products[False]) * (1 - fmean(products[True] or [0]) / 2)


def _stated(kind: Kind[Entries], text: str) -> list[Found[Entries]]:
    """Lists with probabilities, or where there is none the voxels that are not denied."""
    leads = [(found, lead_in(text, found.start, above=True)) for found in _lists(text)]
    meant = [(found, lead) for found, lead in leads if not re.search(NEGATION, lead, re.I)]
    lists = [replace(found, weight=bool(CONCLUDES.search(lead))) for found, lead in meant]
    return [found for found in lists if min(found.answers)[0][1] is not None] or lists


def _lists(text: str) -> Iterator[Found[Entries]]:
    """Runs of voxels. Prose ends one, unless the probabilities after it still fit into 1."""
    run: list[tuple[Voxel, float | None]] = []
    at, start, end, total = 0, 0, 0, 0.0
    while found := _VOXEL.search(text, at):
        share, weighed = _SHARE.match(text, found.end()), bool(run) and run[0][1] is not None
        between, at = text[at : found.start()], (share or found).end()
        if weighed and not share and "\n" not in between:
            continue  # a voxel in a remark
        number = _number(share) if share else None
        fits = number is not None and total + number <= 1.01
        if run and not (weighed == bool(share) and (fits or not _is_prose(between, weighed))):
            yield Found(start, end, {tuple(run)})
            run, total = [], 0
        run.append(((int(found[1]), int(found[2]), int(found[3])), number))
        start, end, total = start if run[1:] else found.start(), at, total + (number or 0)
    if run:
        yield Found(start, end, {tuple(run)})


def _is_prose(between: str, weighed: bool) -> bool:
    """A weighed voxel may have a remark after it on its line."""
    rest = between.partition("\n")[2] if weighed else between
    return bool(re.search(r"\b(?!voxel|index|or\b|and\b)[a-z]{2}", rest, re.I))


def _number(share: re.Match[str]) -> float:
    return float(share[1]) / int(share[2] or 1) / (100 if share[3] else 1)


def _distribution(entries: Entries) -> Distribution:
    voxels = {voxel for voxel, _ in entries}
    if entries[0][1] is None and len(voxels) > 1:
        raise NoAnswer("the reply gives several voxels and no probabilities")
    shares: dict[Voxel, float] = {}
    for voxel, stated in entries:
        share = 1.0 if stated is None else stated
        if not 0 <= share <= 100:
            raise NoAnswer(f"the probability of {voxel} is {share:g}")
        if share and not all(0 <= index < n for index, n in zip(voxel, SHAPE, strict=True)):
            raise NoAnswer(f"the voxel {voxel} is outside the room")
        shares[voxel] = share
    kept = sorted(filter(shares.get, shares), key=lambda voxel: -shares[voxel])[:MAX_VOXELS]
    if not kept:
        raise NoAnswer("every probability is 0")
    total = math.fsum(shares[voxel] for voxel in kept)
    return {voxel: shares[voxel] / total for voxel in kept}
