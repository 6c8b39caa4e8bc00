import random

import pytest

from pytest_spatial import Reply, stepgame
from pytest_spatial.benchmarks.stepgame.oracle import solve
from pytest_spatial.benchmarks.stepgame.problems import Story, generate
from pytest_spatial.benchmarks.stepgame.story.relations import OFFSETS, Fact, moved
from tests.support.cases import run_case, says

# In a step, a is the agent reached and b the next; p and q are their places, and d is the move.
STYLES = [
    "Link: sentence {n} joins {a} and {b}. Map: {fact}. Calculate: {b} = {p} + {d} = {q}.",
    'According to {n}, "{told}" This means {fact}. {b}= {a}+ offset({r}) = {p}+{d}={q}.',
    "{i}. Sentence {n}: {fact}, so **{b} = {q}**",
    "- {back}, so {b} is at {q}.",
    "Step {i}: {fact} \u2192 {q}",
    "| {i} | {a} \u2192 {b} | {r} | {d} | {q} |",
    "{b}: {q}",
    r"\({b} = {a} + {d} = {q}\)",
    "**Step {i}**\n{fact} (sentence {n}).\nMove: {d}\nNew position: {q}\n",
    "From {a} {p}, we go {r} and reach {b} at {q}.",
    "{fact}, which puts it at x = {x}, y = {y}.",
    "{told} So {b} = [{x}, {y}].",
    "{back}.",
    "{a} -> {b}: {d}",
]


def planted(rng, style):
    """A story, a reply to it with one slip, and the step of that slip."""
    k = rng.choice([1, 2, 3, 5, 8, 12, 20])
    story = generate(rng, k, form=rng.choice(["standard", "hard"]), padding=rng.choice([0, 0, 20]))
    solution, step = solve(story), rng.randint(1, k)
    has_words, has_places = "{fact" in style or "{back" in style, "{q" in style or "{x" in style
    kind = rng.choice(["mapping"] + ["arithmetic", "link"] * (has_words and has_places))
    lines, p = rng.choice([[], [f"Let {solution.source} be at (0, 0)."]]), (0, 0)
    for i, hop in enumerate(solution.hops, 1):
        b, r, a = hop.fact.subject, hop.fact.relation, hop.fact.reference
        other = rng.choice([name for name in OFFSETS if name not in (r, "overlap")])
        slip, n = kind if i == step else "", hop.sentence
        r = other if slip in ("mapping", "link") else r
        n += slip == "link"
        q = moved(p, other if slip else r)
        fact, told = Fact(b, r, a), story.story[hop.sentence - 1]
        words = {"fact": fact, "back": fact.reversed(), "told": told, "x": q[0], "y": q[1]}
        lines.append(style.format(i=i, n=n, a=a, b=b, r=r, p=p, d=OFFSETS[r], q=q, **words))
        p = q
    text = "\n".join(lines)
    text = rng.choice([text, text.replace(", -", ",\u2212"), text.replace("(1, ", "(+1, ")])
    wrong = rng.choice([name for name in OFFSETS if name != solution.relation])
    return story, f"{text}\nThat settles it.\nAnswer: {wrong}", step


def first_error(story, reply):
    return run_case(stepgame, "cot", says(reply), problem=story)["metrics"].get("first_error")


@pytest.mark.parametrize("style", STYLES)
def test_a_planted_slip_is_named(style):
    rng, missed = random.Random(style), []
    for _ in range(15):
        story, reply, step = planted(rng, style)
        found = first_error(story, reply)
        if not found or (found["step"], found["of"]) != (step, story.k):
            missed.append((reply, step, found))
    assert not missed


# From B at (0, 0): C is at (1, 0), D at (1, 1) and E at (2, 1). Z is a dead end.
STORY = Story(
    ("C lies east of B.", "D sits above C.", "E lies east of D.", "Z sits below C."),
    "Where is agent B relative to agent E?",
    3,
)


@pytest.mark.parametrize(
    ("working", "step", "kind"),
    [
        (
            "C is right of B. C = (0, 0) + (1, 0) = (-1, 0). D = (-1, 1). E = (0, 1).",
            1,
            "arithmetic",
        ),
        ("C = (5, 5) + (1, 0) = (6, 5). D = (6, 5) + (0, 1) = (6, 4).", 2, "arithmetic"),
        ("C = (0, 0) + (-1, 0) = (-1, 0). D = (-1, 1). E = (0, 1).", 1, "mapping"),
        ("B = (0, 0), C = (1, 0), D = (1, 1), E = (0, 1).", 3, "position"),
        ("E = (0, 0), D = (1, 0), C = (1, -1), B = (0, -1).", 1, "position"),
        ("C is right of B. Z is above C. D is above C. E is left of D.", 3, "mapping"),
        ("C is left of B. Wait, C is right of B. D is below C. E is right of D.", 2, "mapping"),
        ("C is right of B. Z is below C. E is left of Z.", 2, "link"),
        ("C is right of B. D is above C. E is right of D.", 3, "conclusion"),
        ("B -> C: (1, 0)\nC -> D: (0, 1)\nD -> E: (-1, 0)", 3, "mapping"),
    ],
)
def test_the_step_is_that_of_the_chain(working, step, kind):
    assert first_error(STORY, f"{working}\nAnswer: above") == {"step": step, "of": 3, "kind": kind}


@pytest.mark.parametrize(
    "reply",
    [
        "Answer: above",
        "I followed the sentences with care.\nAnswer: above",
        "B = (0, 0), C = (1, 0), and in the end E = (0, -1).\nAnswer: above",
        "C is right of B, and so on along the chain.\nAnswer: above",
        "C is right of B. D is above C. E is right of D. The sum is 0, -1.\nAnswer: above",
        "C is left of B. D is above C. E is right of D.\nAnswer: lower-left",
        Reply("C is right of B. Z is below C. Then", "length"),
    ],
)
def test_no_step_is_guessed(reply):
    assert first_error(STORY, reply) is None


@pytest.mark.parametrize("level", [{"k": 17}, {"k": 54}, {"k": 300}, {"k": 4, "padding": 500}])
def test_a_large_picture_marks_the_asked_agents_and_the_slip(level):
    story = generate(random.Random(0), form="hard", **level)
    solution = solve(story)
    facts = [hop.fact for hop in solution.hops]
    facts[2] = Fact(facts[2].reference, facts[2].relation, facts[2].subject)
    wrong = "left" if solution.relation == "right" else "right"
    reply = ". ".join([*map(str, facts), f"Answer: {wrong}"])
    picture = run_case(stepgame, "cot", says(reply), problem=story)["picture"]
    names = ",".join(shape["text"] for shape in picture["shapes"] if shape["kind"] == "label")
    assert {solution.source, solution.target} <= set(names.split(","))
    assert len(names.split(",")) <= 30
    assert [s["kind"] for s in picture["shapes"] if s["tone"] == "fault"] == ["line", "cross"]
    assert f"step 3 of {level['k']}" in picture["caption"]
