"""The pytest plugin's entry point. PYTEST_DONT_REWRITE

pytest loads this in every project, so it holds only what must exist before any test is seen. The
rest is imported and registered by `activate`, once an option, the marker or a fixture is used.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Generator, Iterator
from typing import TYPE_CHECKING, Any

import pytest

from pytest_spatial.plugin import options

if TYPE_CHECKING:
    from pytest_spatial.core.conversation.llm import LLM
    from pytest_spatial.plugin.jobs import Job
    from pytest_spatial.plugin.wiring import Plugin

CHANNEL = pytest.StashKey[Any]()  # from an xdist worker to its controller
_PLUGIN = pytest.StashKey["Plugin"]()
_ACTIVATING = threading.RLock()  # an xdist controller may first hear of us on another thread


def activate(config: pytest.Config) -> Plugin:
    with _ACTIVATING:
        if _PLUGIN not in config.stash:
            from pytest_spatial.plugin.wiring import start

            config.stash[_PLUGIN] = start(config)
        return config.stash[_PLUGIN]


def pytest_addoption(parser: pytest.Parser) -> None:
    options.add_options(parser)


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    if hasattr(config, "workerinput"):  # other plugins expect only plain data there
        config.stash[CHANNEL] = config.workerinput.pop("spatial_channel", None)
    config.addinivalue_line(
        "markers", "spatial(benchmark): run the test once for each case of the benchmark"
    )


def pytest_sessionstart(session: pytest.Session) -> None:
    given = options.given(session.config)
    if given.get("seed") == "fresh" or any(options.is_typed(session.config, n) for n in given):
        activate(session.config)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if marker := metafunc.definition.get_closest_marker("spatial"):
        activate(metafunc.config).collector.parametrize(metafunc, marker)


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    from pytest_spatial.plugin.xdist.channel import open_channel

    if options.given(node.config):
        node.workerinput["spatial_seed"] = activate(node.config).session.settings.selection.seed
        each = node.config.getoption("dist") == "each" and node.workerinput["workercount"] > 1
        node.workerinput["spatial_each"] = each
    open_channel(node, lambda: activate(node.config).session)


@pytest.hookimpl(optionalhook=True, wrapper=True)
def pytest_xdist_make_scheduler(config: pytest.Config, log: Any) -> Generator[None, Any, Any]:
    from pytest_spatial.plugin.xdist.scheduler import keep_queues_full

    scheduler = yield
    return keep_queues_full(
        scheduler, config, log, lambda: getattr(config.stash.get(_PLUGIN, None), "session", None)
    )


@pytest.fixture
def _spatial_job(request: pytest.FixtureRequest) -> Iterator[Job]:
    runner = activate(request.config).runner
    job = runner.begin(request.node, getattr(request, "param", None))
    yield job
    runner.end(job)


@pytest.fixture
def problem(_spatial_job: Job) -> Any:
    """The problem of this case."""
    return _spatial_job.run.attempt.problem


@pytest.fixture
def llm(_spatial_job: Job) -> LLM:
    """The model under test: llm(prompt) gives a Reply, recorded or replayed."""
    return _spatial_job.llm()


@pytest.fixture
def strategy(_spatial_job: Job) -> Callable[..., Any]:
    """The prompting strategy of this case, with its options: strategy(problem, llm)."""
    return _spatial_job.strategy


@pytest.fixture
def oracle(_spatial_job: Job) -> Any:
    """oracle.check(problem, answer) scores the case."""
    return _spatial_job.oracle()


@pytest.fixture
def answer(problem: Any, llm: LLM, strategy: Any, _spatial_job: Job) -> Any:
    """strategy(problem, llm), overlapped with the calls of the cases to come."""
    return activate(_spatial_job.item.config).runner.answer(_spatial_job, problem, llm, strategy)
