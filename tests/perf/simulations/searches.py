"""The shared budget and the gate on a ratio: python -m tests.perf.simulations.searches [RUNS]"""

import math
import random
import sys
from collections import Counter
from dataclasses import replace
from statistics import geometric_mean

from pytest_spatial import Axis, Reply, evaluate
from pytest_spatial.results.gate.ratio import is_decided, ratios
from pytest_spatial.results.stats.curve import Fit, tally
from tests.perf.horizon import CURVES, between, search
from tests.support.ladder import ladder

CHANCE = 1 / 9


def budget(seed):
    """Six benchmarks, and a model that slips, thinks at unforeseen length, and costs money."""
    rng = random.Random(seed)
    truths = {f"b{n}": between(rng, 5, 200) for n in range(6)}
    lengths = {name: between(rng, 20, 300) for name in truths}
    chances = dict(zip(truths, (0, 0, 0, CHANCE, 0.25, 0.5), strict=True))

    def model(prompt):
        name, size, word = prompt.split()
        luck, size = random.Random(prompt), int(size)
        way = 0.92 / (1 + 0.84 * (size / truths[name]) ** 2.5)
        right = luck.random() < chances[name] + (1 - chances[name]) * way
        thought = round(200 + lengths[name] * size * luck.lognormvariate(0, 0.5))
        return Reply(word if right else "?", "stop", 500 + 20 * size, thought)

    def named(name):
        def echo(problem, llm):
            return llm(f"{name} {problem['rungs']} {problem['word']}").text

        axis = Axis("rungs", 1, 1000, chances[name])
        return replace(ladder, name=name, strategies={"echo": echo}, axis=axis)

    sys.modules[__name__].model = model
    priced = f"python/{__name__}:model price=2/10"
    ran = evaluate([*map(named, truths)], priced, seed=seed, horizon_budget="dollars=20")
    low, high = ran.index[0]["interval"]
    spent = sum(entry["dollars"] for entry in ran.horizons)
    return ran.exit_code, low <= geometric_mean(truths.values()) <= high, spent, len(ran.cases)


def entry(fit):
    points = [{"size": size, "n": n, "accuracy": right / n} for size, right, n in fit.points]
    names = {"model": "m", "benchmark": "b", "strategy": "s", "options": {}, "settings": {}}
    found = {"horizon": fit.quantile(0.5), "interval": fit.interval, "bound": None}
    return {
        **names,
        "level": "k",
        "low": 1,
        "high": 1000,
        "chance": CHANCE,
        "points": points,
    } | found


def gate(rng, true_ratios, slope):
    def logistic(horizon):
        return lambda size: CHANCE + (1 - CHANCE) / (1 + (size / horizon) ** slope)

    horizon, curves = between(rng, 10, 200), CURVES[CHANCE]
    before = [entry(search(curves, logistic(horizon), rng))]
    for true in true_ratios:
        scores, fit, accuracy = [], Fit(curves, []), logistic(horizon * true)
        while not is_decided(before, before[0], fit, 0.7) and (
            sizes := fit.next_sizes(fit.round)[: 150 - len(scores)]
        ):
            scores += [(size, float(rng.random() < accuracy(size))) for size in sizes]
            fit = Fit(curves, tally(scores))
        yield true, ratios({"horizons": before}, {"horizons": [entry(fit)]}, 0.7)[0]["verdict"]


def main(runs=200):
    for slope in (3, 2):
        rng = random.Random(slope)
        verdicts = Counter(v for _ in range(runs) for v in gate(rng, (1, 0.7, 0.5), slope))
        print(f"slope {slope}:", dict(sorted(verdicts.items())), flush=True)
    codes, covered, spent, cases = zip(*map(budget, range(math.ceil(runs / 3))), strict=True)
    print(f"exit codes {set(codes)}, covered {sum(covered)} of {len(covered)},", end=" ")
    print(f"${min(spent):.2f} to ${max(spent):.2f}, {min(cases)} to {max(cases)} cases")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
