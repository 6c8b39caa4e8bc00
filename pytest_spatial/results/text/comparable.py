"""What a reader is shown of a run.

A search picks sizes at which the model fails about half the time. So its overall accuracy, its
paired accuracies and the papers' tables compare nothing, though the results file has them.
"""

from collections.abc import Mapping
from typing import Any

from pytest_spatial.results.file.format import Results
from pytest_spatial.results.stats.horizons import Horizon

_RUN = ("benchmark", "model", "strategy", "options")


def comparable(results: Results, by_size: bool = True) -> Results:
    """In the user's order of models. With `by_size`, a search keeps its accuracy at each size."""
    order = {model: at for at, model in enumerate(model_order(results))}

    def in_order(name: str) -> list[Any]:
        return sorted(results.get(name, []), key=lambda row: order.get(row.get("model", ""), -1))

    searched = {horizon["benchmark"] for horizon in results.get("horizons", [])}
    paired = results.get("strategy_comparisons", [])
    return {
        **results,
        "horizons": in_order("horizons"),
        "summary": [
            row
            for row in in_order("summary")
            if not searches_of(results, row) or (by_size and row["level"] is not None)
        ],
        "tables": [t for t in in_order("tables") if "slips" in t or t["benchmark"] not in searched],
        "comparisons": [] if searched else results.get("comparisons", []),
        "strategy_comparisons": [] if searched else paired,
    }


def model_order(results: Results) -> list[str]:
    """As the user named them. The file's lists are sorted by name."""
    named = results.get("run", {}).get("models", {})
    return list(dict.fromkeys([*named, *(case["model"] for case in results["cases"])]))


def searches_of(results: Results, row: Mapping[str, Any]) -> list[Horizon]:
    """Those whose cases are in a row of the summary."""
    return [h for h in results.get("horizons", []) if all(h[name] == row[name] for name in _RUN)]
