"""The bytes, CPU and memory of one long episode: python -m tests.perf.speed.episodes"""

import resource
import tempfile
import time
from pathlib import Path

from tests.engine.test_episodes import in_messages, in_one_prompt, run, with_tools

for strategy in (with_tools, in_messages, in_one_prompt):
    for turns in (200, 400):
        with tempfile.TemporaryDirectory() as folder:
            where = {"cassettes": Path(folder, "cassettes"), "json": Path(folder, "run.json")}
            seconds = []
            for record in ("new", "none"):
                start = time.process_time()
                assert run(strategy, turns=turns, record=record, **where).complete
                seconds.append(round(time.process_time() - start, 1))
            files = next(where["cassettes"].rglob("*.json")), where["json"]
            print(
                f"{strategy.__name__}, {turns} turns: cassette and results",
                [file.stat().st_size for file in files],
                f"bytes; live and replayed {seconds} s;",
                f"peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB",
            )
