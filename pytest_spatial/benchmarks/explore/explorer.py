"""A building as its visitor meets it: the task, the one tool, and a careful search."""

import re

from pytest_spatial.benchmarks.explore import building as grid
from pytest_spatial.benchmarks.explore.building import STEPS, Building, Cell, Direction, Route

_PLACE = (
    "A building has {rooms} rooms on a square grid. A door joins two neighbouring rooms, and some "
    "doors form loops. From a room you see only its doors and any landmark in it."
)
_EXPLORE = "You have {moves} moves to explore it, and must find the {0} and the {1}. {how}"
_LOG = "This is the log of a visitor who entered every room."
_QUESTION = (
    "{when}ive a shortest route from the {0} to the {1}: end your reply with a line that starts "
    'with "Answer:" and lists the direction of each step.'
)
_BY_TOOL = "Call the tool move to walk."
_BY_TEXT = (
    'To walk, end your reply with a line that starts with "Move:" and lists one or more '
    "directions, and you will be told what you see. A move into a wall counts, and ends the list."
)
MOVED = re.compile(rf"^(?:Went|No door) ({'|'.join(STEPS)})\b", re.M)
_SEEN = re.compile(r"Doors: ([a-z, ]+)\.(?: Landmark: (.*)\.$)?", re.M)


class Explorer:
    """One visit. Its public method is the tool, and `walk` holds the moves made so far."""

    def __init__(self, building: Building) -> None:
        self.building, self._here = building, building.start
        self.walk: list[Direction] = []

    def move(self, directions: list[Direction]) -> str:
        """Walk through one door after another, and see each room. A wall ends the walk.

        Args:
            directions: The direction of each move. A move into a wall counts too.
        """
        given = directions if isinstance(directions, list) else []  # a trainer does not check them
        if not given or any(str(direction) not in STEPS for direction in given):
            raise ValueError(f"directions is a list of one or more of {', '.join(STEPS)}")
        building, lines = self.building, []
        for direction in directions[: building.moves - len(self.walk)]:
            self.walk.append(direction)
            if direction not in building.doors[self._here]:
                lines.append(f"No door {direction}, so you stopped. {_view(building, self._here)}")
                break
            self._here = building.doors[self._here][direction]
            lines.append(f"Went {direction}. {_view(building, self._here)}")
        left = building.moves - len(self.walk)
        return "\n".join([*lines, f"Moves left: {left}." + " Give your answer now." * (not left)])


def task(building: Building, by_text: bool = False) -> str:
    ends, rooms = building.ends, len(building.doors)
    explore = _EXPLORE.format(*ends, moves=building.moves, how=_BY_TEXT if by_text else _BY_TOOL)
    question = _QUESTION.format(*ends, when="When you have explored enough, g")
    return "\n\n".join([_PLACE.format(rooms=rooms), explore, question, _opening(building)])


def logged_task(building: Building) -> str:
    seen = Explorer(building).move(list(careful_search(building)[0]))
    log = [_opening(building), *seen.splitlines()[:-1]]
    place = f"{_PLACE.format(rooms=len(building.doors))} {_LOG}"
    return "\n\n".join([place, "\n".join(log), _QUESTION.format(*building.ends, when="G")])


def careful_search(building: Building) -> tuple[Route, Route]:
    """A walk through every room, and the route. It reads only the words that a model would.

    It goes depth first, and returns to an untried door by the shortest way that it knows.
    """
    explorer, seen, here = Explorer(building), _opening(building), (0, 0)
    doors: dict[Cell, dict[Direction, Cell]] = {}
    landmarks: dict[str, Cell] = {}
    untried: list[Cell] = []
    while True:
        ways, landmark = _SEEN.findall(seen)[-1]
        doors[here] = {way: grid.toward(here, way) for way in ways.split(", ")}
        landmarks[landmark] = here
        untried = [cell for cell in [*untried, *doors[here].values()] if cell not in doors]
        if not untried:
            origin, goal = (landmarks[name] for name in building.ends)
            return tuple(explorer.walk), grid.routes(doors, origin)[goal]
        near = doors if untried[-1] not in doors[here].values() else {here: doors[here]}
        seen, here = explorer.move([*grid.routes(near, here)[untried[-1]]]), untried[-1]


def _opening(building: Building) -> str:
    return f"At the start. {_view(building, building.start)}"


def _view(building: Building, room: Cell) -> str:
    names = (f" Landmark: {name}." for name, cell in building.landmarks.items() if cell == room)
    return f"Doors: {', '.join(building.doors[room])}.{''.join(names)}"
