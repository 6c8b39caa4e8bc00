"""One long case recorded, replayed, and killed halfway: python -m tests.perf.speed.pathplan_journal

Times are the CPU seconds of the whole pytest process, against a server on loopback.
"""

import json
import resource
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from tests.support.server import Server

SUITE = Path(__file__).parents[3] / "suites" / "test_pathplan.py"
STEPS = 100


def start(server, folder, calls):
    settings = ["size=10", "llm_probability=1", f"max_steps={STEPS}", f"episodes={calls // STEPS}"]
    options = [
        "model=gpt-4",
        f"base-url={server.url}",
        "strategy=rememberer",
        "items=1",
        "trials=1",
    ]
    options += [f"cassettes={folder}/cassettes", f"json={folder}/results.json"]
    options += [f"set={setting}" for setting in settings]
    command = [sys.executable, "-m", "pytest", SUITE, *(f"--spatial-{o}" for o in options)]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL)


def run(server, folder, calls):
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    assert start(server, folder, calls).wait() == 0
    facts = json.loads(Path(folder, "results.json").read_text())["run"]
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return f"{seconds:.1f} s ({facts['live_calls']} live, {facts['replayed_calls']} replayed)"


def wander(request):
    """Never reaches the goal, so every episode takes all its steps."""
    return f"Answer: {('up', 'down')[request.number % 2]}"


def killed_halfway(calls):
    halfway, killed = threading.Event(), threading.Event()

    def respond(request):
        if request.number == calls // 2:
            halfway.set()
            killed.wait()
        return wander(request)

    server = Server(respond)
    with tempfile.TemporaryDirectory() as folder:
        with start(server, folder, calls) as process:
            halfway.wait(600)
            process.kill()
        killed.set()
        print(f"killed halfway, then {run(server, folder, calls)}; {len(server.requests)} requests")
    server.stop()


if __name__ == "__main__":
    for calls in (500, 1000, 2000, 4000):
        server = Server(wander)
        with tempfile.TemporaryDirectory() as folder:
            print(f"{calls} calls:", run(server, folder, calls), "then", run(server, folder, calls))
        server.stop()
    killed_halfway(2000)
