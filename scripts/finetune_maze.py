"""Fine-tunes t5-small on mazes of each size and tests it on each size. See docs/benchmarks/maze.md.

The file is also the suite that scores the models, which it hands to pytest.
"""

import argparse
import dataclasses
import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

from pytest_spatial import maze

MARKS = ["<-->", ";"] + [
    f"<{name}_{side}>"
    for name in ("ADJLIST", "ORIGIN", "TARGET", "PATH")
    for side in ("START", "END")
]


def halves(row):
    """What the model reads, and what it should write."""
    question, mark, path = row["tokens"].partition("<PATH_START>")
    return question + mark, path.strip()


def complete(problem, llm):
    return maze.parse(problem, llm(halves(maze.row(problem))[0]), "complete")


@pytest.mark.spatial(dataclasses.replace(maze, strategies={"complete": complete}))
def test_finetuned(problem, answer, oracle):
    oracle.check(problem, answer)


def training_rows(size, options):
    """A seed of their own keeps them apart from the test mazes."""
    command = [sys.executable, "-m", "pytest_spatial.cli", "generate", "maze", "--seed=train"]
    command += [f"--set=size={size}", f"--set=endpoints={options.endpoints}"]
    out = subprocess.check_output([*command, f"--items={options.examples}"], text=True)
    return [json.loads(line) for line in out.splitlines()]


def train(size, folder, options):
    import torch
    import transformers as hf

    torch.manual_seed(0)
    device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
    tokenizer = hf.AutoTokenizer.from_pretrained(options.model)
    model = hf.AutoModelForSeq2SeqLM.from_pretrained(options.model)
    # T5's vocabulary has no "<", and a token to a cell makes the text a third as long.
    side = range(max(options.train_sizes + options.test_sizes))
    words = MARKS + [f"({row},{column})" for row in side for column in side]
    tokenizer.add_tokens([hf.AddedToken(word, lstrip=True, rstrip=True) for word in words])
    if len(tokenizer) > model.config.vocab_size:
        model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    # T5's spare embeddings are all but equal, so each new token starts as a different word.
    weights = model.get_input_embeddings().weight.data
    weights[tokenizer.convert_tokens_to_ids(words)] = weights[1000 : 1000 + len(words)].clone()
    model.to(device).train()

    pairs = [halves(row) for row in training_rows(size, options)]
    optimizer = torch.optim.AdamW(model.parameters(), lr=options.rate, fused=True)
    starts = range(0, len(pairs), options.batch)
    schedule = hf.get_linear_schedule_with_warmup(optimizer, 0, options.epochs * len(starts))
    for epoch in range(options.epochs):
        random.Random(epoch).shuffle(pairs)
        for start in starts:
            mazes, paths = map(list, zip(*pairs[start : start + options.batch], strict=True))
            batch = tokenizer(mazes, text_target=paths, padding=True, return_tensors="pt")
            batch["labels"][batch["labels"] == tokenizer.pad_token_id] = -100
            loss = model(**batch.to(device)).loss
            loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
        print(f"size {size}, epoch {epoch + 1}: loss {loss.item():.2f}", file=sys.stderr)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def score(folders, options):
    """The accuracy by model name and test size."""
    results = options.out / "results.json"
    command = [sys.executable, "-m", "pytest", "-q", __file__, f"--spatial-json={results}"]
    command += [f"--spatial-model=hf/{folder}" for folder in folders]
    command += [
        f"--spatial-set=size={','.join(map(str, options.test_sizes))}",
        f"--spatial-set=endpoints={options.endpoints}",
        f"--spatial-items={options.tests}",
        "--spatial-trials=1",
        f"--spatial-param=max_tokens={max(options.test_sizes) ** 2 + 2}",
        f"--spatial-cassettes={options.out / 'cassettes'}",
    ]
    subprocess.run(command, check=True, stdout=sys.stderr)
    summary = json.loads(results.read_text())["summary"]
    return {(r["model"], r["level"]["size"]): r["accuracy"] for r in summary if r["level"]}


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("out", type=Path, help="a folder for the models and the results")
    parser.add_argument("--model", default="google-t5/t5-small")
    parser.add_argument("--train-sizes", type=int, nargs="+", default=[5, 6, 7, 8, 9])
    parser.add_argument("--test-sizes", type=int, nargs="+", default=[5, 6, 7, 8, 9])
    parser.add_argument("--endpoints", choices=["corners", "random"], default="corners")
    parser.add_argument("--examples", type=int, default=8000, help="training mazes per model")
    parser.add_argument("--tests", type=int, default=2000, help="test mazes per size")
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--batch", type=int, default=8)
    parser.add_argument("--rate", type=float, default=1e-3, help="the learning rate at the start")
    options = parser.parse_args()

    folders = {size: options.out.resolve() / f"t5-{size}x{size}" for size in options.train_sizes}
    for size, folder in folders.items():
        train(size, folder, options)
    accuracy = score(folders.values(), options)
    print("| Trained on |", " | ".join(f"{n}x{n}" for n in options.test_sizes), "|")
    print("|---" * (len(options.test_sizes) + 1) + "|")
    for size, folder in folders.items():
        cells = (f"{accuracy[f'hf/{folder}', n]:.2f}" for n in options.test_sizes)
        print(f"| {size}x{size} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
