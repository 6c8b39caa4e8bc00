"""What guesses that do no reasoning score on hard `topology` and on `dice`.

Run: python -m tests.perf.shortcuts.spaces BENCHMARK SIZE [PROBLEMS]
"""

import random
import sys
from collections import Counter, defaultdict
from functools import reduce
from statistics import fmean

import networkx

from pytest_spatial import dice, topology
from pytest_spatial.benchmarks.dice import CIRCLES, SIDES, states
from pytest_spatial.benchmarks.topology import compose, solve, understand
from tests.perf.shortcuts import PROBLEMS, held_out, problems, report

HARD = ("EC", "PO", "TPP", "TPPI")


def topology_views(scene, rng):
    """The features, the right answer, and each rule's guess."""
    links, source, target = understand(scene)
    graph = networkx.DiGraph((a, b, {"code": code}) for a in links for code, b in links[a])
    far = {end: networkx.single_source_shortest_path_length(graph, end) for end in (source, target)}
    row = Counter(code for told in links.values() for code, _ in told)
    row.update(" ".join(w for w in fact.split() if w[0] != "R") for fact in scene.facts)
    for role, end in (("source", source), ("target", target)):
        near = [a for a, steps in far[end].items() if steps < 4]
        row.update(f"{role} {far[end][a]} {code}" for a in near for code, _ in links[a])
    blind = [source]
    while blind[-1] != target:
        onward = [b for b in graph[blind[-1]] if far[target][b] < far[target][blind[-1]]]
        blind.append(rng.choice(onward))
    tangential = networkx.bidirectional_dijkstra(
        graph, source, target, lambda a, b, fact: 1 if fact["code"].startswith("TPP") else 3
    )[1]
    guesses = {"`shortcut`": topology.strategies["shortcut"](scene, None, rng)}
    for name, path in {"a random shortest path": blind, "a tangential path": tangential}.items():
        codes = [graph[a][b]["code"] for a, b in networkx.utils.pairwise(path)]
        left = reduce(compose, codes, frozenset(["EQ"]))
        guesses[name] = rng.choice([code for code in HARD if code in left])
        guesses[f"{name}: its last fact"] = codes[-1]
        guesses[f"{name}: its commonest fact"] = Counter(codes).most_common(1)[0][0]
        row.update(f"{name} {code}" for code in codes)
        row.update(f"{name} leaves {code}" for code in left)
    narrowest = min(solve(scene), key=len)
    guesses["(after a search) the path that leaves least"] = rng.choice(sorted(narrowest))
    return row, topology.oracle(scene, None).expected, guesses


def dice_views(die, rng):
    """Faces are named by the side that they start on, so that a classifier could learn them."""

    def after(moves):
        return states(SIDES, moves)[-1][SIDES.index(die.asked)]

    counts = Counter(die.moves)
    guesses = {f"the last {n} moves": after(die.moves[-n:]) for n in (1, 2, 3, 5, 8)}
    guesses["`shortcut`"] = SIDES[die.faces.index(dice.strategies["shortcut"](die, None))]
    guesses["the first 3 moves"] = after(die.moves[:3])
    guesses["no move"] = after([])
    guesses["the moves in sorted order"] = after([m for m in CIRCLES for _ in range(counts[m] % 4)])
    guesses["the rolls without the turns"] = after([m for m in die.moves if "clock" not in m])
    row = {**counts, **{f"{move} mod 4": str(counts[move] % 4) for move in CIRCLES}, **guesses}
    row |= {f"move -{n}": move for n, move in enumerate(reversed(die.moves[-5:]))}
    return row | {"asked": die.asked}, after(die.moves), guesses


if __name__ == "__main__":
    name, size, count = sys.argv[1], int(sys.argv[2]), int([*sys.argv, PROBLEMS][3])
    benchmark, views = {"topology": (topology, topology_views), "dice": (dice, dice_views)}[name]
    level = {**benchmark.axis.settings, benchmark.axis.level: size}
    rows, labels, answers, right, rng = [], [], Counter(), defaultdict(list), random.Random(0)
    for problem in problems(benchmark, level, count):
        row, label, guesses = views(problem, rng)
        rows.append(row)
        labels.append(label)
        answers[benchmark.oracle(problem, None).expected] += 1
        for rule, guess in guesses.items():
            right[rule].append(guess == label)
    scores = {"the best constant": max(answers.values()) / count}
    scores |= {rule: fmean(hits) for rule, hits in right.items()}
    report(f"{name} {size}", scores | held_out(rows, labels))
