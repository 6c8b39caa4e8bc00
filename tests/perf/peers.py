"""Wall and CPU time of pytest-spatial, Inspect and lm-eval on the same prompts and loopback server.

python -m tests.perf.peers FOLDER   (each peer is installed there, in an environment of its own)
python -m tests.perf.peers FOLDER --only pytest evaluate lm-eval-engine --cases 300 --many 0
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from pytest_spatial import stepgame
from pytest_spatial.benchmarks.stepgame import prompts
from pytest_spatial.core.case import Case
from tests.perf.timing import bare_pytest, evaluated, ours, timed
from tests.support.server import Server

DELAY, IN_FLIGHT = 0.2, 64
ENGINE = "lm-eval-engine"  # from Python, without its scan of bundled tasks
EVERYONE = ["pytest", "evaluate", "Inspect", "lm-eval", ENGINE, "bare pytest"]
PACKAGES = {"inspect": ["inspect-ai", "openai"], "lm-eval": ["lm-eval[api]"]}
INSPECT_TASK = """
from inspect_ai import Task, task
from inspect_ai.dataset import json_dataset
from inspect_ai.scorer import pattern
from inspect_ai.solver import generate

@task
def stories():
    scorer = pattern(r"Answer: ([a-z-]+)")
    return Task(dataset=json_dataset("rows.jsonl"), solver=generate(cache=True), scorer=scorer)
"""
LM_EVAL_TASK = {
    "task": "stories",
    "dataset_path": "json",
    "dataset_kwargs": {"data_files": {"test": "rows.jsonl"}},
    "test_split": "test",
    "output_type": "generate_until",
    "doc_to_text": "{{input}}",
    "doc_to_target": "Answer: {{target}}",
    "generation_kwargs": {"until": ["\n\n"], "do_sample": False},
    "metric_list": [{"metric": "exact_match", "aggregation": "mean", "higher_is_better": True}],
}
LM_EVAL_WITHOUT_SCAN = """
import sys, lm_eval
from lm_eval.tasks import TaskManager
manager = TaskManager(include_path="tasks", include_defaults=False)
lm_eval.simple_evaluate("local-chat-completions", sys.argv[1], tasks=["stories"],
    task_manager=manager, apply_chat_template=True, use_cache="cache")
"""


def prepare(folder, cases):
    with (folder / "rows.jsonl").open("w") as file:
        for index in range(cases):
            problem = Case(stepgame, "", "", {}, {"k": 5}, 0, index, "0").problem()
            (message,) = prompts.ask("base", problem, prompts.Style("none", unit_steps=True))
            row = {"input": message["content"], "target": stepgame.oracle(problem, None).expected}
            print(json.dumps(row), file=file)
    (folder / "stories.py").write_text(INSPECT_TASK)
    (folder / "tasks").mkdir()
    (folder / "tasks/stories.yaml").write_text(json.dumps(LM_EVAL_TASK))


def commands(peers, url, folder, cases):
    model = f"model=gpt-4,base_url={url}/chat/completions,num_concurrent={IN_FLIGHT}"
    model += ",tokenizer_backend=none"
    inspect = (
        f"eval stories.py --model openai/gpt-4 -M responses_api=false --model-base-url {url} "
        f"--max-connections {IN_FLIGHT} --display none --no-log-realtime --ctl-server false"
    )
    lm_eval = (
        f"--model local-chat-completions --model_args {model} --tasks stories --include_path tasks "
        "--apply_chat_template --use_cache cache"
    )
    return {
        "pytest": ours(folder, url, cases, IN_FLIGHT),
        "evaluate": evaluated(url, cases, IN_FLIGHT),
        "Inspect": [peers / "inspect/bin/inspect", *inspect.split()],
        "lm-eval": [peers / "lm-eval/bin/lm_eval", *lm_eval.split()],
        ENGINE: [
            peers / "lm-eval/bin/python",
            "-c",
            LM_EVAL_WITHOUT_SCAN,
            model,
        ],
        "bare pytest": bare_pytest(folder, cases),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=EVERYONE, default=EVERYONE)
    parser.add_argument("--cases", type=int, default=1000)
    parser.add_argument("--many", type=int, default=10_000, help="cases with no latency, or 0")
    parser.add_argument("--repeats", type=int, default=5)
    given = parser.parse_args()
    peers = given.folder.resolve()
    for name, packages in PACKAGES.items():
        if any(run.lower().startswith(name) for run in given.only) and not (peers / name).exists():
            subprocess.run([sys.executable, "-m", "venv", peers / name], check=True)
            subprocess.run([peers / name / "bin/pip", "install", "-q", *packages], check=True)
    compare(peers, given.only, given.cases, DELAY, given.repeats)
    if given.many:
        compare(peers, ["evaluate", ENGINE], given.many, 0, min(3, given.repeats))


def compare(peers, names, cases, delay, repeats):
    server, times = Server(delay=delay), {}
    for name in names * repeats:
        with tempfile.TemporaryDirectory() as scratch:
            prepare(Path(scratch), cases)
            command = commands(peers, server.url, Path(scratch), cases)[name]
            for mode, calls in (("recording", cases * (name != "bare pytest")), ("replay", 0)):
                server.requests.clear()
                run = timed(command, scratch)
                times.setdefault((name, mode), []).append((run.seconds, run.cpu))
                assert len(server.requests) == calls, (name, mode, len(server.requests))
    medians = {key: [*map(statistics.median, zip(*t, strict=True))] for key, t in times.items()}
    for (name, mode), (seconds, cpu) in medians.items():
        line = f"{cases:,} cases, {name}, {mode}: {seconds:.2f} s, and {cpu:.2f} s of CPU"
        if name != ENGINE and (theirs := medians.get((ENGINE, mode))):
            line += f"; {seconds / theirs[0]:.2f} and {cpu / theirs[1]:.2f} of {ENGINE}'s"
        print(line, flush=True)


if __name__ == "__main__":
    main()
