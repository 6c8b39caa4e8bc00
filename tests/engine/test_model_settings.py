import json
import shlex
from pathlib import Path

import pytest

from pytest_spatial import evaluate
from pytest_spatial.core.errors import BadInput
from pytest_spatial.engine.settings.checked import read_settings
from pytest_spatial.models.adapter import Adapter
from pytest_spatial.models.providers.hf import Transformers
from tests.support.server import Raw, Server, wire

RUN = {"strategy": "base", "set": {"k": 2}, "items": 4, "trials": 1}


@pytest.fixture
def other():
    server = Server(lambda request: "Answer: right")
    yield server
    server.stop()


def run(*models, **options):
    return evaluate("stepgame", list(models), **RUN, **options)


def answers(results):
    found = {}
    for case in results.cases:
        found.setdefault(case["model"], set()).add(case["answer"])
    return found


def settings(*models, **given):
    return read_settings({"model": list(models), **given}, Path.cwd())


def saved(results):
    results.save("r.json")
    return json.loads(Path("r.json").read_text())


def test_two_servers_are_compared_and_replay_apart_without_an_address(server, other):
    first = saved(run(f"qwen base_url={server.url}", f"qwen base_url={other.url}"))
    expected = {"openai/qwen server=1": {"left"}, "openai/qwen server=2": {"right"}}
    assert (len(server.requests), len(other.requests), len(first["comparisons"]) > 0) == (
        4,
        4,
        True,
    )
    for path in [Path("r.json"), *Path("cassettes/openai-qwen").rglob("*.json")]:
        assert "127.0.0.1" not in path.read_text()
    arguments = first["run"]["arguments"]
    assert "--spatial-record=none" in arguments
    again = [a.partition("=")[2] for a in arguments if a.startswith("--spatial-model")]
    assert answers(run(*again, record="none")) == expected


def test_a_new_label_pays_nothing_and_replays_offline_even_when_swapped(server, other):
    run(f"qwen base_url={server.url}")
    for a, b in ["ab", "ba"]:
        expected = {a: {"left"}, b: {"right"}}
        live = run(f"qwen base_url={server.url} label={a}", f"qwen base_url={other.url} label={b}")
        offline = run("openai/qwen label=a", "openai/qwen label=b", record="none")
        assert answers(live) == answers(offline) == expected
    assert (len(server.requests), len(other.requests)) == (4, 4)
    unknown = run("openai/qwen label=c", record="none")
    assert not unknown.complete
    assert "under another label" in unknown.cases[0]["why"]


def test_one_server_s_replies_never_stand_in_for_another_s(server):
    run(f"qwen base_url={server.url} label=a")
    both = run("openai/qwen label=a", "openai/qwen label=b", record="none")
    assert {c["outcome"] for c in both.cases if c["model"] == "b"} == {"error"}
    assert run("openai/qwen label=renamed", record="none").complete


def test_one_model_at_two_efforts(server):
    models = ["qwen reasoning_effort=low", "qwen reasoning_effort=high max_tokens=9"]
    results = run(*models, base_url=server.url, param={"max_tokens": 5, "seed": 1})
    assert set(answers(results)) == {
        "openai/qwen max_tokens=5 reasoning_effort=low",
        "openai/qwen max_tokens=9 reasoning_effort=high",
    }
    sent = {
        tuple(r.body[k] for k in ("reasoning_effort", "max_tokens", "seed"))
        for r in server.requests
    }
    assert sent == {("low", 5, 1), ("high", 9, 1)}
    assert run(models[0], base_url=server.url, param={"max_tokens": 5, "seed": 1}).complete
    assert len(server.requests) == 8


def test_system_prompts(server):
    Path("terse.txt").write_bytes(b"\xef\xbb\xbfBe terse,\r\nplease.\r\n")
    models = ["a", "b system=@terse.txt", "c system=", "d system='One, two.'"]
    results = saved(run(*models, base_url=server.url, system="@@all"))
    first = {r.body["model"]: r.body["messages"][0] for r in server.requests}
    assert first.pop("c")["role"] == "user"
    assert {name: m["content"] for name, m in first.items() if m["role"] == "system"} == {
        "a": "@all",
        "b": "Be terse,\nplease.",
        "d": "One, two.",
    }
    assert results["run"]["models"]["openai/b"]["system"] == "Be terse,\nplease."


def test_commas_and_folders_with_spaces_keep_their_meaning():
    Path("run lr=0.1").mkdir()
    assert settings("gpt-4, claude-x", "hf/my models/it's", "hf/run lr=0.1").models == [
        "openai/gpt-4",
        "anthropic/claude-x",
        "hf/my models/it's",
        "hf/run lr=0.1",
    ]
    for entry in ["hf/my models/a seed=1", "'hf/my models/a' seed=1"]:
        (spec,) = settings(entry).specs.values()
        assert (spec.name, spec.params) == ("hf/my models/a", {"seed": 1})
        assert settings(spec.argument).specs == {spec.label: spec}
    assert [s.params for s in settings("gpt-4,gpt-5 seed=1").specs.values()] == [{"seed": 1}] * 2


def test_a_role_has_settings_of_its_own():
    roles = ["judge=gpt-4 base_url=http://localhost:1/v1", "critic=gpt-4", "rival=claude-x"]
    read = settings("gpt-4", role=roles, **{"base-url": ["http://localhost:2"]})
    assert read.models == ["openai/gpt-4"]
    assert {role: read.specs[label].base_url for role, label in read.roles.items()} == {
        "judge": "http://localhost:1/v1",
        "critic": "http://localhost:2",
        "rival": None,
    }


