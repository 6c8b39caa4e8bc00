"""The end of a run: its results, the gate's verdict, the files and the exit code."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pytest_spatial.core.benchmark import Record
from pytest_spatial.core.errors import IN_A_BATCH, STOPPED, BadInput, CallError, describe
from pytest_spatial.core.system.files import relative
from pytest_spatial.core.text import count, printable, shorten
from pytest_spatial.engine.run.session import RunState
from pytest_spatial.engine.settings.checked import Settings
from pytest_spatial.results.file.format import SCORING, Results, assemble, write_results
from pytest_spatial.results.file.identity import mixed_models, model_changes, other_weights
from pytest_spatial.results.file.portable import versions
from pytest_spatial.results.gate.baseline import unfit_for_baseline
from pytest_spatial.results.gate.judge import judge
from pytest_spatial.results.stats.horizons import fit_horizons, searched_again
from pytest_spatial.results.stats.samples import join_samples
from pytest_spatial.results.stats.summary import case_order
from pytest_spatial.results.text.markdown import write_step_summary

FAILED, NOTHING_SELECTED = 1, 5  # as pytest's
PENDING = 12


@dataclass(frozen=True)
class Ending:
    results: Results
    exit_code: int
    stale: Sequence[str] = ()


def was_used(state: RunState) -> bool:
    log, calls = state.log, state.ledger.live_calls + state.log.replayed_calls
    calls += log.waiting_tests
    return bool(log.selected or log.whole_run or log.hunts or calls or _halted(state))


def end_run(settings: Settings, state: RunState, status: int, fault: str | None = None) -> Ending:
    """`status` is the driver's own exit code, and `fault` its reason why the run is not whole."""
    log = state.log
    cases = sorted(join_samples(filter(None, log.cases.values())), key=case_order)
    baseline = None
    if settings.baseline:
        with contextlib.suppress(BadInput):  # there is none to accept over, or the run broke early
            baseline = log.baseline
    incomplete = _incomplete(state, cases, fault)
    results = assemble(cases, _facts(settings, state, incomplete), not incomplete, log.tables)
    if baseline and baseline.get("horizons"):
        results["run"]["seed"] = baseline["run"]["seed"]
    if searches := [*log.searches.values()] or searched_again(baseline, cases):
        results |= fit_horizons(searches, cases)
    models = results["run"]["models"]
    results["run"]["notes"] += [*other_weights(models), *mixed_models(models)]
    results["run"]["notes"] += model_changes(baseline, results)
    if log.hunts:
        from pytest_spatial.engine.drivers.hunt import save_finds

        results["hunts"] = sorted(log.hunts, key=lambda hunt: hunt["id"])
        results["run"]["notes"] += save_finds(results["hunts"], settings)
    if _halted(state):
        status = FAILED
    elif _waiting(state, cases) and status in (0, FAILED):
        status = PENDING
    elif _none_scored(cases):
        status = status or FAILED
    elif settings.shard and status == NOTHING_SELECTED and not incomplete:
        status = 0
    if settings.gate:
        results["gate"] = judge(baseline, results, settings.gate)
        # An incomplete run keeps the driver's code, which says what went wrong.
        if results["complete"] or not status:
            status = results["gate"]["exit_code"] or status
    stale = stale_lines(state, results, settings.stale == "prune") if settings.stale else ()
    return Ending(results, _write(settings, results, status), stale)


def _write(settings: Settings, results: Results, status: int) -> int:
    """The results file comes first, so that a fault in the page cannot lose it."""
    notes = results["run"]["notes"]
    try:
        if settings.json:
            write_results(results, settings.json)
        if settings.accept and settings.baseline:
            status = _accept(results, settings.baseline, settings.start, status)
        write_step_summary(results)
    except BadInput as error:
        notes.append(f"ERROR: {error}")
        status = FAILED
    if settings.html:
        from pytest_spatial.results.html import Source, write_page

        try:
            left_out = write_page([Source("", results)], settings.html)
            notes += [f"Report: {relative(settings.html, settings.start)}", *left_out]
        except Exception as error:  # the table is still to be printed
            why = error if isinstance(error, BadInput) else f"no report: {describe(error)}"
            notes.append(f"ERROR: {why}")
            status = status or FAILED
    return status


