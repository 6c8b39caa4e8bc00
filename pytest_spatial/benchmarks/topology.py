"""Regions that touch, overlap or contain each other (RCC-8). See docs/benchmarks/topology.md."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, reduce
from itertools import pairwise, product
from pathlib import Path
from random import Random
from typing import Annotated, Any, Literal

import pytest_spatial as spatial
from pytest_spatial import LLM, Axis, Between, Finding, Item, Picture, Preset, Reply, Score, Shape

Box = tuple[int, int, int, int]  # left, bottom, right, top
Options = frozenset[str]  # the relations that are still possible
Links = dict[str, list[tuple[str, str]]]  # from a region: its relation to another, and that other
Form = Literal["mixed", "hard"]

MAX_HOPS, MAX_FACTS = 200, 5000
RELATIONS = {
    "DC": ("{} is apart from {}", "They share no point."),
    "EC": ("{} touches {} from outside", "They share points of their edges, and no others."),
    "PO": ("{} partly overlaps {}", "Their insides meet, and each has a part outside the other."),
    "TPP": ("{} lies inside {}, touching its edge", "X is a smaller part of Y."),
    "NTPP": ("{} lies inside {}, clear of its edge", "X is a smaller part of Y."),
    "TPPI": ("{} contains {}, which touches its edge", "Y is a smaller part of X."),
    "NTPPI": ("{} contains {}, which is clear of its edge", "Y is a smaller part of X."),
    "EQ": ("{} is the same region as {}", "They have the same points."),
}
CODES, ANY = list(RELATIONS), frozenset(RELATIONS)
CONVERSE = dict(zip(CODES, ["DC", "EC", "PO", "TPPI", "NTPPI", "TPP", "NTPP", "EQ"], strict=True))
# X to Z, by X to Y (the row) and Y to Z (the column). A digit is a place in CODES.
_COMPOSITION = """
01234567 01234  01234    01234 01234  0      0        0
01256    012357 01234    1234  234    01     0        1
01256    01256  01234567 234   234    01256  01256    2
0        01     01234    34    4      012357 01256    3
0        0      01234    4     4      01234  01234567 4
01256    1256   256      2357  234    56     6        5
01256    256    256      256   234567 6      6        6
0        1      2        3     4      5      6        7"""
_TABLE = dict(zip(product(CODES, CODES), _COMPOSITION.split(), strict=True))
# Two overlapping regions that a question may start from, and two that it may end at. The four
# questions have four different answers, so no count of the facts tells them apart.
_NEEDS_SEVERAL_PATHS = [(0, 0, 2, 1), (1, 0, 4, 4)], [(0, 0, 3, 3), (2, 0, 4, 2)]
_MOSTLY_NEEDS_ONE = [(1, 1, 3, 2), (2, 0, 8, 7)], [(0, 0, 6, 6), (4, 1, 7, 3)]
_UNIT = 1000  # more than a chain grows, so that growth changes no relation between these four
_NAME, _CODE = r"\b([A-Z]\d*)\b", r"\b(?i:N?TPPI?|DC|EC|PO|EQ)\b"
_CODES = rf"\{{?({_CODE}(?:(?:,? or |, ?| ?[/|] ?){_CODE})*)\}}?"
_STATED = {
    c: re.compile(s.format(_NAME, _NAME).replace(",", ",?")) for c, (s, _) in RELATIONS.items()
}
_SPELLINGS = {
    r"(?i)\bnon[\W_]?tangential(?:ly)?[ _-]proper[ _-]part": "NTPP",
    r"(?i)\btangential(?:ly)?[ _-]proper[ _-]part": "TPP",
    r"(?i)\b(N?TPP)(\}?)(?:[_-]?i\b|_\{i\}|\^?[-\u2212\u207b][1\xb9]|\^\{-1\})": r"\1I\2",
    r"(?i)\b(N?TPP)[ ,_(-]+inverse\b\)?": r"\1I",
    r"(?i)\b(?:inverse|converse) (?:of )?(?:an? |the )?(N?TPP)\b": r"\1I",
    r"(?i)\bdisconnected\b": "DC",
    r"(?i)\b(?:externally[ _-]connected|touch(?:es|ing) from outside)\b": "EC",
    r"(?i)\bpart(?:ial|ially|ly)[ _-]overlap(?:s|ping)?\b": "PO",
    rf"({_CODE}) ?\({_NAME}, ?{_NAME}\)": r"\2 to \3: \1",
    rf"{_NAME} (?:is (?:an? )?)?({_CODE}) (?:of |to |with |from )?{_NAME}": r"\1 to \3: \2",
    rf"{_NAME} (?:has|contains) {_NAME} as (?:an? )?({_CODE})": r"\2 to \1: \3",
}


@dataclass(frozen=True)
class Scene:
    facts: tuple[str, ...]
    question: str


def relation(a: Box, b: Box) -> str:
    gap = max(a[0] - b[2], b[0] - a[2], a[1] - b[3], b[1] - a[3])
    if gap >= 0 or a == b:
        return "EQ" if a == b else "DC" if gap else "EC"
    margins = [a[0] - b[0], a[1] - b[1], b[2] - a[2], b[3] - a[3]]
    if min(margins) >= 0:
        return "NTPP" if min(margins) else "TPP"
    return "PO" if max(margins) > 0 else "NTPPI" if max(margins) else "TPPI"


def arrange(rng: Random, hops: int, form: Form) -> tuple[list[Box], list[tuple[int, int]]]:
    """Rectangles, and pairs of them: those that the facts relate, and last the question's.

    From each of the four ends, a chain of ever larger regions and one of ever smaller ones lead to
    the middle. Decoys cross between neighbouring chains, and make paths that settle nothing.
    """
    boxes: list[Box] = []
    pairs, asked, middles = [], [], []

    def add(box: Box) -> int:
        boxes.append(box)
        return len(boxes) - 1

    hard = form == "hard" or rng.random() < 0.5
    near = rng.randint((hops - 1) // 3, hops - 1 - (hops - 1) // 3)
    sides = _NEEDS_SEVERAL_PATHS if hard else _MOSTLY_NEEDS_ONE
    for side, depth in zip(sides, (near, hops - 1 - near), strict=True):
        ends = [add((a * _UNIT, b * _UNIT, c * _UNIT, d * _UNIT)) for a, b, c, d in side]
        layers = [{(end, way): ends[end] for end in (0, 1) for way in (1, -1)}]
        for step in range(1, depth + 1):
            layer, flip = {}, rng.choice((1, -1))
            for (end, way), last in layers[-1].items():
                layer[end, way] = add((*boxes[last][:3], boxes[last][3] + way))
                pairs.append((last, layer[end, way]))
                if step % 2 == 0:
                    earlier = layers[-2][1 - end, way * flip]
                    decoy = add(_decoy(rng, boxes[earlier], boxes[layer[end, way]]))
                    pairs += [(earlier, decoy), (decoy, layer[end, way])]
            layers.append(layer)
        asked.append(rng.choice(ends))
        middles.append(sorted(set(layers[-1].values())))
    return boxes, [*pairs, *product(middles[0], middles[1]), (asked[0], asked[1])]


def _decoy(rng: Random, a: Box, b: Box) -> Box:
    """It has one relation to both, or it would show which end each belongs to."""
    hull = min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])
    core = max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])
    # Most are tangential, as the chains are, or a path could keep to a chain by its words.
    grown = [(hull, 0), (core, 0)] * 6 + [(hull, 1), (core, 1), (core, -1)]
    boxes = [(x0 - by, y0 - by, x1 + by, y1 + by) for (x0, y0, x1, y1), by in grown]
    boxes += [(hull[0], hull[1] - 2, hull[2], hull[1] - gap) for gap in (0, 1)]
    return rng.choice([box for box in boxes if relation(a, box) == relation(b, box)])


def generate(
    rng: Random, hops: Annotated[int, Between(1, MAX_HOPS)], form: Form = "mixed"
) -> Scene:
    if not 1 <= hops <= MAX_HOPS:
        raise ValueError(f"hops must be from 1 to {MAX_HOPS}")
    boxes, (*pairs, (source, target)) = arrange(rng, hops, form)
    names = rng.sample(range(1, len(boxes) + 1), len(boxes))
    told = [pair[:: rng.choice((1, -1))] for pair in rng.sample(pairs, len(pairs))]
    facts = [(names[a], relation(boxes[a], boxes[b]), names[b]) for a, b in told]
    return _scene(facts, names[source], names[target])


def _scene(facts: Sequence[tuple[int, str, int]], source: int, target: int) -> Scene:
    sentences = [RELATIONS[code][0].format(f"R{a}", f"R{b}") + "." for a, code, b in facts]
    return Scene(tuple(sentences), f"What is the relation of R{source} to R{target}?")


@lru_cache(maxsize=64)
def understand(problem: Scene) -> tuple[Links, str, str]:
    """From the text alone: the facts, and the two regions of the question."""
    links: Links = defaultdict(list)
    for fact in problem.facts:
        forms = ((c, m) for c, form in _STATED.items() if (m := form.fullmatch(fact.rstrip("."))))
        if not (said := next(forms, None)):
            raise ValueError(f"the fact {fact[:80]!r} has none of the eight forms")
        code, (a, b) = said[0], said[1].groups()
        links[a].append((code, b))
        links[b].append((CONVERSE[code], a))
    if not (asked := re.search(rf"relation of {_NAME} to {_NAME}", problem.question)):
        raise ValueError("the question must read 'What is the relation of X to Y?'")
    return dict(links), asked[1], asked[2]


@cache
def compose(options: Options, code: str) -> Options:
    return frozenset(CODES[int(digit)] for each in options for digit in _TABLE[each, code])


def walk(links: Links, source: str) -> dict[str, dict[Options, tuple[str, ...]]]:
    """For each region: what each path from the source leaves possible, and a shortest such path."""
    found: dict[str, dict[Options, tuple[str, ...]]] = defaultdict(dict)
    found[source][frozenset({"EQ"})] = (source,)
    queue = [(source, frozenset({"EQ"}))]
    for region, options in queue:
        for code, other in links.get(region, ()):
            if (left := compose(options, code)) != ANY and left not in found[other]:
                found[other][left] = (*found[region][options], other)
                queue.append((other, left))
    return found


@lru_cache(maxsize=64)
def solve(problem: Scene) -> dict[Options, tuple[str, ...]]:
    """The paths between the question's regions. Each relation that fails, fails on one of them."""
    links, source, target = understand(problem)
    return walk(links, source)[target]


