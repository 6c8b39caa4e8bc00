"""CPU time of hf/, plain batched `generate` and lm-eval's `hf` model on the same prompts.

python -m tests.perf.local_models [ours:16 plain:16 lm-eval:32 ...] [--items 8] [--shots none]

The number is the batch size, which for us is the concurrency. It needs `pip install lm-eval
accelerate`. Each time includes loading the weights, and ours includes the whole engine.
"""

import argparse
import functools
import importlib
import time

import torch
import transformers as hf

from pytest_spatial import evaluate

MODEL, TOKENS = "HuggingFaceTB/SmolLM2-135M-Instruct", 48
CASES = {"strategy": "cot", "trials": 1}
RUNS = ["ours:16", "plain:16", "lm-eval:8", "lm-eval:16", "lm-eval:32", "ours:32", "plain:1"]


def calls(model, **options):
    cases = evaluate("stepgame", model, record="off", **CASES, **options).cases
    return [case["transcript"][0] for case in cases]


@functools.cache
def prompts():
    tokenizer = hf.AutoTokenizer.from_pretrained(MODEL)
    return [
        tokenizer.apply_chat_template(call["messages"], tokenize=False, add_generation_prompt=True)
        for call in calls(lambda prompt: "")
    ]


def ours(size):
    return [call["reply"] for call in calls(f"hf/{MODEL} max_tokens={TOKENS}", concurrency=size)]


def plain(size):
    tokenizer = hf.AutoTokenizer.from_pretrained(MODEL, padding_side="left")
    model, replies = hf.AutoModelForCausalLM.from_pretrained(MODEL, dtype="float32"), []
    for start in range(0, len(prompts()), size):
        inputs = tokenizer(prompts()[start : start + size], padding=True, return_tensors="pt")
        with torch.inference_mode():
            output = model.generate(**inputs, max_new_tokens=TOKENS, do_sample=False)
        new = output[:, inputs["input_ids"].shape[1] :]
        replies += tokenizer.batch_decode(new, skip_special_tokens=True)
    return replies


def lm_eval(size):
    from lm_eval.api.instance import Instance
    from lm_eval.models.huggingface import HFLM

    model = HFLM(MODEL, dtype="float32", device="cpu", batch_size=size)
    options = {"until": [], "max_gen_toks": TOKENS, "do_sample": False}
    requests = [Instance("generate_until", {}, (prompt, options), 0) for prompt in prompts()]
    return model.generate_until(requests, disable_tqdm=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", default=RUNS)
    parser.add_argument("--items", type=int, default=8, help="for each of four sizes")
    parser.add_argument("--shots", default="none")
    given = parser.parse_args()
    CASES.update(items=given.items, set={"k": [1, 3, 5, 8], "shots": given.shots})
    runs, first = given.runs, None
    # Imports are left out of the times.
    importlib.import_module("transformers.models.llama.modeling_llama")
    if any(run.startswith("lm-eval") for run in runs):
        importlib.import_module("lm_eval.models.huggingface")
    print(f"{len(prompts())} prompts, at most {TOKENS} tokens, {torch.get_num_threads()} threads")
    for run in runs:
        name, size = run.split(":")
        start = time.process_time()
        replies = {"ours": ours, "plain": plain, "lm-eval": lm_eval}[name](int(size))
        seconds, first = time.process_time() - start, first or replies
        differ = sum(a.strip() != b.strip() for a, b in zip(first, replies, strict=True))
        print(
            f"{run:12}{seconds:7.1f} s of CPU; {differ} replies differ from {runs[0]}", flush=True
        )


if __name__ == "__main__":
    main()
