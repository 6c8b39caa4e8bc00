import json
import random
from collections import Counter
from itertools import combinations, product

import pytest

from pytest_spatial import Item, NoAnswer, Reply, topology
from pytest_spatial.benchmarks.topology import (
    CODES,
    CONVERSE,
    RELATIONS,
    Scene,
    arrange,
    compose,
    relation,
    solve,
    understand,
)
from tests.support.cases import run_case, says


def by_points(a, b):
    """RCC-8 by its definition, for rectangles. Every corner, edge and cell has a point tried."""
    xs, ys = (
        [2 * sorted({*a[i::2], *b[i::2]}).index(v) for v in (*a[i::2], *b[i::2])] for i in (0, 1)
    )

    def points(at, inset):
        return set(product(*(range(v[at] + inset, v[at + 1] + 1 - inset) for v in (xs, ys))))

    whole_a, inner_a, whole_b, inner_b = (points(at, inset) for at in (0, 2) for inset in (0, 1))
    tests = {
        "EQ": whole_a == whole_b,
        "DC": not whole_a & whole_b,
        "EC": not inner_a & inner_b,
        "NTPP": whole_a <= inner_b,
        "NTPPI": whole_b <= inner_a,
        "TPP": whole_a <= whole_b,
        "TPPI": whole_b <= whole_a,
    }
    return next((code for code, holds in tests.items() if holds), "PO")


def agrees_with_geometry(seed, hops, form):
    boxes, (*pairs, asked) = arrange(random.Random(seed), hops, form)
    problem = topology.generate(random.Random(seed), hops, form)
    real = Counter(by_points(boxes[a], boxes[b]) for pair in pairs for a, b in (pair, pair[::-1]))
    told = Counter(code for links in understand(problem)[0].values() for code, _ in links)
    right = by_points(*(boxes[end] for end in asked))
    return told == real and topology.oracle(problem, right).value == 1


def scene(facts, source="A", target="C"):
    sentences = tuple(RELATIONS[code][0].format(a, b) + "." for a, code, b in facts)
    return Scene(sentences, f"What is the relation of {source} to {target}?")


def test_two_rectangles_have_the_relation_that_their_points_give():
    spans = list(combinations(range(4), 2))
    boxes = [(x0, y0, x1, y1) for x0, x1 in spans for y0, y1 in spans]
    assert all(relation(a, b) == by_points(a, b) for a, b in product(boxes, boxes))


def test_the_table_is_what_three_rectangles_can_do():
    def orders(ends):
        """Each way in which three spans can lie on a line, with at most that many ends."""
        threes = product(combinations(range(ends), 2), repeat=3)
        return [three for three in threes if len(used := set().union(*three)) == max(used) + 1]

    seen, few = set(), orders(3)
    for xs in orders(6):
        for ys in [xs, *few]:
            a, b, c = ((x0, y0, x1, y1) for (x0, x1), (y0, y1) in zip(xs, ys, strict=True))
            seen.add((relation(a, b), relation(b, c), relation(a, c)))
    assert seen == {(a, b, c) for a, b in product(CODES, CODES) for c in compose(frozenset([a]), b)}


@pytest.mark.parametrize("form", ["mixed", "hard"])
def test_the_text_gives_the_relation_of_the_real_regions(form):
    assert all(agrees_with_geometry(seed, h, form) for h in (1, 2, 5, 12) for seed in range(12))
    assert agrees_with_geometry(0, 200, form)


def path_consistency(names, facts):
    """What is left for each pair, or None if nothing is for one."""
    left = {(a, b): frozenset(["EQ"] if a == b else CODES) for a in names for b in names}
    for a, code, b in facts:
        left[a, b], left[b, a] = frozenset([code]), frozenset([CONVERSE[code]])
    before = None
    while before != left:
        before = dict(left)
        for a, b, c in product(names, repeat=3):
            left[a, c] &= frozenset().union(*(compose(left[a, b], code) for code in left[b, c]))
    return left if all(left.values()) else None


def test_single_paths_rule_out_all_that_path_consistency_does():
    rng, statuses = random.Random(0), Counter()
    pairs = [pair for pair in combinations("ABCDEF", 2) if pair != ("A", "C")]
    for _ in range(250):
        facts = [(a, rng.choice([*CODES, "TPP", "TPPI"]), b) for a, b in rng.sample(pairs, 7)]
        left, finding = path_consistency("ABCDEF", facts), topology.audit(Item(scene(facts)))
        assert (finding.status == "contradictory") == (left is None)
        assert not left or frozenset(CODES).intersection(*solve(scene(facts))) == left["A", "C"]
        statuses[finding.status] += 1
    assert min(statuses[s] for s in ("contradictory", "disconnected", "unlabelled")) >= 10


