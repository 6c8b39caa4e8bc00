"""A story drawn on its grid."""

from collections import defaultdict
from functools import lru_cache

from pytest_spatial.benchmarks.stepgame.oracle import solve
from pytest_spatial.benchmarks.stepgame.problems import Story
from pytest_spatial.benchmarks.stepgame.story.relations import OFFSETS, Step
from pytest_spatial.benchmarks.stepgame.story.solver import explore
from pytest_spatial.core.figures import Picture, Shape

_NAMED = 120  # agents; a larger story shows only its chain, and names only the ends


def draw(problem: Story, answer: str | None) -> Picture:
    solution = solve(problem)
    where = {agent: hop.position for agent, hop in explore(solution.facts, solution.target).items()}
    source, target = solution.source, solution.target
    named = list(where)
    if len(where) > _NAMED:
        named = [source, target]
        where = {a: where[a] for a in (source, *(hop.fact.subject for hop in solution.hops))}
    names: dict[Step, list[str]] = defaultdict(list)
    for agent in named:
        names[where[agent]].append(agent)

    def points(*agents: str) -> list[tuple[float, float]]:
        return [(where[agent][0], -where[agent][1]) for agent in agents]

    xs, ys = (range(min(axis), max(axis) + 1) for axis in zip(*where.values(), strict=True))
    chain = {hop.sentence for hop in solution.hops}
    others = (fact for n, fact in enumerate(solution.facts, 1) if n not in chain)
    asides = [fact for fact in others if fact.subject in where and fact.reference in where]
    walk = points(source, *(hop.fact.subject for hop in solution.hops))
    shapes = [
        *_grid(xs, ys),
        Shape("line", walk, "truth", legend=f"the chain from {source} to {target}"),
        *(Shape("line", points(f.subject, f.reference), legend="another sentence") for f in asides),
        Shape("dot", points(*(agent for agent in where if agent not in (source, target)))),
        Shape("dot", points(source, target), "truth", legend=f"{source} and {target}"),
    ]
    caption = f"Where {source} is from {target}: {solution.relation}."
    if isinstance(answer, str) and answer in OFFSETS:
        x, y = OFFSETS[answer]
        ends, words = [(0, 0), (0.8 * x, -0.8 * y)], f"where the model put {source}: {answer}"
        shapes.append(Shape("arrow" if x or y else "ring", ends, "fault", legend=words))
    shapes += [Shape("label", [(x, -y)], text=",".join(a)) for (x, y), a in names.items()]

    cells = dict.fromkeys(where.values(), "*") | {at: ",".join(a) for at, a in names.items()}
    grid = [[cells.get((x, y), ".") for x in xs] for y in reversed(ys)]
    width = max(len(cell) for row in grid for cell in row) + 1
    text = "\n".join("".join(cell.ljust(width) for cell in row).rstrip() for row in grid)
    # In pixels, so that the names of neighbours stay apart.
    least = max(32, 9 * width) if len(named) == len(where) else 16
    return Picture(text, shapes, caption, (least, max(least, 70)))


@lru_cache(maxsize=256)
def _grid(xs: range, ys: range) -> list[Shape]:
    left, right, top, bottom = xs[0] - 0.8, xs[-1] + 0.8, -ys[-1] - 0.8, -ys[0] + 0.8
    lines = [[(x, top), (x, bottom)] for x in map(float, xs)]
    lines += [[(left, -y), (right, -y)] for y in ys]
    return [Shape("line", line, "faint") for line in lines]
