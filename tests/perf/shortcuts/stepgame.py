"""What guesses that follow no chain score on StepGame.

Run: python -m tests.perf.shortcuts.stepgame FORM K [K ...], or: padding N [N ...]
"""

import re
import sys
from collections import Counter, defaultdict
from statistics import fmean

from pytest_spatial import stepgame
from pytest_spatial.benchmarks.stepgame.oracle import solve
from pytest_spatial.benchmarks.stepgame.story.relations import OFFSETS, opposite, relation_at
from tests.perf.shortcuts import held_out, problems, report


def neighbours(solution):
    steps = defaultdict(dict)
    for fact in solution.facts:
        steps[fact.reference][fact.subject] = OFFSETS[fact.relation]
        steps[fact.subject][fact.reference] = OFFSETS[opposite(fact.relation)]
    return steps


def total(steps):
    return sum(x for x, _ in steps), sum(y for _, y in steps)


def views(story):
    """Offsets of the source from the target, each by a look at a part of the story."""
    solution = solve(story)
    source, target, near = solution.source, solution.target, neighbours(solution)
    told = [OFFSETS[fact.relation] for fact in solution.facts]

    def at_both_ends(pick):
        (a, b), (c, d) = total(pick(target)), total(pick(source))
        return a - c, b - d

    def leaving(end):
        return list(near[end].values())

    def busiest(end):
        return [near[end][max(near[end], key=lambda agent: len(near[agent]))]]

    def two_steps(end):
        return [total([s, t]) for a, s in near[end].items() for b, t in near[a].items() if b != end]

    return {
        "every sentence as told": total(told),
        "the first sentence of each end": at_both_ends(lambda end: leaving(end)[:1]),
        "all sentences of the ends": at_both_ends(leaving),
        "towards the busiest neighbours": at_both_ends(busiest),
        "two steps from the ends": at_both_ends(two_steps),
    }


def features(story):
    solution = solve(story)
    near = neighbours(solution)
    row = Counter(fact.relation for fact in solution.facts)
    row.update(f"axis {min(f.relation, opposite(f.relation))}" for f in solution.facts)
    row.update(f"word {w}" for w in re.findall(r"\b(?:[a-z]+|\d+)\b", " ".join(story.story)))
    for axis in (0, 1):
        moves = sum(abs(OFFSETS[fact.relation][axis]) for fact in solution.facts)
        row |= {f"moves {axis}": moves, f"parity {axis}": moves % 2}
    for role, end in (("source", solution.source), ("target", solution.target)):
        for agent, step in near[end].items():
            row[f"{role} {step}"] += 1
            row[f"{role} {step} mentions"] += len(near[agent])
    offsets = {f"{name} {a}": view[a] for name, view in views(story).items() for a in (0, 1)}
    return {**row, **offsets, "sentences": len(story.story)}


def scores(stories):
    rows, labels, right = [], [], defaultdict(list)
    for story in stories:
        label = solve(story).relation
        right["`shortcut`"].append(stepgame.strategies["shortcut"](story, None) == label)
        for name, view in views(story).items():
            right[name].append(relation_at(*view) == label)
        rows.append(features(story))
        labels.append(label)
    return {name: fmean(hits) for name, hits in right.items()} | held_out(rows, labels)


if __name__ == "__main__":
    form, *sizes = sys.argv[1:]
    for size in map(int, sizes):
        padded = {**stepgame.other_axes[0].settings, "padding": size}
        level = padded if form == "padding" else {"form": form, "k": size}
        report(level, scores(problems(stepgame, level)))
