"""The accuracy of each model on each benchmark, in numbers and in words. Searches have none."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

from pytest_spatial.core.text import count
from pytest_spatial.results.gate.judge import ALPHA
from pytest_spatial.results.html.entries import Entry, models_of
from pytest_spatial.results.html.leaderboard import TOO_FEW, Standing
from pytest_spatial.results.html.sections import Section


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
    entries = [entry for section in sections for entry in section.entries if not entry.horizons]
    shown = [entry for entry in entries if entry.uses_model] or entries
    models = models_of(shown)

    def row(section: Section) -> Row:
        own = [entry for entry in section.entries if not entry.horizons]
        cells = [_cell([entry for entry in own if entry.model == model]) for model in models]
        return Row(section.benchmark, cells, _lead(section.standings, len(models) == 1))

    return Overview(models, [row(section) for section in sections if section.standings])


def _cell(entries: Sequence[Entry]) -> Cell | None:
    if not entries:
        return None
    scored = [entry for entry in entries if entry.scored]
    if not scored:
        return Cell(entries[0].link(), "-", "nothing was scored")
    best = max(scored, key=lambda entry: entry.overall["accuracy"])
    summary, unscored = best.overall, len(best.cases) - len(best.scored)
    tied = sum(math.isclose(entry.overall["accuracy"], summary["accuracy"]) for entry in scored)
    among = f" ({tied} of {len(scored)} tie for best)" if tied > 1 else f" (best of {len(scored)})"
    parts = [best.strategy + among * (len(scored) > 1), count(summary["n"], "case")]
    parts += [f"{unscored:,} not scored"] if unscored else []
    return Cell(
        best.link(),
        f"{summary['accuracy']:.3f}",
        ", ".join(parts),
        "({:.2f}-{:.2f})".format(*summary["interval"]),
        *_against_chance(summary, len(scored)),
        summary,
    )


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
