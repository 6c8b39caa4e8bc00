"""A story drawn on its grid, with as much of it as stays legible on a small screen."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from pytest_spatial.benchmarks.stepgame.oracle import solve
from pytest_spatial.benchmarks.stepgame.problems import Story
from pytest_spatial.benchmarks.stepgame.slips import first_slip
from pytest_spatial.benchmarks.stepgame.story.relations import OFFSETS, Step
from pytest_spatial.benchmarks.stepgame.story.solver import explore
from pytest_spatial.core.conversation.llm import Call
from pytest_spatial.core.figures import Picture, Shape

_ROOM = 42  # letters that fit across a phone
_NAMED = 30  # agents
_RULED = 24  # steps across, beyond which the lines of the grid would hide the chain


def draw(
    problem: Story,
    answer: str | None,
    transcript: Sequence[Call] = (),
    traits: Mapping[str, Any] | None = None,
) -> Picture:
    solution = solve(problem)
    source, target = solution.source, solution.target
    every = {agent: hop.position for agent, hop in explore(solution.facts, target).items()}
    walk = [source, *(hop.fact.subject for hop in solution.hops)]
    # The whole story, or else its chain, or else the chain with names at its ends alone.
    named = next((a for a in (list(every), walk) if _legible(a, every)), [source, target])
    where = {agent: every[agent] for agent in (*walk, *named)}

    def points(*agents: str) -> list[tuple[float, float]]:
        return [(every[agent][0], -every[agent][1]) for agent in agents]

    xs, ys = (range(min(axis), max(axis) + 1) for axis in zip(*where.values(), strict=True))
    chain, span = {hop.sentence for hop in solution.hops}, max(len(xs), len(ys))
    others = (fact for n, fact in enumerate(solution.facts, 1) if n not in chain)
    asides = [fact for fact in others if fact.subject in where and fact.reference in where]
    inner = [agent for agent in named if agent not in (source, target)]
    shapes = [
        *_grid(xs, ys, span <= _RULED),
        Shape("line", points(*walk), "truth", legend=f"the chain from {source} to {target}"),
        *(Shape("line", points(f.subject, f.reference), legend="another sentence") for f in asides),
        Shape("dot", points(*inner)),
    ]
    caption = f"Where {source} is from {target}: {solution.relation}."
    if len(where) < len(every):
        caption += f" Only the chain is drawn, {len(chain)} of {len(solution.facts):,} sentences."
    found = first_slip(problem, answer, transcript, traits or {})
    slipped = found and found[0].kind != "conclusion"
    if found and slipped:
        slip, hop = found
        (a, b), (c, d) = ends = points(hop.reference, hop.subject)
        words = f"the first wrong step, from {hop.reference} to {hop.subject}"
        middle = [((a + c) / 2, (b + d) / 2)]
        shapes += [Shape("line", ends, "fault"), Shape("cross", middle, "fault", legend=words)]
        caption += f" The reply first goes wrong at step {slip.step} of {slip.of}."
    if isinstance(answer, str) and answer in OFFSETS:
        (x, y), length = OFFSETS[answer], max(0.8, span / 8)
        ends, words = [(0, 0), (length * x, -length * y)], f"where the model put {source}: {answer}"
        kind: Any = "arrow" if x or y else "ring"
        shapes.append(Shape(kind, ends, "answer" if slipped else "fault", legend=words))
    names = _names(named, every)
    shapes += [
        Shape("ring", points(source, target)),
        Shape("dot", points(source, target), "truth", legend=f"{source} and {target}"),
        *(Shape("label", [(x, -y)], text=text) for (x, y), text in names.items()),
    ]
    cells = dict.fromkeys(where.values(), "*") | names
    width = max(map(len, cells.values())) + 1
    rows = ("".join(cells.get((x, y), ".").ljust(width) for x in xs) for y in reversed(ys))
    return Picture("\n".join(map(str.rstrip, rows)), shapes, caption, (1, max(70, 9 * width)))


def _names(agents: Iterable[str], where: Mapping[str, Step]) -> dict[Step, str]:
    names = defaultdict(list)
    for agent in agents:
        names[where[agent]].append(agent)
    return {at: ",".join(sharing) for at, sharing in names.items()}


def _legible(agents: Sequence[str], where: Mapping[str, Step]) -> bool:
    if len(agents) > _NAMED:
        return False
    names = _names(agents, where)
    xs = [x for x, _ in names]
    return (max(xs) - min(xs) + 1) * max(3, *map(len, names.values())) <= _ROOM


@lru_cache(maxsize=256)
def _grid(xs: range, ys: range, ruled: bool) -> list[Shape]:
    """Unless it is ruled, it has only the row and the column of the origin."""
    left, right, top, bottom = xs[0] - 0.8, xs[-1] + 0.8, -ys[-1] - 0.8, -ys[0] + 0.8
    lines = [[(x, top), (x, bottom)] for x in map(float, xs) if ruled or not x]
    lines += [[(left, -y), (right, -y)] for y in ys if ruled or not y]
    return [Shape("line", line, "faint") for line in lines]
