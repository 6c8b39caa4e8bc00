"""The plugin's own speed: python -m tests.perf.speed.scale [start] [overlap] [size] [memory]"""

import statistics
import sys
import tempfile
from pathlib import Path

from tests.perf.timing import PYTEST, bare_pytest, evaluated, ours, timed
from tests.support.server import Server


def start(folder, server):
    """One replayed case picked from 1,000, and a project that does not use the plugin."""
    command = ours(folder, server.url, 1000, 64)
    timed(command, folder)
    bare = bare_pytest(folder, 1)
    commands = {
        "bare pytest on one case": bare,
        "the same with the plugin loaded": [*PYTEST, bare[-1]],
        "one case picked with -k": [*command, "-k", "t0-500"],
    }
    rounds = [[timed(each, folder).seconds for each in commands.values()] for _ in range(15)]
    for name, seconds in zip(commands, zip(*rounds, strict=True), strict=True):
        print(f"{name}: {statistics.median(seconds):.3f} s")


def overlap(folder, server):
    """From the first request to the last reply of 2,000 cases, against what the limit allows."""
    for server.delay, in_flight in ((1, 64), (4, 256)):
        for workers in (0, 2):
            server.requests.clear()
            flags = [f"-n{workers}", f"--spatial-cassettes=new-{in_flight}-{workers}"]
            timed([*ours(folder, server.url, 2000, in_flight), *flags], folder)
            assert len(server.requests) == 2000
            seconds = server.answered[-1] - server.requests[0].at
            limit = 2000 * server.delay / in_flight
            print(
                f"{server.delay} s a reply, {in_flight} in flight, -n {workers}: "
                f"{seconds:.1f} s, {seconds / limit:.2f} of the limit"
            )


def size(folder, server):
    """10,000 cases through the SDK. Growth is measured on a callable, which is quicker."""
    (folder / "constant.py").write_text("def model(prompt): return 'Answer: left'")
    for cases, model in [
        (10_000, "gpt-4"),
        *((n, "python/constant:model") for n in (1000, 10_000, 100_000)),
    ]:
        command = [part.replace("gpt-4", model) for part in ours(folder, server.url, cases, 64)]
        run = timed([*command, "--spatial-record=all"], folder)
        print(
            f"{cases:,} cases, {model}: {run.cpu:.1f} s of CPU, {run.megabytes:.0f} MB", flush=True
        )


def memory(folder, server):
    for cases in (1000, 10_000, 100_000):
        run = timed(evaluated(None, cases, 64, "lambda prompt: 'Answer: left'"), folder)
        print(f"evaluate, {cases:,} cases: {run.cpu:.1f} s of CPU, {run.megabytes:.0f} MB")


if __name__ == "__main__":
    parts = {"start": start, "overlap": overlap, "size": size, "memory": memory}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch), Server())
