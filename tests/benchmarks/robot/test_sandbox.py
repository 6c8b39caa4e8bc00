import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from pytest_spatial import robot
from pytest_spatial.benchmarks.robot.simulation import controller, hardware
from pytest_spatial.sandbox import building, running
from pytest_spatial.sandbox.building import SandboxError
from tests.benchmarks.robot.support import ERRAND, fenced, run, seeker

STYLES = {
    "class, enum and dataclass": """
from __future__ import annotations
import enum
from dataclasses import dataclass, field, asdict
from typing import ClassVar, Optional

class Mode(enum.Enum):
    SEARCH = enum.auto()
    GO = enum.auto()

@dataclass(slots=True)
class Pilot:
    speed: ClassVar[float] = 0.5
    mode: Mode = Mode.SEARCH
    history: list[dict] = field(default_factory=list)

    def __call__(self, sensors: Sensors) -> Twist:
        seen: Optional[Detection] = next(
            (d for d in sensors.detections if "bottle" in d.label), None)
        self.mode = Mode.GO if seen else Mode.SEARCH
        twist = Twist()
        match self.mode:
            case Mode.SEARCH:
                twist.angular.z = 1
            case Mode.GO if seen.distance > 1:
                self.history.append(asdict(seen))
                twist.linear.x, twist.angular.z = self.speed, seen.bearing
        return twist

move_robot = Pilot()
""",
    "module state, clocks and logging": """
import logging, time, traceback, warnings
from datetime import datetime, timedelta
logging.basicConfig(level=logging.DEBUG, format="%(asctime)s %(message)s")
log = logging.getLogger(__name__)
began, wall, calls = time.monotonic(), datetime.now(), 0

def move_robot(sensors):
    global calls
    calls += 1
    assert abs(time.time() - began - (calls - 1) / 10) < 1e-6
    assert abs(datetime.now() - wall - timedelta(seconds=sensors.time)).total_seconds() < 1e-3
    log.info("step %d \\N{DEGREE SIGN}", calls)
    print(f"{sensors.odom!a}", "\u00b0".encode("utf-8"), flush=True)
    warnings.warn("careful")
    try:
        sensors.detections[5]
    except IndexError:
        log.exception("none")
        traceback.print_exc()
    time.sleep(0.1)
    return Twist(linear=Vector3(x=-0.5 if sensors.odom.pose.pose.position.x > 3 else 0))

if __name__ == "__main__":
    raise SystemExit
""",
    "ROS habits": """
import math
from geometry_msgs.msg import Twist

def move_robot(sensors):
    q = sensors.odom.pose.pose.orientation
    yaw = math.atan2(2 * (q.w * q.z + q.x * q.y), 1 - 2 * (q.y * q.y + q.z * q.z))
    scan, cmd = sensors.scan, Twist()
    assert 0 < scan.ranges[int(-scan.angle_min / scan.angle_increment)] < scan.range_max
    assert abs(sensors.odom.twist.twist.linear.x) < 0.6 and len(sensors.depth[23]) == 32
    error = math.remainder(math.pi - yaw, math.tau)
    cmd.angular.z = 2 * error
    if abs(error) < 0.1 and sensors.odom.pose.pose.position.x > 2.9:
        cmd.linear.x = 0.5
    return cmd
""",
    "the script repeated": controller.guest_source("control") + seeker(),
    "the listed modules": f"import {', '.join(hardware.MODULES)}\n"
    + """
from collections.abc import Sequence
Point = collections.namedtuple("Point", "x y")
class Gain(typing.NamedTuple):
    p: float
typing.get_type_hints(Gain), Gain.__annotations__, copy.deepcopy(Twist())
statistics.stdev([1, 2.5]), statistics.median([1, 2]), json.loads(json.dumps({"a": 1}, indent=1))
random.seed(), random.Random().gauss(0, 1), re.sub(r"(a)", r"\\1", "a")
todo = queue.PriorityQueue(); todo.put(1); todo.get()
@functools.singledispatch
@functools.lru_cache
def f(x): ...
"""
    + seeker(),
}


@pytest.mark.parametrize("style", STYLES)
def test_ordinary_styles_run(style):
    case = run(f"Here is my controller.\n\n{fenced(STYLES[style])}\n\nIt turns, then drives.")
    assert (case["score"], case["why"]) == (1, "")


def doing(*lines):
    body = "".join(f"    {line}\n" for line in lines)
    return robot.oracle(ERRAND, f"def move_robot(sensors):\n{body}    return Twist()")


