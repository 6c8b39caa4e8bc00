"""Results from scripted models, and a browser that stays off the network."""

import random
import shutil

from pytest_spatial import evaluate
from pytest_spatial.benchmarks.stepgame import stepgame
from pytest_spatial.core.conversation.llm import Reply
from pytest_spatial.results.file.format import assemble, compact
from tests.benchmarks.explore.visitors import pacer
from tests.support.cases import run_case
from tests.support.stepgame import right_answer, wrong_answer

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def launch(playwright):
    return playwright.chromium.launch(executable_path=CHROMIUM, args=_FLAGS)


def open_case(page, number=0):
    case = page.locator(".case").nth(number)
    if case.get_attribute("open") is None:
        case.locator("summary").first.click()
    case.locator(".body").wait_for()
    return case


def choose(page, **filters):
    for name, value in filters.items():
        page.select_option(f"[name='{name}']", value)
    return page.inner_text("#count")


def cells(page, selector):
    return [" ".join(text.split()) for text in page.locator(selector).all_inner_texts()]


def stepgame_cases(model, accuracy, strategy="base", ks=(1, 3), items=5):
    rng = random.Random(f"{model}/{strategy}")

    def reply(messages, role):
        answer = right_answer if rng.random() < accuracy else wrong_answer
        prompt = sum(len(message["content"]) for message in messages) // 4
        return Reply(answer(messages[-1]["content"]), "stop", prompt, 5)

    cases = (
        run_case(stepgame, strategy, reply, level={"k": k}, index=index)
        for k in ks
        for index in range(items)
    )
    return [
        {**case, "model": model, "id": f"test_x.py::test[{case['id'].replace('scripted', model)}]"}
        for case in cases
    ]


def episode(rooms):
    """One miss, by a model that makes one move a turn."""
    options = {"strategy": "tools", "set": {"rooms": [rooms]}, "items": 1, "trials": 1}
    return evaluate("explore", pacer, **options, record="off").cases


def scored(model, scores, start=0, **fields):
    """A bare case for each score, on the problems numbered from `start`."""
    return [
        {
            "id": f"test_x.py::test[{model}-{n}]",
            "model": model,
            "benchmark": "sums",
            "strategy": "direct",
            "level": {"size": 1 + n % 2},
            "options": {},
            "trial": 0,
            "index": n,
            "key": f"key-{n}",
            "problem_id": f"problem-{n}",
            "problem": {"number": n},
            "outcome": {1: "correct", 0: "wrong", None: "error"}.get(score, "partial"),
            "score": score,
            "expected": n % 4,
            "answer": n % 4 if score else -1,
            "why": "" if score == 1 else "missed",
            "metrics": {},
            "calls": 1,
            "prompt_tokens": 10,
            "completion_tokens": 2,
            "seconds": 0.1,
            "transcript": [call(f"question {n}", f"reply {n}")],
            **fields,
        }
        for n, score in enumerate(scores, start)
    ]


def call(prompt, reply, **fields):
    messages = [{"role": "user", "content": prompt}]
    return {
        "role": "subject",
        "messages": messages,
        "reply": reply,
        "finish_reason": "stop",
        **fields,
    }


def results_of(cases, tables=None, complete=True, **run):
    cases = [compact(case) for case in cases]
    facts = {
        "seed": "0",
        "roles": {},
        "params": {},
        "arguments": ["--spatial-items=5"],
        "live_calls": len(cases),
        "replayed_calls": 0,
        **run,
    }
    return assemble(cases, facts, complete, tables or {"stepgame": stepgame.tables})
