import os
import re
import subprocess
import sys
import threading

import pytest

from pytest_spatial.core.errors import BadInput
from pytest_spatial.models.spending.account import parse_budget

RUN = {"suite": "stepgame", "model": "gpt-4", "strategy": "base", "set": "k=3", "trials": 1}


def test_budgets_as_people_type_them():
    assert parse_budget(["$2.50", "1,500 calls", "Tokens=2M"]) == {
        "dollars": 2.5,
        "calls": 1500,
        "tokens": 2e6,
    }
    assert parse_budget(["calls=5,usd=1"]) == {"calls": 5, "dollars": 1}
    for text in ("50", "dollars=1,5", "calls=-1", "euros=3", ""):
        with pytest.raises(BadInput):
            parse_budget([text])


@pytest.mark.parametrize("workers", [0, 2])
def test_a_plan_makes_no_call_and_knows_what_is_recorded(spatial, server, workers):
    spatial(**RUN, items=4, base_url=server.url)
    options = {**RUN, "strategy": "base,tot", "items": 10, "base_url": server.url}
    ran = spatial(f"-n{workers}", **options, plan=True)
    assert (ran.ret, ran.results, len(server.requests)) == (0, None, 4)
    rows = {line.split()[0]: line.split()[1:] for line in ran.out.splitlines() if line.strip()}
    assert rows["base"][:3] == ["10", "4", "6"]
    assert rows["tot"][:3] == ["10", "0", "180-360"]
    assert rows["total"][-1].startswith("$")
    assert ran.out.count("Plan:") == 1


def test_an_unknown_price_is_said_and_cannot_be_capped(spatial):
    assert "unknown" in spatial(**{**RUN, "model": "ollama/x"}, plan=True).out
    assert spatial(**{**RUN, "model": "ollama/x"}, budget="$5").ret == 4


# The server reports 10 + 3 tokens a call, which is $0.00048 of gpt-4.
@pytest.mark.parametrize(
    ("workers", "budget"), [(0, "calls=25"), (2, "calls=25"), (2, "tokens=325"), (0, "$0.0119")]
)
def test_a_budget_ends_a_run_that_can_be_resumed(spatial, server, workers, budget):
    options = {**RUN, "items": 40, "budget": budget, "base_url": server.url}
    first = spatial(f"-n{workers}", **options)
    assert (first.ret, first.results["complete"], len(server.requests)) == (1, False, 25)
    assert (
        first.text.count("is spent")
        == first.text.count("spatial estimate: 40 cases, about 40 live calls")
        == 1
    )
    second = spatial(f"-n{workers}", **options)
    assert (second.ret, len(second.cases), len(server.requests)) == (0, 40, 40)


def test_a_costly_run_asks_for_a_budget(spatial):
    # No key is set, so nothing could be sent.
    options = {"suite": "stepgame", "model": "gpt-4", "strategy": "cot", "preset": "paper"}
    ran = spatial(**options)
    assert ran.ret == 4
    assert "--spatial-budget dollars=50" in ran.out
    assert "needs a key" in spatial("-k", "t0-000", **options).out


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_shows_progress(spatial, server):
    import pty

    def respond(request):
        if request.number == 2:  # held back, so the line must be drawn while that case waits
            seen.wait(20)
        return "Answer: left"

    server.delay = 0.3  # the pace is known only once a call has outlasted a tick
    server.respond, seen, shown = respond, threading.Event(), b""
    waiting = rb"2/5 cases, 2 calls \(1 in flight\), \d+ tokens, \$0.00, [\d:]+ left"
    ours, theirs = pty.openpty()
    options = spatial.arguments(**RUN, items=5, concurrency=1, budget="$1", base_url=server.url)
    with subprocess.Popen([sys.executable, "-m", "pytest", *options], stdout=theirs):
        os.close(theirs)
        while b"Calls:" not in shown:
            shown += os.read(ours, 4096)
            if re.search(waiting, shown):
                seen.set()
    os.close(ours)
    assert seen.is_set(), shown


def test_stale_recordings_are_listed_and_pruned(spatial, server, pytester):
    options = {**RUN, "base_url": server.url}
    spatial(**options, items=3, param="max_tokens=5")
    spatial(**{**options, "model": "gpt-4o"}, items=1)
    assert "3 recorded calls stale" in spatial("-n2", **options, items=2, stale="list").out
    assert spatial("-k", "000", **options, items=2, stale="prune").ret == 4
    assert "3 recorded calls pruned" in spatial(**options, items=2, stale="prune").out
    assert len(list(pytester.path.glob("cassettes/**/*.json"))) == 3
    assert "None is stale" in spatial(**options, items=2, stale="list", record="none").out