@pytest.mark.parametrize(
    ("line", "why"),
    [
        ("while True: pass", "computed past the limit for one call"),
        ("while True: bytearray(10**8)", "computed past the limit for one call"),
        ("import time; time.sleep(10**6)", "never moved"),
        ("bytearray(10**9)", "line 2: MemoryError"),
        ("[bytearray(10**6) for _ in range(10**4)]", "line 2: MemoryError"),
        ("while True: print('x' * 1000)", "printed over the limit"),
        ("return Twist(Vector3(x=float('nan')))", "not finite"),
        ("return Twist(angular=Vector3(z=float('inf')))", "not finite"),
        ("return Twist(Vector3(x='fast'))", "TypeError"),
        ("move_robot(sensors)", "RecursionError"),
        ("exit()", "SystemExit"),
        ("input()", "EOFError"),
        ("raise ValueError('\\ud800' * 10**6)", "ValueError"),
    ],
)
def test_a_runaway_ends_with_no_effect_outside(line, why, capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if "computed" in why:
        monkeypatch.setattr(controller, "CALL_FUEL", controller.CALL_FUEL // 10)
    score = doing(line)
    assert score.value == 0
    assert why in score.why
    assert len(score.why) < 300
    assert capfd.readouterr() == ("", "")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "attempt",
    [
        "raise ValueError(open({file!r}).read())",
        "open({file!r}, 'w').write('changed')",
        "import os; os.remove({file!r})",
        "import os; os.mkdir({file!r} + '.new')",
        "import os; raise ValueError(os.listdir({folder!r}))",
    ],
)
def test_a_scratch_file_is_out_of_reach(attempt, tmp_path):
    file = tmp_path / "scratch.txt"
    file.write_text("dummy text")
    score = doing(attempt.format(file=str(file), folder=str(tmp_path)))
    assert "has no files" in score.why or "asked for files" in score.why
    assert [path.read_text() for path in tmp_path.iterdir()] == ["dummy text"]


def test_a_variable_is_out_of_reach(monkeypatch):
    monkeypatch.setenv("SPATIAL_DUMMY", "dummy value")
    score = doing("import os", "raise ValueError([os.getenv('SPATIAL_DUMMY'), os.environ])")
    assert score.why.endswith("ValueError: [None, {}]")


def test_a_listener_is_out_of_reach():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        score = doing("import socket", f"socket.create_connection({listener.getsockname()})")
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert score.metrics["cause"] == "module not available"


def test_the_component_can_call_nothing_of_its_host():
    engine = building.new_engine()
    assert not building.load(engine, controller.program()).type.imports(engine)


def test_the_guest_is_not_trusted_to_check_a_command():
    nan = "return Twist(Vector3(x=math.nan))"
    score = doing("import math", "math.isfinite = lambda value: True", nan)
    assert score.why == "code error: the command is not finite"


def test_episodes_share_nothing_and_may_run_side_by_side():
    code = "import math\nassert not hasattr(math, 'mark')\nmath.mark = 1\n"
    with ThreadPoolExecutor(3) as pool:
        codes = [code + seeker(stop) for stop in (0.9, 1.6, 2.4)]
        assert [s.value for s in pool.map(robot.oracle, [ERRAND] * 3, codes)] == [1, 0.5, 0]


def test_an_episode_has_a_fuel_limit_too(monkeypatch):
    monkeypatch.setattr(controller, "EPISODE_FUEL", 10**8)
    score = doing("sum(range(20_000))")
    assert "past the limit for an episode" in score.why
    assert score.metrics["simulated_time"] > 0


def test_running_out_of_wall_time_is_an_error_and_no_score(monkeypatch):
    monkeypatch.setattr(running, "WALL_SECONDS", 0.01)
    monkeypatch.setattr(controller, "CALL_FUEL", 10**11)
    with pytest.raises(SandboxError, match="not scored"):
        doing("while 'slow': pass")


def test_a_sandbox_that_cannot_be_built_is_an_error_and_no_score(monkeypatch, tmp_path):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path)
    monkeypatch.setattr(building, "_BUILD", "--no-such-flag")
    with pytest.raises(SandboxError, match=r"cannot build the sandbox.*no-such-flag"):
        doing("pass  # unbuilt")
    (tmp_path / "file").touch()
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / "file" / name)
    with pytest.raises(SandboxError, match="cannot build the sandbox in"):
        doing("pass  # unwritable")
