"""Trains a small model with GRPO, then gates the checkpoint against its parent.

It needs `pip install trl 'pytest-spatial[local]'`. See docs/reference/training.md.
"""

import argparse
import itertools
import json
import sys
from pathlib import Path

from pytest_spatial import Curriculum, evaluate, reward, tasks
from pytest_spatial.integrations.trl import Explore

EASY = ["hops=1", "distractors=none"]


def train(options, settings):
    from accelerate.utils import gather_object
    from datasets import Dataset, IterableDataset
    from torch import accelerator
    from trl import GRPOConfig, GRPOTrainer

    chosen = (options.benchmark, options.strategy, options.seed)
    course = None
    if options.curriculum:
        course = Curriculum(*chosen, start=options.start, gather=gather_object, **settings)
        rows = IterableDataset.from_generator(lambda: course)
    else:
        fixed = itertools.islice(tasks(*chosen, **settings), options.steps * options.batch)
        rows = Dataset.from_list(list(fixed))
    on_cpu = not accelerator.is_available()
    trainer = GRPOTrainer(
        model=options.model,
        processing_class=tokenizer(options),
        reward_funcs=course.reward if course else reward,
        train_dataset=rows,
        environment_factory=Explore if options.strategy == "tools" else None,
        args=GRPOConfig(
            output_dir=str(options.out),
            max_steps=options.steps,
            shuffle_dataset=False,  # which would draw 1,000 rows before the first reward
            num_generations=options.group,
            per_device_train_batch_size=options.group,
            gradient_accumulation_steps=options.batch,
            max_completion_length=options.tokens,
            learning_rate=options.rate,
            seed=options.seed,
            use_cpu=on_cpu,
            bf16=options.bf16,
            gradient_checkpointing=not on_cpu,
            logging_steps=1,
            save_strategy="no",
            report_to="none",
        ),
    )
    trainer.train()
    trainer.save_model(str(options.out / "checkpoint"))
    if course and trainer.is_world_process_zero():
        (options.out / "course.json").write_text(json.dumps(course.state_dict()))
        print(f"sizes: {course.sizes}")


def tokenizer(options):
    from transformers import AutoTokenizer

    found = AutoTokenizer.from_pretrained(options.model, padding_side="left")
    if options.template:
        found.chat_template = options.template.read_text(encoding="utf-8")
    return found


def gate(options, settings):
    """Both answer the same test problems, and are read as the reward reads.

    After a curriculum these are the problems of a search for the parent's horizon.
    """
    run = {
        "strategy": options.strategy,
        "set": settings,
        **({} if options.curriculum else {"items": options.items}),
        "reading": "explicit",
        "param": {"max_tokens": options.tokens},
        "cassettes": options.out / "cassettes",
    }
    before, after = options.out / "parent.json", options.out / "checkpoint.json"
    model = f"hf/{options.model} label=parent"
    parent = evaluate(options.benchmark, model, horizon=options.curriculum, json=before, **run)
    print(parent, end="\n\n")
    if not parent.complete:
        return parent.exit_code
    trained = f"hf/{options.out / 'checkpoint'} label=checkpoint"
    checkpoint = evaluate(options.benchmark, trained, baseline=before, json=after, **run)
    print(checkpoint)
    return checkpoint.exit_code


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("out", type=Path, help="folder for the checkpoint, the recordings and the results")
    add("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="a hub name or a folder")
    add("--benchmark", default="prontoqa", help="a name, or module:name")
    add("--strategy", default="normal", help="one that makes a single call, or explore's tools")
    add("--set", nargs="*", help=f"levels and options; for prontoqa at fixed sizes, {EASY}")
    add("--curriculum", action="store_true", help="let the sizes follow the rewards")
    add("--start", type=Path, help="a results file, at whose horizons the curriculum starts")
    add("--template", type=Path, help="a chat template, for a model whose own has no tools")
    add("--steps", type=int, default=200, help="updates")
    add("--batch", type=int, default=4, help="problems in an update")
    add("--group", type=int, default=8, help="completions of each problem")
    add("--tokens", type=int, default=6, help="the longest completion")
    add("--rate", type=float, default=1e-5, help="learning rate")
    add("--items", type=int, default=100, help="test problems per level and trial")
    add("--seed", type=int, default=0, help="of the training")
    add("--bf16", action="store_true", help="mixed precision, where the hardware has it")
    add("--only", choices=["train", "gate"], help="do one half")
    options = parser.parse_args()
    if options.set is None:
        options.set = EASY if options.benchmark == "prontoqa" and not options.curriculum else []
    pairs = (entry.partition("=") for entry in options.set)
    settings = {key: values.split(",") for key, _, values in pairs}
    if options.only != "gate":
        train(options, settings)
    return 0 if options.only == "train" else gate(options, settings)


if __name__ == "__main__":
    sys.exit(main())
