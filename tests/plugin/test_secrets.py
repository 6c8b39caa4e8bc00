import pytest

from pytest_spatial.core.errors import CallError, Halt
from pytest_spatial.core.system.secret import Secret
from pytest_spatial.core.text import printable
from pytest_spatial.models.names import adapter_for
from pytest_spatial.results.text.layout import wrap
from tests.support.server import error

KEY, PASSWORD, TOKEN, HEADER = "sk-zq81Key/zq82+zq83", "zq84pw", "zq85PathToken01", "zq86-header"
COMMANDS = "x\n::error::a\n  ::add-mask::b ##[error]c\n##vso[task.complete]d"


def obeyed(text):
    lines = [line.strip() for line in text.splitlines()]
    return [line for line in lines if line.startswith("::") or "##[" in line or "##vso[" in line]


def test_no_secret_and_no_command_reaches_a_log_or_a_file(spatial, server, pytester, monkeypatch):
    pytester.makepyfile(
        test_mine="""
        def test_reply(llm):
            reply = llm("reply")
            print(reply.text)
            assert not reply.text, reply.text

        def test_error(llm):
            llm("error")

        def test_denied(llm):
            llm("denied")
        """
    )

    def echo(request):
        said = f"{KEY} {request.path} {request.headers}\n{COMMANDS}"
        status = {"error": 400, "denied": 401}.get(request.prompt)
        return error(status, f"{PASSWORD} {said}") if status else said

    server.respond = echo
    monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\u200b")
    ran = spatial(
        *["-l", "--full-trace", "--junitxml=junit.xml", "--log-file=log", "--log-level=INFO"],
        # Our lowest matplotlib warns of its own use of pyparsing.
        *["-o", "filterwarnings=ignore:::matplotlib"],
        model="gpt-5.5",
        base_url=server.url.replace("//", f"//me:{PASSWORD}@") + f"/{TOKEN}/v1",
        param=f'extra_headers={{"X-Auth": "{HEADER}"}}',
        html="page.html",
    )
    assert ran.counts == {"failed": 3}
    assert "check the key in OPENAI_API_KEY" in ran.text
    assert "HTTP Request: POST" in ran.out
    assert obeyed(ran.out) == []
    files = [path for path in pytester.path.rglob("*") if path.suffix != ".pyc" and path.is_file()]
    assert {"junit.xml", "log", "stdout", "stderr"} <= {path.name for path in files}
    assert [path.name for path in files if "zq8" in path.read_text()] == []


@pytest.mark.parametrize("model", ["openai/x", "anthropic/claude-x", "google/gemini-x"])
def test_a_key_is_cleaned_or_refused_without_being_shown(server, monkeypatch, model):
    def send(key):
        monkeypatch.setenv("MY_KEY", key)
        adapter = adapter_for(model, {}, server.url, 600, key_env="MY_KEY")
        adapter.send(adapter.adapt(adapter.build([{"role": "user", "content": "Hi"}], {})))

    send(f"\ufeff{KEY}\u200b\r\n")
    assert any(value.endswith(KEY) for value in server.requests[0].headers.values())
    for key, says in [(f"{KEY}\nmore", "line break"), (f"{KEY}é", "not ASCII"), ("", "set MY_KEY")]:
        with pytest.raises(Halt, match=says) as caught:
            send(key)
        assert "zq8" not in str(caught.value)
    assert str(CallError(f"it said {KEY}")) == "it said [hidden]"


def test_a_secret_cannot_be_printed():
    assert f"{Secret(KEY)} {[Secret(KEY)]}" == "[hidden] [[hidden]]"


def test_wrapping_puts_no_command_at_the_start_of_a_line():
    for width in range(85, 100):
        assert obeyed("\n".join(wrap(f"{'x' * width} ::error file=a::b ##[error]c"))) == []
    assert obeyed(printable(COMMANDS)) == []
    assert printable("test_a.py::test_b [::1] ##.#") == "test_a.py::test_b [::1] ##.#"
