"""How often a guess is a shortest path: python -m tests.perf.shortcuts.path maze 12 [form] [count]

Every walker is helped: it may back out of dead ends, its corners are cut, it sets out from either
end, and it scores if any of its walks is shortest.
"""

import itertools
import sys
from statistics import fmean

from sklearn.feature_extraction import DictVectorizer

from pytest_spatial import maze, pathplan
from pytest_spatial.benchmarks.maze.oracle import survey
from pytest_spatial.benchmarks.pathplan.grid import MOVES
from pytest_spatial.benchmarks.pathplan.oracle import solve
from pytest_spatial.benchmarks.shared import walkers
from pytest_spatial.benchmarks.shared.grids import flood, linked
from pytest_spatial.core.cells import manhattan
from tests.perf.shortcuts import PROBLEMS, classifiers, problems, report


class Course:
    def __init__(self, benchmark, problem):
        if benchmark is maze:
            layout = survey(problem).layout
            self.size, self.ends = layout.size, (layout.start, layout.goal)
            self.links = linked(sorted(layout.passages))
        else:
            grid = solve(problem).grid
            self.size, self.ends = grid.rows, (grid.start, grid.goal)
            self.links = {cell: grid.exits(cell) for cell in grid.free()}
        self.to = {end: flood(self.links, end) for end in self.ends}
        self.length = self.to[self.ends[0]][self.ends[1]]
        self.loops = without_dead_ends(self.links, self.ends)
        self.ways = [self.ends, self.ends[::-1]]

    def shortest(self, path):
        legal = all(b in self.links.get(a, ()) for a, b in itertools.pairwise(path))
        return legal and len(path) - 1 == self.length and {path[0], path[-1]} == set(self.ends)

    def walked(self, *habits):
        walks = (walkers.wander(self.loops, *way, habit) for habit in habits for way in self.ways)
        return any(map(self.shortest, walks))


def without_dead_ends(links, ends):
    left = {cell: list(exits) for cell, exits in links.items()}
    tips = [cell for cell in left if len(left[cell]) == 1]
    for tip in tips:
        if tip not in ends and len(left[tip]) == 1:
            (other,) = left.pop(tip)
            left[other].remove(tip)
            tips += [other] * (len(left[other]) == 1)
    return left


def move(a, b):
    return b[0] - a[0], b[1] - a[1]


def through(*corners):
    """Straight lines from corner to corner."""
    path = [corners[0]]
    for corner in corners[1:]:
        while (cell := path[-1]) != corner:
            down, right = ((d > 0) - (d < 0) for d in move(cell, corner))
            path.append((cell[0] + down, cell[1] + right))
    return path


def along_the_border(course):
    (a, b), (c, d) = start, goal = course.ends
    lines = (0, course.size - 1)
    routes = [through(start, (at, b), (at, d), goal) for at in (*lines, a, c)]
    routes += [through(start, (a, at), (c, at), goal) for at in lines]
    return any(map(course.shortest, routes))


def best_first(course):
    return any(course.shortest(walkers.best_first(course.loops, *way)) for way in course.ways)


def corridor(links, cell, to):
    """Its cells, up to the next junction."""
    cells = [cell, to]
    while len(links[cells[-1]]) == 2 and cells[-1] != cell:
        cells += [other for other in links[cells[-1]] if other != cells[-2]]
    return cells


def ranked(rank):
    def guess(course):
        return course.walked(lambda before, cell, to, goal: rank(course, before, cell, to, goal))

    return guess


def ahead(course, cell, to, goal):
    cells = corridor(course.loops, cell, to)
    return goal if goal in cells else cells[-1]


def in_order(*order):
    return lambda before, cell, to, goal: order.index(move(cell, to))


