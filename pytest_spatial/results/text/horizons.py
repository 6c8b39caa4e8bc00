"""Horizons, their ratios and the index, in words. The terminal and the page both use these."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pytest_spatial.core.case import NO_MODEL
from pytest_spatial.core.text import count
from pytest_spatial.results.stats.horizons import Horizon, label, show_size
from pytest_spatial.results.text.layout import one_line, wrap

Row = Mapping[str, Any]


def horizon_lines(results: Mapping[str, Any]) -> Iterator[str]:
    entries: list[Horizon] = results["horizons"]
    for model in dict.fromkeys(entry["model"] for entry in entries):
        whose = "with no model" if model == NO_MODEL else f"of {model}"
        yield one_line(f"Horizons {whose}, with 95% intervals:")
        for entry in (entry for entry in entries if entry["model"] == model):
            yield one_line(f"  {name(entry, entries)}: {describe(entry)}{spent(entry)}")
            yield from (f"    {line}" for caveat in entry["caveats"] for line in wrap(caveat, 96))
        for row in (row for row in results.get("index", []) if row["model"] == model):
            yield f"  index: {describe_index(row)}"
    for row in (*results.get("horizon_ratios", []), *results.get("index_ratios", [])):
        yield from wrap(describe_ratio(row, entries))


def describe(entry: Horizon) -> str:
    """Such as `37 hops (29 to 47)`."""
    at, low, high = map(show_size, (entry["horizon"], *entry["interval"]))
    unit = entry.get("unit", "").removesuffix("s" if at == "1" else "")
    size = f"{at} {unit}" if unit else f"{entry['level']} {at}"
    open_low, open_high = entry.get("open", (False, False))
    low, high = low + " or less" * open_low, high + " or more" * open_high
    if entry["bound"] and open_low and open_high:
        return f"{entry['bound']} {size} (but the cases rule out no size)"
    if entry["bound"] == "above":
        return f"above {size}" + (f" (at least {low})" if low != at else "")
    if entry["bound"] == "below":
        return f"below {size}" + (f" (at most {high})" if high != at else "")
    return f"{size} ({low} to {high})"


def describe_index(row: Row) -> str:
    """Such as `37 steps (29 to 47) over 6 benchmarks`."""
    at, low, high = map(show_size, (row["steps"], *row["interval"]))
    bound = {"above": "at least ", "below": "at most "}.get(row["bound"], "")
    over = count(len(row["benchmarks"]), "benchmark") + ", so far" * row.get("partial", False)
    return f"{bound}{at} steps ({low} to {high}) over {over}"


def describe_ratio(row: Row, entries: Sequence[Horizon]) -> str:
    """A sentence for one of `horizon_ratios` or of `index_ratios`."""
    before, after = row["before_model"], row["after_model"]
    if "benchmarks" in row:
        subject = f"Over {count(len(row['benchmarks']), 'benchmark')}, the index of {after}"
    else:
        subject = f"{name(row, entries)}: the horizon of {after}"
    if row["ratio"] is None:
        return f"{subject} has no ratio to that of {before}, since one lies off the axis."
    low, high = row["interval"]
    return f"{subject} is {row['ratio']:.2f} times ({low:.2f} to {high:.2f}) that of {before}."


def name(search: Horizon | Row, among: Sequence[Horizon]) -> str:
    """With the settings that tell it from the benchmark's other searches."""
    benchmark, strategy, chosen = label(search)
    twins = [label(s)[2].split() for s in among if label(s)[:2] == (benchmark, strategy)]
    own = [word for word in chosen.split() if not all(word in twin for twin in twins)]
    return " ".join([benchmark, strategy, *own])


def spent(entry: Horizon) -> str:
    tokens = f", {entry['tokens']:,} tokens a case there" if entry["tokens"] else ""
    if tokens and (prompt := entry.get("prompt_tokens")):
        tokens += f" ({prompt:,} prompt)"
    dollars = f", ${cost:,.2f}" if (cost := entry.get("dollars")) else ""
    return f"{tokens}; {count(entry['cases'], 'case')}{dollars}"
