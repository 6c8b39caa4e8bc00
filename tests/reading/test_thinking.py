import pytest

from pytest_spatial import Reply
from pytest_spatial.core.conversation.thinking import split_thinking

THOUGHT = "Answer: right. No."
FORMS = [
    ("<think>", "</think>", ""),
    ("<seed:think>", "</seed:think>", ""),
    ("<mm:think>\n", "\n</mm:think>\n\n", ""),
    ("[THINK]", "[/THINK]", ""),
    ("\u25c1think\u25b7", "\u25c1/think\u25b7", ""),
    ("<|START_THINKING|>", "<|END_THINKING|>", ""),
    ("<|channel>thought\n", "<channel|>", ""),
    ("analysis", "assistantfinal", ""),
    (
        "<|channel|>analysis<|message|>",
        "<|end|><|start|>assistant<|channel|>final<|message|>",
        "<|return|>",
    ),
    (
        "<|start|>assistant<|channel|>analysis<|message|>",
        "<|end|><|start|>assistant<|channel|>final <|constrain|>json<|message|>",
        "",
    ),
]


@pytest.mark.parametrize(("opens", "closes", "ends"), FORMS)
def test_thinking_is_split_off(opens, closes, ends):
    for opening in (opens, ""):
        reply = Reply(f"{opening}{THOUGHT}{closes}left{ends}")
        assert (reply.text, reply.thinking) == ("left", THOUGHT)
    assert split_thinking(opens + THOUGHT) == ("", THOUGHT)


def test_thinking_that_the_prompt_opened_need_not_end():
    assert split_thinking(THOUGHT, opened=True) == ("", THOUGHT)
    assert split_thinking(f"{THOUGHT}</think>left", opened=True) == ("left", THOUGHT)


@pytest.mark.parametrize("text", ["Analysis: left", "analysis of it: left", "final answer: left "])
def test_other_text_stays_whole(text):
    assert split_thinking(text) == (text, "")
