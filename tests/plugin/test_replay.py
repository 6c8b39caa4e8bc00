import pytest

from tests.support.stepgame import right_answer

SDKS = ["openai", "anthropic", "google.genai"]


@pytest.mark.parametrize(
    ("model", "key", "endpoint"),
    [
        ("gpt-4", "OPENAI_API_KEY", "OPENAI_BASE_URL"),
        ("claude-x", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"),
        ("gemini-x", "GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL"),
    ],
)
def test_a_replay_needs_no_key_server_or_sdk(
    spatial, server, pytester, monkeypatch, model, key, endpoint
):
    server.respond = lambda request: right_answer(request.prompt)
    monkeypatch.setenv(key, "sk-secret-123")
    monkeypatch.setenv(endpoint, server.url)
    options = {"suite": "stepgame", "model": model, "items": 1}
    live = spatial("--junitxml=junit.xml", **options)
    assert (live.ret, live.results["run"]["live_calls"]) == (0, 12)
    written = [p.read_text() for p in pytester.path.rglob("*") if p.suffix in (".json", ".xml")]
    assert not any(
        secret in text for text in (live.out, *written) for secret in ("sk-secret", "127.0.0.1")
    )

    server.stop()
    monkeypatch.delenv(key)
    pytester.makeconftest(f"import sys; sys.modules.update(dict.fromkeys({SDKS}))")
    assert spatial(**options, cold=True).cases == live.cases

    missed = spatial(**options, record="none", param="max_tokens=5", strategy="base")
    assert (missed.ret, missed.results["complete"], set(missed.outcomes)) == (1, False, {"error"})
    assert "run again with --spatial-record new" in missed.text
