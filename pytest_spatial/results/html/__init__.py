"""The report: one page that needs no network, benchmark code or cassette.

See docs/reference/report.md.
"""

from collections.abc import Sequence
from pathlib import Path

from pytest_spatial.core.system.files import write_output
from pytest_spatial.results.html.cases import Packed, pack
from pytest_spatial.results.html.entries import Source, split
from pytest_spatial.results.html.headline import headline
from pytest_spatial.results.html.listing import hunt_finds, listed_cases
from pytest_spatial.results.html.overview import overview
from pytest_spatial.results.html.sections import sections
from pytest_spatial.results.html.templating import page_template

__all__ = ["Source", "write_page"]

SIZE = 24_000_000  # bytes: mail and GitHub take attachments of up to 25 MB
_EAGER_CHARTS = 40  # more would delay the page, so each is then drawn as it scrolls into view


def write_page(sources: Sequence[Source], path: Path, size: int = SIZE) -> Sequence[str]:
    """Gives sentences on what was left out to keep within `size`."""
    entries = split(sources)
    shown, listed = list(sections(sources, entries)), listed_cases(entries)
    facts = {
        "sources": sources,
        "entries": entries,
        "headline": headline(entries),
        "overview": overview(shown),
        "sections": shown,
        "hunts": [hunt for source in sources for hunt in source.results.get("hunts", [])],
        "level_names": sorted({name for each in listed for name in each.case["level"]}),
        "lazy": sum(bool(p.chart) for s in shown for p in (*s.charts, *s.tables)) > _EAGER_CHARTS,
        "gated": any(source.results.get("gate", {}).get("tests") for source in sources),
    }
    template = page_template()
    frame = len(template.render(facts, packed=Packed("", [], [])).encode())
    packed = pack(listed, size - frame, hunt_finds(sources))
    write_output(path, template.render(facts, packed=packed))
    return packed.left_out