def test_no_single_path_settles_a_hard_problem_and_none_is_shorter_than_its_hops():
    for seed, hops in product(range(10), (2, 3, 20)):
        paths = solve(topology.generate(random.Random(seed), hops, "hard"))
        assert min(map(len, paths)) > 1
        assert min(map(len, paths.values())) == hops + 1


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("Answer: **tppi**", "TPPI"),
        ("Answer: TPP. I am sure.", "TPP"),
        (r"\boxed{\text{NTPP}^{-1}}", "NTPPI"),
        ("Answer: TPP\u207b\xb9", "TPPI"),
        ("Answer: TPP_i", "TPPI"),
        ("Answer: non-tangential proper part (inverse)", "NTPPI"),
        ("Answer: externally connected (EC)", "EC"),
        ("Answer: TPP(C, A)", "TPPI"),
        ("Answer: A TPP C", "TPP"),
        ("So C is a tangential proper part of A.", "TPPI"),
        ("Answer: region C lies inside region A, clear of its edge.", "NTPPI"),
        ("Answer: X touches Y from outside", "EC"),
        ("A to B: DC\nA to C: DC or EC\nAnswer: EC", "EC"),
        ("Answer: TPP or NTPP", None),
        ("Answer: A to C: TPP or NTPP", None),
        ("So A lies inside B, touching its edge.", None),
    ],
)
def test_a_relation_is_read_from_the_first_region_to_the_second(text, meant):
    problem = scene([("A", "TPP", "B"), ("B", "NTPP", "C")])
    if meant:
        assert topology.parse(problem, Reply(text), "cot") == meant
    else:
        with pytest.raises(NoAnswer):
            topology.parse(problem, Reply(text), "cot")


def slip_is_found(seed, hops):
    """A scripted model works along the paths, misreads one fact, and goes on from there."""
    rng = random.Random(seed)
    problem = topology.generate(rng, hops)
    links, source, _ = understand(problem)
    paths = sorted(solve(problem).items(), key=lambda found: len(found[0]))[:2]
    steps = [(path, at) for _, path in paths for at in range(1, len(path))]
    style = rng.choice(["{1} to {2}: {3}", "{0}. **{1} to {2}:** {3}", "- {1} to {2}: {{{3}}}"])
    planted, lines = rng.randrange(len(steps)), ["Let me follow the paths."]
    for step, (path, at) in enumerate(steps):
        if at == 1:
            left = frozenset(["EQ"])
        left = compose(left, next(c for c, other in links[path[at - 1]] if other == path[at]))
        if step == planted:
            so_far = Scene(problem.facts, f"What is the relation of {source} to {path[at]}?")
            possible = frozenset(CODES).intersection(*solve(so_far))
            left = frozenset([rng.choice([code for code in CODES if {code} != possible])])
        lines.append(
            style.format(step + 1, source, path[at], rng.choice([", ", " or "]).join(left))
        )
    wrong = rng.choice([code for code in CODES if not topology.oracle(problem, code).value])
    reply = "\n".join([*lines, rng.choice([f"Answer: {wrong}", "I cannot tell."])])
    found = run_case(topology, "cot", says(reply), problem=problem)["metrics"].get("first_error")
    return found and (found["step"], found["of"]) == (planted + 1, len(steps))


def test_a_planted_slip_is_found():
    assert all(slip_is_found(seed, 2 + seed % 8) for seed in range(30))


@pytest.mark.parametrize(
    ("working", "error"),
    [
        ("A to B: TPPI\nA to C: NTPPI", (1, "direction")),
        ("A to B: TPP\nB to C: EC", (2, "reading")),
        ("A to B: TPP\nA to C: TPP o NTPP = TPP or PO", (2, "composition")),
        ("A to B: TPP\nA to C: NTPP", (2, "conclusion")),
        ("A to B: hard to say\nA to C: DC", None),
        ("They look far apart.", None),
    ],
)
def test_a_miss_has_its_kind_and_its_picture(working, error):
    problem = scene([("A", "TPP", "B"), ("B", "NTPP", "C")])
    case = run_case(topology, "cot", says(f"{working}\nAnswer: DC"), problem=problem)
    due = error and {"step": error[0], "of": 2, "kind": error[1]}
    assert case["metrics"].get("first_error") == due
    assert "the path A, B, C leaves only NTPP" in case["why"]
    assert case["picture"]["text"] == "A TPP B NTPP C: NTPP"


def test_audit_says_what_is_wrong_with_each_row_of_either_form(tmp_path, cli):
    path = tmp_path / "star.csv"
    rows = [
        '0,"[(0, 1), (1, 2)]","[\'TPP\', \'DC\']","(0, 2)",DC',
        '1,"[(0, 1), (1, 2)]","[\'TPP\', \'NTPP\']","(2, 0)",NTPP',
        '2,"[(0, 1), (1, 2)]","[\'TPP\', \'TPP\']","(0, 2)",TPP',
        "3,\"[(0, 1), (2, 3), (3, 2)]\",\"['EC', 'TPP', 'TPP']\",\"(0, 1)\",EC",
    ]
    path.write_text("\n".join([",edges,edge_labels,query_edge,query_label", *rows]))
    found = [item["status"] for item in cli("audit", "topology", path, json=True).results["items"]]
    assert found == ["agree", "mismatch", "disconnected", "contradictory"]
    path.write_text(path.read_text().replace("'DC'", "'near'"))
    assert "line 2: edges must list pairs" in cli("audit", "topology", path).text

    own = {"facts": "A is apart from B. B likes C.", "question": "The relation of A to B?"}
    (path := tmp_path / "own.jsonl").write_text(cli("generate", "topology").out + json.dumps(own))
    audited = cli("audit", "topology", path).text
    assert "'B likes C.' has none of the eight forms" in audited
    assert "21 items: 20 agree" in audited


def test_audit_agrees_with_every_row_of_star(reference, cli):
    assert "400 items: 400 agree" in cli("audit", "topology", reference / "topology").out
