import json

import pytest
from vcr.cassette import Cassette
from vcr.serializers import jsonserializer

from pytest_spatial.core.errors import CallError, Halt
from pytest_spatial.core.text import slug
from pytest_spatial.models.cassettes.cassette import Miss
from tests.support.server import Server

GPT = "openai/gpt-4"
KEYS = {
    GPT: "OPENAI_API_KEY",
    "anthropic/claude-x": "ANTHROPIC_API_KEY",
    "google/gemini-x": "GEMINI_API_KEY",
}


@pytest.fixture(autouse=True)
def _counting(server):
    server.respond = lambda request: str(request.number)


def texts(replies):
    return "".join(reply.text for reply in replies)


@pytest.mark.parametrize("model", KEYS)
def test_a_replay_needs_no_key_or_server_and_no_file_holds_either(ask, server, monkeypatch, model):
    monkeypatch.setenv(KEYS[model], "sk-secret-123")
    server.respond = lambda request: f"{request.number} from {server.url} for sk-secret-123"
    live = ask(model, "a", "b", "a")
    monkeypatch.delenv(KEYS[model])
    server.stop()
    assert ask(model, "a", "b", "a") == ask(model, "a", "b", "a", mode="none", url=None) == live
    assert [reply.text[0] for reply in live] == ["0", "1", "2"]
    for secret in ("sk-secret", "127.0.0.1", "crumb"):
        assert secret not in ask.path.read_text()
    assert len(Cassette.load(path=str(ask.path), serializer=jsonserializer)) == 3


@pytest.mark.parametrize("model", KEYS)
def test_any_change_misses(ask, server, model):
    ask(model, "a")
    for name, prompts, params in [
        (model + "2", ["a"], {}),
        (model, ["b"], {}),
        (model, ["a", "a"], {}),
        (model, ["a"], {"temperature": 1}),
        (model, ["a"], {"max_tokens": 5}),
    ]:
        with pytest.raises(Miss, match="--spatial-record new"):
            ask(name, *prompts, mode="none", **params)
    other = Server(lambda request: "other")
    assert [texts(ask(model, "a", url=url)) for url in (other.url, server.url)] == ["other", "0"]
    assert texts(ask(model, "a", mode="none")) == "other"  # the newest
    other.stop()
    assert len(server.requests) == 1


def test_recording_afresh_replaces_only_its_own_calls(ask):
    ask(GPT, "a"), ask(GPT, "a", max_tokens=5)
    assert texts(ask(GPT, "a", mode="all")) == "2"
    assert texts(ask(GPT, "a", mode="off")) == "3"
    assert (
        texts(ask(GPT, "a") + ask(GPT, "a", max_tokens=5) + ask(GPT, "a", temperature=0.0)) == "212"
    )
    assert len(json.loads(ask.path.read_text())["interactions"]) == 2


def test_a_journal_that_a_kill_left_unfinished_is_resumed(ask, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("pytest_spatial.models.cassettes.store.LocalStore.fold", lambda *_: None)
        ask(GPT, "a", "b", "c")
    journal = ask.path.with_suffix(".journal")
    journal.write_bytes(journal.read_bytes()[:-20])
    assert texts(ask(GPT, "a", "b", "c")) == "013"
    assert list(ask.path.parent.iterdir()) == [ask.path]


@pytest.mark.parametrize("mode", ["new", "none", "all"])
@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[:100], "is damaged"),
        (lambda text: "[]", "is damaged"),
        (lambda text: f"<<<<<<< ours\n{text}=======\n{text}>>>>>>> theirs\n", "merge-conflict"),
        (lambda text: text.replace('"format": 1', '"format": 99'), "newer"),
    ],
)
def test_a_damaged_cassette_is_named_and_left_alone(ask, server, mode, damage, cause):
    ask(GPT)
    damaged = damage(ask.path.read_text())
    ask.path.write_text(damaged)
    with pytest.raises(CallError, match=f"case.json .*{cause}"):
        ask(GPT, mode=mode)
    assert (ask.path.read_text(), len(server.requests)) == (damaged, 1)


def test_a_read_only_folder_is_found_before_a_call_is_paid_for(ask, server, monkeypatch):
    ask(GPT, "a")
    monkeypatch.setattr("os.access", lambda *_: False)  # permissions do not bind root
    assert texts(ask(GPT, "a")) == "0"
    with pytest.raises(Halt, match=r"case\.json: the folder is read-only"):
        ask(GPT, "b")
    assert len(server.requests) == 1


def test_a_full_disk_spares_the_good_recording_and_the_new_reply(ask, monkeypatch):
    ask(GPT, "a")
    good = ask.path.read_text()

    def full(path, text):
        path.write_bytes(text[:10].encode())
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("pytest_spatial.core.system.files._write", full)
        ask(GPT, "b")
    assert "case.json: No space left on device" in ask.notes[0]
    assert ask.path.read_text() == good
    assert texts(ask(GPT, "a", "b", mode="none")) == "01"


@pytest.mark.parametrize(
    "name", ["hf/../../etc", "ollama/a:b", "CON", "nul.x", "..", "a" * 300, "x\\y\0 ."]
)
def test_a_name_becomes_one_safe_path_component(name):
    safe = slug(name)
    assert set(safe) <= set("abcdefghijklmnopqrstuvwxyz0123456789._-")
    assert 0 < len(safe) <= 61
    assert ".." not in safe
    assert not safe.endswith(".")
    assert safe.split(".")[0] not in ("con", "nul", "")
