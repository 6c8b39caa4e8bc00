"""How far the reasoning on a probe's last question reuses that on earlier ones (section 3.4.2)."""

import base64
import math
import re
import struct
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from pytest_spatial.benchmarks.maze import prompts
from pytest_spatial.benchmarks.maze.probes.embedding import embed
from pytest_spatial.benchmarks.maze.probes.questions import Probe
from pytest_spatial.benchmarks.maze.replies import reasonings
from pytest_spatial.core.benchmark import Record
from pytest_spatial.core.conversation.llm import LLM, Call, Reply

_JUDGED = {"score": "judge", "from_first": "judge_from_q0", "from_second": "judge_from_q1"}


def _texts(problem: Probe, transcript: Sequence[Call]) -> tuple[list[str], str] | None:
    """The earlier reasoning and the later. A bare last verdict counts, as reusing nothing."""
    if not transcript:
        return None
    *before, later = reasonings(problem, transcript[-1].reply)
    before = before[:1] if problem.questions[0] == problem.questions[-1] else before
    earlier = [text for text in before if text]
    return (earlier, later) if later is not None and len(earlier) == len(before) else None


def cut_off(transcript: Sequence[Call]) -> bool:
    """A reply that is cut off after some verdicts is not `truncated`, so it is counted here."""
    return bool(transcript) and transcript[-1].reply.cut_off


def rouge(problem: Probe, transcript: Sequence[Call]) -> float | None:
    texts = _texts(problem, transcript)
    return fmean(rouge_l(text, texts[1]) for text in texts[0]) if texts else None


def rouge_l(one: str, other: str) -> float:
    """The F-measure, with rouge-score's tokens and no stemming."""
    from rapidfuzz.distance import LCSseq

    numbers: dict[str, int] = {}
    a, b = (
        [numbers.setdefault(word, len(numbers)) for word in re.findall("[a-z0-9]+", text.lower())]
        for text in (one, other)
    )
    return 2 * LCSseq.similarity(a, b) / (len(a) + len(b)) if a and b else 0.0


def semantic_coverage(problem: Probe, transcript: Sequence[Call]) -> dict[str, Any] | None:
    """The vectors are kept, so that a table can pair texts from different mazes."""
    texts = _texts(problem, transcript)
    if not texts:
        return None
    earlier = [fmean(parts) for parts in zip(*map(embed, texts[0]), strict=True)]
    later = embed(texts[1])
    packed = struct.pack(f"<{2 * len(later)}e", *earlier, *later)
    return {
        "semantic_coverage": (1 + _dot(earlier, later)) / 2,
        "embeddings": base64.b64encode(packed).decode(),
    }


def unrelated_coverage(cases: Sequence[Record]) -> float | None:
    """Semantic coverage between one case's earlier text and another's later, over all pairs."""
    vectors = [
        [number for (number,) in struct.iter_unpack("<e", base64.b64decode(packed))]
        for case in cases
        if (packed := case["metrics"].get("embeddings"))
    ]
    if len(vectors) < 2:
        return None
    half, total = len(vectors[0]) // 2, [sum(parts) for parts in zip(*vectors, strict=True)]
    own = sum(_dot(vector[:half], vector[half:]) for vector in vectors)
    return (1 + (_dot(total[:half], total[half:]) - own) / (len(vectors) * (len(vectors) - 1))) / 2


def _dot(a: Sequence[float], b: Sequence[float]) -> float:
    return math.fsum(x * y for x, y in zip(a, b, strict=True))


def judge(problem: Probe, transcript: Sequence[Call], llm: LLM) -> dict[str, float | None] | None:
    texts = _texts(problem, transcript)
    if not texts:
        return None
    reply = llm(prompts.judge(*texts), role="judge")
    fields = list(_JUDGED) if len(texts[0]) > 1 else ["score"]
    return {_JUDGED[field]: read_judgement(reply, field) for field in fields}


def read_judgement(reply: Reply, field: str) -> float | None:
    """The field's number from 0 to 100. The rest need not be valid JSON, and often is not."""
    # A number that a cut-off reply ends on may have lost a digit.
    end = r"[,}\n]" if reply.cut_off else r"[,}\n]|\.?\s*$|\.?\s+[(A-Za-z]"
    found = re.findall(
        rf"""(?<!\w){field}["'*]{{0,3}} ?[:=][\s"'*]{{0,6}}(\d{{1,3}}(?:\.\d{{1,6}})?)"""
        rf"""(?: ?%| ?/ ?100| out of 100)?["'*]{{0,3}}(?! (?:out of|to|or|for)\b) ?(?:{end})""",
        reply.said,
        re.I,
    )
    return float(found[-1]) if found and float(found[-1]) <= 100 else None
