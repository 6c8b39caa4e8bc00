"""What a run prints at its end, as titled sections."""

from collections.abc import Iterator, Sequence

from pytest_spatial.core.system.files import relative
from pytest_spatial.core.system.secret import blank
from pytest_spatial.core.text import printable
from pytest_spatial.engine.run.ending import Ending
from pytest_spatial.engine.settings.checked import Settings
from pytest_spatial.results.text import terminal
from pytest_spatial.results.text.explain import explain_hunt
from pytest_spatial.results.text.verdict import gate_lines

TABLE, GATE = "spatial", "spatial gate"


def sections(
    ending: Ending, settings: Settings | None = None, verbose: bool = False
) -> Iterator[tuple[str, Sequence[str]]]:
    results = ending.results
    tables = settings.tables if settings else results["run"].get("preset") == "paper"
    for hunt in results.get("hunts", []):
        yield printable(f"hunt: {hunt['benchmark']}, {hunt['id']}"), [explain_hunt(hunt)]
    yield TABLE, terminal.report(results, tables)
    if ending.stale:
        yield "stale recordings", ending.stale
    if "gate" in results:
        extra = _endpoint(settings) if settings else []
        if settings and settings.baseline and results.get("horizons"):
            extra.append(f"--spatial-baseline={relative(settings.baseline, settings.start)}")
        files = [relative(settings.json, settings.start)] if settings and settings.json else []
        yield GATE, list(gate_lines(results, extra, verbose or tables, files))


def _endpoint(settings: Settings) -> list[str]:
    """For rerun commands. Credentials in a URL stay out of the log, as the URL does of files."""
    own = any("base_url" in spec.typed for spec in settings.specs.values())
    url = settings.base_url
    if own or not url or "@" in url or blank(url) != url:
        return []
    mode = "off" if settings.record == "off" else "new"
    return [f"--spatial-base-url={url}", f"--spatial-record={mode}"]
