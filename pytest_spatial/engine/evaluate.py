"""`evaluate`: the engine's door for Python programs and notebooks."""

import contextlib
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from pytest_spatial.core.benchmark import MISSED, Benchmark
from pytest_spatial.core.case import NO_MODEL, Case
from pytest_spatial.core.errors import BadInput, Halt
from pytest_spatial.engine.drivers.batch import in_batches
from pytest_spatial.engine.drivers.grid import run_grid
from pytest_spatial.engine.evaluation import Evaluation
from pytest_spatial.engine.plan.forecast import open_run
from pytest_spatial.engine.run.ending import FAILED, Ending, end_run
from pytest_spatial.engine.run.pool import Pool
from pytest_spatial.engine.run.process import fewer_collections, same_file_limit
from pytest_spatial.engine.run.progress import showing_progress
from pytest_spatial.engine.run.session import RunState, Session, open_session
from pytest_spatial.engine.selection.catalogue import find_benchmark
from pytest_spatial.engine.selection.choosing import Chooser
from pytest_spatial.engine.settings.checked import read_settings
from pytest_spatial.engine.settings.keywords import as_options
from pytest_spatial.models.cassettes.functions import Function, watching
from pytest_spatial.results.file.format import assemble

Named = Benchmark[Any, Any] | str
Model = str | Callable[..., Any]
INTERRUPTED = 2  # as pytest's


def evaluate(
    benchmarks: Named | Sequence[Named],
    model: Model | Sequence[Model] | Mapping[str, Callable[..., Any]] | None = None,
    **options: Any,
) -> Evaluation:
    """Runs benchmarks as pytest would. Each `--spatial-*` option is a keyword.

    A bad option raises ValueError before any call. After an error or a spent budget the results
    are not `complete`, and the same call resumes. docs/reference/python.md has examples.
    """
    given, functions = as_options({"model": model, **options})
    with contextlib.ExitStack() as stack:
        for name, function in functions.items():
            if given.keys() & {"record", "batch"} and not function.is_named:
                stack.enter_context(watching(name, function))
        return run_options(benchmarks, given, functions)


@same_file_limit()
def run_options(
    benchmarks: Named | Sequence[Named],
    given: Mapping[str, Any],
    functions: Mapping[str, Function],
    keep: Callable[[Case], bool] = bool,
) -> Evaluation:
    """`keep` selects cases, as pytest's -k would."""
    settings = read_settings(given, Path.cwd(), functions=functions)
    session = open_session(settings, lambda text: print(text, file=sys.stderr, flush=True))
    state = session.state
    assert state
    cases = _choose(session, benchmarks, keep)
    if plan := open_run(session, list(cases.values())):
        results = assemble([], {"incomplete": "only a plan was made"}, False, {})
        return Evaluation(Ending(results, 0), text=plan)
    if settings.fresh_seed:  # early, so that a run which is killed can still be resumed
        session.log.say(f"spatial seed: {settings.selection.seed}")
    try:
        with (
            in_batches(session, list(cases.values())),
            _progress(state),
            fewer_collections(len(cases)),
        ):
            (_hunt if settings.hunt else _search if settings.searches else _grid)(session, cases)
    except BaseException:
        session.close(hurry=True)
        end_run(settings, state, INTERRUPTED, "the run was interrupted; the same call resumes")
        raise
    session.close()
    return Evaluation(end_run(settings, state, _status(session, state)), settings)


def _choose(
    session: Session, benchmarks: Named | Sequence[Named], keep: Callable[[Case], bool]
) -> dict[str, Case]:
    listed: Any = benchmarks if isinstance(benchmarks, list | tuple) else [benchmarks]
    found = dict.fromkeys(find_benchmark(b) if isinstance(b, str) else b for b in listed)
    if not found or not all(isinstance(benchmark, Benchmark) for benchmark in found):
        raise BadInput("evaluate takes a Benchmark, the name of one, or a list of them")
    if len({benchmark.name for benchmark in found}) < len(found):
        raise BadInput("two of the benchmarks have one name; rename one")
    chooser = Chooser(session)
    cases = [case for benchmark in found for case in chooser.cases(benchmark)]
    chooser.check()
    cases = [case for case in cases if case.model != NO_MODEL or not case.uses_model]
    if not cases:
        raise BadInput("no model is named, and no demo is recorded for this: give model=")
    named = [(_name(case), case) for case in cases]
    named = [(id, case) for id, case in _unique(named) if keep(case)]
    return dict(named[at] for at in sorted(chooser.select(named)))


def _unique(named: Sequence[tuple[str, Case]]) -> Iterator[tuple[str, Case]]:
    """Two levels may be spelt alike in an id, as pytest also finds."""
    seen: dict[str, int] = {}
    for id, case in named:
        seen[id] = seen.get(id, -1) + 1
        yield f"{id}{seen[id] or ''}", case


def _grid(session: Session, cases: dict[str, Case]) -> None:
    # Off the caller's thread, where Ctrl-C would drop a reply, and a notebook has an event loop.
    pool = Pool(1, session.models.stopped)
    done = pool.submit(partial(run_grid, session, cases))
    pool.close(lambda: True)
    with contextlib.suppress(Halt):  # which the results report
        done.result()


def _search(session: Session, starts: dict[str, Case]) -> None:
    from pytest_spatial.engine.drivers.horizon import find_horizons

    find_horizons(session, dict.fromkeys(starts.values(), _name))


def _name(case: Case) -> str:
    return f"{case.benchmark.name}[{case.id}]"


def _hunt(session: Session, cases: dict[str, Case]) -> None:
    from pytest_spatial.engine.drivers.hunt import hunt, hunts

    session.log.collected(0, "")
    named = ((case.benchmark.name, case) for case in cases.values())
    for case, name in hunts(named, session.settings).items():
        if not session.models.stopped.is_set():
            hunt(session, case, f"{case.benchmark.name}[{name}]")


def _status(session: Session, state: RunState) -> int:
    failing = ("error", *(MISSED if session.settings.strict else ()))
    finds = [hunt.get("case") for hunt in state.log.hunts]
    failed = any(c and c["outcome"] in failing for c in (*state.log.cases.values(), *finds))
    return FAILED if failed or any(hunt["error"] for hunt in state.log.hunts) else 0


@contextlib.contextmanager
def _progress(state: RunState) -> Iterator[None]:
    if not (sys.stderr.isatty() or "ipykernel" in sys.modules):
        yield
        return
    longest = 0

    def draw(status: str) -> None:
        nonlocal longest
        status = status[: shutil.get_terminal_size().columns - 1]
        longest = max(longest, len(status))
        print(f"\r{status:{longest}}", end="", file=sys.stderr, flush=True)

    try:
        with showing_progress(state, draw):
            yield
    finally:
        if longest:
            print(f"\r{'':{longest}}\r", end="", file=sys.stderr, flush=True)
