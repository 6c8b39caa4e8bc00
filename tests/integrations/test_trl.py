import itertools
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from pytest_spatial import reward, tasks

trl = pytest.importorskip("trl")

SCRIPT = Path(__file__).parents[2] / "scripts" / "grpo.py"
# SmolLM2's own template has no tools, and this one has the same special tokens.
TEMPLATE = Path(trl.__file__).parent / "chat_templates" / "qwen2_5.jinja"


def test_text_and_pictures_share_a_dataset():
    from datasets import Dataset
    from trl.data_utils import prepare_multimodal_messages

    mixed = tasks(["stepgame", "maze"], "cot", format="image")
    apart = [next(tasks("maze", "cot", format="image")), next(tasks("stepgame", "cot"))]
    for data in (
        Dataset.from_list(list(itertools.islice(mixed, 4))),
        Dataset.from_list(apart, on_mixed_types="use_json"),
    ):
        assert {bool(row["images"]) for row in data} == {False, True}
        for row in data:
            assert prepare_multimodal_messages(row["prompt"], row["images"])
            assert reward(row["answer"], **row) == [1]


@pytest.mark.parametrize(
    "arguments",
    [
        ["--benchmark=prontoqa", "--strategy=normal"],
        ["--benchmark=explore", "--strategy=tools", f"--template={TEMPLATE}"],
    ],
)
def test_the_script_takes_steps_from_a_curriculum(download, tmp_path, arguments):
    model = download("HuggingFaceTB/SmolLM2-135M-Instruct")
    small = ["--curriculum", "--only=train", "--steps=2", "--batch=1", "--group=2"]
    done = subprocess.run(
        [sys.executable, SCRIPT, tmp_path, f"--model={model}", *small, *arguments],
        env={**os.environ, "HF_HUB_OFFLINE": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    print(done.stdout)
    assert done.stdout.count("'grad_norm'") == 2
    assert (tmp_path / "checkpoint" / "model.safetensors").exists()
    assert 2 <= json.loads((tmp_path / "course.json").read_text())["drawn"] <= 4
