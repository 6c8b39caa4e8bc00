import json
import random
import re

import numpy as np
import pytest

from pytest_spatial import Image, Reply, dice, evaluate
from pytest_spatial.benchmarks.dice import CIRCLES, MAX_PICTURED, SIDES, Die, moved
from tests.support.cases import run_case, says

DIE = Die(("bee", "cat", "dog", "fox", "owl", "pig"), ("north", "clockwise", "east"), "top")
# x is east, y north and z up. A move is a quarter turn about an axis, by the right-hand rule.
NORMALS = {"top": (0, 0, 1), "north": (0, 1, 0), "east": (1, 0, 0)}
NORMALS |= {"bottom": (0, 0, -1), "south": (0, -1, 0), "west": (-1, 0, 0)}
AXES = {"north": (-1, 0, 0), "south": (1, 0, 0), "east": (0, 1, 0), "west": (0, -1, 0)}
AXES |= {"clockwise": (0, 0, -1), "anticlockwise": (0, 0, 1)}
MATRICES = {move: np.outer(a, a) + np.cross(a, np.eye(3, dtype=int)).T for move, a in AXES.items()}


def by_matrices(faces, moves, asked):
    rotation = np.eye(3, dtype=int)
    for move in moves:
        rotation = MATRICES[move] @ rotation
    (face,) = [f for side, f in faces.items() if tuple(rotation @ NORMALS[side]) == NORMALS[asked]]
    return face


def solver(messages, role):
    """Knows only the prompt."""
    prompt = messages[0]["content"]
    faces = dict(re.findall(r"(\w+)=(\w+)", prompt))
    moves = re.findall(r"(?m)^\d+\. \w+ (\w+)$", prompt)
    return "Answer: " + by_matrices(faces, moves, re.search(r"on the (\w+) side", prompt)[1])


def agrees_with_matrices(index, rolls):
    case = run_case(dice, "base", solver, level={"rolls": rolls}, index=index)
    return case["outcome"] == "correct" and len(case["problem"]["moves"]) == rolls


def test_rotation_matrices_give_the_same_face_from_the_prompt():
    assert all(agrees_with_matrices(index, n) for n in (1, 2, 7, 40) for index in range(15))
    assert agrees_with_matrices(0, 1000)


def seen_moves(image):
    """The moves, from the pixels: the grid's grey lines, blue arrowheads, and the letters."""
    pixels = np.asarray(image.to_pillow().convert("RGB")).astype(int)
    grey, blue, green, red = (
        (pixels == colour).all(axis=2)
        for colour in ((150, 150, 150), (0, 60, 190), (0, 135, 50), (210, 25, 25))
    )
    xs, ys = (np.flatnonzero(grey.sum(axis) > 0.6 * grey.sum(axis).max()) for axis in (0, 1))

    def middle(i, j):
        return (xs[i] + xs[i + 1]) // 2 + 1, (ys[j] + ys[j + 1]) // 2 + 1

    def patch(mask, x, y, half):
        return mask[y - half : y + half, x - half : x + half]

    cells = list(np.ndindex(len(xs) - 1, len(ys) - 1))
    (cell,), moves = [c for c in cells if patch(green, *middle(*c), 7).any()], []
    while True:
        (x, y), (i, j) = middle(*cell), cell
        if (letter := patch(red, x, y, 5)).any():
            moves.append("anticlockwise" if letter[2:-2, 4:6].any() else "clockwise")  # A's bar
        for move, (dx, dy) in {
            "north": (0, -1),
            "south": (0, 1),
            "east": (1, 0),
            "west": (-1, 0),
        }.items():
            if (i + dx, j + dy) in cells:
                u, v = (np.array(middle(i + dx, j + dy)) + (x, y)) // 2  # noqa: RUF005
                behind, ahead = (patch(blue, u + n * dx, v + n * dy, 4).sum() for n in (-4, 4))
                if behind > ahead + 8:  # the head's base is wider than its tip
                    moves.append(move)
                    cell = i + dx, j + dy
                    break
        else:
            return tuple(moves)


