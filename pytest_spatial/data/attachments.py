"""The picture that a row of a data file names."""

from dataclasses import dataclass
from pathlib import Path

from pytest_spatial.core.conversation.images import MOST_BYTES, Image
from pytest_spatial.core.errors import BadInput
from pytest_spatial.core.text import shorten, tidy
from pytest_spatial.data.rows import Row

LONGEST_LEGEND = 2000


@dataclass(frozen=True)
class Attachment:
    image: Image
    legend: str  # the row's own words on how to read it, if it has any


def attachment(row: Row) -> Attachment | None:
    name, legend = row.get("image"), row.get("legend") or ""
    if name in (None, ""):
        return None
    if not isinstance(name, str):
        raise row.error("'image' must be the name of a PNG file")
    if not isinstance(legend, str) or len(legend) > LONGEST_LEGEND:
        raise row.error(f"'legend' must be text of at most {LONGEST_LEGEND:,} characters")
    try:
        return Attachment(Image(_read(row.path.parent, name)), tidy(legend))
    except BadInput as error:
        raise row.error(f"{shorten(name, 80)!r}: {error}") from None
    except (OSError, ValueError, RuntimeError) as error:  # the last two: a NUL, a loop of links
        cause = getattr(error, "strerror", error)
        raise row.error(f"cannot read the picture {shorten(name, 80)!r}: {cause}") from None


def _read(folder: Path, name: str) -> bytes:
    """A data file may be a stranger's, and what it names is sent to a provider."""
    path = (folder / name.strip().replace("\\", "/")).resolve()
    if not path.is_relative_to(folder.resolve()):
        raise BadInput("a picture must lie beside its data file or below it, and no link lead out")
    if not path.is_file():
        raise BadInput(f"there is no such file in {folder}")
    with path.open("rb") as file:
        return file.read(MOST_BYTES + 1)
