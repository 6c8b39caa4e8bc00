"""A task of reasoning-gym as a `Benchmark`, with one of its parameters as the axis."""

import inspect
import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import lru_cache
from random import Random
from typing import Any

from pytest_spatial.core.benchmark import Axis, Benchmark, Score
from pytest_spatial.core.conversation.llm import LLM, Reply
from pytest_spatial.core.errors import BadInput, NoAnswer
from pytest_spatial.core.selection import require_known

_ASK = "End your reply with the final answer alone, inside <answer></answer> tags."
_MARKED = re.compile(
    r"<answer>(?P<tagged>(?:(?!</?answer>).)+)</answer>"
    r"|\\boxed\{(?:\\text\{(?P<worded>[^{}]+)\}|(?P<boxed>(?:[^{}]|\{[^{}]*\})+))\}"
    r"|^[#* ]*(?:final )?answer\**:\**[ ]*(?!.{0,4}(?:<answer>|\\boxed))"
    r"(?:(?P<line>[^\s][^\n]*)|\n(?P<block>.+))",
    re.I | re.M | re.S,
)
_WRAPPED = re.compile(r"```\w*\n(.*)```|\*\*(.*)\*\*\.?|`(.*)`\.?", re.S)
_RUNS_TEXT = re.compile(r"(?<!_)(?:eval|exec|parse_expr|sympify)\((?!entry\b)")


@dataclass(frozen=True)
class Puzzle:
    question: str
    size: int
    seed: int


def from_reasoning_gym(
    task: str, axis: str | Sequence[str], low: int, high: int, *, chance: float = 0.0, **config: Any
) -> Benchmark[Puzzle, str]:
    """`axis` names the parameter to turn, or several; `boxes` sets `min_boxes` and `max_boxes`.

    Each other keyword fixes a parameter of the task.
    """
    from reasoning_gym.factory import DATASETS, create_dataset

    require_known("task of reasoning-gym", [task], sorted(DATASETS))
    maker, parameters = DATASETS[task]
    if _RUNS_TEXT.search(inspect.getsource(maker.score_answer)):
        raise BadInput(f"reasoning-gym's scorer of {task} would run the model's answer as code")
    known = [field.name for field in fields(parameters) if field.name not in ("seed", "size")]
    names = [axis] if isinstance(axis, str) else list(axis)
    turned = [each for name in names for each in _range_of(name, known)]
    require_known(f"parameter of {task}", [*turned, *config], known)
    level = "_".join(names)

    def problems(size: int, seed: int) -> Any:
        try:
            return create_dataset(task, **config | dict.fromkeys(turned, size), seed=seed, size=1)
        except AssertionError as error:  # how reasoning-gym refuses a value
            raise BadInput(f"{task} does not take {level}={size} here. {error}".strip()) from None

    @lru_cache(maxsize=4096)
    def entry(size: int, seed: int) -> Any:
        """Drawn again for the scorer, which needs metadata that JSON would not keep."""
        return problems(size, seed)[0]

    def generate(rng: Random, **chosen: int) -> Puzzle:
        size, seed = chosen[level], rng.randrange(2**31)
        return Puzzle(entry(size, seed)["question"], size, seed)

    def oracle(problem: Puzzle, answer: str | None) -> Score:
        drawn = entry(problem.size, problem.seed)
        if drawn["question"] != problem.question:
            raise BadInput(f"reasoning-gym now draws another {task} from the seed {problem.seed}")
        given = problems(problem.size, problem.seed).score_answer(answer, drawn) if answer else 0
        # Its partial credit is for such things as holding the right answer among others.
        why = "" if given >= 1 else f"reasoning-gym gives it {given:.2f}, and only 1 counts"
        return Score(float(given >= 1), drawn["answer"], why)

    def right_reply(problem: Puzzle) -> str:
        expected = entry(problem.size, problem.seed)["answer"]
        return "" if expected is None else f"<answer>{expected}</answer>"

    sizes = Axis(level, low, high, chance, unit=" and ".join(names))
    for end in (low, high):  # a search must not meet a refusal after its first calls are paid
        problems(end, 0)
    return Benchmark(
        f"gym-{task}",
        generate,
        {level: [low, round((low * high) ** 0.5)]},
        {"base": base},
        oracle,
        parse=parse,
        axis=sizes,
        right_reply=right_reply,
        guess=lambda: chance,  # an estimate would draw many problems, and some take seconds
    )


def _range_of(name: str, known: Sequence[str]) -> list[str]:
    return [end for end in (f"min_{name}", f"max_{name}") if end in known] or [name]


def base(problem: Puzzle, llm: LLM) -> str:
    return parse(problem, llm(f"{problem.question.rstrip()}\n\n{_ASK}"))


def parse(problem: Puzzle, reply: Reply, strategy: str = "") -> str:
    """The last marked answer, or a reply of one word. An answer may be any text, such as a grid."""
    text = reply.said.replace("\r\n", "\n").strip()
    found = [
        mark[mark.lastgroup or 0]
        for mark in _MARKED.finditer(text)
        if not (reply.cut_off and mark.lastgroup in ("line", "block") and mark.end() == len(text))
    ]
    bare = text if len(text.split()) == 1 and not reply.cut_off else ""
    answer = [bare, *found][-1].strip()
    if wrapped := _WRAPPED.fullmatch(answer):
        answer = wrapped[wrapped.lastindex or 0].strip()
    if not answer:
        raise NoAnswer("the reply marks no answer")
    return answer
