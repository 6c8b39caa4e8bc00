"""Results made of given scores."""

from pytest_spatial.results.file.format import assemble


def case(problem, score, strategy="cot", model="m", benchmark="b", trial=0, **fields):
    outcome = "error" if score is None else {0: "wrong", 1: "correct"}.get(score, "partial")
    return {
        "id": f"test.py::test[{model}-{strategy}-{problem}]",
        "model": model,
        "benchmark": benchmark,
        "strategy": strategy,
        "level": {},
        "options": {},
        "trial": trial,
        "index": problem,
        "key": f"{strategy}{problem}",
        "problem_id": str(problem),
        "problem": problem,
        "outcome": outcome,
        "score": score,
        "expected": None,
        "answer": None,
        "why": "",
        "seconds": 0,
        "metrics": {},
        "calls": int(model != "none"),
        "prompt_tokens": 0,
        "completion_tokens": 0,
        **fields,
    }


def cases(scores, **fields):
    return [case(problem, score, **fields) for problem, score in enumerate(scores)]


def results(cases, complete=True, **run):
    facts = {"seed": "0", "roles": {}, "params": {}, "live_calls": 1, "replayed_calls": 0, **run}
    return assemble(cases, facts, complete, {})
