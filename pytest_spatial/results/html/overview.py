"""The first screen: each benchmark against each model, in numbers and in words."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

from pytest_spatial.core.text import count
from pytest_spatial.results.gate.judge import ALPHA
from pytest_spatial.results.html.entries import Entry
from pytest_spatial.results.html.leaderboard import TOO_FEW, Standing
from pytest_spatial.results.html.sections import Section
from pytest_spatial.results.stats.horizons import Horizon
from pytest_spatial.results.text.horizons import describe


@dataclass(frozen=True)
class Cell:
    link: str
    figure: str
    source: str  # what the figure is of
    range: str = ""
    words: str = ""
    tone: str = ""  # "above" or "below" chance
    summary: Mapping[str, Any] | None = None  # the row that its bar shows


@dataclass(frozen=True)
class Row:
    benchmark: str
    cells: Sequence[Cell | None]  # None where the model was not run
    lead: str


@dataclass(frozen=True)
class Overview:
    models: Sequence[str]
    rows: Sequence[Row]


def overview(sections: Sequence[Section]) -> Overview:
    """Strategies that use no model have a column only where there is nothing else."""
    entries = [entry for section in sections for entry in section.entries]
    shown = [entry for entry in entries if entry.uses_model] or entries
    models = list(dict.fromkeys(entry.model for entry in shown))

    def row(section: Section) -> Row:
        cells = [_cell([e for e in section.entries if e.model == model]) for model in models]
        if searches := _searches(section.entries):
            return Row(section.benchmark, cells, _farthest(searches, len(models) == 1))
        return Row(section.benchmark, cells, _lead(section.standings, len(models) == 1))

    return Overview(models, list(map(row, sections)))


def _cell(entries: Sequence[Entry]) -> Cell | None:
    if not entries:
        return None
    if searches := _searches(entries):
        (entry, horizon), words = searches[0], "the size at which it breaks"
        figure, bracket, rest = describe(horizon).partition("(")
        source = f"{_best(entry, len(searches))}, {count(horizon['cases'], 'case')}"
        words = "; ".join([words, "see its caveats"]) if horizon["caveats"] else words
        return Cell(entry.link(), figure, source, bracket + rest, words)
    scored = [entry for entry in entries if entry.scored]
    if not scored:
        return Cell(entries[0].link(), "-", "nothing was scored")
    best = max(scored, key=lambda entry: entry.overall["accuracy"])
    summary, unscored = best.overall, len(best.cases) - len(best.scored)
    alike = len(scored) > 1 and len({entry.overall["accuracy"] for entry in scored}) == 1
    parts = [f"{best.strategy} ({len(scored)} tie)" if alike else _best(best, len(scored))]
    parts += [count(summary["n"], "case"), *([f"{unscored:,} not scored"] if unscored else [])]
    return Cell(
        best.link(),
        f"{summary['accuracy']:.3f}",
        ", ".join(parts),
        "({:.2f}-{:.2f})".format(*summary["interval"]),
        *_against_chance(summary, len(scored)),
        summary,
    )


def _best(entry: Entry, among: int) -> str:
    return entry.strategy + (f" (best of {among})" if among > 1 else "")


def _searches(entries: Sequence[Entry]) -> list[tuple[Entry, Horizon]]:
    """The farthest horizon first."""
    found = [(entry, horizon) for entry in entries for horizon in entry.horizons]
    return sorted(found, key=lambda search: -search[1]["horizon"])


def _farthest(searches: Sequence[tuple[Entry, Horizon]], one_model: bool) -> str:
    """A search leads only if its interval lies beyond those of all others."""
    (entry, top), *others = searches
    if not others:
        return "nothing to compare"
    if all(h["bound"] != "above" and h["interval"][1] < top["interval"][0] for _, h in others):
        return entry.strategy if one_model else entry.label
    return "no clear lead"


def _against_chance(summary: Mapping[str, Any], tried: int) -> tuple[str, str]:
    """Wilson's test. The best of several was picked by its score, so it must clear a higher bar."""
    accuracy, chance, n = summary["accuracy"], summary["guess"], summary["n"]
    if chance is None:
        return f"{summary['outcomes']['correct']:,} of {n:,} fully right", ""
    z = NormalDist().inv_cdf(1 - ALPHA / 2 / tried)
    if accuracy - chance > z * math.sqrt(chance * (1 - chance) / n):
        return f"above chance ({chance:.2f})", "above"
    if summary["interval"][1] < chance:
        return f"below chance ({chance:.2f})", "below"
    return f"not clearly above chance ({chance:.2f})", ""


def _lead(standings: Sequence[Standing], one_model: bool) -> str:
    rivals = [row for row in standings if row.entry.uses_model and row.entry.scored]
    first = [row.entry for row in rivals if row.rank]
    if len(rivals) < 2:
        return "nothing to compare"
    if not first:
        return TOO_FEW if rivals[0].verdict == TOO_FEW else "not ranked: the problems differ"
    if len(first) == 1:
        return first[0].strategy if one_model else first[0].label
    if not one_model and len({entry.model for entry in first}) == 1:
        return first[0].model
    return f"no clear lead among {len(first)}"