def _accept(results: Results, path: Path, start: Path, status: int) -> int:
    notes = results["run"]["notes"]
    if why_not := unfit_for_baseline(results):
        notes.append(f"ERROR: the baseline was left as it was, since {why_not}.")
        return status or FAILED
    write_results(results, path)
    notes.append(f"This run is now the baseline, {relative(path, start)}.")
    return status


def _halted(state: RunState) -> str | None:
    return None if state.ledger.halted == STOPPED else state.ledger.halted


def _waiting(state: RunState, cases: Sequence[Record]) -> int:
    """How many have a call in a batch, a metric's too."""
    reasons = ((case["why"], *case.get("metric_errors", {}).values()) for case in cases)
    return state.log.waiting_tests + sum(IN_A_BATCH in each for each in reasons)


def _none_scored(cases: Sequence[Record]) -> bool:
    return bool(cases) and all(case["score"] is None for case in cases)


def _incomplete(state: RunState, cases: Sequence[Record], fault: str | None) -> str | None:
    log, errors = state.log, [case for case in cases if case["outcome"] == "error"]
    if halted := _halted(state):
        return halted
    if waiting := _waiting(state, cases):
        how = "The same command" if log.settings.batch else "--spatial-batch"
        held = f"batches hold calls of {count(waiting, 'case')}"
        if cap := state.ledger.held_back:
            held = f"{cap} or held by batches, and {count(waiting, 'case')} must wait"
        return f"{held}. {how} collects them, and `pytest-spatial batches` lists or cancels them"
    if errors:
        return f"{count(len(errors), 'error')}. The first: {shorten(errors[0]['why'], 400)}"
    for hunt in log.hunts:
        if hunt["error"]:
            return f"a hunt met an error: {shorten(hunt['error'], 400)}"
    if fault:
        return fault
    ran, of = len(log.cases), count(log.selected, "case")
    if log.settings.searches:
        ran = sum(not search["partial"] for search in log.searches.values())
        of = count(log.selected, "search", "searches")
    if ran < log.selected:
        return f"{ran:,} of {of} ran; the same command resumes"
    if _none_scored(cases):
        return f"no case could be scored. The first: {shorten(cases[0]['why'], 400)}"
    return None if cases or (was_used(state) and not log.selected) else "no case was scored"


def _facts(settings: Settings, state: RunState, incomplete: str | None) -> dict[str, Any]:
    ledger, log = state.ledger, state.log
    facts: dict[str, Any] = {
        "version": version("pytest-spatial"),
        "versions": versions(),
        "started": log.started,
        "seed": settings.selection.seed,
        "preset": settings.selection.preset,
        "scoring": SCORING,
        "reading": settings.reading,
        "models": {
            label: spec.facts() | _held(settings, spec.name) | log.models.get(label, {})
            for label, spec in settings.specs.items()
            if settings.models or label in log.models  # the demo's models need not both run
        },
        "roles": settings.roles,
        "params": settings.params,
        "arguments": [*settings.tests, *settings.arguments],
        "live_calls": ledger.live_calls,
        "replayed_calls": log.replayed_calls,
        "notes": sorted({*log.notes, *ledger.notes()}),
        "incomplete": incomplete,
    }
    if spending := ledger.statement():
        facts["spending"] = spending
    if ledger.spent["dollars"]:
        facts["dollars"] = round(ledger.spent["dollars"], 6)
    if shard := settings.shard:
        facts["shard"] = {"number": shard[0], "of": shard[1], "run": log.whole_run}
    return facts


def _held(settings: Settings, name: str) -> dict[str, str]:
    """By which `rerun` finds a function's recordings among those of its namesakes."""
    function = settings.functions.get(name)
    return {"values": function.values} if function and function.values else {}


def stale_lines(state: RunState, results: Results, prune: bool) -> list[str]:
    if not results["complete"] or not all(state.log.cases.values()):
        return ["Not looked for, since some cases did not run to their end."]
    lines, total = [], 0
    for name in state.store.neighbours_of_used():
        try:
            if unused := state.store.unused(name, prune):
                lines.append(f"{state.store.folder / name}: {count(unused, 'call')}")
                total += unused
        except CallError as error:
            lines.append(str(error))
    done = "pruned" if prune else "stale; --spatial-stale prune deletes them"
    lines.append(f"{count(total, 'recorded call')} {done}." if total else "None is stale.")
    return list(map(printable, lines))
