"""What the author of a benchmark or a strategy may get wrong."""

import random
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial, wraps

import networkx
import pytest

from pytest_spatial import Benchmark, Score, calls, evaluate, pathplan, stepgame
from pytest_spatial.core.strategies import call_range, option_parameters, uses_model
from pytest_spatial.core.values import digest
from pytest_spatial.data.problems import audit, read_items


@dataclass(frozen=True)
class Thing:
    size: int
    part: object = None


def direct(problem, llm):
    return llm(f"Size {problem.size}?").text


def things(generate=lambda rng, n: Thing(rng.randrange(10**6)), strategy=direct, **parts):
    def oracle(problem, answer):
        return Score(answer == (problem.size,), expected=(problem.size,))

    return Benchmark("things", generate, {"n": [6]}, {"direct": strategy}, oracle, **parts)


async def awaiting(problem, llm):
    return llm("?")


def graph(rng, n):
    return Thing(n, networkx.gnm_random_graph(n, n, seed=rng.randrange(10**6)))


@pytest.mark.parametrize(
    ("benchmark", "message"),
    [
        (things(strategy=awaiting), "the strategy direct is async"),
        (things(lambda rng, n: Thing(n, [object()])), "'part' cannot identify.*an address"),
        (things(graph), "'part' cannot identify.*the same for different values"),
        (things(lambda rng, n: Thing(random.randrange(10**9))), "different problems for one seed"),
    ],
)
def test_a_fault_is_named_before_any_call(benchmark, message):
    asked = []
    with pytest.raises(ValueError, match=message):
        evaluate(benchmark, lambda prompt: asked.append(prompt))
    assert asked == []


def test_a_value_that_its_text_identifies_keeps_its_digest():
    results = evaluate(things(lambda rng, n: Thing(n, Fraction(1, 3))), lambda p: "", items=1)
    assert results.cases[0]["problem_id"] == digest({"size": 6, "part": "1/3"})


def test_an_async_strategy_behind_a_wrapper_is_an_error():
    results = evaluate(things(strategy=lambda p, llm: awaiting(p, llm)), lambda p: "", items=1)
    assert {case["outcome"] for case in results.cases} == {"error"}


def test_an_edited_prompt_is_estimated_again(server, capsys):
    options = {"model": "gpt-4", "base_url": server.url, "items": 2}
    for strategy, said in [(direct, True), (direct, False), (lambda p, llm: llm("New").text, True)]:
        evaluate(things(strategy=strategy), **options)
        assert ("about 6 live calls" in capsys.readouterr().err) is said


def logged(strategy):
    def wrapper(problem, llm, **options):
        return strategy(problem, llm, **options)

    return wrapper


def relayed(strategy):
    return lambda *arguments, **options: strategy(*arguments, **options)


def by_name(problem, llm, **options):
    return pathplan.strategies["q-learning"](problem, llm, **options)


def declared(strategy):
    return wraps(strategy)(logged(strategy))


@pytest.mark.parametrize(
    "wrap", [declared, logged, partial, lambda s: logged(relayed(s)), lambda s: by_name]
)
def test_a_wrapper_keeps_rng_options_and_calls(wrap):
    wrapped = replace(pathplan, strategies={"q-learning": wrap(pathplan.strategies["q-learning"])})
    options = {"strategy": "q-learning", "items": 1, "set": "episodes=3"}
    ours, theirs = (evaluate(b, **options).cases for b in (wrapped, pathplan))
    assert ours == theirs


def test_a_wrapper_has_only_what_it_passes_on():
    tot, solver = stepgame.strategies["tot"], stepgame.strategies["map-asp"]
    problem = stepgame.generate(random.Random(0), k=3)
    assert call_range(logged(tot), problem, {"votes": 1}) == call_range(tot, problem, {"votes": 1})

    def fixed(problem, llm, **options):
        return tot(problem, llm, votes=1, **options)

    def hinted(problem, llm, **options):
        return llm(solver(problem, llm, **options))

    assert option_parameters(fixed).keys() == option_parameters(tot).keys() - {"votes"}
    assert (uses_model(logged(solver)), uses_model(hinted)) == (False, True)
    assert (uses_model(declared(solver)), uses_model(calls(1)(declared(solver)))) == (False, True)
    assert not uses_model(solver)


MINE = things()


def test_audit_takes_what_generate_writes(cli, tmp_path):
    (tmp_path / "rows.jsonl").write_text(cli("generate", f"{__name__}:MINE").out)
    audited = cli("audit", f"{__name__}:MINE", "rows.jsonl")
    assert (audited.ret, "10 items: 10 agree" in audited.out) == (0, True)


def test_a_reader_of_one_file_is_given_each_of_a_folder(tmp_path):
    for size in (2, 10):
        (tmp_path / f"{size}.size").write_text(str(size))
    benchmark = things(read=lambda path: [Thing(int(path.read_text()))])
    items = read_items(benchmark, tmp_path)
    assert [item.problem.size for item in items] == [2, 10]
    assert audit(benchmark, items[0]).status == "unlabelled"
    with pytest.raises(ValueError, match=r"cannot read .*absent"):
        read_items(benchmark, tmp_path / "absent")