GUESSES = {
    "Only moves towards the goal, such as down or right": lambda c: c.length == manhattan(*c.ends),
    "The L-shaped routes and the four along the border": along_the_border,
    "The exit nearest the goal": lambda c: c.walked(walkers.greedy),
    "Either hand on the wall": lambda c: c.walked(walkers.left_hand, walkers.right_hand),
    "Down, right, up, left, in that order": lambda c: c.walked(
        in_order(*(MOVES[name] for name in ("down", "right", "up", "left")))
    ),
    "Straight on": ranked(lambda c, before, cell, to, goal: move(before, cell) != move(cell, to)),
    "The exit with the fewest exits": ranked(lambda c, before, cell, to, goal: len(c.links[to])),
    "The longest corridor": ranked(
        lambda c, before, cell, to, goal: -len(corridor(c.loops, cell, to))
    ),
    "The corridor that ends nearest the goal": ranked(
        lambda c, before, cell, to, goal: manhattan(ahead(c, cell, to, goal), goal)
    ),
    "The shortest corridor": ranked(
        lambda c, before, cell, to, goal: len(corridor(c.loops, cell, to))
    ),
    "The exit furthest from the goal": ranked(lambda c, *step: -walkers.greedy(*step)),
    "The exit nearest the border": ranked(
        lambda c, before, cell, to, goal: min(*to, c.size - 1 - max(to))
    ),
    "An arbitrary exit": ranked(lambda c, before, cell, to, goal: hash((cell, to))),
    "Greedy best-first search": best_first,
}


def features(course, cell, to, start, goal):
    """What can be seen from a junction, down one corridor."""
    links, cells = course.links, corridor(course.loops, cell, to)
    (down, right), end = move(cell, to), ahead(course, cell, to, goal)
    row = {
        "exits": len(links[cell]),
        "exits beyond": len(links[to]),
        "ways on": len(course.loops[to]),
        "exits at its end": len(links[end]),
        "length": len(cells),
        "reaches the goal": end == goal,
        "border": min(*to, *(course.size - 1 - at for at in to)),
        "gain": manhattan(cell, goal) - manhattan(to, goal),
        "gain at its end": manhattan(cell, goal) - manhattan(end, goal),
        "away from the start": manhattan(end, start) - manhattan(cell, start),
    }

    def place(forward, aside):
        return cell[0] + forward * down + aside * right, cell[1] + forward * right + aside * down

    for forward, aside in itertools.product(range(-1, 3), range(-1, 2)):
        exits = links.get(place(forward, aside), ())
        row[f"open {forward} {aside}"] = place(forward + 1, aside) in exits
        row[f"aside {forward} {aside}"] = place(forward, aside + 1) in exits
        row[f"exits {forward} {aside}"] = len(exits)
    return row


def learned(courses):
    """Walkers that pick exits by a classifier, which is fitted to the other half's right turns."""
    vectorizer, tables = DictVectorizer(sparse=False), []
    for course in courses:
        keys, rows, labels = [], [], []
        for start, goal in course.ways:
            for cell, exits in course.loops.items():
                if len(exits) > 2 - (cell == start):
                    left, gone = course.to[goal], course.to[start]
                    on_path = left[cell] + gone[cell] == course.length
                    for to in exits:
                        keys.append((cell, to, goal))
                        rows.append(features(course, cell, to, start, goal))
                        chosen = on_path and gone[to] > gone[cell]
                        labels.append(left[to] < left[cell] if chosen else None)
        tables.append((keys, vectorizer.fit_transform(rows) if rows else [], labels))
    scores = {}
    for name, classifier in classifiers().items():
        right = []
        for half in (0, 1):
            known = [
                (row, label)
                for _, rows, labels in tables[1 - half :: 2]
                for row, label in zip(rows, labels, strict=True)
                if label is not None
            ]
            classifier.fit(*map(list, zip(*known, strict=True)))
            unseen = [row for _, rows, _ in tables[half::2] for row in rows]
            doubts = iter(classifier.predict_proba(unseen)[:, 0])
            for course, (keys, *_) in zip(courses[half::2], tables[half::2], strict=True):
                doubt = dict(zip(keys, doubts, strict=False))
                right.append(course.walked(lambda _, *key, doubt=doubt: doubt.get(key, 0)))
        scores[f"Exits picked by a held-out classifier: {name}"] = fmean(right)
    return scores


def main(name, size, form="hard", count=PROBLEMS):
    benchmark = {"maze": maze, "pathplan": pathplan}[name]
    found = problems(benchmark, {"size": int(size), "form": form}, int(count))
    courses = [Course(benchmark, problem) for problem in found]
    scores = {title: fmean(map(guess, courses)) for title, guess in GUESSES.items()}
    if shortcut := benchmark.strategies.get("shortcut"):
        scores["`shortcut`"] = fmean(benchmark.oracle(p, shortcut(p, None)).value for p in found)
    steps, direct = fmean(c.length for c in courses), fmean(manhattan(*c.ends) for c in courses)
    title = f"{name} {size} {form}: {steps:.1f} steps, {direct:.1f} with no walls"
    report(title, scores | learned(courses))


if __name__ == "__main__":
    main(*sys.argv[1:])
