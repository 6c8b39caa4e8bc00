"""A proof drawn beside the reply's steps."""

import itertools
from collections.abc import Iterator, Sequence

from pytest_spatial.benchmarks.prontoqa.oracle import solve
from pytest_spatial.benchmarks.prontoqa.problems import Problem
from pytest_spatial.benchmarks.prontoqa.proof.claims import read_claims
from pytest_spatial.benchmarks.prontoqa.proof.metrics import (
    Traits,
    needed_proof,
    reply_text,
    unfounded,
)
from pytest_spatial.benchmarks.prontoqa.theory import Statement
from pytest_spatial.core.figures import Kind, Picture, Shape, Tone
from pytest_spatial.core.llm import Call

# Each kind of step: its sign in the terminal, and its mark and tone on the page.
_MARKS: dict[str, tuple[str, Kind, Tone]] = {
    "stated": ("+", "dot", "truth"),
    "picked": ("+", "dot", "truth"),
    "left out": ("-", "ring", "plain"),
    "left to the solver": ("=", "dot", "faint"),
    "does not follow": ("!", "cross", "fault"),
}
_ROW = 26  # pixels
_ROWS = 45  # a longer list has its runs folded, and its last faults left out


def draw(problem: Problem, transcript: Sequence[Call], traits: Traits) -> Picture:
    solution = solve(problem)
    theory = solution.theory
    claims = read_claims(reply_text(transcript), theory)
    said = dict.fromkeys(statement for sentence in claims for statement in sentence)
    steps, faults = (
        needed_proof(solution, said),
        list(itertools.islice(unfounded(theory, said), _ROWS)),
    )
    picks = traits.get("picks_premises")

    def status(step: Statement) -> str:
        if picks and step not in theory.given:
            return "left to the solver"
        return "left out" if step not in said else "picked" if picks else "stated"

    proved = list(_folded([(status(step), theory.say(step)) for step in steps]))
    strays = [("does not follow", theory.say(claim)) for claim in faults]
    rows = [*enumerate(proved, 1), *enumerate(strays, len(proved) + 2)]
    shapes = [Shape("note", [(0, 0)], "faint", "The proof")]
    if strays:
        shapes.append(Shape("note", [(0, len(proved) + 1)], "faint", "Also in the reply"))
    lines, key = [], {}
    for row, (words, sentence) in rows:
        sign, kind, tone = _MARKS[words]
        shapes.append(Shape(kind, [(0, row)], tone, legend=words))
        shapes.append(Shape("note", [(0, row)], text=sentence))
        lines.append(f"{sign} {sentence}")
        key[words] = f"{sign} {words}"
    text = "\n".join([*lines, f"({', '.join(key.values())})"])
    caption = f"The proof shows that the query is {solution.label.lower()}."
    return Picture(text, shapes, caption, (_ROW, _ROW))


def _folded(rows: Sequence[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """A long proof keeps the ends of each run of steps that fared alike."""
    for words, group in itertools.groupby(rows, lambda row: row[0]):
        run = list(group)
        if len(rows) > _ROWS and len(run) > 7:
            run[3:-3] = [(words, f"({len(run) - 6} more steps)")]
        yield from run
