"""The four prompts of SocraCoT. The paper shows its own only in figures."""

from pytest_spatial.benchmarks.robot.component import guest_source
from pytest_spatial.benchmarks.robot.hardware import MODULES, RADIUS, RATE
from pytest_spatial.benchmarks.robot.office import DEPTH, WIDTH
from pytest_spatial.benchmarks.robot.problems import Errand
from pytest_spatial.benchmarks.robot.rules import PATIENCE, REST, TIME_LIMIT

_WRITE = "Reply with the whole of move_robot, and all that it needs, in one Python code block."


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
    return f"{_situation(errand)}\n\n{_interface()}\n\n{steps}{_WRITE}"


def review_code(errand: Errand, code: str) -> str:
    return (
        f"{_situation(errand)}\n\n{_interface()}\n\n"
        f"A colleague wrote this:\n```python\n{code}\n```\n\n"
        "Review it strictly. Look for errors, then suppose that things go otherwise than it "
        f"expects: would the robot still finish the task? Mend what you find. {_WRITE}"
    )


def _situation(errand: Errand) -> str:
    return (
        f"A round two-wheeled robot, {RADIUS:g} m in radius, is in an office that spans x = 0 to "
        f"{WIDTH} m and y = 0 to {DEPTH} m. It has odometry, a lidar, and a depth camera that "
        "names the objects it sees. It starts facing away from its target, and furniture may "
        "hide the target or block the way.\n"
        f'Task: find the "{errand.target}" and stop within {errand.radius:g} m of it, centre to '
        f"centre, in {TIME_LIMIT} s at most. Avoid collisions."
    )


def _interface() -> str:
    return (
        f"The control script defines these names:\n```python\n{guest_source('control')}```\n"
        f"It calls your function `move_robot(sensors: Sensors) -> Twist` {RATE} times a second. "
        "Each call must return a Twist at once; keep state in global variables. The run ends when "
        f"you have commanded zero speed for {REST} s, or if the robot has not moved after "
        f"{PATIENCE} s. You may import only: {', '.join(MODULES)}."
    )
