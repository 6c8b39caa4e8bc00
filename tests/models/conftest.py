import threading

import pytest

from pytest_spatial.core.conversation.llm import Request, as_messages
from pytest_spatial.models.calls import sender
from pytest_spatial.models.cassettes.cassette import Cassette, Models
from pytest_spatial.models.cassettes.store import LocalStore
from pytest_spatial.models.names import adapter_for
from pytest_spatial.models.spending.ledger import LocalLedger


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    monkeypatch.setattr(sender, "FIRST_WAIT", 0.0005)


@pytest.fixture
def ask(server, tmp_path):
    """One case of a run of its own: ask(model, *prompts) gives the replies."""

    def ask(
        model, *prompts, mode="new", url=server.url, timeout=600, api=None, stream=None, **params
    ):
        stopped, store = threading.Event(), LocalStore(tmp_path / "c")
        adapter = adapter_for(model, params, url, timeout, api=api, stream=stream)
        senders = {model: sender.Sender(adapter, stopped)}
        advice = "use --spatial-record new"
        models = Models(senders, {}, mode, store, LocalLedger(4), ask.notes.append, stopped, advice)
        cassette = Cassette(models, model, "m/b/case.json")
        try:
            return [cassette.ask(Request(as_messages(p))).reply for p in prompts or ["Hi"]]
        finally:
            cassette.close()

    ask.notes, ask.path = [], tmp_path / "c/m/b/case.json"
    return ask
