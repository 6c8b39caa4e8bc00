"""A proof drawn beside the reply's steps."""

import itertools
from collections.abc import Sequence

from pytest_spatial.benchmarks.prontoqa.oracle import solve
from pytest_spatial.benchmarks.prontoqa.problems import Problem
from pytest_spatial.benchmarks.prontoqa.proof.claims import read_claims
from pytest_spatial.benchmarks.prontoqa.proof.metrics import (
    Traits,
    needed_proof,
    reply_text,
    unfounded,
)
from pytest_spatial.benchmarks.prontoqa.proof.slips import first_slip
from pytest_spatial.benchmarks.prontoqa.theory import Statement
from pytest_spatial.core.conversation.llm import Call
from pytest_spatial.core.figures import Kind, Picture, Shape, Tone

# Each kind of step: its sign in the terminal, and its mark and tone on the page.
_MARKS: dict[str, tuple[str, Kind, Tone]] = {
    "stated": ("+", "dot", "truth"),
    "picked": ("+", "dot", "truth"),
    "left out": ("-", "ring", "plain"),
    "left to the solver": ("=", "dot", "faint"),
    "the first wrong claim": ("!", "cross", "fault"),
    "does not follow": ("x", "cross", "plain"),
    "not shown": (":", "dot", "faint"),
}
_ROW = 26  # pixels
_ROWS = 14  # of a longer proof, only the ends and the steps around the first fault are listed
_STRAYS = 4


def draw(
    problem: Problem, transcript: Sequence[Call], traits: Traits, answer: str | None = None
) -> Picture:
    solution = solve(problem)
    theory = solution.theory
    claims = read_claims(reply_text(transcript), theory)
    said = dict.fromkeys(statement for sentence in claims for statement in sentence)
    steps = needed_proof(solution, said)
    picks = traits.get("picks_premises")

    def status(step: Statement) -> str:
        if picks and step not in theory.given:
            return "left to the solver"
        return "left out" if step not in said else "picked" if picks else "stated"

    slip, claim = (not picks and first_slip(solution, steps, list(said), answer)) or (None, None)
    listed = [(status(step), theory.say(step)) for step in steps]
    focus = next((at for at, (words, _) in enumerate(listed) if words == "left out"), 0)
    if slip and slip.kind != "conclusion":
        focus = [at for at, step in enumerate(steps) if step.rule][slip.step - 1]
    proved = _folded(listed, focus)
    faults = (fault for fault in unfounded(theory, said) if fault != claim)
    strays = [("the first wrong claim", theory.say(claim))] if claim else []
    strays += [("does not follow", theory.say(f)) for f in itertools.islice(faults, _STRAYS)]
    rows = [*enumerate(proved, 1), *enumerate(strays, len(proved) + 2)]
    shapes = [Shape("note", [(0, 0)], "faint", "The proof")]
    if strays:
        shapes.append(Shape("note", [(0, len(proved) + 1)], "faint", "Also in the reply"))
    lines, key = [], {}
    for row, (words, sentence) in rows:
        sign, kind, tone = _MARKS[words]
        shapes.append(Shape(kind, [(0, row)], tone, legend=words))
        shapes.append(Shape("note", [(0, row)], "fault" if tone == "fault" else "plain", sentence))
        lines.append(f"{sign} {sentence}")
        key[words] = f"{sign} {words}"
    text = "\n".join([*lines, f"({', '.join(key.values())})"])
    caption = f"The proof shows that the query is {solution.label.lower()}."
    if slip and slip.kind != "conclusion":
        caption += f" The reply first goes wrong at step {slip.step} of {slip.of}."
        at = next(row for row, (_, sentence) in rows if sentence == listed[focus][1])
        shapes.append(
            Shape("arrow", [(-1.4, at), (-0.5, at)], "fault", legend="where it went wrong")
        )
    return Picture(text, shapes, caption, (_ROW, _ROW))


def _folded(rows: Sequence[tuple[str, str]], focus: int) -> list[tuple[str, str]]:
    def shown(at: int) -> bool:
        return len(rows) <= _ROWS or at < 2 or at >= len(rows) - 2 or abs(at - focus) <= 3

    kept: list[tuple[str, str]] = []
    for show, group in itertools.groupby(range(len(rows)), shown):
        run = [rows[at] for at in group]
        kept += run if show or len(run) == 1 else [("not shown", f"({len(run)} more statements)")]
    return kept
