"""An office from above, in shapes for the page and in characters for the terminal."""

from collections.abc import Sequence

from pytest_spatial.benchmarks.robot.office import DEPTH, WIDTH, Office, Point
from pytest_spatial.core.figures import Picture, Shape

_ACROSS, _DOWN = 4, 2  # characters to a metre


def floor_plan(
    office: Office, target: str, marks: Sequence[tuple[str, Shape]], caption: str, key: str
) -> Picture:
    """Each mark is a shape in the office's metres, and the character for its points."""
    grid = [[" "] * (WIDTH * _ACROSS) for _ in range(DEPTH * _DOWN)]

    def put(point: Point, character: str) -> None:
        row, column = int(point[1] * _DOWN), int(point[0] * _ACROSS)
        if 0 <= row < len(grid) and 0 <= column < len(grid[0]):
            grid[row][column] = character

    shapes = [Shape("line", outline(WIDTH / 2, DEPTH / 2, WIDTH, DEPTH))]
    for piece in office.furniture:
        shapes.append(
            Shape("polygon", outline(piece.x, piece.y, piece.width, piece.depth), "faint")
        )
        for row, line in enumerate(grid):
            for column in range(len(line)):
                if piece.covers(((column + 0.5) / _ACROSS, (row + 0.5) / _DOWN), 0.15):
                    line[column] = "#"
    for thing in office.objects:
        corners = outline(thing.x, thing.y, max(thing.width, 0.16), max(thing.depth, 0.16))
        shapes.append(Shape("polygon", corners, "truth" if thing.name == target else "plain"))
        shapes.append(Shape("label", [(thing.x, thing.y + 0.4)], text=thing.name))
        put(thing.point, "o")
    for character, shape in marks:
        shapes.append(shape)
        for point in shape.points if character else ():
            put(point, character)
    put(office.find(target).point, "T")

    wall = "+" + "-" * len(grid[0]) + "+"
    lines = [wall, *(f"|{''.join(line)}|" for line in reversed(grid)), wall]
    text = "\n".join([*lines, "T target  o other object  # furniture", key])
    return Picture(text, [_on_page(shape) for shape in shapes], caption)


def outline(x: float, y: float, width: float, depth: float) -> list[Point]:
    corners = (-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)
    return [(x + i * width / 2, y + j * depth / 2) for i, j in corners]


def _on_page(shape: Shape) -> Shape:
    points = [(round(x, 2), round(DEPTH - y, 2)) for x, y in shape.points]
    return Shape(shape.kind, points, shape.tone, shape.text)
