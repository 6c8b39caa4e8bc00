import gc
import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import tests.support.guard  # noqa: F401
from pytest_spatial.cli import main
from tests.support.server import Server
from tests.support.warm import Warm

ROOT = Path(__file__).parent.parent
CACHE = os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache")
_OUTSIDE = re.compile(
    r"(OPENAI|AZURE|ANTHROPIC|GOOGLE|GEMINI|DEEPSEEK|OLLAMA|GITHUB|AWS|CLOUDSDK|CLOUD_ML)_|CI$|.*_PROXY$",
    re.I,
)
_INSIDE = {
    "PYTHONPATH": str(ROOT),
    "PYTEST_PLUGINS": "tests.support.guard",
    "XDG_CACHE_HOME": CACHE,  # pytester moves HOME
    "HF_HUB_OFFLINE": "1",
    "HYPOTHESIS_STORAGE_DIRECTORY": str(ROOT / ".hypothesis"),  # else each hunt parses our source
    "COLUMNS": "100",
}

os.environ.setdefault("OMP_NUM_THREADS", "1")  # each core already has a worker
gc.set_threshold(5_000)  # a worker soon holds millions of objects, which a full collection scans

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """The longest test goes first, so that no worker is left waiting for it at the end."""
    items.sort(key=lambda item: item.path.name != "test_installed.py")


@pytest.fixture(autouse=True)
def _no_real_provider(monkeypatch):
    for name in filter(_OUTSIDE.match, list(os.environ)):
        monkeypatch.delenv(name)


@pytest.fixture
def _kept_modules():
    kept = {}
    yield kept
    sys.modules.update(kept)


@pytest.fixture
def pytester(_kept_modules, pytester):
    """pytester forgets what a test imported, but numpy and others cannot be imported twice."""
    yield pytester
    own = f"{pytester.path}{os.sep}"
    for name, module in list(sys.modules.items()):
        origin = getattr(getattr(module, "__spec__", None), "origin", None) or ""
        if module is not None and not origin.startswith(own):
            _kept_modules[name] = module


@pytest.fixture
def server():
    server = Server()
    yield server
    server.stop()


@pytest.fixture(scope="session")
def reference():
    """Published data, which is not ours to ship."""
    if not os.environ.get("SPATIAL_REFERENCE_DATA"):
        pytest.skip("SPATIAL_REFERENCE_DATA is not set")
    return ROOT / os.environ["SPATIAL_REFERENCE_DATA"]


@pytest.fixture(scope="session")
def download():
    """Fetches a model from the hub in a process of its own, which alone may leave loopback."""

    def download(name):
        code = (
            "import sys, huggingface_hub as hub; print(hub.snapshot_download(sys.argv[1], "
            "allow_patterns=['*.json', 'model.safetensors', '*.txt', '*.model']))"
        )
        done = subprocess.run([sys.executable, "-c", code, name], env=env, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        return Path(done.stdout.decode().splitlines()[-1])

    env = dict(os.environ)
    return download


@dataclass
class Ran:
    ret: int
    out: str
    results: dict | None
    counts: dict

    @property
    def cases(self):
        return self.results["cases"]

    @property
    def outcomes(self):
        return [case["outcome"] for case in self.cases]

    @property
    def text(self):
        """The output with its line breaks undone."""
        return " ".join(self.out.split())


@pytest.fixture(scope="session")
def _warm(tmp_path_factory):
    env = {name: value for name, value in os.environ.items() if not _OUTSIDE.match(name)}
    warm = Warm(env | _INSIDE, tmp_path_factory.mktemp("warm"))
    yield warm
    warm.stop()


@pytest.fixture
def spatial(pytester, monkeypatch, _warm):
    """Runs pytest with the real plugin in a new process: spatial("-k", "x", items=2, model="m").

    A keyword is a --spatial-* option; a list repeats it. `suite` copies one of suites/ to run.
    The process is a fork with libraries already imported, unless it has workers or `cold` is set.
    """
    for name, value in _INSIDE.items():
        monkeypatch.setenv(name, value)
    for name in [name for name in os.environ if name.startswith("PYTEST_XDIST")]:
        monkeypatch.delenv(name)
    path = pytester.path / "results.json"

    def arguments(*others, suite=None, **options):
        if suite:
            name = f"test_{suite}.py"
            (pytester.path / name).write_text((ROOT / "suites" / name).read_text())
            others = (name, *others)
        flags = [
            f"--spatial-{name.replace('_', '-')}" + ("" if value is True else f"={value}")
            for name, values in {"json": path, **options}.items()
            for value in (values if isinstance(values, list) else [values])
            if value is not None
        ]
        return ["-q", *map(str, others), *flags]

    def run(*others, cold=False, **options):
        path.unlink(missing_ok=True)
        words = arguments(*others, **options)
        if cold or any(re.match(r"-n(?!0)|--tx", word) for word in words):
            result = pytester.runpytest_subprocess(*words, timeout=600)
            ret, out, err = result.ret, result.stdout.str(), result.stderr.str()
        else:
            ret, out, err = _warm.pytest([f"--basetemp={pytester.path / 'runpytest'}", *words])
            print(out, err)  # shown if the test fails
        closing = next((line for line in reversed(out.splitlines()) if " in " in line), "")
        counts = {word: int(n) for n, word in re.findall(r"(\d+) ([a-z]+)", closing)}
        return Ran(ret, out.removesuffix("\n") + "\n" + err, _read(path), counts)

    run.arguments = arguments
    return run


@pytest.fixture
def cli(capsys, tmp_path):
    """Runs `pytest-spatial`. With json=True, `results` is what --json wrote."""

    def run(*arguments, json=False):
        path = tmp_path / "cli-out.json"
        path.unlink(missing_ok=True)
        try:
            code = main([*map(str, arguments), *(["--json", str(path)] if json else [])])
        except SystemExit as exit:
            code = exit.code
        captured = capsys.readouterr()
        return Ran(code, captured.out + captured.err, _read(path), {})

    return run


def _read(path):
    return json.loads(path.read_text()) if path.exists() else None
