"""Tree of thoughts: a beam search in which the model both proposes and judges each move.

Code never checks a move against the maze here. If it did, the search would solve it unaided.
"""

from pytest_spatial.benchmarks.pathplan import prompts
from pytest_spatial.benchmarks.pathplan.replies import read_move
from pytest_spatial.benchmarks.pathplan.views import View
from pytest_spatial.core.cells import Cell
from pytest_spatial.core.conversation.llm import LLM, Prompt, Reply, together
from pytest_spatial.core.errors import NoAnswer
from pytest_spatial.reading.choices import WORTH, read_vote

Path = tuple[Cell, ...]

TEMPERATURE = 0.7


def search(view: View, llm: LLM, proposals: int, breadth: int, votes: int, depth: int) -> Path:
    """The first kept path to reach the goal, or else the best of the last beam."""
    beam: list[Path] = [(view.grid.start,)]
    for _ in range(depth):
        moves = together(lambda path: _moves(view, llm, path, proposals), beam)
        longer = [(*path, c) for path, cells in zip(beam, moves, strict=True) for c in cells]
        values = together(lambda path: _worth(view, llm, path, votes), longer)
        worth = dict(zip(longer, values, strict=True))
        if not worth:
            break
        # Paths that every vote rules out are kept only for want of others.
        hopeful = [path for path in longer if worth[path] >= WORTH["likely"]] or longer
        beam = sorted(hopeful, key=lambda path: -worth[path])[:breadth]
        for path in beam:
            if path[-1] == view.grid.goal:
                return path
    if len(beam[0]) == 1:
        raise NoAnswer("no reply proposed a move from the start")
    return beam[0]


def _moves(view: View, llm: LLM, path: Path, proposals: int) -> list[Cell]:
    replies = _sample(llm, prompts.propose(view, path), proposals)
    cells = dict.fromkeys(read_move(view, path[-1], reply) for reply in replies)
    return [cell for cell in cells if cell is not None and cell not in path]


def _worth(view: View, llm: LLM, path: Path, votes: int) -> float:
    return sum(map(read_vote, _sample(llm, prompts.rate(view, path), votes)))


def _sample(llm: LLM, prompt: Prompt, times: int) -> list[Reply]:
    return together(lambda _: llm(prompt, temperature=TEMPERATURE), range(times))
