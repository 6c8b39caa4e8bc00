"""What guesses that prove nothing score on PrOntoQA.

Run: python -m tests.perf.shortcuts.prontoqa LEVEL=VALUE HOPS [HOPS ...], or: padding N [N ...]
"""

import re
import sys
from collections import Counter, defaultdict
from statistics import fmean

from pytest_spatial import prontoqa
from pytest_spatial.benchmarks.prontoqa.oracle import solve
from tests.perf.shortcuts import held_out, problems, report

FAR = 10_000


def distances(edges, starts):
    leaving = defaultdict(list)
    for a, b in edges:
        leaving[a].append(b)
    found = dict.fromkeys(starts, 0)
    queue = list(found)
    for word in queue:
        for other in leaving[word]:
            if other not in found:
                found[other] = found[word] + 1
                queue.append(other)
    return found


def leanings(problem):
    """For each way to rate the rules that end in the query's trait, how much it favours True."""
    theory = solve(problem).theory
    query, given = theory.query, list(theory.given)
    rules = [s for s in given if s.rule]
    rivals = [s for s in rules if s.term == query.term]
    own = [s.term for s in given if s.subject == query.subject and not s.denied]
    mentions = Counter(word for s in given for word in (*s.classes, s.term))
    place = {statement: at for at, statement in enumerate(given)}
    first = {word: at for s, at in reversed(place.items()) for word in (*s.classes, s.term)}
    # Each of these searches the whole theory, but takes no notice of a second premise.
    edges = [(word, s.term) for s in rules for word in s.classes if word in theory.nouns]
    forwards = distances(edges, own)
    anyhow = distances([*edges, *((b, a) for a, b in edges if b != query.term)], own)
    plain = distances([(s.subject, s.term) for s in rules if not s.also], own)
    backwards = [(b, a) for a, b in edges]

    def noun(rule):
        return next((word for word in rule.classes if word in theory.nouns), rule.subject)

    ratings = {
        "most mentioned": lambda rule: mentions[noun(rule)],
        "mentioned first": lambda rule: -first[noun(rule)],
        "stated first": lambda rule: -place[rule],
        "second premise holds": lambda rule: any(w in own for w in rule.classes if w != noun(rule)),
        "most rules behind it": lambda rule: len(distances(backwards, [noun(rule)])),
        "nearest, by rules in any direction": lambda rule: -anyhow.get(noun(rule), FAR),
        "nearest, ignoring second premises": lambda rule: -forwards.get(noun(rule), FAR),
        "reached by rules of one premise": lambda rule: not rule.also and noun(rule) in plain,
    }
    sides = [[r for r in rivals if (r.denied == query.denied) == side] for side in (True, False)]
    return {
        name: max(map(rate, sides[0]), default=-FAR) - max(map(rate, sides[1]), default=-FAR)
        for name, rate in ratings.items()
    }


def features(problem):
    theory = solve(problem).theory
    query = theory.query
    nots = len(re.findall(r"\bnot\b", f"{problem.context} {problem.query}"))
    row = Counter(re.findall(r"\b(?:Every|Each|that|are|is|an?|not)\b", problem.context))
    for at, (statement, sentence) in enumerate(theory.given.items()):
        if statement.term == query.term:
            side = statement.denied == query.denied
            row.update({f"{side} place": at, f"{side} length": len(sentence), f"{side} rules": 1})
            row[f"{side} {sentence.split()[0] in ('Every', 'Each')}"] += 1
    switches = sum(bool(statement.also) for statement in theory.given) // 4
    return {**row, "denied": query.denied, "odd nots": nots % 2, "odd switches": switches % 2}


def scores(sample):
    labels = []
    rows, right = [], defaultdict(list)
    for problem in sample:
        label, leaning = solve(problem).label, leanings(problem)
        right["`shortcut`"].append(prontoqa.strategies["shortcut"](problem, None) == label)
        for name, lean in leaning.items():
            right[name].append(str(lean > 0) == label)
        rows.append(features(problem) | leaning)
        labels.append(label)
    return {name: fmean(hits) for name, hits in right.items()} | held_out(rows, labels)


if __name__ == "__main__":
    setting, *sizes = sys.argv[1:]
    name, _, value = setting.partition("=")
    for size in map(int, sizes):
        padded = {**prontoqa.other_axes[0].settings, "padding": size}
        level = padded if setting == "padding" else {name: value, "hops": size}
        report(level, scores(problems(prontoqa, level)))
