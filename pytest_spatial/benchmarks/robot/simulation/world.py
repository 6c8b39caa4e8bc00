"""The office and the robot as a MuJoCo model. Only numbers go into it, never a file's text."""

import math
from collections.abc import Sequence

from pytest_spatial.benchmarks.robot.office import DEPTH, HEIGHTS, SIZES, WIDTH, Furniture, Office
from pytest_spatial.benchmarks.robot.simulation import hardware as hw

STEPS = 10  # of physics for each command
ROBOT_GROUP = 1  # of geoms, which the robot's own rays ignore

Box = Sequence[float]  # the centre, then the whole size

_LEGS = [(x, y) for x in (-1, 1) for y in (-1, 1)]
# Each kind's parts, as fractions of its size: x and y from its centre, z from its base.
_PARTS: dict[str, list[Box]] = {
    "bottle": [(0, 0, 0.35, 1, 1, 0.7), (0, 0, 0.85, 0.4, 0.4, 0.3)],
    "cat": [(-0.1, 0, 0.3, 0.8, 1, 0.6), (0.35, 0, 0.8, 0.3, 0.8, 0.4)],
    "horse": [
        (-0.1, 0, 0.58, 0.8, 1, 0.26),
        (0.35, 0, 0.85, 0.3, 0.6, 0.3),
        *((0.33 * x - 0.1, 0.35 * y, 0.225, 0.1, 0.3, 0.45) for x, y in _LEGS),
    ],
    "chair": [(0, 0, 0.275, 1, 1, 0.55), (-0.4, 0, 0.775, 0.2, 1, 0.45)],
    "box": [(0, 0, 0.5, 1, 1, 1)],
}

# The base may slide, rise and turn but not tip, which stands in for its casters. The wheels meet
# only the floor (contact type 2), and the body only what stands on it.
_MODEL = """<mujoco>
<option timestep="{timestep}" integrator="implicitfast" cone="elliptic"/>
<worldbody>
  <geom type="plane" size="0 0 1" contype="2" conaffinity="2"/>
  {fixed}
  <body name="robot">
    <joint type="slide" axis="1 0 0"/><joint type="slide" axis="0 1 0"/>
    <joint type="slide" axis="0 0 1"/><joint type="hinge" axis="0 0 1"/>
    <geom type="cylinder" pos="0 0 0.17" size="{radius} 0.14" mass="35" group="{group}"/>
    <geom type="cylinder" pos="0 0 0.74" size="0.22 0.43" mass="20" group="{group}"/>
    {wheels}
  </body>
</worldbody>
<actuator>
  <velocity joint="left" kv="30" forcerange="-6 6"/>
  <velocity joint="right" kv="30" forcerange="-6 6"/>
</actuator>
</mujoco>"""
_WHEEL = """<body pos="0 {y} {radius}"><joint name="{name}" axis="0 1 0" armature="0.05"/>
  <geom type="sphere" size="{radius}" mass="2" contype="2" conaffinity="2" group="{group}"/>
</body>"""


def model_xml(office: Office) -> str:
    """Body n + 1 is the office's object n."""
    walls = [(x, DEPTH / 2, 1.25, 0.2, DEPTH + 0.4, 2.5) for x in (-0.1, WIDTH + 0.1)]
    walls += [(WIDTH / 2, y, 1.25, WIDTH + 0.4, 0.2, 2.5) for y in (-0.1, DEPTH + 0.1)]
    fixed = [_geoms(walls), *(_geoms(_furniture(piece)) for piece in office.furniture)]
    for thing in office.objects:
        w, d, h = SIZES[thing.kind]
        parts = [
            (thing.x + x * w, thing.y + y * d, office.base(thing) + z * h, sx * w, sy * d, sz * h)
            for x, y, z, sx, sy, sz in _PARTS[thing.kind]
        ]
        fixed.append(f"<body>{_geoms(parts)}</body>")
    wheels = (
        _WHEEL.format(name=name, y=y * hw.WHEEL_TRACK, radius=hw.WHEEL_RADIUS, group=ROBOT_GROUP)
        for name, y in (("left", 0.5), ("right", -0.5))
    )
    return _MODEL.format(
        timestep=1 / hw.RATE / STEPS,
        fixed="".join(fixed),
        radius=hw.RADIUS,
        group=ROBOT_GROUP,
        wheels="".join(wheels),
    )


def start_position(office: Office) -> list[float]:
    """The first four joints: x, y, z and heading."""
    return [office.start.x, office.start.y, 0.0, math.radians(office.start.heading)]


def _furniture(piece: Furniture) -> list[Box]:
    x, y, w, d, h = piece.x, piece.y, piece.width, piece.depth, HEIGHTS[piece.kind]
    if piece.kind != "table":
        return [(x, y, h / 2, w, d, h)]
    legs = [
        (x + i * (w / 2 - 0.03), y + j * (d / 2 - 0.03), h / 2, 0.06, 0.06, h) for i, j in _LEGS
    ]
    return [(x, y, h - 0.03, w, d, 0.06), *legs]


def _geoms(boxes: Sequence[Box]) -> str:
    return "".join(
        f'<geom type="box" pos="{x:f} {y:f} {z:f}" size="{w / 2:f} {d / 2:f} {h / 2:f}"/>'
        for x, y, z, w, d, h in boxes
    )
