"""How often a guess is right: python -m tests.perf.shortcuts.probe sequential 12 [form] [count]"""

import itertools
import math
import sys
from statistics import fmean

from pytest_spatial import maze_compositional, maze_sequential
from pytest_spatial.benchmarks.maze.oracle import survey
from pytest_spatial.benchmarks.maze.probes.oracle import measured
from pytest_spatial.benchmarks.shared import walkers
from pytest_spatial.benchmarks.shared.grids import linked
from pytest_spatial.core.cells import manhattan
from tests.perf.shortcuts import PROBLEMS, held_out, problems, report
from tests.perf.shortcuts.path import in_order, through


def walls_across(links, *corners):
    return sum(b not in links[a] for a, b in itertools.pairwise(through(*corners)))


def around(links, cell, radius):
    steps = {cell: 0}
    for far in range(radius):
        for near in [near for near in steps if steps[near] == far]:
            steps |= {other: far + 1 for other in links[near] if other not in steps}
    return steps


def looking_ahead(links, a, b, radius):
    """True steps within the radius of either cell, and no walls between."""
    one, other = around(links, a, radius), around(links, b, radius)
    if met := one.keys() & other.keys():
        return min(one[cell] + other[cell] for cell in met)
    rims = ([cell for cell in steps if steps[cell] == radius] for steps in (one, other))
    return 2 * radius + min(itertools.starmap(manhattan, itertools.product(*rims)))


def estimates(links, a, b):
    """Each is meant to be less for the nearer cell."""
    routes = [walls_across(links, a, corner, b) for corner in ((a[0], b[1]), (b[0], a[1]))]
    rows, columns = (range(min(pair), max(pair) + 1) for pair in zip(a, b, strict=True))
    habits = {
        "The exit nearest the goal": walkers.greedy,
        "The left hand on the wall": walkers.left_hand,
        "Down, right, up, left, in that order": in_order((1, 0), (0, 1), (-1, 0), (0, -1)),
    }
    return {
        "Distance with no walls": manhattan(a, b),
        "Distance as the crow flies": math.dist(a, b),
        "Walls on the better L-shaped route": min(routes),
        "Walls on both L-shaped routes": sum(routes),
        "Walls in the box between": fmean(-len(links[c]) for c in itertools.product(rows, columns)),
        "The cell's exits": -len(links[b]),
        "Distance from the centre": math.dist(b, [(math.isqrt(len(links)) - 1) / 2] * 2),
        "Cells within 3 steps": -len(around(links, b, 3)),
        "True steps within 2 of each cell": looking_ahead(links, a, b, 2),
        "True steps within 4 of each cell": looking_ahead(links, a, b, 4),
        **{name: len(walkers.wander(links, a, b, habit)) for name, habit in habits.items()},
        "The exit nearest the goal, walking back": len(walkers.wander(links, b, a, walkers.greedy)),
        "Greedy best-first search": len(walkers.best_first(links, a, b)),
        "Greedy best-first search, walking back": len(walkers.best_first(links, b, a)),
        "The best of eight walks": len(walkers.best_walk(links, a, b)),
    }


def sights(links, question):
    """Where the three cells are, and the passages beside them."""
    row = {}
    for name, (r, c) in zip("abc", question, strict=True):
        row |= {f"{name} row": r, f"{name} column": c}
        for down, right in itertools.product((-1, 0, 1), repeat=2):
            exits = links.get((r + down, c + right), ())
            row[f"{name} {down} {right} down"] = (r + down + 1, c + right) in exits
            row[f"{name} {down} {right} right"] = (r + down, c + right + 1) in exits
    return row


def main(name, size, form="hard", count=PROBLEMS):
    benchmark = {"sequential": maze_sequential, "compositional": maze_compositional}[name]
    found = problems(benchmark, {"size": int(size), "form": form}, int(count))
    leads, views, passages, truths, lengths = [], [], [], [], []
    for problem in found:
        edges = sorted(survey(problem.maze).layout.passages)
        links, listed = linked(edges), {str(sorted(edge)): 1 for edge in edges}
        for (a, b, c), steps in zip(
            problem.questions[:3], measured(problem).values(), strict=False
        ):
            one, other = estimates(links, a, b), estimates(links, a, c)
            leads.append({title: other[title] - one[title] for title in one})
            views.append(sights(links, (a, b, c)))
            passages.append(listed)
            truths.append(steps[0] < steps[1])
            lengths += steps
    scores = {"Always true": fmean(truths)}
    for title in leads[0]:
        pairs = zip((lead[title] for lead in leads), truths, strict=True)
        scores[title] = fmean((lead > 0) == truth if lead else 0.5 for lead, truth in pairs)
    scores["The third answer is the first"] = fmean(map(bool.__eq__, truths[::3], truths[2::3]))
    if shortcut := benchmark.strategies.get("shortcut"):
        shares = [benchmark.oracle(p, shortcut(p, None)).metrics["share_right"] for p in found]
        scores["`shortcut`"] = fmean(shares)
        scores["`shortcut`, all or nothing"] = fmean(share == 1 for share in shares)
    everything = [lead | view for lead, view in zip(leads, views, strict=True)]
    for title, score in held_out(everything, truths).items():
        scores[f"Held-out on all of these and the walls beside the cells: {title}"] = score
    for title, score in held_out(passages[2::3], truths[2::3]).items():
        scores[f"Held-out on which passages exist, third question: {title}"] = score
    report(f"{benchmark.name} {size} {form}: cells are {fmean(lengths):.1f} steps apart", scores)


if __name__ == "__main__":
    main(*sys.argv[1:])
