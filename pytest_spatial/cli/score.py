"""Score replies that were got elsewhere."""

import argparse
import contextlib
import re
from collections import Counter
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pytest_spatial.core.benchmark import Benchmark, Record
from pytest_spatial.core.case import Case
from pytest_spatial.core.conversation.llm import Call, Reply, Request
from pytest_spatial.core.errors import BadInput, CallError
from pytest_spatial.core.items import Item
from pytest_spatial.core.selection import Selection, require_known
from pytest_spatial.core.system.files import check_outputs
from pytest_spatial.core.text import count, shorten
from pytest_spatial.data.problems import choose, read_items
from pytest_spatial.data.rows import field
from pytest_spatial.engine.case.lifecycle import CaseRun, Given, run_case
from pytest_spatial.engine.selection.catalogue import find_benchmark
from pytest_spatial.reading.tiers import MODES
from pytest_spatial.results.file.format import SCORING, assemble, compact, write_results
from pytest_spatial.results.text import terminal


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("benchmark", help="a name, or module:name")
    parser.add_argument("file", type=Path, help="problem rows, each with a response")
    parser.add_argument("--json", type=Path, metavar="OUT", help="write a results file")
    parser.add_argument(
        "--reading", choices=MODES, default="any", help="explicit: only marked or bare answers"
    )
    parser.add_argument(
        "--metric", default="", metavar="A,B", help="costly metrics that need no model"
    )


def run(options: argparse.Namespace) -> int:
    benchmark = find_benchmark(options.benchmark)
    if not benchmark.parse:
        raise BadInput(f"{benchmark.name} has no parse function, so it cannot read replies")
    metrics = [name.strip() for name in options.metric.split(",") if name.strip()]
    require_known("metric", metrics, [*benchmark.costly_metrics, *benchmark.metrics])
    check_outputs([options.json], [options.file])
    items, notes = choose(benchmark, read_items(benchmark, options.file), Selection())
    replies = [_reply(item) for item in items]
    cases = [
        compact(_score(benchmark, item, reply, index, metrics, options.reading))
        for index, (item, reply) in enumerate(zip(items, replies, strict=True))
    ]
    errors = Counter(case["why"] for case in cases if case["outcome"] == "error")
    facts = {
        "version": version("pytest-spatial"),
        "scoring": SCORING,
        "reading": options.reading,
        "seed": "0",
        "roles": {},
        "params": {},
        "live_calls": 0,
        "replayed_calls": len(cases),
        "notes": notes,
        "incomplete": next((f"{count(errors.total(), 'error')}: {why}" for why in errors), None),
    }
    tables = {benchmark.name: benchmark.tables} if benchmark.tables else {}
    results = assemble(cases, facts, not errors, tables)
    if options.json:
        write_results(results, options.json)
    print("\n".join(terminal.report(results)))
    return int(bool(errors))


def _reply(item: Item[Any]) -> Reply:
    text = field(item.row, "response")
    # A null response is what an SDK gives for a reply that was all thinking.
    if text is None and not any(name.strip().lower() == "response" for name in item.row):
        raise BadInput(f"{item.where}: the field 'response' is missing")
    if isinstance(text, dict | list):
        raise BadInput(f"{item.where}: the response must be the reply's text")
    prompt, completion = (_tokens(item, name) for name in ("prompt_tokens", "completion_tokens"))
    reason = str(field(item.row, "finish_reason") or "stop").strip()
    return Reply("" if text is None else str(text), reason, prompt, completion)


def _tokens(item: Item[Any], name: str) -> int:
    """A table with gaps makes its numbers floats, and a spreadsheet groups their digits."""
    text = str(field(item.row, name)).strip()
    if text.lower() in ("", "none", "null", "nan", "na", "n/a", "<na>"):
        return 0
    with contextlib.suppress(ValueError):
        number = float(re.sub(r"(?<=\d)[,\s'](?=\d{3}(?!\d))", "", text))
        if number >= 0 and number.is_integer():
            return int(number)
    raise BadInput(f"{item.where}: {name} must be a whole number, not {shorten(text, 40)!r}")


def _score(
    benchmark: Benchmark[Any, Any],
    item: Item[Any],
    reply: Reply,
    index: int,
    metrics: list[str],
    reading: str,
) -> Record:
    model = str(field(item.row, "model") or "unknown")
    strategy = str(field(item.row, "strategy") or "recorded").strip().lower()
    case = Case(benchmark, model, strategy, {}, item.level, 0, index, "0", item)
    parse, replies = benchmark.parse, [Call((), reply, replayed=True)]
    assert parse

    def ask(request: Request) -> Call:
        if not replies:
            raise CallError("`pytest-spatial score` calls no model")
        return replies.pop()

    run = CaseRun(case, lambda case, problem: Given(ask), metrics, reading)
    id = f"{benchmark.name}[{index}]"
    return run_case(run, id, strategy=lambda problem, llm: parse(problem, llm([]), strategy))
