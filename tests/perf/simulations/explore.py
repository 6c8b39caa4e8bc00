"""Scripted explorers: python -m tests.perf.simulations.explore horizon [CASES], or bytes"""

import sys
import tempfile
from pathlib import Path

from pytest_spatial import evaluate, explore
from tests.benchmarks.explore.visitors import pacer, visitor


def horizons(cases=150):
    for memory in (6, 12, 24):
        model = visitor(memory, slips=0.02)
        ran = evaluate(explore, model, strategy="tools", horizon=True, horizon_cases=int(cases))
        (found,) = ran.horizons
        print(f"memory {memory}: {found['horizon']:.1f} rooms, {found['interval']}", flush=True)


def sizes():
    for rooms in (100, 200):
        with tempfile.TemporaryDirectory() as name:
            folder, results = Path(name, "cassettes"), Path(name, "results.json")
            options = {"set": {"rooms": [rooms]}, "items": 1, "trials": 1, "record": "new"}
            ran = evaluate(explore, pacer, strategy="tools", cassettes=folder, **options)
            ran.save(results)
            recorded = sum(file.stat().st_size for file in folder.rglob("*.json"))
            turns, saved = ran.cases[0]["calls"], results.stat().st_size
            print(f"{turns} turns: cassette {recorded:,} bytes, results {saved:,}", flush=True)


if __name__ == "__main__":
    {"horizon": horizons, "bytes": sizes}[sys.argv[1]](*sys.argv[2:])
