"""An episode seen from above, in shapes for the page and in characters for the terminal."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from pytest_spatial.benchmarks.robot.office import DEPTH, WIDTH, Office, Point, distance
from pytest_spatial.benchmarks.robot.problems import Errand
from pytest_spatial.benchmarks.robot.simulation.episode import Episode, episode_of
from pytest_spatial.benchmarks.shared.sketch import outline
from pytest_spatial.core.figures import Picture, Shape

_ACROSS, _DOWN = 4, 2  # characters to a metre


def draw(problem: Errand, answer: str | None) -> Picture:
    office, goal, radius = problem.office, problem.office.find(problem.target), problem.radius
    angles = [step * math.tau / 32 for step in range(33)]
    ring = [(goal.x + radius * math.cos(a), goal.y + radius * math.sin(a)) for a in angles]
    shapes = [
        *_room(office, problem.target),
        Shape("line", ring, "truth", legend=f"within {radius:g} m of it"),
        Shape("ring", [office.start.point], "answer", legend="start"),
    ]
    marks: dict[str, Sequence[Point]] = {"o other object": [o.point for o in office.objects]}
    if isinstance(answer, str) and answer.strip():
        episode = episode_of(problem, answer)
        shapes += _run(episode, goal.point, problem.target)
        track = [pose.point for pose in episode.track]
        marks |= {". track": track, "E end": track[-1:], "x collision": episode.collisions}
    marks |= {"S start": [office.start.point], "T target": [goal.point]}
    caption = f"The office from above, {WIDTH} m by {DEPTH} m."
    return Picture(_text(office, marks), list(map(_on_page, shapes)), caption, (24, 40))


def _room(office: Office, target: str) -> Iterator[Shape]:
    yield Shape("line", outline(WIDTH / 2, DEPTH / 2, WIDTH, DEPTH), legend="wall")
    for piece in office.furniture:
        corners = outline(piece.x, piece.y, piece.width, piece.depth)
        yield Shape("polygon", corners, "faint", legend="furniture or partition")
    for thing in office.objects:
        corners = outline(thing.x, thing.y, max(thing.width, 0.25), max(thing.depth, 0.25))
        if thing.name == target:
            yield Shape("polygon", corners, "truth", legend=f"the {target}")
        else:
            yield Shape("polygon", corners, legend="another object")
        x = min(max(thing.x, 1), WIDTH - 1)  # so that the name stays in the picture
        yield Shape("label", [(x, thing.y + 0.5)], text=thing.name)


def _run(episode: Episode, goal: Point, target: str) -> Iterator[Shape]:
    track = [pose.point for pose in (*episode.track[::3], episode.track[-1])]
    if any(distance(point, track[0]) > 0.05 for point in track):
        yield Shape("line", track, "answer", legend=f"the track, over {episode.seconds:g} s")
    words = f"end, {distance(track[-1], goal):.2f} m from the {target}"
    yield Shape("dot", track[-1:], "answer", legend=words)
    if episode.collisions:
        yield Shape("cross", episode.collisions, "fault", legend="collision")


def _on_page(shape: Shape) -> Shape:
    return replace(shape, points=[(round(x, 2), round(DEPTH - y, 2)) for x, y in shape.points])


def _text(office: Office, marks: dict[str, Sequence[Point]]) -> str:
    """Each of `marks` begins with its character. A later one covers an earlier."""

    def floor(row: int, column: int) -> str:
        point = (column + 0.5) / _ACROSS, (row + 0.5) / _DOWN
        return "#" if any(piece.covers(point, 0.15) for piece in office.furniture) else " "

    grid = [[floor(r, c) for c in range(WIDTH * _ACROSS)] for r in range(DEPTH * _DOWN)]
    for words, points in marks.items():
        for x, y in points:
            if 0 <= x < WIDTH and 0 <= y < DEPTH:
                grid[int(y * _DOWN)][int(x * _ACROSS)] = words[0]
    wall = "+" + "-" * len(grid[0]) + "+"
    key = [words for words in ("# furniture", *marks) if any(words[0] in row for row in grid)]
    return "\n".join([wall, *(f"|{''.join(row)}|" for row in reversed(grid)), wall, "  ".join(key)])