def _listed(options: Options) -> str:
    return " or ".join(code for code in CODES if code in options)


def oracle(problem: Scene, answer: str | None) -> Score:
    (right,) = ANY.intersection(*solve(problem))
    for left, path in solve(problem).items():
        if answer and answer not in left:
            route = ", ".join(path if len(path) < 8 else (*path[:3], "...", *path[-3:]))
            return Score(0, right, f"it is {right}: the path {route} leaves only {_listed(left)}")
    return Score(float(answer == right), right)


def _plain(text: str) -> str:
    """With each relation as its code, and each statement as `X to Y: CODE`."""
    text = re.sub(r"[ \t\xa0]+", " ", re.sub(r"[*`$]|\b[Rr]egion (?=[A-Z]\d*\b)", "", text))
    for code, form in _STATED.items():
        text = form.sub(rf"\1 to \2: {code}", text)
    for spelling, meaning in _SPELLINGS.items():
        text = re.sub(spelling, meaning, text)
    return text


def parse(problem: Scene, reply: Reply, strategy: str = "") -> str:
    """A relation that is stated the other way round is turned, and one of other regions dropped."""
    links, source, target = understand(problem)
    asked = {(source, target), ("X", "Y") if "X" not in links else ()}  # as the prompt defines it

    def oriented(said: re.Match[str]) -> str:
        if said.group(1, 2) == (target, source):
            return re.sub(_CODE, lambda code: CONVERSE[code[0].upper()], said[3])
        return said[3] if said.group(1, 2) in asked else "other regions"

    text = re.sub(rf"{_NAME} to {_NAME}(?::| is) ?{_CODES}", oriented, _plain(reply.text))
    spelt = {**dict.fromkeys(CODES, ()), "DC": ["apart"], "EQ": ["equal", "identical"]}
    return spatial.read_choice(Reply(text, reply.finish_reason), spelt)


