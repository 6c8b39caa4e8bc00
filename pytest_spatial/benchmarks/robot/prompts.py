"""The four prompts of SocraCoT. The paper shows its own only in figures."""

import re

from pytest_spatial.benchmarks.robot import rooms
from pytest_spatial.benchmarks.robot.office import BAY, COLOURS, DEPTH, WIDTH
from pytest_spatial.benchmarks.robot.problems import (
    Errand,
    Mission,
    has_camera,
    is_hard,
    time_limit,
)
from pytest_spatial.benchmarks.robot.simulation.controller import guest_source
from pytest_spatial.benchmarks.robot.simulation.episode import PATIENCE, REST
from pytest_spatial.benchmarks.robot.simulation.hardware import (
    COLUMNS,
    FINER,
    MODULES,
    RADIUS,
    RATE,
    ROWS,
    SHADE,
)

_WRITE = "Reply with the whole of move_robot, and all that it needs, in one Python code block."
_NAMING = "depth camera that names the objects it sees"
_OPEN_PLAN = (
    "It starts facing away from its target, and furniture may hide the target or block the way."
)
_IMAGES = f"""\
    # Both images have {ROWS * FINER} rows from the top, {COLUMNS * FINER} columns from the left.
    depth: list[list[float]]  # m along the camera's axis
    image: list[list[tuple[int, int, int]]]  # red, green and blue, from 0 to 255
"""


def subtasks(errand: Errand) -> str:
    return (
        f"{_situation(errand)}\n\n"
        "Break the task into a short numbered list of sub-tasks that the robot can carry out. "
        "Write no code."
    )


def question_subtasks(errand: Errand, plan: str) -> str:
    return (
        f"{_situation(errand)}\n\nA colleague proposes these sub-tasks:\n{plan}\n\n"
        "Question the plan as Socrates would. What does each step take for granted, and in which "
        "situations would it fail? End with a revised numbered list. Write no code."
    )


def write_code(errand: Errand, plan: str = "") -> str:
    steps = f"Follow this plan:\n{plan}\n\n" if plan else ""
    return f"{_situation(errand)}\n\n{_interface(errand)}\n\n{steps}{_WRITE}"


def review_code(errand: Errand, code: str) -> str:
    return (
        f"{_situation(errand)}\n\n{_interface(errand)}\n\n"
        f"A colleague wrote this:\n```python\n{code}\n```\n\n"
        "Review it strictly. Look for errors, then suppose that things go otherwise than it "
        f"expects: would the robot still finish the task? Mend what you find. {_WRITE}"
    )


def _situation(errand: Errand) -> str:
    camera = "colour and depth camera" if has_camera(errand) else _NAMING
    return (
        f"A round two-wheeled robot, {RADIUS:g} m in radius, is in an office that spans x = 0 to "
        f"{WIDTH} m and y = 0 to {DEPTH} m. It has odometry, a lidar, and a {camera}. "
        f"{_rooms(errand) if is_hard(errand) else _OPEN_PLAN}{_particulars(errand)}\n"
        f'Task: find the "{errand.target}" and stop within {errand.radius:g} m of it, centre to '
        f"centre, in {time_limit(errand)} s at most. Avoid collisions."
    )


def _rooms(errand: Errand) -> str:
    middles = ", ".join(f"({x:g}, {y:g})" for x, y in rooms.doorways(errand.office))
    return (
        f"Walls {rooms.WALL:g} m thick divide the office into square rooms, every {BAY} m along x "
        f"and y. The only ways between rooms are doorways {rooms.DOORWAY:g} m wide, whose middles "
        f"are at {middles}. Objects stand in corners, on the floor or on a small table. The target "
        "may be in any room, and the robot must stop on its side of the walls."
    )


def _particulars(errand: Errand) -> str:
    if not isinstance(errand, Mission):
        return ""
    start = errand.office.start
    colours = ", ".join(
        f"{thing.name} {COLOURS[thing.name.split()[0]]}" for thing in errand.office.objects
    )
    return (
        f" The robot starts at ({start.x:g}, {start.y:g}), heading {start.heading:g} degrees "
        "anticlockwise from the x axis."
    ) + has_camera(errand) * (
        f" Each object is of one colour, which shade may darken to {SHADE:.0%}: {colours}. Walls "
        "and furniture are beige, and the floor is slate blue."
    )


def _script(errand: Errand) -> str:
    script = guest_source("control")
    if not has_camera(errand):
        return script
    script = re.sub(r"@dataclass\nclass Detection:.*?\n\n\n", "", script, flags=re.S)
    return script.partition("    depth: list")[0] + _IMAGES


def _interface(errand: Errand) -> str:
    return (
        f"The control script defines these names:\n```python\n{_script(errand)}```\n"
        f"It calls your function `move_robot(sensors: Sensors) -> Twist` {RATE} times a second. "
        "Each call must return a Twist at once; keep state in global variables. The run ends when "
        f"you have commanded zero speed for {REST} s, or if the robot has not moved after "
        f"{PATIENCE} s. You may import only: {', '.join(MODULES)}."
    )