def shown(problem):
    sent = []
    dice.strategies["base"](
        problem, lambda m: sent.extend(m[0]["content"]) or Reply("bee"), "image"
    )
    (image,) = [part for part in sent if isinstance(part, Image)]
    assert not re.search("|".join(problem.faces), " ".join(p for p in sent if p is not image))
    return image


@pytest.mark.parametrize("rolls", [1, 2, 9, 60, MAX_PICTURED])
def test_the_picture_alone_gives_the_moves(rolls):
    problem = dice.generate(random.Random(rolls), rolls)
    assert seen_moves(shown(problem)) == problem.moves


def test_the_pixels_never_change():
    assert shown(DIE).digest == "9fa6435007b90986e91447ccbb02fa96"


def test_a_path_that_a_picture_cannot_show_is_refused_before_a_call():
    with pytest.raises(ValueError, match="takes a rolls of at most 300"):
        evaluate(dice, lambda messages: 1 / 0, set={"rolls": 301, "format": "image"}, record="off")
    for moves in [("north", "south"), ("clockwise",), ("east", "clockwise", "clockwise")]:
        with pytest.raises(ValueError, match="cannot show this path"):
            shown(Die(DIE.faces, moves, "top"))


def slip_is_found(seed, rolls):
    """A scripted model makes one wrong move, and goes on from there."""
    rng = random.Random(seed)
    problem = dice.generate(rng, rolls)
    style = rng.choice(["{0}. {2}", "**Move {0}** ({1}): {2}", "Step {0}: {1}\n   - {2}"])
    planted, faces, lines = rng.randint(1, rolls), problem.faces, ["I track three faces."]
    for step, move in enumerate(problem.moves, 1):
        faces = moved(faces, rng.choice(sorted({*CIRCLES} - {move})) if step == planted else move)
        state = ", ".join(f"{s}={faces[SIDES.index(s)]}" for s in ("top", "north", "east"))
        lines.append(style.format(step, move, state))
    wrong = rng.choice([face for face in faces if not dice.oracle(problem, face).value])
    reply = "\n".join([*lines, rng.choice([f"Answer: {wrong}", "I cannot tell."])])
    found = run_case(dice, "cot", says(reply), problem=problem)["metrics"].get("first_error")
    return found and (found["step"], found["of"]) == (planted, rolls)


def test_a_planted_slip_is_found():
    assert all(slip_is_found(seed, 1 + seed) for seed in range(30))


FIRST = "1. top=fox, north=bee, east=owl\n"


@pytest.mark.parametrize(
    ("working", "error"),
    [
        ("1. top=dog, north=cat, east=owl", (1, "direction")),
        (FIRST + "2. top=fox, north=bee, east=owl", (2, "move")),
        (FIRST + "2. top=fox, north=dog, east=bee", (2, "faces")),
        (FIRST + "2. top=fox, north=pig, east=bee\n3. top=cat, north=pig", (3, "conclusion")),
        (FIRST + "3. top=bee, north=pig, east=fox", None),
        ("I pictured it.", None),
    ],
)
def test_a_miss_has_its_kind_and_its_picture(working, error):
    case = run_case(dice, "cot", says(f"{working}\nAnswer: pig"), problem=DIE)
    due = error and {"step": error[0], "of": 3, "kind": error[1]}
    assert case["metrics"].get("first_error") == due
    assert case["why"].startswith("the top face is cat; pig is the north face")
    assert any(shape["kind"] == "ring" for shape in case["picture"]["shapes"]) == bool(error)


def test_a_file_may_have_its_own_faces_and_spellings(tmp_path, cli):
    row = {"faces": [1, 6, 2, 5, 3, 4], "moves": "Roll North, counter-clockwise", "asked": "West"}
    path = tmp_path / "dice.jsonl"
    path.write_text(json.dumps({**row, "label": 1, "response": "Answer: 1"}))
    assert "1 item: 1 agree" in cli("audit", "dice", path).out
    assert cli("score", "dice", path, json=True).outcomes == ["correct"]
    path.write_text(json.dumps({**row, "moves": ["up"]}))
    assert "line 1: moves must list" in cli("audit", "dice", path).text
