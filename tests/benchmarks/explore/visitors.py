"""Scripted explorers. Like a model, they keep nothing between turns but the conversation."""

import random
import re

from pytest_spatial import Reply, ToolCall
from pytest_spatial.benchmarks.explore.building import routes, toward

SEEN = re.compile(r"^(?:At the start|Went (\w+))\. Doors: ([a-z, ]+)\.(?: Landmark: (\w+))?", re.M)


def visitor(memory=1000, slips=0.0):
    """It knows the doors of the last rooms that it was in, and sometimes walks into a wall."""

    def model(messages, tools=None):
        told = "\n".join(m["content"] for m in messages if m["role"] != "assistant")
        here, doors, landmarks = (0, 0), {}, {}
        for went, ways, landmark in SEEN.findall(told):
            here = toward(here, went) if went else here
            doors.pop(here, None)
            doors[here] = {way: toward(here, way) for way in ways.split(", ")}
            landmarks[landmark] = here
            if len(doors) > memory:
                del doors[next(iter(doors))]
        unknown = [route for cell, route in routes(doors, here).items() if cell not in doors]
        if unknown and "Moves left: 0" not in told:
            slipped = random.Random(told).random() < slips
            moves = ["north"] if slipped else list(unknown[0])
            if tools:
                return Reply("", tool_calls=[ToolCall("move", {"directions": moves})])
            return f"I have not been there.\n**Move:** {', '.join(moves)}"
        origin, goal = map(landmarks.get, re.search(r"from the (\w+) to the (\w+)", told).groups())
        route = routes(doors, origin).get(goal)
        return f"Answer: {', '.join(route)}" if route else "I am lost."

    return model


def pacer(messages, tools):
    """It takes the first door of each room, one move to a turn, until the moves are spent."""
    if "Moves left: 0" in messages[-1]["content"]:
        return "Answer: north"
    door = SEEN.findall(messages[-1]["content"])[-1][1].split(",")[0]
    call = ToolCall("move", {"directions": [door]})
    return Reply(f"This is turn {len(messages) // 2}, and I go {door}.", tool_calls=[call])
