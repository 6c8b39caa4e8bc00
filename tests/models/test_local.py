import shutil

import pytest

from pytest_spatial.core.conversation.images import Image
from pytest_spatial.core.errors import Halt, Overflow
from pytest_spatial.models.names import adapter_for
from pytest_spatial.models.providers.hf.generation import generate
from pytest_spatial.models.providers.hf.rows import row_of

SMALL = {
    "suite": "stepgame",
    "strategy": "base",
    "set": ["k=1", "shots=none"],
    "items": 2,
    "trials": 1,
}


def test_a_real_chat_model_is_scored_and_replayed(spatial, download):
    folder = download("HuggingFaceTB/SmolLM2-135M-Instruct")
    options = {**SMALL, "model": f"hf/{folder}", "param": "max_tokens=12"}
    live = spatial(**options)
    assert (live.ret, live.results["run"]["live_calls"]) == (0, 2)
    assert all(0 < case["completion_tokens"] <= 12 < case["prompt_tokens"] for case in live.cases)
    again = spatial(**options)
    assert (again.cases, again.results["run"]["live_calls"]) == (live.cases, 0)


def test_a_real_seq2seq_model(ask, download):
    model = f"hf/{download('google-t5/t5-small')}"
    (whole,), (cut,) = (
        ask(model, "translate English to German: The house is small.", max_tokens=n)
        for n in (30, 2)
    )
    assert (whole.text, whole.finish_reason) == ("Das Haus ist klein.", "stop")
    assert (cut.finish_reason, cut.completion_tokens) == ("length", 2)


def test_a_real_vision_model_sees_each_picture_of_a_batch(download):
    import PIL.Image

    model = adapter_for(f"hf/{download('HuggingFaceTB/SmolVLM-256M-Instruct')}", {}, None, 1)
    params = {"max_tokens": 3, "processor_kwargs": {"do_image_splitting": False}}

    def row(colour, question):
        picture = Image.from_pixels(PIL.Image.new("RGB", (64, 64), colour))
        messages = [{"role": "user", "content": [picture, f"{question} Answer in one word."]}]
        return row_of(model._loaded, model.build(messages, params))

    generate(
        rows := [row("red", "What color is this?"), row("blue", "What is the color of all this?")]
    )
    assert [each.reply().text.strip(" .").lower() for each in rows] == ["red", "blue"]


def test_a_prompt_past_the_context_overflows(ask, download):
    with pytest.raises(Overflow, match="reads 8,192"):
        ask(f"hf/{download('HuggingFaceTB/SmolLM2-135M-Instruct')}", "word " * 9000)


def test_other_weights_are_another_endpoint(ask, tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "a/model.safetensors").write_text("one")
    for name in "bc":
        shutil.copytree(tmp_path / "a", tmp_path / name)
    (tmp_path / "c/model.safetensors").write_text("two")
    a, b, c = (adapter_for(f"hf/{tmp_path / name}", {}, None, 1).endpoint() for name in "abc")
    assert a == b != c
    with pytest.raises(Halt, match="neither a model folder"):
        ask(f"hf/{tmp_path / 'a'}")


def test_a_callable_is_recorded_only_when_asked(spatial, pytester):
    pytester.makepyfile(mine="def model(prompt, temperature): return prompt.upper() and 'left'")
    options = {**SMALL, "model": "python/mine:model"}
    assert spatial(**options).results["run"]["live_calls"] == 2
    assert not (pytester.path / "cassettes").exists()
    spatial(**options, record="new")
    assert spatial(**options, record="new").results["run"]["live_calls"] == 0
    pytester.makepyfile(mine="def model(messages): raise KeyError(messages[0]['role'])")
    changed = spatial(**options, record="new")
    assert (changed.ret, changed.outcomes) == (1, ["error"] * 2)
    assert "python/mine:model raised KeyError: 'user'" in changed.out
