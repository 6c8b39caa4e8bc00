"""In a file, a late call of an episode holds only what it adds to an earlier call's prompt."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from pytest_spatial.core.conversation.prefixes import WHOLE, closest, shared_start

Call = dict[str, Any]  # compact, so each text is its paragraphs
_PARAGRAPH = "\n\n"


def shortened(calls: Sequence[Call]) -> Iterator[Call]:
    """`continues` names the earlier call, and how much of its prompt comes first."""
    prompts: list[list[Any]] = []
    made: Counter[int | None] = Counter()  # by sample
    for call in calls:
        made[call.get("sample")] += 1
        is_late = made[call.get("sample")] > WHOLE
        yield call | _continuation(prompts, call["messages"]) if is_late else call
        prompts.append(call["messages"])


def restored(calls: Sequence[Call]) -> list[Call]:
    """Raises ValueError for a call that continues what is not there."""
    whole: list[Call] = []
    for call in calls:
        if link := call.get("continues"):
            if link["call"] >= len(whole):
                raise ValueError("a call continues one that does not come before it")
            before, own, at = whole[link["call"]]["messages"], call["messages"], link["messages"]
            if characters := link.get("characters"):
                if at >= len(before) or not own:
                    raise ValueError("a call continues a message that is not there")
                text = _text(before[at])[:characters] + _text(own[0])
                own = [own[0] | {"content": text.split(_PARAGRAPH)}, *own[1:]]
            call = {n: v for n, v in call.items() if n != "continues"} | {
                "messages": before[:at] + own
            }
        whole.append(call)
    return whole


def _continuation(prompts: Sequence[list[Any]], messages: list[Any]) -> Call:
    at, shared = closest(prompts, messages)
    before, own, link = prompts[at], messages[shared:], {"call": at, "messages": shared}
    old, new = (_text(each[shared]) if each[shared:] else "" for each in (before, messages))
    characters = shared_start(old, new)
    if len(new) > len(old) and characters * 2 > len(new):  # one message that grows
        own = [own[0] | {"content": new[characters:].split(_PARAGRAPH)}, *own[1:]]
        return {"continues": link | {"characters": characters}, "messages": own}
    return {"continues": link, "messages": own} if shared and len(messages) > len(before) else {}


def _text(message: dict[str, Any]) -> str:
    """Empty for one with a picture."""
    parts = message["content"]
    return _PARAGRAPH.join(parts) if all(isinstance(part, str) for part in parts) else ""
