"""CPU time of `audit` on ten-sentence stories: python -m tests.perf.speed.audit"""

import contextlib
import io
import tempfile
import time
from pathlib import Path

from pytest_spatial.benchmarks.stepgame.oracle import solve
from pytest_spatial.cli import main

with tempfile.TemporaryDirectory() as folder:
    for n in (1000, 10_000):
        path = Path(folder) / f"{n}.jsonl"
        with path.open("w") as file, contextlib.redirect_stdout(file):
            main(["generate", "stepgame", "--set=k=10", f"--items={n}", f"--seed={n}"])
        solve.cache_clear()  # generate has solved them
        start = time.process_time()
        with contextlib.redirect_stdout(io.StringIO()):
            assert main(["audit", "stepgame", str(path)]) == 0
        print(f"{n:,} stories: {time.process_time() - start:.1f} s of CPU")
