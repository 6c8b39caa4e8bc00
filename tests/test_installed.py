"""A newcomer's first hour: each command of the README, the tutorial and the recipes.

The runs are shrunk through PYTEST_ADDOPTS, unless SPATIAL_FULL_SIZE is set.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest
import yaml
from markdown_it import MarkdownIt

from pytest_spatial import load

ROOT = Path(__file__).parent.parent
PAGES = ["README.md", "docs/guide/tutorial.md", "docs/guide/recipes.md"]
# With two trials, the gate would have too few problems to hold even at this margin.
SMALL = "--spatial-items=1 --spatial-trials=3 --spatial-horizon-cases=6 --spatial-margin=0.5"
# A plain installation has no extra and no other pytest plugin, and must not see this clone.
ABSENT = re.compile(r"_?pytest_(spatial|rerun)|mujoco|torch|transformers|huggingface|pyarrow")


def shell(command, folder, env=None):
    done = subprocess.run(
        ["bash", "-ec", command], cwd=folder, env=env, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, f"{command}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}"
    return done.stdout


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A commit of the files as they are now, with the demo but no test."""
    folder = tmp_path_factory.mktemp("clone")
    for name in ("pytest_spatial", "suites", "cassettes/demo"):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    settings = "-c user.name=a -c user.email=a@example.com -c commit.gpgsign=false"
    shell(f"git init -q && git add -A && git {settings} commit -qm first", folder)
    return folder


@pytest.fixture(scope="module")
def wheel(clone, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    shell(shlex.join([sys.executable, "-m", "hatchling", "build", "-twheel", f"-d{folder}"]), clone)
    (built,) = folder.iterdir()
    return built


def environment(folder):
    """A virtual environment that borrows our dependencies, to spare their installation."""
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
    for path in Path(sysconfig.get_path("purelib")).iterdir():
        if not ABSENT.match(path.name):
            (packages / path.name).symlink_to(path)
    for name in ("pip", "pytest"):
        script = Path(sys.executable).with_name(name).read_text().partition("import")
        (folder / "bin" / name).write_text(f"#!{folder}/bin/python\nimport{script[2]}")
        (folder / "bin" / name).chmod(0o755)
    offline = {"PIP_NO_INDEX": "1", "PIP_NO_DEPS": "1", "PIP_NO_BUILD_ISOLATION": "0"}  # 0 is on
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("PYTHON", "PYTEST"))}
    shutil.copy(ROOT / "tests/support/guard.py", packages / "sitecustomize.py")
    own = {"PATH": f"{folder}/bin:{os.defpath}", "COLUMNS": "100", "PIP_COMPILE": "0"}
    return inherited | offline | own


def steps(page):
    """Each fenced block's language and text, and the file that it is to be saved as."""
    before = ""
    for token in MarkdownIt().parse((ROOT / page).read_text()):
        if token.type == "inline":
            before = token.content
        elif token.type == "fence":
            name = re.search(r"Save\s+this\s+as\s+`(.+?)`", before)
            yield token.info, token.content, name and name[1]


def follow(page, folder, env, ours, ran):
    """Does as the page says, and checks the output that it shows. `ours` replaces its addresses."""
    printed = ""
    for language, text, name in steps(page):
        if language == "text":
            assert text in printed, f"{page} shows output that is not printed:\n{text}\n{printed}"
        elif language != "sh":
            (folder / name).write_text(text)
        else:
            printed = ""
            for line in text.replace("\\\n", "").splitlines():
                command = shlex.join(words := shlex.split(line, comments=True))
                if words[:1] == ["export"]:
                    env.update(word.split("=", 1) for word in words[1:])
                elif words and words[0] != "make":  # which needs a clone, and runs this test
                    ran[command] = ran.get(command) or run(command, folder, env, ours)
                    printed += ran[command]


def run(command, folder, env, ours):
    for theirs, mine in ours.items():
        command = command.replace(theirs, mine)
    if "-model" in command and not os.environ.get("SPATIAL_FULL_SIZE"):
        command = re.sub(r" --spatial-items \d+", "", command)
        env = env | {"PYTEST_ADDOPTS": SMALL}
    return shell(command, folder, env)


def workflow_of(project):
    return yaml.safe_load((project / ".github/workflows/spatial.yml").read_text())


def check_that_init_names(source, printed, project, env):
    # What init says of the missing extra is a command that pip accepts.
    advice = re.search(r"run (pip install .*)", printed)[1]
    assert "[robot]" in advice
    assert source in advice.replace("//localhost/", "///")
    shell(f"{advice} --dry-run", project, env)
    assert source in workflow_of(project)["env"]["PACKAGE"].replace("//localhost/", "///")


def test_git_installs_the_same_files_as_the_wheel(clone, wheel, tmp_path):
    """So the documented commands, which are run on the wheel, hold for both."""
    source, env = f"git+{clone.as_uri()}", environment(tmp_path / "venv")
    (project := tmp_path / "my project").mkdir()
    shell(f"pip install {shlex.quote(source)}", project, env)
    (packages,) = (tmp_path / "venv").glob("lib/*/site-packages")
    with zipfile.ZipFile(wheel) as archive:
        names = [name for name in archive.namelist() if not name.endswith(".dist-info/RECORD")]
        assert [n for n in names if (packages / n).read_bytes() != archive.read(n)] == []
    installed = [path for path in (packages / "pytest_spatial").rglob("*") if path.is_file()]
    assert {path.relative_to(packages).as_posix() for path in installed} <= set(names)
    check_that_init_names(source, shell("pytest-spatial init", project, env), project, env)


def test_each_documented_command_works_in_an_empty_folder(wheel, tmp_path, server):
    source, env = str(wheel), environment(tmp_path / "venv")
    (project := tmp_path / "my project").mkdir()
    env["OPENAI_BASE_URL"] = server.url
    ours = {"SOURCE": shlex.quote(source), "http://localhost:8000": server.url}
    ran = {}
    for page in PAGES:
        follow(page, project, env, ours, ran)

    # One screen for the papers' five suites, and four lines for each further one.
    further = len(list((ROOT / "suites").glob("test_*.py"))) - 5
    assert len(ran["pytest suites/"].splitlines()) <= 60 + 4 * further
    models = {request.body["model"] for request in server.requests}
    assert models == {"gpt-5.5", "gpt-5.4-mini", "qwen3", "parent", "step-2000"}
    assert load(project / "horizon.json").horizons[0]["bound"] != "above"
    assert load(project / "baseline.json").run["live_calls"] == 0
    assert "gpt-5.5" in (project / "report.html").read_text()
    assert "gpt-5.5" in (project / "tables.tex").read_text()
    assert list((project / "figures").glob("*.pdf"))

    check_that_init_names(source, ran["pytest-spatial init"], project, env)

    # A pull request's step of the workflow, with no key and no server.
    workflow = workflow_of(project)
    (step,) = (s for s in workflow["jobs"]["gate"]["steps"] if s.get("name") == "Replay")
    offline = {name: value for name, value in env.items() if not name.startswith("OPENAI")}
    assert "Gate: held" in run(step["run"], project, offline | workflow["env"], {})
