"""How this package was installed: where its files are, and what installs it again."""

import json
import os
import shlex
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import unquote, urlsplit

NAME = "pytest-spatial"
_PACKAGE = Path(__file__).parents[2]


def shipped(folder: str) -> Path:
    """A folder of the repository. A wheel has it inside the package, under its last name."""
    inside = _PACKAGE / Path(folder).name
    return inside if inside.is_dir() else _PACKAGE.parent / folder


@dataclass(frozen=True)
class Origin:
    """Where the package came from: an index, unless it has a `url` or a `path`."""

    version: str
    url: str | None = None
    path: Path | None = None
    editable: bool = False
    installer: str = "pip"

    def requirement(self, extras: Sequence[str] = ()) -> str:
        wanted = f"[{','.join(extras)}]" if extras else ""
        if self.path:
            return f"{self.path}{wanted}"
        return f"{NAME}{wanted} @ {self.url}" if self.url else f"{NAME}{wanted}=={self.version}"


def origin() -> Origin:
    """From the record that installers keep, which PEP 610 describes."""
    package = distribution(NAME)
    installer = (package.read_text("INSTALLER") or "pip").strip()
    record = json.loads(package.read_text("direct_url.json") or "{}")
    if not record:
        return Origin(package.version, installer=installer)
    address = urlsplit(record["url"])
    below = record.get("subdirectory", "")
    if address.scheme == "file" and "vcs_info" not in record:
        path = Path(unquote(address.path).removeprefix("/" if os.name == "nt" else ""), below)
        editable = record.get("dir_info", {}).get("editable", False)
        return Origin(package.version, None, path, editable, installer)
    url = record["url"].partition("?")[0]  # a query may be a signature
    if vcs := record.get("vcs_info"):
        url = url.replace("file:///", "file://localhost/", 1)  # an older pip needs a host
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    url += f"#subdirectory={below}" if below else ""
    return Origin(package.version, url, installer=installer)


def install_command(extra: str) -> str:
    """The command that adds an extra and leaves the package itself as it is."""
    found = origin()
    if found.path and not found.path.exists():  # pip then makes do with what is installed
        found = Origin(found.version, installer=found.installer)
    how = ["-e"] if found.editable else []
    return shlex.join([*_install(found.installer), *how, found.requirement([extra])])


def _install(installer: str) -> list[str]:
    """The `pip` on PATH belongs to another environment unless this one is activated."""

    def is_ours(program: str) -> bool:
        return Path(shutil.which(program) or "").parent == Path(sys.executable).parent

    if installer == "uv":  # whose environments have no pip
        return ["uv", "pip", "install", *([] if is_ours("python") else ["-p", sys.executable])]
    return [*([] if is_ours("pip") else [sys.executable, "-m"]), "pip", "install"]