def _ask(problem: Scene, llm: LLM, method: str) -> str:
    meanings = (f"{c}: {s.format('X', 'Y')}. {more}" for c, (s, more) in RELATIONS.items())
    parts = [
        "Any two regions X and Y of a plane have exactly one of these relations, from X to Y.",
        "\n".join(meanings),
        "These facts all hold, and together they leave just one answer to the question.",
        "\n".join(problem.facts),
        f'{problem.question}\n{method} End with a line "Answer: <code of the relation>".',
    ]
    return parse(problem, llm("\n\n".join(parts)))


@spatial.traits(pure=True)
def base(problem: Scene, llm: LLM) -> str:
    """The answer alone."""
    return _ask(problem, llm, "Show no working.")


@spatial.traits(pure=True)
def cot(problem: Scene, llm: LLM) -> str:
    """What is still possible after each fact of a path, and then what the paths share."""
    method = "Follow paths of facts between the two, and keep what all paths allow. Give each step "
    method += 'a line "X to Y: <every code that is still possible>", with the names of the regions.'
    return _ask(problem, llm, method)


@spatial.calls(0)
def shortcut(problem: Scene, llm: LLM, rng: Random) -> str:
    """A guess among the relations that one shortest path leaves."""
    links, source, target = understand(problem)
    left = reduce(compose, _along(links, _shortest(links, source, target)), frozenset({"EQ"}))
    return rng.choice(sorted(left & {"EC", "PO", "TPP", "TPPI"} or left))


