"""One case run without pytest, against a scripted model."""

from pytest_spatial.core.case import Case
from pytest_spatial.core.conversation.llm import Call, as_reply
from pytest_spatial.core.items import Item
from pytest_spatial.engine.case import lifecycle


def run_case(
    benchmark, strategy, model, *, problem=None, level=None, options=None, index=0, metrics=()
):
    """The case's record. `model(messages, role)` gives text or a Reply."""
    item = None if problem is None else Item(problem)
    case = Case(benchmark, "scripted", strategy, options or {}, level or {}, 0, index, "0", item)

    def ask(request):
        return Call(request.messages, as_reply(model(request.messages, request.role)), request.role)

    run = lifecycle.CaseRun(case, lambda *_: lifecycle.Given(ask), metrics)
    record = lifecycle.run_case(run, case.id)
    assert record["outcome"] != "error", record["why"]
    assert "metric_errors" not in record, record["metric_errors"]
    return record


def says(reply):
    """A model with one reply."""
    return lambda messages, role: reply