def test_no_address_or_header_is_kept():
    headers = json.dumps({"x-token": "hunter2"})
    entry = shlex.join(["m", "base_url=http://u:hunter2@localhost:1", f"extra_headers={headers}"])
    read = settings(entry, f"{entry} seed=1", param=[f"extra_headers={headers}"])
    kept = [read.arguments, read.params, read.models, [s.facts() for s in read.specs.values()]]
    assert "hunter2" not in repr([kept, read])
    assert "localhost" not in repr([kept, read])


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("gpt-4 system=Be brief", "not KEY=VALUE"),
        ("gpt-4 system='Be brief", "not closed"),
        ("gpt-4 seed=1,gpt-5 seed=2", "twice"),
        ("gpt-4 label=http://hunter2", "no address"),
        ("gpt-4 http://hunter2", "no address"),
        ("gpt-4 key_env=sk-hunter2", "name of a variable"),
        ("gpt-4 key_env=gsk_hunter2", "name of a variable"),
        ("gpt-4 api_key=hunter2", "would be recorded"),
        ("gpt-4 base_url=hunter2", "must be a URL"),
        ("gpt-4 base_url=", "no value"),
        ("gpt-4 api=rest", "one of chat"),
        ("gpt-4 stream=maybe", "true or false"),
        ("gpt-4 price=1,5", "million tokens"),
        ("gpt-4 system=@missing", "cannot read"),
        ('gpt-4 extra_body={"a":1}', "not JSON"),
        ("gpt-4,gpt-5 label=a", "its own label"),
        ("hf/x base_url=http://localhost", "runs in the process"),
    ],
)
def test_bad_settings_are_named_and_not_echoed(entry, message):
    with pytest.raises(BadInput, match=message) as caught:
        settings(entry)
    assert "hunter2" not in str(caught.value)


def test_two_base_urls_and_a_repeated_parameter(server):
    with pytest.raises(BadInput, match="NAME base_url=URL"):
        run("a", "b", base_url=[server.url, "http://localhost:1"])
    results = saved(run("a", base_url=server.url, param=["seed=1", "seed=2"]))
    assert any("seed is given more than once" in note for note in results["run"]["notes"])


def test_another_model_behind_the_same_name_is_said(server):
    def answering_as(name):
        server.respond = lambda r: Raw(200, wire(r.path, "Answer: left") | {"model": name})

    answering_as("m-01")
    run("m", base_url=server.url, json="base.json")
    same = saved(run("m", base_url=server.url, baseline="base.json"))
    assert same["run"]["models"]["openai/m"]["answered_by"] == ["m-01"]
    assert "answered by" not in str([same["run"]["notes"], same["gate"]])
    answering_as("m-02")
    drifted = saved(run("m label=new", base_url=server.url, baseline="base.json", record="all"))
    said = "new was answered by m-02; the baseline by m-01."
    assert said in drifted["run"]["notes"]
    assert said in drifted["gate"]["reasons"]


@pytest.fixture
def _scripted_hf(monkeypatch):
    monkeypatch.setattr(Transformers, "turn", Adapter.turn)
    monkeypatch.setattr(Transformers, "send", lambda self, body: '{"text": "Answer: left"}')


@pytest.mark.usefixtures("_scripted_hf")
def test_no_gate_holds_on_the_replies_of_other_weights():
    weights = Path("ckpt/model.safetensors")
    weights.parent.mkdir()
    weights.write_bytes(b"trained")
    run("hf/ckpt")
    gate = {"record": "none", "min_accuracy": 0, "allow_inconclusive": True}
    assert saved(run("hf/ckpt", **gate))["gate"]["exit_code"] == 0
    weights.write_bytes(b"tra\0\0\0\0")
    erased = saved(run("hf/ckpt", **gate))
    assert (erased["gate"]["verdict"], erased["gate"]["exit_code"]) == ("inconclusive", 11)
    assert any("not those that made its recordings" in note for note in erased["run"]["notes"])
    weights.unlink()  # as in CI, which has just the cassettes
    assert saved(run("hf/ckpt", **gate))["gate"]["exit_code"] == 0


def test_changed_source_gets_a_note(monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    Path("changing.py").write_text("def reply(prompt):\n    return 'Answer: left'\n")
    run("python/changing:reply", record="new")
    assert "has changed" not in str(saved(run("python/changing:reply", record="none"))["run"])
    Path("changing.py").write_text("def reply(prompt):\n    return 'Answer: right'\n")
    assert "has changed" in str(saved(run("python/changing:reply", record="none"))["run"]["notes"])


@pytest.mark.usefixtures("_scripted_hf")
def test_a_newer_revision_in_the_hub_s_cache_is_other_weights(monkeypatch):
    def gate_with_cached(commit, record):
        repository = Path("hub/models--org--tiny")
        for name, text in {f"snapshots/{commit}/config.json": "{}", "refs/main": commit}.items():
            (repository / name).parent.mkdir(parents=True, exist_ok=True)
            (repository / name).write_text(text)
        gate = {"min_accuracy": 0, "allow_inconclusive": True}
        return run("hf/org/tiny", record=record, **gate).exit_code

    monkeypatch.setattr(
        "pytest_spatial.models.providers.hf.loading.require_extra", lambda name: None
    )
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(Path("hub").resolve()))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    steps = [("a" * 40, "new"), ("a" * 40, "none"), ("b" * 40, "none")]
    assert [gate_with_cached(*step) for step in steps] == [0, 0, 11]
