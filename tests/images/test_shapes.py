"""A `Picture` as an `Image`."""

import pytest

from pytest_spatial import Picture, Shape


def test_each_shape_is_where_its_points_are_and_has_its_tone():
    shapes = [
        Shape("polygon", [(0, 0), (2, 0), (0, 2)], "truth"),
        Shape("line", [(2, 2), (4, 0)]),
        Shape("ring", [(3, 3)], "fault"),
        Shape("dot", [(1, 3)], "answer"),
        Shape("cross", [(4, 4)], "fault"),
    ]
    pixels = Picture("", shapes, scale=(50, 50)).image().to_pillow().convert("RGB")
    white, red = (255, 255, 255), (210, 25, 25)
    due = {(0.5, 0.5): (0, 135, 50), (1.2, 1.2): white, (3, 1): (0, 0, 0), (1, 3): (0, 60, 190)}
    due |= {(3, 3): white, (3.16, 3): red, (4, 4): red}
    assert pixels.size == (232, 232)
    assert {
        (x, y): pixels.getpixel((16 + round(50 * x), 16 + round(50 * y))) for x, y in due
    } == due


def test_no_two_letters_look_alike():
    letters = "abcdefghijklmnopqrstuvwxyz123456789.,:-+()=/?'"
    images = {Picture("", [Shape("label", [(0, 0)], text=text)]).image() for text in letters}
    assert len(images) == len(letters)


@pytest.mark.parametrize(
    ("picture", "cause"),
    [
        (Picture("only text"), "has none"),
        (Picture("", [Shape("note", [(0, 0)], text="50%")]), "cannot show '%'"),
        (Picture("", [Shape("line", [(0, 0), (1e6, 1)])], scale=(10, 10)), "2,000 a side"),
    ],
)
def test_what_cannot_be_drawn_is_refused(picture, cause):
    with pytest.raises(ValueError, match=cause):
        picture.image()