def _shortest(links: Links, source: str, target: str) -> tuple[str, ...]:
    """Empty if no path joins the two."""
    paths: dict[str, tuple[str, ...]] = {source: (source,)}
    for region in (queue := [source]):
        for _, other in links.get(region, ()):
            if other not in paths:
                paths[other] = (*paths[region], other)
                queue.append(other)
    return paths.get(target, ())


def _along(links: Links, path: Sequence[str]) -> list[str]:
    return [next(code for code, other in links[a] if other == b) for a, b in pairwise(path)]


def first_error(problem: Scene, answer: str | None, transcript: Sequence[Any]) -> dict[str, Any]:
    """The first line that rules out a relation which the facts allow."""
    if not transcript:
        return {}
    (links, source, target), reply = understand(problem), transcript[-1].reply
    text = _plain(reply.said.rpartition("\n")[0] if reply.cut_off else reply.said)
    lines = re.findall(rf"(?m)^\W{{0,9}}(?:(?:Step )?\d+\W+)?{_NAME} to {_NAME}:(.*)", text)
    if (score := oracle(problem, answer)).value:
        return {"steps": len(lines)} if lines else {}
    walked = cache(lambda start: walk(links, start))

    def slip(step: int, kind: str, why: str) -> dict[str, Any]:
        error = {"step": step, "of": len(lines), "kind": kind}
        return {"first_error": error, "why": f"step {step} ({kind}): {why}"}

    for step, (a, b, rest) in enumerate(lines, 1):
        said = re.fullmatch(
            rf"(?:.*[=>\u2192])? ?{_CODES}(?:\W*| ?\(.*|,? (?:because|via) .*)", rest
        )
        if not (said and a in links and b in links):
            return {}  # this line may be the first wrong one
        claimed = set(re.findall(_CODE, said[1].upper()))
        stated = frozenset(code for code, other in links[a] if other == b)
        if not (allowed := stated or ANY.intersection(*walked(a)[b])) <= claimed:
            turned = {CONVERSE[code] for code in claimed} == allowed
            kind = "direction" if turned else "reading" if stated else "composition"
            return slip(step, kind, f"{a} to {b} may be {_listed(allowed - claimed)}")
    if answer and any({a, b} == {source, target} for a, b, _ in lines):
        return slip(len(lines), "conclusion", f"every line allows {score.expected}")
    return {}


