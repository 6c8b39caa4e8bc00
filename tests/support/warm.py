"""Runs pytest in forks of an interpreter that has already imported what earlier runs needed.

So a few tests pay for no library that they do not use. The interpreter only imports and never runs
a case, so no state passes from one run to the next.
"""

import contextlib
import gc
import importlib
import json
import os
import signal
import subprocess
import sys
from importlib.metadata import entry_points
from pathlib import Path

import pytest

# These must not mind the folder or the environment that they are imported in, as hypothesis does.
LIBRARIES = {
    *("anthropic", "genai_prices", "google", "httpcore2", "httpx2", "openai", "pydantic", "vcr"),
    *("clingo", "gymnasium", "networkx", "numpy", "rapidfuzz", "scipy", "spacy"),
    *("jinja2", "matplotlib", "PIL", "pyarrow", "torch", "transformers"),
    *("_pytest", "anyio", "execnet", "filelock", "tenacity", "xdist", "pytest_spatial"),
}
SECONDS = 600


class Warm:
    def __init__(self, env, folder):
        self.env, self.folder, self.process = env, folder, None

    def pytest(self, arguments):
        """Runs in the present folder and environment. Gives the exit code, stdout and stderr.

        The last two are also left in the folder, as pytester leaves them.
        """
        if not self.process:
            self.process = subprocess.Popen(
                [sys.executable, "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                cwd=self.folder,
                env=self.env,
                text=True,
            )
        try:
            request = [arguments, os.getcwd(), dict(os.environ)]
            print(json.dumps(request), file=self.process.stdin, flush=True)
            code = int(self.process.stdout.readline())
        except BaseException:  # else the next run would get this one's exit code
            self.stop()
            raise
        return code, *(Path(name).read_text("utf-8") for name in ("stdout", "stderr"))

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.communicate()
            self.process = None


def serve():
    used = Path("used").resolve()
    used.touch()
    plugins = {entry.module.partition(".")[0] for entry in entry_points(group="pytest11")}
    for line in sys.stdin:
        for name in used.read_text().split():
            with contextlib.suppress(ImportError):  # some entries of sys.modules are only aliases
                importlib.import_module(name)
        for name in plugins & set(sys.modules):
            sys.modules[name].__doc__ = "PYTEST_DONT_REWRITE"  # else it warns of the early import
        gc.freeze()  # a fork would copy each page that its collector scans
        if not (fork := os.fork()):
            code = run(*json.loads(line))
            if "hypothesis" not in sys.modules:  # our modules that import it must stay out too
                used.write_text(" ".join(n for n in [*sys.modules] if n.split(".")[0] in LIBRARIES))
            sys.exit(code)
        print(os.waitstatus_to_exitcode(os.waitpid(fork, 0)[1]), flush=True)


def run(arguments, folder, env):
    os.chdir(folder)
    for number, (name, mode) in enumerate([(os.devnull, "r"), ("stdout", "w"), ("stderr", "w")]):
        with open(name, mode) as file:
            os.dup2(file.fileno(), number)
    os.environ.clear()
    os.environ.update(env, PYTHONPATH=os.pathsep.join([folder, env["PYTHONPATH"]]))
    sys.path[:1] = os.environ["PYTHONPATH"].split(os.pathsep)
    sys.argv = ["pytest", *arguments]
    signal.alarm(SECONDS)
    return pytest.main()


if __name__ == "__main__":
    serve()
