"""Builds the run, and registers a small plugin object for each part that it needs."""

import threading
from typing import Any

import pytest

from pytest_spatial.models.cassette import Models
from pytest_spatial.models.ledger import Ledger
from pytest_spatial.models.names import adapter_for
from pytest_spatial.models.store import Store
from pytest_spatial.plugin.collection import Collector
from pytest_spatial.plugin.lookahead import LookAhead
from pytest_spatial.plugin.outcomes import Runner
from pytest_spatial.plugin.reporting import Reporter
from pytest_spatial.plugin.run import Board, Run, usage_errors
from pytest_spatial.plugin.settings import DEMO_MODEL, Settings, read_settings
from pytest_spatial.plugin.stopping import Stopper


def start(config: pytest.Config) -> Run:
    with usage_errors():
        run = _run(config, read_settings(config))
        ahead = LookAhead(run)
        features: dict[str, object] = {
            "collector": Collector(run),
            "runner": Runner(run, ahead),
            "stopper": Stopper(run, ahead),
        }
        if not run.is_worker:
            features["reporter"] = Reporter(run)
    for name, feature in features.items():
        config.pluginmanager.register(feature, f"spatial-{name}")
    return run


def _run(config: pytest.Config, settings: Settings) -> Run:
    subjects = settings.models or [DEMO_MODEL]
    providers = {name.partition("/")[0] for name in subjects}
    adapters = {
        # A role at another provider keeps its own endpoint, so its key goes nowhere else.
        name: adapter_for(
            name,
            settings.params,
            settings.base_url if name.partition("/")[0] in providers else None,
            settings.timeout,
        )
        for name in (*subjects, *settings.roles.values())
    }
    store: Any = Store(settings.cassettes)
    ledger: Any = Ledger(settings.concurrency)
    board: Any = Board()
    models = Models(adapters, settings.roles, settings.record, store, ledger, board.note)
    orphaned = threading.Event()
    if hasattr(config, "workerinput"):
        from pytest_spatial.plugin.link import Link

        link = Link(config.workerinput["spatial_channel"], models.stopped, orphaned)
        board, models.ledger = link.proxy("board"), link.proxy("ledger")
        models.store, models.note = link.proxy("store", folder=store.folder), board.note
    if not settings.models:
        models.miss_advice = (
            "With no model named, only the demo preset replays; name one with --spatial-model"
        )
    return Run(config, settings, models, board, orphaned)
