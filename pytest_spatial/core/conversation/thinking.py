"""Parts a model's thinking from what it says, in the forms that chat templates give it."""

import re

_NAME = r"(?:[\w-]{1,20}:)?(?:think|thinking|thought|scratchpad)"
_CHANNEL = r"(?:<\|end\|>)?(?:<\|start\|>assistant)?<\|channel\|>"
_EDGE = re.compile(
    rf"""(?P<opens> <{_NAME}> | \[THINK\] | \u25c1think\u25b7 | <\|channel>(?:thought)?
            | <\|(?:begin_of_thought|start_thinking)\|>
            | {_CHANNEL}(?:analysis|commentary)(?:[^\n]{{0,80}}?<\|message\|>)? )
      | (?P<closes> </{_NAME}> | \[/THINK\] | \u25c1/think\u25b7 | <channel\|>
            | <\|(?:end_of_thought|end_thinking)\|>
            | {_CHANNEL}final(?:[^\n]{{0,80}}?<\|message\|>)? | assistantfinal )
      | <\|(?:end|return|call)\|>""",
    re.I | re.X,
)
# A server that drops gpt-oss's tokens leaves each channel's name against its first word.
_BARE_CHANNEL = re.compile(r"\s*(?:(?P<analysis>analysis)|final)(?=[A-Z])")


def split_thinking(text: str, opened: bool = False) -> tuple[str, str]:
    """What was said, and what was thought. `opened` says that the prompt began the thinking."""
    said: list[str] = []
    thought: list[str] = []
    channel = _BARE_CHANNEL.match(text)
    inside, start = opened or bool(channel and channel["analysis"]), channel.end() if channel else 0
    for edge in _EDGE.finditer(text, start):
        # Some chat templates put the opening tag in the prompt, so a closing one stands alone.
        (thought if inside or edge["closes"] else said).append(text[start : edge.start()])
        inside, start = bool(edge["opens"]) or (inside and not edge["closes"]), edge.end()
    if not (start or opened):
        return text, ""
    (thought if inside else said).append(text[start:])
    return "".join(said).strip(), "".join(thought).strip()
