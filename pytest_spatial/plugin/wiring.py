"""Opens the session, and registers the small objects that hold pytest's hooks."""

import json
import os
import threading
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pytest

from pytest_spatial.core.errors import BadInput
from pytest_spatial.core.system.files import relative
from pytest_spatial.engine.run.session import Session, open_session
from pytest_spatial.engine.selection.stored import RERUN, stand_ins
from pytest_spatial.engine.settings.checked import Settings, read_settings
from pytest_spatial.plugin import CHANNEL, options
from pytest_spatial.plugin.blanking import Blanker
from pytest_spatial.plugin.collection import Collector, usage_errors
from pytest_spatial.plugin.outcomes import Runner
from pytest_spatial.plugin.reporting import OUTPUTS, Reporter
from pytest_spatial.plugin.stopping import Stopper

_NARROWING = ("keyword", "markexpr", "deselect", "lf", "stepwise")


@dataclass(frozen=True)
class Plugin:
    session: Session
    collector: Collector
    runner: Runner


def start(config: pytest.Config) -> Plugin:
    orphaned = threading.Event()  # set on a worker whose controller has gone
    with usage_errors():
        settings = _settings(config)
        if hasattr(config, "workerinput"):
            from pytest_spatial.plugin.xdist.channel import worker_session

            session = worker_session(settings, config.stash[CHANNEL], orphaned)
        else:
            session = open_session(settings, partial(_write, config))
            if settings.gate and session.state and options.is_typed(config, "baseline"):
                _ = session.state.log.baseline  # a bad one is refused before collection
    shown = (settings.json, settings.html, settings.baseline, settings.hunt, settings.strict)
    session = replace(session, draws=any(shown) or config.get_verbosity() > 0)
    plugin = Plugin(session, Collector(session), Runner(session, config))
    parts = [plugin.collector, plugin.runner, Blanker(), Stopper(session, config, orphaned)]
    if session.state:
        parts.append(Reporter(settings, session.state))
    terminal = config.pluginmanager.get_plugin("terminalreporter")
    # A test's own output would land on the status line without capture, and so would pdb.
    quiet = config.getoption("capture") != "no" and not config.getoption("usepdb")
    if session.state and quiet and terminal and terminal.isatty():
        from pytest_spatial.plugin.status_line import StatusLine

        parts.append(StatusLine(session.state))
    if settings.hunt or settings.searches:
        from pytest_spatial.plugin.searches import Horizons, Hunts

        parts.append((Hunts if settings.hunt else Horizons)(session))
    for part in parts:
        config.pluginmanager.register(part, f"spatial-{type(part).__name__.lower()}")
    return plugin


def _settings(config: pytest.Config) -> Settings:
    start = config.invocation_params.dir
    # pytest's rootdir would do, but it moves when an option names a path that exists.
    home = config.inipath.parent if config.inipath else start
    worker = getattr(config, "workerinput", None)
    seed = worker and worker.get("spatial_seed")
    given = options.given(config)
    # A look at single cases must not be judged as the whole run, or replace its files.
    named = [*(a for a in config.args if "::" in a), config.getoption("keyword")]
    if any("[" in name for name in named):
        given = {n: v for n, v in given.items() if n not in OUTPUTS or options.is_typed(config, n)}
        if "accept" in given:
            raise BadInput("--spatial-accept needs a whole run, not single cases")
    absent = {}
    if RERUN in os.environ:  # the project's own settings could write files, or name live models
        given = {n: v for n, v in given.items() if options.is_typed(config, n)}
        absent = stand_ins(json.loads(os.environ[RERUN]))
    settings = read_settings(given, start, home, seed, worker is None, absent)
    if settings.batch and config.getoption("dist", "no") != "no":
        raise BadInput("--spatial-batch sends its batches from one process; leave out -n and --tx")
    if settings.horizon_budget and config.getoption("dist", "no") != "no":
        raise BadInput("--spatial-horizon-budget is shared in one process; leave out -n and --tx")
    narrowed = any(config.getoption(name, None) for name in _NARROWING)
    if settings.stale and (narrowed or any("::" in argument for argument in config.args)):
        raise BadInput("--spatial-stale needs the whole run: no -k, -m, --lf or case ids")
    each = bool(worker and worker.get("spatial_each"))
    return replace(settings, tests=list(_tests(config, start)), repeated_by_workers=each)


def _tests(config: pytest.Config, start: Path) -> Iterator[str]:
    """The arguments that choose the same tests again."""

    def near(argument: str) -> str:
        path, mark, test = argument.partition("::")
        return relative(Path(path), start) + mark + test if Path(path).is_absolute() else argument

    if config.getoption("pyargs"):
        yield "--pyargs"
    yield from map(near, config.args)
    for flag, name in (("-k", "keyword"), ("-m", "markexpr")):
        if expression := config.getoption(name):
            yield f"{flag}={expression}"
    for name in ("deselect", "ignore", "ignore-glob"):
        yield from (f"--{name}={near(path)}" for path in config.getoption(f"--{name}") or ())


def _write(config: pytest.Config, text: str) -> None:
    if terminal := config.pluginmanager.get_plugin("terminalreporter"):
        if config.get_terminal_writer().width_of_current_line:  # pytest's "collecting ..."
            terminal.write("\r\x1b[K" if terminal.isatty() else "\n")
        terminal.write_line(text)
        terminal.flush()
