import pytest

from pytest_spatial import Reply, evaluate


def counted(prompt):
    return Reply("Answer: left", prompt_tokens=1000, completion_tokens=100)


def uncounted(prompt):
    return "Answer: left"


@pytest.mark.parametrize("record", ["new", "none"])
def test_a_case_has_what_its_samples_cost(tmp_path, record):
    def run(model, record):
        model = f"python/{__name__}:{model}"
        options = {"set": {"k": 1}, "items": 1, "trials": 1, "samples": 3, "strategy": "base"}
        return evaluate("stepgame", model, cassettes=tmp_path, record=record, **options).cases[0]

    run("counted", "new")
    assert run("counted price=2/10", record)["dollars"] == 0.009
    assert "dollars" not in run("counted", record)
    assert "dollars" not in run("uncounted price=2/10", "new")