def draw(problem: Scene, answer: str | None) -> Picture:
    """The paths that settle it, one to a row."""
    links, left, shapes, lines = understand(problem)[0], ANY, [], list[str]()
    for options, path in sorted(solve(problem).items(), key=lambda found: len(found[0])):
        if left <= options:
            continue
        left, y, codes = left & options, len(lines) * 0.8, _along(links, path)
        names, told = list(path), list(codes)
        if len(path) > 6:  # in one row, all of it would be too small to read
            names[3:-3], told[2:-2] = [], [f"{len(codes) - 4} more"]
        points = [(float(x), y) for x in range(len(names))]
        if answer and answer not in options:
            shapes.append(Shape("arrow", points, "fault", legend=f"a path that rules out {answer}"))
        else:
            shapes.append(Shape("arrow", points, "truth", legend="a path that narrows it down"))
        shapes += [Shape("label", [at], text=name) for at, name in zip(points, names, strict=True)]
        shapes += [Shape("label", [(x + 0.5, y - 0.2)], "faint", c) for x, c in enumerate(told)]
        shapes.append(Shape("note", [(0, y + 0.27)], text=f"leaves {_listed(options)}"))
        steps = [f"{name} {code}" for name, code in zip(path, codes, strict=False)]
        steps = steps if len(steps) < 7 else [*steps[:3], "...", *steps[-3:]]
        lines.append(f"{' '.join(steps)} {path[-1]}: {_listed(options)}")
    return Picture("\n".join(lines), shapes, f"Together they leave {_listed(left)}.", (72, 96))


def read(path: Path) -> Iterator[Item[Scene]]:
    """Our own rows, or STaR's."""
    for row in spatial.read_rows(path):
        if row.get("edges") is None:
            facts, question = row.require("facts"), str(row.require("question"))
            facts = re.split(r"(?<=\.)\s|\n", facts) if isinstance(facts, str) else facts
            if not isinstance(facts, list):
                raise row.error("facts must be a list of sentences")
            tidy = (" ".join(str(fact).split()) for fact in facts)
            problem = Scene(tuple(filter(None, tidy)), " ".join(question.split()))
        else:
            edges, codes, asked = map(row.require, ("edges", "edge_labels", "query_edge"))
            try:
                told = zip(edges, codes, strict=True)
                facts = [(int(a), code.strip().upper(), int(b)) for (a, b), code in told]
                problem = _scene(facts, *map(int, asked if isinstance(asked, list) else ()))
            except (AttributeError, KeyError, TypeError, ValueError):
                raise row.error(
                    "edges must list pairs of numbers, query_edge must be one such pair, and "
                    f"edge_labels must give each edge one of {', '.join(CODES)}"
                ) from None
        if len(problem.facts) > MAX_FACTS:
            raise row.error(f"a problem has at most {MAX_FACTS:,} facts")
        try:
            level = {"hops": max(0, len(_shortest(*understand(problem))) - 1)}
        except ValueError:  # the audit says why
            level = {}
        label = _plain(str(row.get("label", "query_label") or "")).strip(" .").upper()
        yield Item(problem, label or None, level, row.where, row.fields)


def audit(item: Item[Scene]) -> Finding:
    try:
        links = dict(understand(item.problem)[0])
    except ValueError as error:
        return Finding("unreadable", str(error))
    for start in list(links):
        for end, paths in walk(links, start).items():
            if not ANY.intersection(*paths):
                return Finding("contradictory", f"the facts leave {start} no relation to {end}")
        del links[start]  # every circle of facts through it has been tried
    if len(left := ANY.intersection(*solve(item.problem))) > 1:
        return Finding("disconnected", f"the facts leave {_listed(left)}")
    (right,) = left
    if item.label in (right, None):
        return Finding("agree" if item.label else "unlabelled", solved=right)
    return Finding("mismatch", f"the label is {item.label}, but the facts leave {right}", right)


topology = spatial.Benchmark(
    "topology",
    generate,
    levels={"hops": range(1, 11)},
    strategies={"base": base, "cot": cot, "shortcut": shortcut},
    oracle=oracle,
    parse=parse,
    read=read,
    row=lambda problem: {**vars(problem), "label": oracle(problem, None).expected},
    audit=audit,
    metrics={"first_error": first_error},
    draw=draw,
    presets={
        "demo": Preset(["shortcut"], {"hops": [6]}, items=2),
        "quick": Preset(["base", "cot"], {"hops": [2, 6]}, items=5),
        "frontier": Preset(["cot", "shortcut"], {"hops": [20, 50, 120], "form": ["hard"]}),
    },
    axis=Axis("hops", 1, MAX_HOPS, chance=1 / 4, settings={"form": "hard"}, unit="hops"),
    guess=lambda: 1 / 4,
)
