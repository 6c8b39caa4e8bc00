"""Set up a project: suites/, a conftest.py with --model, and a CI workflow."""

import argparse
import json
import re
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path

from pytest_spatial.benchmarks.robot import extra
from pytest_spatial.core.errors import BadInput
from pytest_spatial.core.system.files import check_writable, write_output
from pytest_spatial.core.system.installation import origin, shipped
from pytest_spatial.core.text import printable

CONFTEST, WORKFLOW = "conftest.py", ".github/workflows/spatial.yml"
_HOOK = "def pytest_addoption(parser):\n"
_OPTION = """\
    parser.addoption(
        "--model",
        action="append",
        dest="spatial_model",
        metavar="NAME",
        help="short for --spatial-model",
    )
"""
_NEXT = """\
Next{where}:
  pytest suites/  # replays a demo, offline
  pytest suites/ {flag} gpt-5.5 --spatial-plan  # says what a real run would cost"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        nargs="?",
        type=Path,
        default=Path(),
        metavar="FOLDER",
        help="the project's root (the working directory); no file in it is overwritten",
    )


def run(options: argparse.Namespace) -> int:
    folder: Path = options.folder
    try:
        owner = _owner_of_option(folder)
        files = {**_suites(folder), CONFTEST: _HOOK + _OPTION, WORKFLOW: _workflow(folder)}
        if owner and not (folder / CONFTEST).exists():
            del files[CONFTEST]  # pytest stops at a second option of that name
        new = [name for name in files if not _exists(folder / name)]
        for name in new:
            check_writable(folder / name)
        advice = list(_advice(folder, new, owner))
    except OSError as error:
        raise BadInput(f"cannot read {error.filename}: {error.strerror}") from None
    for name, text in files.items():
        if name in new:
            write_output(folder / name, text)
        print(f"{'wrote' if name in new else 'kept '} {printable(str(folder / name))}")
    has_option = CONFTEST in new or (owner and "spatial_model" in _source(owner))
    where = "" if folder.resolve() == Path.cwd() else f", in {folder}"
    flag = "--model" if has_option else "--spatial-model"
    steps = _NEXT.format(where=where, flag=flag)
    print(printable("\n" + "\n\n".join([*advice, steps])))
    return 0


def _exists(path: Path) -> bool:
    return path.is_symlink() or path.exists()


def _source(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")


def _suites(folder: Path) -> dict[str, str]:
    files = {
        f"suites/{path.name}": _source(path) for path in sorted(shipped("suites").glob("*.py"))
    }
    if {f"suites/{path.name}" for path in folder.glob("suites/*.py")} - files.keys():
        del files["suites/__init__.py"]  # it would change how the project's own are imported
    return files


def _owner_of_option(folder: Path) -> Path | None:
    """The project's conftest.py that has a --model already."""
    paths = (path for depth in range(4) for path in folder.glob("*/" * depth + CONFTEST))
    declares = re.compile(r"""addoption\([^)]*["']--model["']""")
    return next((p for p in paths if p.is_file() and declares.search(_source(p))), None)


def _workflow(folder: Path) -> str:
    """It installs what is installed here, since another version or extra runs other cases."""
    requirement = origin().requirement(["robot"] if extra.installed() else [])
    if _in_project(folder):
        requirement = f"./{Path(requirement).relative_to(folder.resolve()).as_posix()}"
    template = _source(Path(__file__).parent / "templates/workflow.yml")
    template = template.replace("@PYTHON@", "{}.{}".format(*sys.version_info))
    return template.replace("@PACKAGE@", json.dumps(requirement, ensure_ascii=False))


def _in_project(folder: Path) -> bool:
    path = origin().path
    return bool(path and folder.resolve() in path.parents)


def _advice(folder: Path, new: list[str], owner: Path | None) -> Iterator[str]:
    conftest = folder / CONFTEST
    if owner and "spatial_model" not in _source(owner):
        yield _fill(
            f"{owner} has a --model of its own. Where the manual says --model, write "
            "--spatial-model."
        )
    elif not owner and CONFTEST not in new:
        has_hook = conftest.is_file() and re.search(
            r"^def pytest_addoption\b", _source(conftest), re.M
        )
        place = f"pytest_addoption in {conftest}" if has_hook else conftest
        code = _OPTION if has_hook else _HOOK + _OPTION
        yield f"To have --model as well as --spatial-model, add this to {place}:\n\n{code.rstrip()}"
    if WORKFLOW in new:
        found = origin()
        on_this_machine = (found.path and not _in_project(folder)) or "+file:" in (found.url or "")
        yield _fill(
            "The workflow gates pull requests against baseline.json, and fails until you commit "
            "one. Its first lines say how."
            + " Its PACKAGE is a path on this machine: change that to one that your CI can reach."
            * bool(on_this_machine)
        )
    if not extra.installed():
        yield f"The robot suite is skipped, since {extra.INSTALL}"


def _fill(text: str) -> str:
    return textwrap.fill(text, 100, break_long_words=False, break_on_hyphens=False)
