"""The paper's three ways to get a controller, and controllers of our own."""

from typing import Annotated, Any

from pytest_spatial.benchmarks.robot import extra, prompts
from pytest_spatial.benchmarks.robot.office import COLOURS
from pytest_spatial.benchmarks.robot.problems import Errand, has_camera, is_hard
from pytest_spatial.benchmarks.robot.replies import read_code
from pytest_spatial.benchmarks.robot.rooms import doorways
from pytest_spatial.benchmarks.robot.simulation.controller import guest_source
from pytest_spatial.core.conversation.llm import LLM, SUBJECT, Reply
from pytest_spatial.core.errors import NoAnswer
from pytest_spatial.core.parameters import Between
from pytest_spatial.core.strategies import calls


def direct(problem: Errand, llm: LLM) -> str:
    extra.require()  # before a call is paid for
    return read_code(llm(prompts.write_code(problem)))


@calls(2)
def cot(problem: Errand, llm: LLM) -> str:
    """Sub-tasks, then code."""
    extra.require()
    plan = llm(prompts.subtasks(problem)).text.strip()
    return read_code(llm(prompts.write_code(problem, plan)))


@calls(lambda rounds: (2 + 2 * rounds, 2 + 2 * rounds))
def socracot(problem: Errand, llm: LLM, rounds: Annotated[int, Between(1, 10)] = 1) -> str:
    """Sub-tasks, Socratic revision, code, counterfactual review.

    The role `critic` examines first. In further rounds it and the author change places.
    """
    extra.require()
    examiners = [SUBJECT if turn % 2 else "critic" for turn in range(rounds)]
    plan = llm(prompts.subtasks(problem)).text.strip()
    for role in examiners:
        plan = llm(prompts.question_subtasks(problem, plan), role=role).text.strip() or plan
    reply = llm(prompts.write_code(problem, plan))
    code = _revised("", reply)
    for role in examiners:
        reply = llm(prompts.review_code(problem, code or reply.text.strip()), role=role)
        code = _revised(code, reply)
    # A review that ends without new code lets the old stand. One that was stopped does not.
    return code if code and reply.finish_reason == "stop" else read_code(reply, code)


@calls(0)
def reference(problem: Errand, llm: LLM) -> str:
    """Told what a model is told, and run in the same sandbox."""
    return _controller("searcher" if is_hard(problem) else "reference", problem)


@calls(0)
def shortcut(problem: Errand, llm: LLM) -> str:
    """It drives at what it sees, and keeps no map. Among rooms it follows a wall."""
    return _controller("follower" if is_hard(problem) else "wanderer", problem)


def _controller(name: str, problem: Errand) -> str:
    task = f"TARGET, RADIUS = {problem.target!r}, {problem.radius!r}"
    code = guest_source(name).replace('TARGET, RADIUS = "", 1.0', task)
    code = code.replace("float]] = []", f"float]] = {doorways(problem.office)}", name == "searcher")
    if has_camera(problem):
        colour = COLOURS[problem.target.split()[0]]
        code += "\n\n" + guest_source("eyes")
        code += f"\n\nmove_robot = with_eyes(move_robot, TARGET, {colour})\n"
    return code


def _revised(code: str, reply: Reply) -> str:
    try:
        return read_code(reply, code)
    except NoAnswer:
        return code


def right_reply(problem: Errand) -> str:
    no_model: Any = None
    return f"```python\n{reference(problem, no_model)}\n```"
