import json
import shlex
import shutil
import subprocess
import sys
from importlib.metadata import PathDistribution
from pathlib import Path

import pytest
import yaml

from pytest_spatial.core.system import installation
from tests.support import IN_PROCESS

ROOT = Path(__file__).parent.parent.parent
WORKFLOW = ".github/workflows/spatial.yml"
GIT = {"url": "https://example.com/s.git", "vcs_info": {"vcs": "git", "commit_id": "0a1b"}}


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def package_in(folder):
    return yaml.safe_load((folder / WORKFLOW).read_text())["env"]["PACKAGE"]


@pytest.fixture
def installed_from(tmp_path, monkeypatch):
    def pretend(record, installer="pip"):
        folder = tmp_path / "x.dist-info"
        folder.mkdir()
        (folder / "METADATA").write_text("Name: pytest-spatial\nVersion: 1.2\n")
        (folder / "INSTALLER").write_text(f"{installer}\n")
        if record:
            (folder / "direct_url.json").write_text(json.dumps(record))
        monkeypatch.setattr(installation, "distribution", lambda name: PathDistribution(folder))
        monkeypatch.setenv("PATH", str(Path(sys.executable).parent))

    return pretend


def test_it_writes_the_suites_and_never_overwrites(cli, tmp_path):
    project = tmp_path / "new project"
    assert cli("init", project).ret == 0
    for suite in (ROOT / "suites").glob("*.py"):
        assert (project / "suites" / suite.name).read_text() == suite.read_text()
    for path in contents(project):
        (project / path).write_text("# mine\n")
    (project / "suites/test_maze.py").unlink()
    (project / "suites/test_maze.py").symlink_to("gone.py")
    before = contents(project)
    again = cli("init", project)
    assert (again.ret, contents(project)) == (0, before)
    assert "wrote" not in again.out


@pytest.mark.parametrize(
    "existing", ["import os\n\n\n", "def pytest_addoption(parser):\n    parser.addoption('--x')\n"]
)
def test_what_it_says_to_add_to_a_conftest_gives_the_option(cli, pytester, existing):
    conftest = pytester.makeconftest("")
    conftest.write_text(existing)
    out = cli("init").out
    assert conftest.read_text() == existing
    conftest.write_text(existing + out.partition("conftest.py:\n\n")[2].partition("\n\n")[0])
    config = pytester.parseconfig("--model", "gpt-5.5")
    assert config.getoption("spatial_model") == ["gpt-5.5"]
    assert existing.count("--x") == ("x" in vars(config.option))
    assert "add this" not in cli("init").out


def test_a_projects_own_option_and_suites_go_on_working(cli, pytester):
    pytester.makepyfile(
        **{
            "tests/conftest": "def pytest_addoption(parser): parser.addoption('--model')",
            "tests/test_a": "def test(request): assert request.config.option.model == 'vgg'",
            "suites/helper": "",
            "suites/test_b": "def test(): import helper",
        }
    )
    assert "has a --model of its own" in cli("init").text
    pytester.runpytest(*IN_PROCESS, "tests", "suites/test_b.py", "--model=vgg").assert_outcomes(
        passed=2
    )


def test_a_file_in_the_way_is_named_and_nothing_is_written(cli, tmp_path):
    (tmp_path / ".github").write_text("")
    ran = cli("init", tmp_path)
    assert (ran.ret, list(contents(tmp_path))) == (4, [Path(".github")])
    assert ".github is a file" in ran.out


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH")
def test_actionlint_passes_the_workflow(cli, tmp_path):
    cli("init", tmp_path)
    linted = subprocess.run(["actionlint", WORKFLOW], cwd=tmp_path, capture_output=True, text=True)
    assert (linted.returncode, linted.stdout) == (0, "")


@pytest.mark.parametrize(
    ("record", "arguments"),
    [
        (None, ["pytest-spatial[robot]==1.2"]),
        (GIT, ["pytest-spatial[robot] @ git+https://example.com/s.git@0a1b"]),
        (
            {"url": "https://example.com/s.whl?signature=x", "archive_info": {}},
            ["pytest-spatial[robot] @ https://example.com/s.whl"],
        ),
        ({"url": ROOT.as_uri(), "dir_info": {"editable": True}}, ["-e", f"{ROOT}[robot]"]),
        ({"url": ROOT.as_uri(), "dir_info": {}}, [f"{ROOT}[robot]"]),
        ({"url": "file:///gone.whl", "archive_info": {}}, ["pytest-spatial[robot]==1.2"]),
    ],
)
def test_advice_on_an_extra_fits_the_installation(installed_from, record, arguments):
    installed_from(record)
    assert shlex.split(installation.install_command("robot")) == ["pip", "install", *arguments]


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_advice_names_an_environment_that_is_not_active(installed_from, monkeypatch, installer):
    installed_from(None, installer)
    monkeypatch.setenv("PATH", "")
    words = shlex.split(installation.install_command("local"))
    assert sys.executable in words
    assert (words[0] == "uv") == (installer == "uv")


def test_the_workflow_installs_the_same_commit(cli, installed_from, tmp_path):
    installed_from(GIT)
    assert "on this machine" not in cli("init", tmp_path).text
    assert package_in(tmp_path) == "pytest-spatial[robot] @ git+https://example.com/s.git@0a1b"


def test_the_workflow_reaches_a_wheel_only_inside_the_project(cli, installed_from, tmp_path):
    installed_from({"url": (tmp_path / "a/my wheels/s.whl").as_uri(), "archive_info": {}})
    assert "on this machine" not in cli("init", tmp_path / "a").text
    assert package_in(tmp_path / "a") == "./my wheels/s.whl[robot]"
    assert "on this machine" in cli("init", tmp_path / "b").text
