"""Short StepGame replies that `reward` scores in a second of CPU, each on a problem of its own."""

import itertools
import time

from pytest_spatial import reward, tasks

for strategy, k in [("base", 2), ("cot", [2, 5]), ("cot", 10)]:
    rows = list(itertools.islice(tasks("stepgame", strategy, k=k), 3000))
    for group in (1, 8):
        columns = {n: [r[n] for r in rows for _ in range(group)] for n in ("benchmark", "problem")}
        replies = [f"Answer: {row['answer']}" for row in rows for _ in range(group)]
        start = time.process_time()
        scores = reward(replies, strategy=strategy, **columns)
        rate = len(scores) / (time.process_time() - start)
        assert set(scores) == {1}
        print(f"{strategy} k={k}, {group} a problem: {rate:,.0f} a second")
