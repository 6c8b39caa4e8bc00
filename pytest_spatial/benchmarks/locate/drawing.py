"""The voxels around the target, from above and from the side, and a journey's lines of sight."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from pytest_spatial.benchmarks.locate.oracle import truth
from pytest_spatial.benchmarks.locate.problems import Log
from pytest_spatial.benchmarks.locate.reckoning import Journey, rays, route
from pytest_spatial.benchmarks.locate.strategies import sighted
from pytest_spatial.benchmarks.locate.voxels import SHAPE, SIZE, Voxel, centre, voxel_at
from pytest_spatial.benchmarks.robot.office import DEPTH, WIDTH
from pytest_spatial.benchmarks.shared.sketch import Point, lattice, numbers, outline
from pytest_spatial.core.figures import Picture, Shape

_AROUND = 2  # voxels that are shown beyond the outermost mark


@dataclass(frozen=True)
class _View:
    """The first index runs across, and the one numbered `axis` runs upwards."""

    title: str
    axis: int
    across: range
    up: range
    top: float

    def point(self, place: Sequence[float]) -> Point:
        """Of a place in metres. One beyond the view is just outside its edge."""
        x, y = place[0] / SIZE - self.across.start, self.up.stop - place[self.axis] / SIZE
        x, y = max(-0.1, min(x, len(self.across) + 0.1)), max(-0.1, min(y, len(self.up) + 0.1))
        return round(x, 2), round(self.top + y, 2)

    def frame(self) -> Iterator[Shape]:
        yield Shape("note", [(-1, self.top - 1.5)], text=self.title)
        yield from lattice(len(self.across), len(self.up), self.top)
        yield from numbers(self.across, self.up[::-1], self.top)

    def lines(self, marks: Sequence[tuple[Voxel, str]]) -> Iterator[str]:
        signs = {(voxel[0], voxel[self.axis]): sign for voxel, sign in marks}
        yield self.title
        yield "  " + "".join(f"{i:3}" for i in self.across)
        for n in reversed(self.up):
            yield f"{n:2}" + "".join(f"{signs.get((i, n), '.'):>3}" for i in self.across)


def draw(problem: Log, answer: Voxel | None) -> Picture:
    if answer is not None and voxel_at(centre(answer)) != tuple(answer):
        picture = draw(problem, None)
        outside = f"The answer {tuple(answer)} is outside the voxels, and is not drawn."
        return replace(picture, caption=f"{picture.caption} {outside}")
    if isinstance(problem, Journey):
        return _journey(problem, answer)
    right, places, target = truth(problem), sighted(problem), problem.target
    marks = [*((voxel_at(place), "+") for place in places), (right, "T")]
    if answer is not None:
        marks.append((answer, "A"))
    across, deep = (_span([voxel[axis] for voxel, _ in marks], SHAPE[axis]) for axis in (0, 1))
    views = [
        _View("From above: i across, j up", 1, across, deep, 0),
        _View("From the side: i across, k up", 2, across, range(SHAPE[2]), len(deep) + 2.5),
    ]
    shapes: list[Shape] = []
    for view in views:
        square, seen = outline(*view.point(centre(right))), list(map(view.point, places))
        shapes += [
            *view.frame(),
            Shape("polygon", square, "truth", legend=f"the {target}'s voxel {right}"),
            Shape("dot", seen, legend="where a sighting in the log puts it"),
        ]
        if answer is not None:
            square = outline(*view.point(centre(answer)))
            shapes.append(Shape("line", square, "fault", legend=f"the answer {tuple(answer)}"))
    key = "(T true voxel, + sighting" + (")" if answer is None else ", A answer, over any other)")
    text = "\n".join([*(line for view in views for line in view.lines(marks)), key])
    return Picture(text, shapes, f"A voxel is (i, j, k), and {SIZE:g} m wide.", (20, 30))


def _journey(problem: Journey, answer: Voxel | None) -> Picture:
    """From the first sighting on, since the legs before it may stray too far to draw."""
    right, seen = truth(problem), rays(problem)
    driven = [pose.point for pose in route(problem)[seen[0].frame :]]

    shapes = [
        Shape("line", outline(WIDTH / 2, DEPTH / 2, WIDTH, DEPTH), legend="the edge of the voxels"),
        Shape("arrow", driven, "faint", legend=f"the route from frame {seen[0].frame}"),
    ]
    for ray in seen:
        x, y = ray.pose.point
        line = [(x, y), (ray.inside() or [ray.at(WIDTH)])[-1]]
        shapes.append(Shape("line", line, legend="a line of sight, from its frame's number"))
        shapes.append(Shape("label", [(x, y + 0.4)], text=str(ray.frame)))
    # The view from the side stands under all that the view from above holds.
    height = SHAPE[2] * SIZE
    floor = min(y for shape in shapes for _, y in shape.points) - height - 1.5
    shapes.append(
        Shape("note", [(-0.5, floor + height + 0.6)], text="From the side: x across, z up")
    )
    shapes.append(Shape("line", outline(WIDTH / 2, floor + height / 2, WIDTH, height)))
    for ray in seen:
        line = [(0, floor + ray.height), (WIDTH, floor + ray.height)]
        shapes.append(Shape("line", line, "faint", legend="the height that a sighting gives"))

    def squares(voxel: Voxel) -> list[list[Point]]:
        x, y, z = centre(voxel)
        return [outline(x, y, SIZE, SIZE), outline(x, floor + z, SIZE, SIZE)]

    legend = f"the {problem.target}'s voxel {right}"
    shapes += [Shape("polygon", square, "truth", legend=legend) for square in squares(right)]
    if answer is not None:
        legend = f"the answer {tuple(answer)}"
        shapes += [Shape("line", square, "fault", legend=legend) for square in squares(answer)]
    upright = [
        replace(shape, points=[(round(x, 2), round(DEPTH - y, 2)) for x, y in shape.points])
        for shape in shapes
    ]
    lines = [
        f"frame {ray.frame}: from ({ray.pose.x:g}, {ray.pose.y:g}) towards {ray.pose.heading:.1f} "
        f"degrees, {abs(ray.pose.bearing(problem.place[:2])):.1f} off the {problem.target}, "
        f"at a height of {ray.height:g} m"
        for ray in seen
    ]
    caption = "The sightings from above, and from the side."
    return Picture("\n".join(lines), upright, caption, (16, 30))


def _span(indices: Sequence[int], size: int) -> range:
    return range(max(0, min(indices) - _AROUND), min(size, max(indices) + _AROUND + 1))
