"""What scripted learners reach: python -m tests.perf.simulations.pathplan [sound]"""

import sys
from statistics import fmean

from pytest_spatial import pathplan
from tests.benchmarks.pathplan.models import (
    Seen,
    advice,
    heeds_q_values,
    knows_but_obeys,
    knows_the_way,
    walks_straight,
)
from tests.support.cases import run_case

MAZES = {5: 30, 7: 20, 10: 10}
RUNS = [
    ("naive", {}),
    ("rememberer", {}),
    ("rememberer", {"s2r": True}),
    ("s2rcql", {}),
    ("s2rcql", {"s2r": False}),
    ("s2rcql", {"curriculum": "hand"}),
    ("s2rcql", {"curriculum": "random-walk"}),
    ("s2rcql", {"curriculum": "none"}),
    ("s2rcql", {"llm_probability": 0.1}),
]
ALWAYS_ASKED = [
    (name, {"s2r": s2r, **({"llm_probability": 1} if name == "s2rcql" else {})})
    for name in ("naive", "cot", "tot", "react", "rememberer", "s2rcql")
    for s2r in (False, True)
]


def table(title, model, runs):
    print(f"\n{title}: success / optimality in percent")
    for name, options in runs:
        cells = []
        for size, mazes in MAZES.items():
            cases = [
                run_case(pathplan, name, model, level={"size": size}, options=options, index=index)
                for index in range(mazes)
            ]
            optimal = [case["metrics"]["optimal"] for case in cases if case["score"]]
            share = f"{100 * fmean(optimal):.0f}" if optimal else "-"
            cells.append(f"{100 * len(optimal) / mazes:.0f} / {share}")
        print(f"| {name} {options or ''} | {' | '.join(cells)} |", flush=True)


def discouraged(options):
    """The share of Rememberer's prompts that discourage the move which the model rightly makes."""
    told = []

    def model(messages, role):
        seen = Seen([message["content"] for message in messages])
        told.append(seen.way(seen.at)[1] in advice(seen.asked, seen.at)[1])
        return knows_the_way(messages, role)

    for size, mazes in MAZES.items():
        for index in range(mazes):
            level = {"size": size}
            run_case(pathplan, "rememberer", model, level=level, options=options, index=index)
    return fmean(told)


def sound_forms():
    both = [{}, {"sound": True}]
    table("Knows the way, but obeys", knows_but_obeys, [("rememberer", each) for each in both])
    table("Knows the way", knows_the_way, [("s2rcql", each) for each in both])
    for options in both:
        print(f"The right move is discouraged, {options}: {discouraged(options):.3f}")


def published_forms():
    table("No model", None, [("q-learning", {"curriculum": c}) for c in ("none", "hand")])
    table("Walks straight at the goal", walks_straight, RUNS)
    table("Walks straight, but heeds the Q-values", heeds_q_values, RUNS)
    table("Knows the way", knows_the_way, ALWAYS_ASKED)


if __name__ == "__main__":
    sound_forms() if sys.argv[1:] == ["sound"] else published_forms()
