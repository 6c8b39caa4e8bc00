"""One case run without pytest, against a scripted model."""

from contextlib import nullcontext

from pytest_spatial.core.case import Case
from pytest_spatial.core.items import Item
from pytest_spatial.core.llm import Call, as_reply
from pytest_spatial.engine.case import phases


def run_case(
    benchmark, strategy, model, *, problem=None, level=None, options=None, index=0, metrics=()
):
    """The case's record. `model(messages, role)` gives text or a Reply."""
    item = None if problem is None else Item(problem)
    case = Case(benchmark, "scripted", strategy, options or {}, level or {}, 0, index, "0", item)

    def ask(request):
        return Call(request.messages, as_reply(model(request.messages, request.role)), request.role)

    record = phases.run_case(case, case.id, lambda *_: nullcontext(ask), metrics)
    assert record["outcome"] != "error", record["why"]
    assert "metric_errors" not in record, record["metric_errors"]
    return record


def says(reply):
    """A model with one reply."""
    return lambda messages, role: reply
