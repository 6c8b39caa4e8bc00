import pytest

from pytest_spatial.core.llm import as_messages
from pytest_spatial.models import sender
from pytest_spatial.models.cassette import Cassette, Models
from pytest_spatial.models.ledger import Ledger
from pytest_spatial.models.names import adapter_for
from pytest_spatial.models.store import Store


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    monkeypatch.setattr(sender, "FIRST_WAIT", 0.0005)


@pytest.fixture
def ask(server, tmp_path):
    """One case of a run of its own: ask(model, *prompts) gives the replies."""

    def ask(model, *prompts, mode="new", url=server.url, timeout=30, **params):
        adapters = {model: adapter_for(model, params, url, timeout)}
        models = Models(adapters, {}, mode, Store(tmp_path / "c"), Ledger(4), ask.notes.append)
        cassette = Cassette(models, model, "m/b/case.json")
        try:
            return [cassette.ask(as_messages(p), "subject", None).reply for p in prompts or ["Hi"]]
        finally:
            cassette.close()

    ask.notes, ask.path = [], tmp_path / "c/m/b/case.json"
    return ask
